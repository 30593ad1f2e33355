#ifndef FAULT_H
#define FAULT_H

#include <stdlib.h>
#include <string.h>

/* Whether the environment variable FAULT picks this one. */
static inline int has(const char* fault) {
  const char* chosen = getenv("FAULT");
  return chosen != NULL && strcmp(chosen, fault) == 0;
}

#endif

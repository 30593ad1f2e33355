/* A plugin whose initialiser is in the test program, and whose manifest has room for any other: see Puppet. */
#include <dlfcn.h>
#include <opdock/plugin.h>

static OpdockStatus initialise(OpdockRegistrar* registrar) {
  OpdockStatus (*run_script)(OpdockRegistrar*, const void*) = NULL;
  *(void**)&run_script = dlsym(dlopen(NULL, RTLD_NOW), "run_puppet_script");
  return run_script(registrar, &opdock_api);
}

#define ROOM "                                                                "
OPDOCK_PLUGIN("puppet", "1.0", ROOM ROOM ROOM, initialise)

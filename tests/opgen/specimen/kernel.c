/* Reads arguments as a kernel in plain C does. */
#include <specimen/args.h>

const char* std_schema_in_c(void) { return SPECIMEN_SCHEMA_STD; }

/* -1 unless the mode is "b-c" and `values` is None. */
double weighted_stride_in_c(const OpdockValue* values) {
  const specimen_std_args args = specimen_std_unpack(values);
  if (args.mode != SPECIMEN_STD_MODE_B_C || args.values != NULL) return -1;
  return args.std * (double)args.stride.items[args.stride.count - 1];
}

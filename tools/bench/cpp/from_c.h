/* The calls of the benchmark as a C host makes them. Each stores a new tensor in `*result`. */
#ifndef OPDOCK_BENCH_FROM_C_H
#define OPDOCK_BENCH_FROM_C_H

#include <opdock/opdock.h>

#ifdef __cplusplus
extern "C" {
#endif

/* Comes before the others. */
OpdockStatus c_find_ops(void);

OpdockStatus c_add(OpdockTensor* a, OpdockTensor* b, OpdockTensor** result);
OpdockStatus c_mul(OpdockTensor* a, double b, OpdockTensor** result);
OpdockStatus c_sum(OpdockTensor* a, OpdockTensor** result);
OpdockStatus c_transpose(OpdockTensor* a, OpdockTensor** result);
OpdockStatus c_matmul(OpdockTensor* a, OpdockTensor* b, OpdockTensor** result);

/* This one writes `out` instead. */
OpdockStatus c_add_out(OpdockTensor* out, OpdockTensor* a, OpdockTensor* b);

#ifdef __cplusplus
}
#endif

#endif

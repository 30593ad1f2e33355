/* Trailing arguments are left to their defaults, as a C host would leave them. */
#include "from_c.h"

#define TENSOR(handle) {.kind = OPDOCK_VALUE_TENSOR, .as.tensor = (handle)}
#define INTEGER(number) {.kind = OPDOCK_VALUE_INT, .as.integer = (number)}

enum { ADD, MUL, SUM, TRANSPOSE, MATMUL, OP_COUNT };
static const OpdockOp* ops[OP_COUNT];

OpdockStatus c_find_ops(void) {
  const char* const names[OP_COUNT] = {"add", "mul", "sum", "transpose", "matmul"};
  OpdockStatus status = OPDOCK_OK;
  for (int op = 0; op < OP_COUNT && status == OPDOCK_OK; ++op) status = opdock_api->find_op(names[op], &ops[op]);
  return status;
}

static OpdockStatus call(int op, const OpdockValue* args, int32_t count, OpdockTensor** result) {
  OpdockValue slot = {0};
  const OpdockStatus status = opdock_api->call(ops[op], args, count, &slot);
  *result = slot.as.tensor;
  return status;
}

OpdockStatus c_add(OpdockTensor* a, OpdockTensor* b, OpdockTensor** result) {
  const OpdockValue args[] = {TENSOR(a), TENSOR(b)};
  return call(ADD, args, 2, result);
}

OpdockStatus c_mul(OpdockTensor* a, double b, OpdockTensor** result) {
  const OpdockValue args[] = {TENSOR(a), {.kind = OPDOCK_VALUE_FLOAT, .as.real = b}};
  return call(MUL, args, 2, result);
}

OpdockStatus c_sum(OpdockTensor* a, OpdockTensor** result) {
  const OpdockValue args[] = {TENSOR(a)};
  return call(SUM, args, 1, result);
}

OpdockStatus c_transpose(OpdockTensor* a, OpdockTensor** result) {
  const OpdockValue args[] = {TENSOR(a), INTEGER(0), INTEGER(1)};
  return call(TRANSPOSE, args, 3, result);
}

OpdockStatus c_matmul(OpdockTensor* a, OpdockTensor* b, OpdockTensor** result) {
  const OpdockValue args[] = {TENSOR(a), TENSOR(b)};
  return call(MATMUL, args, 2, result);
}

OpdockStatus c_add_out(OpdockTensor* out, OpdockTensor* a, OpdockTensor* b) {
  const OpdockValue args[] = {TENSOR(a), TENSOR(b)};
  OpdockValue slot = TENSOR(out);
  return opdock_api->call(ops[ADD], args, 2, &slot);
}

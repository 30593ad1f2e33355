/* Products of matrices, with one command for each of a batch. */
#include <opdock/args.h>

#include "kernels.h"

typedef struct {
  const void* data;
  int64_t row_stride, column_stride;
} Matrix;

typedef struct {
  Matrix a, b;
  void* result;
  int64_t rows, inner, columns;
} Product;

static const char* multiply_floats(const void* parameters) {
  const Product* product = parameters;
  float* result = npu_reach(product->result);
  for (int64_t column = 0; column < product->columns; ++column) {
    const float* b = (const float*)npu_reach(product->b.data) + (column * product->b.column_stride);
    for (int64_t row = 0; row < product->rows; ++row) {
      const float* a = (const float*)npu_reach(product->a.data) + (row * product->a.row_stride);
      double total = 0;
      for (int64_t k = 0; k < product->inner; ++k) {
        total += (double)a[k * product->a.column_stride] * b[k * product->b.row_stride];
      }
      result[(row * product->columns) + column] = (float)total;
    }
  }
  return NULL;
}

/* The operand's matrix that goes into matrix `index` of the result, whose first `batch_rank` dimensions count those. A
 * vector is one row. */
static Matrix matrix_for(const OpdockTensor* operand, const OpdockTensor* result, int32_t batch_rank, int64_t index) {
  const float* data = operand->data;
  for (int32_t dim = operand->ndim - 3, batch = batch_rank - 1; dim >= 0; --dim, index /= result->shape[batch--]) {
    data += index % result->shape[batch] % operand->shape[dim] * operand->strides[dim];
  }
  const int64_t* last = operand->strides + operand->ndim - 1;
  return (Matrix){data, operand->ndim > 1 ? last[-1] : 0, *last};
}

static OpdockStatus matmul(const OpdockKernelCall* call) {
  const opdock_matmul_args args = opdock_matmul_unpack(call->args);
  if (args.other->ndim < 2) return OPDOCK_DECLINED;
  const OpdockTensor* result = call->results[0];
  const int32_t batch_rank = result->ndim - (args.input->ndim > 1 ? 2 : 1);
  Product product = {.rows = args.input->ndim > 1 ? result->shape[batch_rank] : 1,
                     .inner = args.input->shape[args.input->ndim - 1],
                     .columns = result->shape[result->ndim - 1]};
  if (npu_revision(call->stream->device.index) == 'A' && product.inner % 4 != 0) return OPDOCK_DECLINED;

  const int64_t size = product.rows * product.columns;
  OpdockStatus status = OPDOCK_OK;
  for (int64_t index = 0; status == OPDOCK_OK && index < result->numel / size; ++index) {
    product.a = matrix_for(args.input, result, batch_rank, index);
    product.b = matrix_for(args.other, result, batch_rank, index);
    product.result = (float*)result->data + (index * size);
    status = submit(call->stream, multiply_floats, &product, sizeof product);
  }
  return status;
}

OpdockStatus register_matmul(OpdockRegistrar* registrar) {
  OpdockKernelDef kernels[] = {
      {.schema = OPDOCK_SCHEMA_MATMUL, .dtypes = FLOATS, .run = matmul, .takes = OPDOCK_TAKES_STRIDED_ARGS},
  };
  return add_kernels(registrar, kernels, sizeof kernels / sizeof *kernels);
}

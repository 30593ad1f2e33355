// Sparse tensors from C and C++: assembly, and calls that are passed on by layout.
#include <opdock/sparse.hpp>

#include "support.hpp"

namespace opdock::test {
namespace {

Tensor indices(std::initializer_list<std::int64_t> list) {
  return clone(from_memory(list.begin(), {std::ssize(list)}));
}

/// [[0, -1], [-1, 0]]
Tensor swap_matrix() { return assemble_csr(indices({0, 1, 2}), indices({1, 0}), full({2}, -1.0), {2, 2}); }

TEST(Sparse, AssemblyRefusesPartsThatDoNotFit) {
  const Tensor starts = indices({0, 1, 2});
  const Tensor columns = indices({1, 0});
  const Tensor values = ones({2});
  EXPECT_ERROR(ValueError, "row starts must have the shape [4]", assemble_csr(starts, columns, values, {3, 2}));
  EXPECT_ERROR(ValueError, "column indices must have the shape [3]", assemble_csr(starts, columns, ones({3}), {2, 2}));
  EXPECT_ERROR(ValueError, "2 dimensions", assemble_csr(starts, columns, values, {2}));
  EXPECT_ERROR(ValueError, "contiguous", assemble_csr(starts, columns, values.as_strided({2}, {0}), {2, 2}));
  EXPECT_ERROR(ValueError, "missing", assemble_csr({}, columns, values, {2, 2}));
  EXPECT_ERROR(TypeError, "one dtype", assemble_csr(to(starts, DType::int32), columns, values, {2, 2}));
  EXPECT_ERROR(TypeError, "int32 or int64", assemble_coo(ones({1, 2}), values, {2}));
  EXPECT_ERROR(DeviceError, "on meta", assemble_csr(to(starts, kMeta), columns, values, {2, 2}));
  EXPECT_ERROR(ValueError, "contiguous", assemble_coo(swap_matrix(), values, {2, 2}));
}

TEST(Sparse, StubsAndOperatorsReachTheOverloadForTheLayout) {
  const Tensor matrix = swap_matrix();
  EXPECT_THAT(to_vector<float>(abs(matrix * 3).values()), ElementsAre(3, 3));
  EXPECT_THAT(to_vector<float>(ones({2, 2}) + matrix), ElementsAre(1, 0, 0, 1));
  EXPECT_THAT(to_vector<float>(matmul(matrix + matrix, ones({2}))), ElementsAre(-2, -2));
  EXPECT_EQ(to(matrix, DType::int8).col_indices().handle(), matrix.col_indices().handle());
  EXPECT_ERROR(TypeError, "use csr_cos", cos(matrix));
  EXPECT_ERROR(TypeError, "to_dense", matrix.data<float>());
  EXPECT_ERROR(TypeError, "to_dense", matrix.as_strided({1}, {1}));
  EXPECT_ERROR(TypeError, "to_dense", matrix.allocate_like(DType::float32, kCpu));
}

TEST(Sparse, ACallFromCMayLeaveOutDefaults) {
  const Tensor matrix = swap_matrix();
  const std::array<Value, 2> args{matrix, matrix};
  OpdockValue result{};
  ASSERT_EQ(opdock_api->call(Op("add").handle(), args.data(), 2, &result), OPDOCK_OK);
  EXPECT_EQ(opdock_api->sparse_parts(result.as.tensor)->values->numel, 2);
  EXPECT_EQ(opdock_api->sparse_parts(matrix.values().handle()), nullptr);
  opdock_api->value_release(&result);
}

}  // namespace
}  // namespace opdock::test

// How BatchedProduct folds the dimensions of a batch.
#include <gtest/gtest.h>
#include <opdock/families/matrix_product.hpp>
#include <opdock/opdock.hpp>

namespace opdock {
namespace {

Tensor dense(IntSpan shape) { return Tensor::allocate(shape, DType::float32); }

/// Rows, columns and depth, and then the sizes of the batch from the innermost.
std::string sizes_of(const BatchedProduct& batch) {
  Dims sizes{batch.first.rows, batch.first.columns, batch.first.depth};
  for (const BatchDim& dim : batch.dims()) sizes.push_back(dim.size);
  return to_text(IntSpan(sizes));
}

std::string sizes_of(const Tensor& left, const Tensor& right, IntSpan result) {
  return sizes_of(BatchedProduct(args::matmul{left, right}, dense(result)));
}

TEST(BatchedProduct, TakesVectorsAsRowsAndColumns) {
  EXPECT_EQ(sizes_of(dense({5}), dense({5}), {}), "[1, 1, 5]");
  EXPECT_EQ(sizes_of(dense({5}), dense({5, 3}), {3}), "[1, 3, 5]");
  EXPECT_EQ(sizes_of(dense({4, 5}), dense({5}), {4}), "[4, 1, 5]");
}

TEST(BatchedProduct, FoldsABatchThatSharesOneFactor) {
  EXPECT_EQ(sizes_of(dense({2, 7, 4, 5}), dense({5, 3}), {2, 7, 4, 3}), "[56, 3, 5]");
  EXPECT_EQ(sizes_of(dense({4, 5}), dense({7, 5, 1}), {7, 4, 1}), "[4, 7, 5]");
  EXPECT_EQ(sizes_of(dense({2, 7, 4, 5}), dense({2, 1, 5, 3}), {2, 7, 4, 3}), "[28, 3, 5, 2]");
}

TEST(BatchedProduct, JoinsOnlyDimensionsThatContinueEachOther) {
  EXPECT_EQ(sizes_of(dense({2, 1, 7, 4, 5}), dense({2, 1, 7, 5, 3}), {2, 1, 7, 4, 3}), "[4, 3, 5, 14]");
  EXPECT_EQ(sizes_of(dense({2, 1, 4, 5}), dense({7, 5, 3}), {2, 7, 4, 3}), "[4, 3, 5, 7, 2]");
  EXPECT_EQ(sizes_of(dense({7, 6, 5}).as_strided({7, 4, 5}, {30, 5, 1}), dense({5, 3}), {7, 4, 3}), "[4, 3, 5, 7]");
}

TEST(BatchedProduct, FoldsOnlyWhereTheBiasFollows) {
  const auto sizes_with = [](const Tensor& bias) {
    return sizes_of(BatchedProduct(args::linear{dense({7, 4, 5}), dense({3, 5}), bias}, dense({7, 4, 3})));
  };
  EXPECT_EQ(sizes_with(dense({3})), "[28, 3, 5]");
  EXPECT_EQ(sizes_with(dense({4, 3})), "[4, 3, 5, 7]");
}

}  // namespace
}  // namespace opdock

// The matrix products in bfloat16, on a processor whose dot products are twice as fast as widening.
#include <cstdint>
#include <opdock/args/linalg.hpp>
#include <opdock/families/bfloat16_dots.hpp>
#include <opdock/families/matrix_product.hpp>
#include <opdock/plugin.hpp>

#include "gemm/pair_worker.hpp"

namespace opdock::gemm::inline OPDOCK_ISA {
namespace {

/// Up to this many rows, it is cheaper to pack them and turn the result round than to pack a column-major `right`.
constexpr std::int64_t kMostTurnedRows = 256;
/// So few rows do not repay pairing up `right`.
constexpr std::int64_t kMostWidenedRows = 4;

bool is_worth_pairing(const BatchedProduct& batch) {
  const MatrixProduct<void>& product = batch.first;
  const std::int64_t results = product.rows * product.columns;
  // Only the other kernel shares a sum among threads.
  const bool is_mostly_depth = batch.count() == 1 && results <= 4096 && product.depth >= 4096 && product.columns < 256;
  return product.depth > 8 && product.depth <= 1 << kMostDotTermsLog2 && results >= 64 && !is_mostly_depth &&
         batch.count() * results >= 16384 / product.depth;
}

bool is_better_turned(const BatchedProduct& batch) {
  const MatrixProduct<BFloat16> product = batch.at<BFloat16>(0);
  if (is_better_transposed(batch.first, kFacts<BFloat16>)) return true;
  return !PairPlan::suits_paired_dots(batch) && product.rows >= kWidth<Pair> && product.rows <= kMostTurnedRows &&
         2 * product.rows <= std::min(product.columns, product.depth) &&
         has_paired_rows(product.right.transposed(), product.columns, product.depth);
}

/// False, with nothing done, where widening is as fast.
[[maybe_unused]] bool multiply_by_pairs(BatchedProduct& batch, Scaling<float> scaling) {
  if (scaling.alpha == 0 || !is_worth_pairing(batch)) return false;
  if (is_better_turned(batch)) batch.transpose();
  const PairPlan plan(batch);
  if (!plan.by_dots && batch.first.rows <= kMostWidenedRows) return false;
  const std::int64_t blocks = plan.blocks();
  parallel_for(batch.count() * blocks, plan.grain, [&](std::int64_t begin, std::int64_t end) {
    const PairWorker worker(plan, batch.first.depth, scaling);
    for (std::int64_t task = begin; task < end; ++task) {
      MatrixProduct<BFloat16> product = batch.at<BFloat16>(task / blocks);
      keep_block(product, plan, task % blocks);
      worker.multiply(product);
    }
  });
  return true;
}

template <class Args>
Outcome product(const Args& args, const Tensor& result) {
  if (result.numel() < 64) return Outcome::declined;
  BatchedProduct batch(args, result);
  const bool is_done = multiply_by_pairs(batch, Scaling<float>::of(args)) && lost_no_subnormals(args, result);
  return is_done ? Outcome::done : Outcome::declined;
}

}  // namespace
}  // namespace opdock::gemm::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  if constexpr (gemm::kMayTakePairs) {
    if (!has_fast_bfloat16_dots()) return;
    const KernelOptions options{.priority = 1, .takes = kAnyStrides, .variant = "avx512_bf16"};
    registrar.add_kernel<gemm::product<args::matmul>>(DType::bfloat16, options);
    registrar.add_kernel<gemm::product<args::linear>>(DType::bfloat16, options);
    registrar.add_kernel<gemm::product<args::addmm>>(DType::bfloat16, options);
    registrar.add_kernel<gemm::product<args::baddbmm>>(DType::bfloat16, options);
  }
}

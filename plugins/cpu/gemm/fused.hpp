// A plan's matrix products, with constant weights packed and the steps that follow run on each part of the result.
#pragma once

#include <opdock/fusers/epilogue.hpp>
#include <opdock/fusers/product_node.hpp>

#include <algorithm>
#include <cstdint>
#include <map>
#include <optional>
#include <utility>

#include "gemm/gemm.hpp"
#include "gemm/multiply.hpp"
#include "gemm/packed.hpp"

namespace opdock::gemm::inline OPDOCK_ISA {

template <class T>
class FusedProduct {
 public:
  /// Adds the steps that follow the node to `claim`.
  FusedProduct(const FusionGraph& graph, const ProductNode& node, std::optional<PackedFactor<T>> weights, Claim& claim)
      : weights_(std::move(weights)),
        sums_(graph, node, weights_.has_value(), claim),
        cycles_(cycles_of(node.sizes, kFacts<T>) + static_cast<double>(node.result.numel() * sums_.work()) / 32) {}

  void operator()(const FusedCall& call) const {
    BatchedProduct batch(sums_.prepare(call));
    const MatrixProduct<T> product = batch.at<T>(0);
    const auto finish = [&](std::int64_t row, std::int64_t column, std::int64_t rows, std::int64_t columns) {
      sums_.finish(call, product, {row, column, rows, columns});
    };
    if (weights_) return weights_->multiply(product, cycles_, finish);
    if (const std::optional<Plan> plan = plan_short_blocks(batch)) return multiply_in_blocks<T>(batch, *plan, finish);
    multiply_as(dtype_of<T>, batch);
    sums_.finish_all(call, product);
  }

 private:
  /// Blocks that are short enough to be finished in the cache, for a tall product whose right factor is cheap to pack
  /// for each. Other results are finished no faster block by block than afterwards.
  static std::optional<Plan> plan_short_blocks(const BatchedProduct& batch) {
    constexpr std::int64_t kBlockRows = 128;
    const MatrixProduct<void>& product = batch.first;
    if (product.rows < 4 * kBlockRows || product.left.column_stride != 1 || product.columns < kWidth<T>)
      return std::nullopt;
    Plan plan(batch, kFacts<T>);
    const std::int64_t packed_bytes = product.depth * plan.columns.longest() * std::int64_t{sizeof(T)};
    if (plan.segments.count > 1 || packed_bytes > kPackedBytes / 4) return std::nullopt;
    const std::int64_t finer = std::max<std::int64_t>(plan.rows.longest() / kBlockRows, 1);
    plan.rows.count *= finer;
    plan.grain *= finer;
    return plan;
  }

  std::optional<PackedFactor<T>> weights_;
  fusing::ProductEpilogue<T> sums_;
  double cycles_;
};

template <class T>
void claim_products(FusionGraph& graph) {
  std::map<ProductNode::WeightsKey, PackedFactor<T>> packed;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const std::optional<ProductNode> node = ProductNode::match(graph, id, dtype_of<T>);
    if (!node) continue;
    const MatrixProduct<void>& sizes = node->sizes;
    // The core's own loop is better at many short rows.
    if (sizes.columns < kWidth<T> && sizes.rows > kSmallSize) continue;

    const bool packs = node->weights.defined() && PackedFactor<T>::suits(sizes) &&
                       (!sizes.has_bias() || sizes.bias.column_stride == 1);
    Claim claim = node->claim(packs);
    std::optional<PackedFactor<T>> weights;
    if (packs) {
      const auto [found, is_new] =
          packed.try_emplace(node->weights_key(), sizes.right.as<const T>(), sizes.depth, sizes.columns);
      weights = found->second;
      if (is_new) claim.state_bytes = weights->bytes();
    }
    FusedProduct<T> fused(graph, *node, std::move(weights), claim);
    if (packs || claim.nodes.size() > 1) graph.claim(claim, std::move(fused));
  }
}

inline void fuse_products(FusionGraph& graph) {
  claim_products<float>(graph);
  claim_products<double>(graph);
}

}  // namespace opdock::gemm::inline OPDOCK_ISA

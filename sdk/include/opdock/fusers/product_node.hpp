// The matrix products in a plan, for the CPU's fusers.
#pragma once

#include <opdock/families/matrix_product.hpp>
#include <opdock/fusers/epilogue.hpp>
#include <opdock/fusion.hpp>
#include <opdock/parallel.hpp>

#include <algorithm>
#include <array>
#include <cstdint>
#include <optional>
#include <span>

namespace opdock {

/// An offered `matmul`, `linear`, `addmm` or `baddbmm` that is one matrix product, of no empty factor. Its result is
/// contiguous, and its last dimension gives the columns.
struct ProductNode {
  static std::optional<ProductNode> match(const FusionGraph& graph, NodeId id, DType dtype) {
    if (graph.node(id).is_offered == 0 || graph.node(id).dtype != to_c(dtype)) return std::nullopt;
    if (const auto args = graph.match<args::matmul>(id)) return of(graph, id, *args, args->input, args->other, {});
    if (const auto args = graph.match<args::linear>(id)) {
      return of(graph, id, *args, args->input, args->weight, args->bias ? *args->bias : Tensor());
    }
    if (const auto args = graph.match<args::addmm>(id)) return of_sum(graph, id, *args);
    if (const auto args = graph.match<args::baddbmm>(id)) return of_sum(graph, id, *args);
    return std::nullopt;
  }

  /// Of this node alone. It does not read the right factor if that `is_packed`.
  Claim claim(bool is_packed) const {
    Claim made{
        .label = is_packed ? to_text("packed ", name) : name, .nodes = {id}, .reads = {left}, .writes = {result}};
    if (!is_packed) made.reads.push_back(right);
    if (addend.defined()) made.reads.push_back(addend);
    return made;
  }

  /// Equal for the nodes of a graph that have the same `weights`, and so can share a packed copy.
  using WeightsKey = std::array<std::int64_t, 5>;
  WeightsKey weights_key() const {
    return {reinterpret_cast<std::intptr_t>(sizes.right.data), sizes.right.row_stride, sizes.right.column_stride,
            sizes.depth, sizes.columns};
  }

  NodeId id;
  const char* name;
  Tensor left;
  Tensor right;
  Tensor addend;  ///< may be undefined. It is the bias, unless `beta` is zero.
  Tensor result;
  Tensor weights;             ///< the real `right` if that is a constant, and otherwise undefined
  MatrixProduct<void> sizes;  ///< with strides. Only the address of `weights` means anything.

 private:
  template <class Args>
  static std::optional<ProductNode> of(const FusionGraph& graph, NodeId id, const Args& args, const Tensor& left,
                                       const Tensor& right, const Tensor& addend) {
    const Tensor& result = graph.result(id);
    if (result.ndim() == 0 || result.numel() == 0 || left.numel() == 0 || !result.is_contiguous()) return std::nullopt;
    const BatchedProduct batch(args, result);
    if (!batch.dims().empty() || batch.first.columns != result.size(-1)) return std::nullopt;
    const char* const name = opdock_api->op_def(graph.node(id).op)->name;
    ProductNode node{id, name, left, right, addend, result, graph.constant(right), batch.first};
    node.sizes.bias.data = addend.handle();  // for has_bias()
    node.sizes.right.data = node.weights.defined() ? node.weights.raw_data() : nullptr;
    return node;
  }

  template <ScaledProduct Args>
  static std::optional<ProductNode> of_sum(const FusionGraph& graph, NodeId id, const Args& args) {
    if (!is_unscaled(args)) return std::nullopt;
    const auto [left, right] = factors_of(args);
    std::optional<ProductNode> node = of(graph, id, args, left, right, args.input);
    if (node && is_exactly(args.beta, 0)) node->sizes.bias = {};
    return node;
  }
};

/// Gives the product that a replay of ProductNode::claim is to compute.
class ProductBinder {
 public:
  ProductBinder(const ProductNode& node, bool is_packed) : sizes_(node.sizes), is_packed_(is_packed) {}

  MatrixProduct<void> operator()(const FusedCall& call) const {
    MatrixProduct<void> product = sizes_;
    product.left.data = call.reads[0].raw_data();
    product.right.data = is_packed_ ? nullptr : call.reads[1].raw_data();
    product.bias.data = sizes_.has_bias() ? call.reads[is_packed_ ? 1 : 2].raw_data() : nullptr;
    product.result.data = call.writes[0].raw_data();
    return product;
  }

 private:
  MatrixProduct<void> sizes_;
  bool is_packed_;
};

namespace fusing::inline OPDOCK_ISA {

/// The Epilogue of a product, and the place of its sums.
template <class T>
class ProductEpilogue {
 public:
  /// `claim` is from `node.claim(is_packed)`, and gets the steps that follow.
  ProductEpilogue(const FusionGraph& graph, const ProductNode& node, bool is_packed, Claim& claim)
      : bind_(node, is_packed), epilogue_(graph, claim, node.result, node.result.ndim() - 1) {
    if (!claim.writes[0].is_contiguous()) scratch_ = add_scratch(claim, node.result.numel() * std::int64_t{sizeof(T)});
    for (const NodeId id : std::span(claim.nodes).subspan(1)) {
      work_ += std::max(opdock_api->op_def(graph.node(id).op)->cost, 1) * std::int64_t{sizeof(T)};
    }
  }

  /// For each element, in bytes of `add`.
  std::int64_t work() const { return work_; }

  /// Call it once in each replay. Gives the product to compute.
  MatrixProduct<void> prepare(const FusedCall& call) const {
    epilogue_.prepare(call);
    MatrixProduct<void> product = bind_(call);
    if (scratch_) product.result.data = scratch_at<T>(call, *scratch_);
    return product;
  }

  void finish(const FusedCall& call, const MatrixProduct<T>& product, const RowTile& tile) const {
    if (!epilogue_.empty()) epilogue_.finish(call, product.result.at(tile.row, tile.column), product.columns, tile);
  }

  /// Shares the whole result among threads.
  void finish_all(const FusedCall& call, const MatrixProduct<T>& product) const {
    constexpr std::int64_t kWorkPerThread = 96 << 10;  // as in the core's loop
    if (epilogue_.empty()) return;
    const std::int64_t rows = product.rows;
    const std::int64_t columns = product.columns;
    const bool by_rows = rows * columns * work_ < kWorkPerThread || rows >= num_threads();
    const std::int64_t grain = divide_up(kWorkPerThread, work_ * (by_rows ? columns : rows));
    parallel_for(by_rows ? rows : columns, grain, [&](std::int64_t begin, std::int64_t end) {
      finish(call, product, by_rows ? RowTile{begin, 0, end - begin, columns} : RowTile{0, begin, rows, end - begin});
    });
  }

 private:
  ProductBinder bind_;
  Epilogue<T> epilogue_;
  std::int64_t work_ = 0;
  std::optional<std::int64_t> scratch_;  ///< where the sums go if the last step's result is not row-major
};

}  // namespace fusing::inline OPDOCK_ISA
}  // namespace opdock

// Claims the matrix products of a plan: it packs constant weights, and gives those in float32 their epilogue.

// It is compiled once, since oneDNN wins float32 only on the baseline.
#define OPDOCK_ISA plain

#include <opdock/families/bfloat16_dots.hpp>
#include <opdock/fusers/product_node.hpp>

#include <cstdint>
#include <map>
#include <optional>
#include <utility>
#include <vector>

#include "matmul_layouts.hpp"

namespace opdock::onednn {
namespace {

struct PackedWeights {
  dnnl::memory::desc layout;
  Tensor bytes;
  Exponents exponents;
};

/// The copies of each constant, which products with other numbers of rows may want in other layouts.
using PackedCopies = std::map<ProductNode::WeightsKey, std::vector<PackedWeights>>;

class Product {
 public:
  Product(const ProductNode& node, DType dtype)
      : sizes_(node.sizes),
        dtype_(dtype),
        program_(num_threads(), [&] { return describe(BatchedProduct(sizes_), dtype, node.weights.defined()); }) {}

  bool is_possible() const { return static_cast<bool>(program_); }

  /// Packs the node's weights if they are constant, and adds what it needs to `claim`.
  void equip(const ProductNode& node, PackedCopies& copies, Claim& claim) {
    scratch_at_ = fusing::add_scratch(claim, program_.scratch_bytes());
    if (!node.weights.defined()) return;
    const BatchedProduct batch(sizes_);
    const dnnl::memory::desc wanted = program_.layout(DNNL_ARG_WEIGHTS);
    std::vector<PackedWeights>& made = copies[node.weights_key()];
    auto found = std::ranges::find(made, wanted, &PackedWeights::layout);
    if (found == made.end()) {
      const Tensor bytes = reordered(node.weights, layout_of_right(batch, dtype_), wanted);
      found = made.insert(found, {wanted, bytes, exponents_of(node.weights)});
      claim.state_bytes += found->bytes.numel();
    }
    weights_ = *found;
  }

  /// For bfloat16, which is always packed, so that a replay reads the left factor and then any bias.
  bool may_meet_subnormals(const FusedCall& call) const {
    return opdock::may_meet_subnormals(exponents_of(call.reads[0]), weights_->exponents,
                                       exponents_of(sizes_.has_bias() ? call.reads[1] : Tensor()));
  }

  void multiply(const FusedCall& call, MatrixProduct<void> product) const {
    if (weights_) product.right.data = weights_->bytes.raw_data();
    const BatchedProduct batch(product);
    const ProductArguments arguments(product);
    if (available_threads() == program_.threads() || !run_on_other_threads(batch, arguments)) {
      program_.execute(arguments.given(), fusing::scratch_at<void>(call, scratch_at_));
    }
  }

 private:
  /// A primitive divides its work when it is made, so another thread count takes one from the cache of eager calls.
  bool run_on_other_threads(const BatchedProduct& batch, const ProductArguments& arguments) const {
    PrimitiveKey key = key_of(batch, dtype_);
    if (weights_) key.push_back(program_.threads());  // which decided their layout
    const auto describe_anew = [&] {
      Description description = describe(batch, dtype_, weights_.has_value());
      if (weights_) description.layouts.emplace_back(DNNL_ARG_WEIGHTS, weights_->layout);
      return description;
    };
    return run(std::move(key), describe_anew, arguments.given());
  }

  MatrixProduct<void> sizes_;
  DType dtype_;
  Program program_;
  std::optional<PackedWeights> weights_;
  std::int64_t scratch_at_ = 0;
};

bool is_worth_claiming(const ProductNode& node, DType dtype) {
  const BatchedProduct batch(node.sizes);
  if (!can_describe(batch)) return false;
  if (!node.weights.defined()) return dtype == DType::float32 && is_large(batch);
  const auto& [rows, columns, depth, left, right, bias, result] = node.sizes;
  // With packed weights, few rows will do.
  return std::min(columns, depth) >= kMinSize && rows * columns >= kMinTerms / depth;
}

void claim_product(FusionGraph& graph, const ProductNode& node, DType dtype, PackedCopies& copies) {
  Product product(node, dtype);
  if (!product.is_possible()) return;
  const bool packs = node.weights.defined();
  Claim claim = node.claim(packs);
  product.equip(node, copies, claim);
  if (dtype == DType::bfloat16) {
    claim.may_decline = true;
    graph.claim(claim, [product, bind = ProductBinder(node, packs)](const FusedCall& call) {
      if (product.may_meet_subnormals(call)) return Outcome::declined;
      product.multiply(call, bind(call));
      return Outcome::done;
    });
    return;
  }
  // Not by oneDNN's post-ops, whose relu makes zero of NaN.
  const fusing::ProductEpilogue<float> epilogue(graph, node, packs, claim);
  graph.claim(claim, [product, epilogue](const FusedCall& call) {
    const BatchedProduct batch(epilogue.prepare(call));
    product.multiply(call, batch.first);
    epilogue.finish_all(call, batch.at<float>(0));
  });
}

void fuse(FusionGraph& graph) {
  const DTypeSet served = dtypes_that_it_wins();
  PackedCopies copies;
  for (NodeId id = 0; id < graph.size(); ++id) {
    for (const DType dtype : {DType::float32, DType::bfloat16}) {
      const auto node = served.contains(dtype) ? ProductNode::match(graph, id, dtype) : std::nullopt;
      if (node && is_worth_claiming(*node, dtype)) claim_product(graph, *node, dtype, copies);
    }
  }
}

}  // namespace
}  // namespace opdock::onednn

OPDOCK_REGISTER(registrar) { opdock::add_fuser<opdock::onednn::fuse>(registrar, {.priority = 10}); }

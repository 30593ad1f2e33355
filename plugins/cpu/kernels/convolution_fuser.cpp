// Claims the convolutions of a plan that gain by leaving out zeros, and those whose sums are too long for oneDNN.
#include <cstdint>
#include <opdock/args/activations.hpp>
#include <opdock/args/binary.hpp>
#include <opdock/fusers/convolution_layer.hpp>
#include <opdock/fusion.hpp>
#include <string_view>
#include <vector>

#include "conv/planned.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

/// Above that of oneDNN's fuser, which takes what this one leaves.
constexpr std::int32_t kPriority = 11;

/// The priority is not meant to displace an outside plugin's kernel.
bool has_built_in_kernel(const OpdockNode& node) {
  const std::string_view plugin = node.plugin != nullptr ? node.plugin : "";
  return plugin == "cpu" || plugin == "onednn";
}

/// Whether many of its elements are likely to be zero. Only the speed depends on it.
bool is_rectified(const FusionGraph& graph, const Tensor& tensor) {
  std::optional<NodeId> id = graph.producer(tensor);
  if (const auto pool = graph.match<args::max_pool>(id)) id = graph.producer(pool->input);
  if (const auto joined = graph.match<args::cat>(id)) id = graph.producer(*joined->tensors.begin());
  return graph.match<args::relu>(id) || graph.match<args::relu6>(id) || graph.match<args::clamp>(id);
}

bool suits(const FusionGraph& graph, const Convolution& conv, const args::convolution& args) {
  const bool fills_panels = 4 * conv.filters >= 3 * FilterPanel::width_for(conv.filters);
  // A sum is of runs of up to 64 terms, and must not pass 256 runs.
  if (conv.transposed || conv.channels < 32 || !fills_panels || conv.taps() > kMostListedTaps ||
      divide_up(conv.channels, kWordChannels) * conv.taps() > 256 || !has_modest_padding(conv)) {
    return false;
  }
  // With one tap, the time goes in reading the input and writing the result.
  const bool gains_by_zeros = conv.taps() > 1 && conv.channels >= kWordChannels &&
                              conv.filters >= 4 * Vec<float>::kLanes && is_rectified(graph, args.input);
  return (gains_by_zeros || conv.channels * conv.taps() > fusing::kMostSerialTerms) &&
         fusing::repays_packing(graph, conv, args);
}

void claim_convolution(FusionGraph& graph, NodeId id, const args::convolution& args) {
  Tensor packed;
  if (const Tensor weight = graph.constant(args.weight); weight.defined()) {
    const Convolution conv(args, graph.result(id));
    packed = Tensor::allocate({FilterPanel::elements_of_all(conv)}, DType::float32);
    if (!pack_filters(conv, weight, packed.data<float>())) return;
  }
  Claim claim{.label = "convolution", .nodes = {id}, .reads = {}, .writes = {}};
  PlannedConvolution planned(graph, claim, args, std::move(packed));
  graph.claim(claim, std::move(planned));
}

void fuse(FusionGraph& graph) {
  if (!fusing::has_large_convolution(graph)) return;
  fusing::keep_channels_last(graph);
  // All are chosen first, as a claim hides the relu that the next layer reads.
  std::vector<NodeId> chosen;
  for (NodeId id = 0; id < graph.size(); ++id) {
    const auto args = fusing::match_convolution(graph, id);
    if (args && has_built_in_kernel(graph.node(id)) && suits(graph, Convolution(*args, graph.result(id)), *args))
      chosen.push_back(id);
  }
  for (const NodeId id : chosen) {
    if (const auto args = graph.match<args::convolution>(id)) claim_convolution(graph, id, *args);
  }
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) { opdock::add_fuser<opdock::cpu::fuse>(registrar, {.priority = opdock::cpu::kPriority}); }

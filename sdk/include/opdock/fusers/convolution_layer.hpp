// What the fusers of convolutions on the CPU share: which ones they take, and the layout between them.
#pragma once

#include <algorithm>
#include <cstdint>
#include <opdock/args/convolutions.hpp>
#include <opdock/args/norms.hpp>
#include <opdock/args/pooling_nd.hpp>
#include <opdock/args/shapes.hpp>
#include <opdock/families/channels_last.hpp>
#include <opdock/families/convolution.hpp>
#include <opdock/fusion.hpp>
#include <optional>
#include <string_view>

namespace opdock::fusing {

/// A float32 kernel that adds all of a result's terms one after another nears the error bound with this many equal
/// ones.
inline constexpr std::int64_t kMostSerialTerms = 1280;

/// The arguments of a float32 convolution over a batch, if it has enough filters to fill vectors that run across them.
inline std::optional<args::convolution> match_convolution(const FusionGraph& graph, NodeId id) {
  const auto args = graph.match<args::convolution>(id);
  if (!args) return std::nullopt;
  const Tensor& result = graph.result(id);
  const auto is_plain = [](const Tensor& tensor) { return tensor.dtype() == DType::float32 && tensor.numel() > 0; };
  if (!is_plain(args->input) || !is_plain(args->weight) || !is_plain(result) ||
      (args->bias && !is_plain(*args->bias)) || args->input.ndim() != args->weight.ndim()) {
    return std::nullopt;
  }
  const bool is_depthwise = args->groups == result.size(1) && args->groups == args->input.size(1);
  const std::int64_t least_filters = is_depthwise || args->groups == 1 ? 8 : 16 * args->groups;
  return result.size(1) >= least_filters ? args : std::nullopt;
}

/// Weights that are not constants are packed by each replay. The kernel hides that better if they are large and serve
/// few windows.
inline bool repays_packing(const FusionGraph& graph, const Convolution& conv, const args::convolution& args) {
  return graph.constant(args.weight).defined() || args.weight.numel() <= 1 << 16 ||
         conv.batch * conv.window.total(&WindowAxis::count) >= 512;
}

/// A claim costs microseconds, and so do the changes of layout around it, which a plan of only small convolutions does
/// not win back. One that an earlier fuser has claimed counts as large.
inline bool has_large_convolution(const FusionGraph& graph) {
  for (NodeId id = 0; id < graph.size(); ++id) {
    const OpdockNode& node = graph.node(id);
    if (node.op == nullptr || std::string_view(opdock_api->op_def(node.op)->name) != "convolution") continue;
    if (node.is_offered == 0) return true;
    const auto args = match_convolution(graph, id);
    if (!args) continue;
    const Convolution conv(*args, graph.result(id));
    // With one channel to a group, a multiplication takes about four times as long.
    const double work = conv.multiplications() * (conv.channels == 1 ? 4 : 1);
    if (work >= (graph.constant(args->weight).defined() ? 1 << 20 : 1 << 22)) return true;
  }
  return false;
}

/// Whether the node is as fast in channels-last, and has an operand that lies so.
inline bool follows_channels_last(const FusionGraph& graph, NodeId id) {
  const OpdockNode& node = graph.node(id);
  if (node.is_offered == 0 || node.result_count != 1) return false;
  const auto leads = [&](const Tensor& operand) {
    return operand.ndim() == graph.result(id).ndim() && is_channels_last(operand) && !operand.is_contiguous();
  };
  if (const auto joined = graph.match<args::cat>(id)) return std::ranges::any_of(joined->tensors, leads);
  if (node.block == nullptr && !graph.match<args::batch_norm_inference>(id) && !graph.match<args::max_pool>(id) &&
      !graph.match<args::avg_pool>(id)) {
    return false;
  }
  return std::ranges::any_of(std::span(node.args, opdock_api->op_def(node.op)->arg_count), [&](const OpdockValue& arg) {
    return arg.kind == OPDOCK_VALUE_TENSOR && leads(read<Tensor>(arg));
  });
}

/// Makes the results of those convolutions channels-last, and of the pools, norms and elementwise ops between them,
/// wherever the host cannot tell. Call it before any claim, which would pin its tensors' strides.
inline void keep_channels_last(FusionGraph& graph) {
  bool follows_convolution = false;
  for (NodeId id = 0; id < graph.size(); ++id) {
    if (!match_convolution(graph, id) && !(follows_convolution && follows_channels_last(graph, id))) continue;
    follows_convolution = true;
    const Tensor& result = graph.result(id);
    if (!is_channels_last(result)) graph.set_strides(result, channels_last_strides(result.shape()));
  }
}

}  // namespace opdock::fusing

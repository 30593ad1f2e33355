// A fuser: where a plan has `sum(square(a - b))`, it runs one pass with no intermediate tensors.
#include <cstdint>
#include <opdock/args.hpp>
#include <opdock/fusion.hpp>

namespace {

using namespace opdock;

void squared_distance(const FusedCall& call) {
  const float* left = call.reads[0].data<float>();
  const float* right = call.reads[1].data<float>();
  double total = 0;
  for (std::int64_t i = 0; i < call.reads[0].numel(); ++i) total += (left[i] - right[i]) * (left[i] - right[i]);
  *call.writes[0].data<float>() = static_cast<float>(total);
}

bool is_plain(const Operand& operand, IntSpan shape) {
  return operand.is_tensor() && operand.tensor().dtype() == DType::float32 && operand.tensor().is_contiguous() &&
         operand.tensor().shape() == shape;
}

void claim_from(FusionGraph& graph, NodeId first) {
  const auto difference = graph.match<args::sub>(first);
  if (!difference || difference->alpha.to<double>() != 1) return;
  const IntSpan shape = graph.result(first).shape();
  if (!is_plain(difference->input, shape) || !is_plain(difference->other, shape)) return;

  // A reader may take any view of a result, such as a slice, so each link is checked with `is_same`.
  const auto second = graph.sole_reader(graph.result(first));
  const auto squares = graph.match<args::square>(second);
  if (!second || !squares || !graph.is_same(squares->input, graph.result(first))) return;

  const auto third = graph.sole_reader(graph.result(*second));
  const auto total = graph.match<args::sum>(third);
  if (!third || !total || !graph.is_same(total->input, graph.result(*second))) return;
  if (!is_plain(squares->input, shape) || !is_plain(total->input, shape)) return;
  if (graph.result(*third).numel() != 1 || graph.result(*third).dtype() != DType::float32) return;

  graph.claim({.label = "squared distance",
               .nodes = {first, *second, *third},
               .reads = {difference->input.tensor(), difference->other.tensor()},
               .writes = {graph.result(*third)}},
              squared_distance);
}

void fuse(FusionGraph& graph) {
  for (NodeId node = 0; node < graph.size(); ++node) claim_from(graph, node);
}

}  // namespace

OPDOCK_REGISTER(registrar) { add_fuser<fuse>(registrar, {.priority = 20}); }

#include "capture/replay/run_step.hpp"

#include <algorithm>
#include <array>

#include "dispatch/call.hpp"
#include "dispatch/copies.hpp"
#include "dispatch/kernel_call.hpp"
#include "dispatch/owned_values.hpp"
#include "hooks/trace.hpp"
#include "loop/loop.hpp"
#include "random/generator.hpp"
#include "support/messages.hpp"

namespace opdock::core {
namespace {

/// Has the first of `candidates` that does not decline serve the call, as it was inferred at capture.
[[gnu::noinline]] void take_detour(const Step& step, std::span<const Tensor> tensors, BoundArgs& args,
                                   std::span<const Candidate> candidates) {
  const OpdockOp& op = *step.op;
  const Detour& detour = *step.detour;
  const std::span results = tensors.subspan(step.args.tensor_count());
  std::array<OpdockValue, OPDOCK_MAX_RESULTS> slots{};
  std::ranges::transform(results, slots.begin(), [](const Tensor& result) { return Value(result); });
  BoundArgs given(detour.given, tensors);
  Call call(op, given.data(), op.def.arg_count, slots.data());
  call.device = step.device;
  call.dtype = detour.dtype;
  std::copy_n(args.data(), op.def.arg_count, call.args.data());
  std::ranges::copy(detour.convert_to, call.convert_to.begin());
  for (std::size_t index = 0; index < results.size(); ++index) {
    OpdockResultSpec& spec = call.specs[index];
    spec.dtype = to_c(detour.result_dtypes[index]);
    spec.ndim = results[index].ndim();
    spec.order_like = nullptr;
    std::ranges::copy(results[index].shape(), spec.shape);
  }
  serve_by_first_of(call, candidates);
}

void run_op(const Step& step, std::span<const Tensor> tensors, BoundArgs& args) {
  const OpdockOp& op = *step.op;
  if (op.generator_arg >= 0) args[op.generator_arg] = take_step(args[op.generator_arg]);
  std::span<const Candidate> others = step.detour->route->candidates;
  if (step.kind == StepKind::kernel) {
    const auto* const results = reinterpret_cast<OpdockTensor* const*>(tensors.data()) + step.args.tensor_count();
    if (run_kernel(op, step.candidate, step.device, args.data(), results)) return;
    if (is_tracing()) note_declined();
    const auto declined = std::ranges::find(others, step.candidate);
    if (declined != others.end()) others = {declined + 1, others.end()};
  }
  take_detour(step, tensors, args, others);
}

[[gnu::noinline]] void run_host_call(const Step& step, std::span<const Tensor> tensors, BoundArgs& args) {
  const OpdockOp& op = *step.op;
  BoundArgs outs(step.outs, tensors.subspan(step.args.tensor_count()));
  OwnedValues results(op.def.result_count);
  int out_count = 0;
  for_each_bit(step.out_slots, [&](int index) { results.offer(index, read<Tensor>(outs[out_count++])); });
  const auto count = static_cast<std::int32_t>(step.args.values().size());
  results.receive([&](OpdockValue* slots) { return opdock_api->call(&op, args.data(), count, slots); });

  std::vector<Tensor> returned;
  for (int index = 0; index < op.def.result_count; ++index) {
    for_each_strided(results[index], [&](const Tensor& tensor) { returned.push_back(tensor); });
  }
  const std::span places = tensors.last(step.new_results.size());
  for (std::size_t index = 0; index < places.size(); ++index) {
    const auto position = static_cast<std::size_t>(step.new_results[index]);
    if (position >= returned.size() || returned[position].shape() != places[index].shape()) {
      fail<ValueError>("its result does not have the shape ", places[index].shape(), ", which it had at the capture");
    }
    copy_into(places[index], Value(returned[position]));
  }
}

void run_by_kind(const Step& step, std::span<const Tensor> tensors) {
  BoundArgs args(step.args, tensors);
  switch (step.kind) {
    case StepKind::copy: copy_into(tensors.front(), args[1]); break;
    case StepKind::block:
      run_blocks(*step.op, step.candidate.kernel->block, step.candidate.dtype, args.data(), tensors.back());
      break;
    case StepKind::kernel:
    case StepKind::dispatch: run_op(step, tensors, args); break;
    case StepKind::fused: step.fusion->run(tensors); break;
    case StepKind::draw: take_step(args[0]); break;
    case StepKind::seed: args[0].as.generator->set(args[1].as.random_state); break;
    case StepKind::call: run_host_call(step, tensors, args); break;
  }
}

}  // namespace

void run_step(const Step& step, std::span<const Tensor> tensors) {
  const OpdockStatus status = guard([&] { run_by_kind(step, tensors); });
  if (status != OPDOCK_OK) check(step.op != nullptr ? blame(step.op->name, status) : status);
}

}  // namespace opdock::core

// The calls that a captured function makes itself. Past here, ops see only placeholders.
#include <algorithm>
#include <array>
#include <list>

#include "capture/hooks.hpp"
#include "capture/recorder.hpp"
#include "dispatch/arguments.hpp"
#include "dispatch/owned_values.hpp"
#include "random/generator.hpp"
#include "support/messages.hpp"

namespace opdock::core {
namespace {

/// Values with placeholders for their tensors. Malformed ones stay as they are, for the call to refuse.
class StandIns {
 public:
  void replace(OpdockValue& value) {
    if (value.kind == OPDOCK_VALUE_TENSOR) value.as.tensor = replaced(value.as.tensor);
    if (value.kind != OPDOCK_VALUE_TENSORS || value.count <= 0 || value.as.tensors == nullptr) return;
    auto& list = lists_.emplace_back(value.as.tensors, value.as.tensors + value.count);
    for (OpdockTensor*& item : list) item = replaced(item);
    value.as.tensors = list.data();
  }

  /// An in-place op returns the very tensor that it was given.
  void restore(OpdockTensor*& result) const {
    const auto found = std::ranges::find(swaps_, result, [](const Swap& swap) { return swap.stand_in.handle(); });
    if (found == swaps_.end()) return;
    retain(found->original);
    release(std::exchange(result, found->original));
  }

 private:
  struct Swap {
    OpdockTensor* original;
    Tensor stand_in;
  };

  OpdockTensor* replaced(OpdockTensor* tensor) {
    if (tensor == nullptr) return nullptr;
    return swaps_.emplace_back(tensor, capturing->stand_in(Tensor::borrow(tensor))).stand_in.handle();
  }

  std::vector<Swap> swaps_;
  std::list<std::vector<OpdockTensor*>> lists_;
};

/// Careful steps draw from the twin of a new generator, which is first set to that one's state.
std::vector<OpdockValue> with_twin_generators(std::vector<OpdockValue> args) {
  for (OpdockValue& arg : args) {
    if (arg.kind != OPDOCK_VALUE_GENERATOR || !is_new_generator(arg.as.generator)) continue;
    const Randomness state(RandomState{arg.as.generator->step(0)});
    arg = Randomness(capturing->new_generators.at(arg.as.generator).twin);
    capturing->add_careful({.kind = StepKind::seed, .device = kCpu, .args = HeldArgs({{arg, state}})});
  }
  return args;
}

/// `slots` has the results of a call that has succeeded.
Step careful_step(const OpdockOp& op, std::span<const OpdockValue> args, std::span<const OpdockValue> slots,
                  std::uint32_t out_slots, StorageId first_new_storage) {
  Step step{.kind = StepKind::call, .device = kCpu, .op = &op, .args = HeldArgs(args), .out_slots = out_slots};
  for (std::size_t index = 0; index < args.size(); ++index) {
    capturing->add_uses(step, args[index], true, (op.written_args >> index & 1) != 0);
  }
  std::vector<OpdockValue> outs;
  for_each_bit(out_slots, [&](int index) { capturing->add_uses(step, outs.emplace_back(slots[index]), true, true); });
  step.outs = HeldArgs(outs);

  Step returning{.kind = StepKind::call, .device = kCpu};
  for (const OpdockValue& slot : slots) capturing->add_uses(returning, slot, false, false);
  for (std::size_t index = 0; index < returning.uses.size(); ++index) {
    Use& use = returning.uses[index];
    if (use.storage < first_new_storage) continue;
    use.writes = true;
    step.uses.push_back(std::move(use));
    step.new_results.push_back(static_cast<std::int32_t>(index));
  }
  return step;
}

OpdockStatus record(CallFn entry, const OpdockOp& op, std::span<const OpdockValue> given, OpdockValue* slots) {
  Recorder& recorder = *capturing;
  StandIns stand_ins;
  std::vector<OpdockValue> args(given.begin(), given.end());
  for (OpdockValue& arg : args) stand_ins.replace(arg);
  const std::vector<OpdockValue> careful_args = with_twin_generators(args);
  std::vector<OpdockValue> results(slots, slots + op.def.result_count);
  std::uint32_t out_slots = 0;
  for (std::size_t index = 0; index < results.size(); ++index) {
    stand_ins.replace(results[index]);
    if (results[index].kind != OPDOCK_VALUE_DEFAULT) out_slots |= 1U << index;
  }

  const std::size_t earlier_steps = recorder.step_count();
  const StorageId first_new_storage = recorder.storage_count();
  const OpdockStatus status = [&] {
    const RecorderScope inside(&recorder, &recorder);
    return entry(&op, args.data(), static_cast<std::int32_t>(args.size()), results.data());
  }();
  if (status != OPDOCK_OK) {
    recorder.keep_steps(earlier_steps);
    return status;
  }

  OwnedValues made(op.def.result_count);
  made.receive([&](OpdockValue* owned) {
    for_each_bit(~out_slots & ((1U << results.size()) - 1), [&](int index) { owned[index] = results[index]; });
    return OPDOCK_OK;
  });
  if (recorder.step_count() > earlier_steps) {
    recorder.add_careful(careful_step(op, careful_args, results, out_slots, first_new_storage));
  }
  for (int index = 0; index < op.def.result_count; ++index) {
    if ((out_slots >> index & 1) != 0) continue;
    slots[index] = std::exchange(made[index], {});
    if (slots[index].kind == OPDOCK_VALUE_TENSOR && op.written_args != 0) stand_ins.restore(slots[index].as.tensor);
  }
  return OPDOCK_OK;
}

}  // namespace

OpdockStatus record_host_call(CallFn entry, const OpdockOp* op, const OpdockValue* args, std::int32_t count,
                              OpdockValue* slots) noexcept {
  if (count < 0 || count > op->def.arg_count) return entry(op, args, count, slots);
  const OpdockStatus status = guard([&] { return record(entry, *op, {args, static_cast<std::size_t>(count)}, slots); });
  return status == OPDOCK_OK ? status : blame(op->name, status);
}

}  // namespace opdock::core

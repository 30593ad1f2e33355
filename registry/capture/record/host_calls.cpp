// The calls that a captured function makes itself. Past here, ops see only placeholders.
#include <algorithm>
#include <optional>
#include <string>

#include "capture/record/recorder.hpp"
#include "capture/record/results_on_meta.hpp"
#include "capture/record/stand_ins.hpp"
#include "dispatch/arguments.hpp"
#include "dispatch/owned_values.hpp"
#include "hooks/capture.hpp"
#include "random/generator.hpp"
#include "support/messages.hpp"

namespace opdock::core {
namespace {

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

/// The arguments for a replay that makes the call itself. A new generator's state is fixed now.
std::vector<OpdockValue> for_whole_call(const OpdockOp& op, std::span<const OpdockValue> given) {
  std::vector<OpdockValue> args(given.begin(), given.end());
  args.resize(op.def.arg_count);
  for (OpdockValue& arg : args) {
    if (arg.kind != OPDOCK_VALUE_GENERATOR || !is_new_generator(arg.as.generator)) continue;
    arg = Randomness(RandomState{arg.as.generator->step(0)});
  }
  return args;
}

/// An op that reads values only to check them, or to choose its way, is left whole to the replay.
OpdockStatus record_steps(CallFn entry, const OpdockOp& op, std::span<const OpdockValue> args,
                          std::span<OpdockValue> results, std::uint32_t out_slots) {
  Recorder& recorder = *capturing;
  const RecorderScope inside(&recorder, &recorder);
  const std::size_t earlier_steps = recorder.step_count();
  const StorageId first_new_storage = recorder.storage_count();
  const std::vector<OpdockValue> whole_args = for_whole_call(op, args);
  recorder.was_asked_for_values = false;
  const OpdockStatus status = entry(&op, args.data(), static_cast<std::int32_t>(args.size()), results.data());
  if (status == OPDOCK_OK) return status;
  recorder.keep_steps(earlier_steps);
  if (!recorder.was_asked_for_values) return status;

  const std::string cause = error_message();
  const std::optional<Device> device = predict_results(entry, op, args, results);
  if (!device) return record_error(status, cause.c_str());
  for (std::size_t index = 0; index < args.size(); ++index) {
    if (args[index].kind == whole_args[index].kind) continue;
    args[index].as.generator->set(whole_args[index].as.random_state);
    args[index].as.generator->step(1);
  }
  Step step = careful_step(op, whole_args, results, out_slots, first_new_storage);
  step.device = *device;
  recorder.add(std::move(step));
  return OPDOCK_OK;
}

OpdockStatus record(CallFn entry, const OpdockOp& op, std::span<const OpdockValue> given, OpdockValue* slots) {
  Recorder& recorder = *capturing;
  StandIns stand_ins([](const Tensor& tensor) { return capturing->stand_in(tensor); });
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
  if (const OpdockStatus status = record_steps(entry, op, args, results, out_slots); status != OPDOCK_OK) return status;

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
    if (slots[index].kind == OPDOCK_VALUE_TENSOR) stand_ins.restore(slots[index].as.tensor);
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

// Turning what a call would have done into steps.
#include <algorithm>
#include <array>
#include <utility>

#include "capture/record/recorder.hpp"
#include "dispatch/call.hpp"
#include "dispatch/staging.hpp"
#include "hooks/capture.hpp"
#include "random/generator.hpp"

namespace opdock::core {
namespace {

Step step_of(StepKind kind, const Call& call, const OpdockValue* args, OpdockTensor* const* results) {
  const OpdockOp& op = call.op;
  Step step{.kind = kind, .device = call.device, .op = &op, .args = HeldArgs({args, op.args.size()})};
  for (int index = 0; index < op.def.arg_count; ++index) {
    recording->add_uses(step, args[index], true, (op.written_args >> index & 1) != 0);
  }
  for (int index = 0; index < op.new_results; ++index) {
    recording->add_uses(step, Value(Tensor::borrow(results[index])), false, true);
  }
  return step;
}

/// For a call of `dtype` with `args`, whose tensors and dtypes may be staged ones.
std::shared_ptr<Detour> detour_of(const Call& call, DType dtype, const OpdockValue* args) {
  const std::size_t count = call.op.args.size();
  std::array<OpdockValue, OPDOCK_MAX_ARGS> given{};
  std::copy_n(call.given, call.given_count, given.begin());
  for (std::size_t index = 0; index < count; ++index) {
    if (holds_tensors(call.op.args[index]) || args[index].kind == OPDOCK_VALUE_DTYPE) given[index] = args[index];
  }
  // Of a generator that the captured function made, the plan keeps only the state.
  if (const int drawn = call.op.generator_arg; drawn >= 0) given[drawn] = args[drawn];
  return std::make_shared<Detour>(&route_for(call.op, call.device, dtype, call.layout()), dtype,
                                  HeldArgs({given.data(), count}), std::vector(count, Call::kUnchanged));
}

void add_without_tensors(StepKind kind, std::initializer_list<OpdockValue> args) {
  capturing->add({.kind = kind, .device = kCpu, .args = HeldArgs(args)});
}

}  // namespace

Tensor allocate_in_capture(IntSpan shape, DType dtype, Device device, const OpdockTensor* order_like) {
  return capturing->allocate(shape, dtype, device, order_like);
}

void record_copy(const Tensor& target, const OpdockValue& source) {
  if (source.kind == OPDOCK_VALUE_TENSOR && read<Tensor>(source).device().is_meta()) {
    fail<DeviceError>("a tensor on meta has no data to copy");
  }
  const std::array<OpdockValue, 2> args{Value(target), source};
  Step step{.kind = StepKind::copy, .device = target.device(), .args = HeldArgs(args)};
  recording->add_uses(step, args[0], false, true);
  recording->add_uses(step, source, true, false);
  recording->add(std::move(step));
}

void record_blocks(Call& call, const Candidate& candidate, const Tensor& output) {
  OpdockTensor* const result = output.handle();
  Step step = step_of(StepKind::block, call, call.args.data(), &result);
  step.candidate = candidate;
  recording->add(std::move(step));
}

void record_kernel(const Call& call, const Candidate& candidate, const OpdockValue* args,
                   OpdockTensor* const* results) {
  Step step = step_of(StepKind::kernel, call, args, results);
  step.candidate = candidate;
  const auto detour = detour_of(call, candidate.dtype, args);
  for (const Use& result : step.results()) detour->result_dtypes.push_back(result.view.dtype());
  step.detour = detour;
  recording->add(std::move(step));
}

void record_dispatch(Call& call) {
  std::array<OpdockTensor*, OPDOCK_MAX_RESULTS> results{};
  const auto detour = detour_of(call, call.dtype, call.args.data());
  for (int index = 0; index < call.op.new_results; ++index) {
    results[index] = call.result(index).handle();
    detour->result_dtypes.push_back(static_cast<DType>(call.specs[index].dtype));
  }
  if (!call.op.is(OPDOCK_OP_ELEMENTWISE)) {
    for_each_bit(call.op.tensor_args, [&](int index) { detour->convert_to[index] = call.convert_to[index]; });
  }
  Step step = step_of(StepKind::dispatch, call, call.args.data(), results.data());
  step.detour = detour;
  recording->add(std::move(step));
}

void record_decomposition(Call& call, const Candidate& candidate, void (*decompose)(Call&, const Candidate&)) {
  const std::size_t earlier_steps = recording->step_count();
  try {
    decompose(call, candidate);
  } catch (const Error&) {
    if (!std::exchange(recording->was_asked_for_values, false)) throw;
    recording->keep_steps(earlier_steps);
    record_dispatch(call);
  }
}

void record_draw(const OpdockValue& generator) {
  if (generator.kind != OPDOCK_VALUE_RANDOM_STATE) add_without_tensors(StepKind::draw, {generator});
}

void note_new_generator(OpdockGenerator* generator) {
  Recorder& recorder = *capturing;
  const RecorderScope for_real(nullptr, nullptr);
  recorder.new_generators.try_emplace(generator, Generator::share(generator), Generator());
}

bool is_new_generator(const OpdockGenerator* generator) { return capturing->new_generators.contains(generator); }

void record_seed(OpdockGenerator* generator, OpdockRandomState state) {
  add_without_tensors(StepKind::seed, {Randomness(Generator::share(generator)), Randomness(RandomState{state})});
}

void* elements_of(const Tensor& tensor) {
  if (!tensor.is_placeholder()) return tensor.raw_data();
  if (capturing == nullptr) refuse_stray_placeholder();
  return capturing->elements_to_fill(tensor);
}

void require_elements(const Tensor& tensor, std::string_view action) {
  if (capturing != nullptr) {
    capturing->was_asked_for_values = true;
    fail<ValueError>("a tensor's elements cannot be ", action,
                     " during a capture: no value, and no shape that depends on one, is known before a replay");
  }
  if (tensor.is_placeholder()) refuse_stray_placeholder();
}

void refuse_stray_placeholder() {
  fail<ValueError>(
      "the tensor has no elements: it was made in a capture, and can only be used by that captured function, on its "
      "thread. Return it from the function instead");
}

}  // namespace opdock::core

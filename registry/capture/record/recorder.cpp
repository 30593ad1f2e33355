#include "capture/record/recorder.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <opdock/sparse.hpp>
#include <unordered_set>

#include "device/types.hpp"
#include "dispatch/arguments.hpp"
#include "dispatch/copies.hpp"
#include "hooks/capture.hpp"
#include "tensor/layout.hpp"

namespace opdock::core {

constinit thread_local Recorder* capturing = nullptr;
constinit thread_local Recorder* recording = nullptr;

namespace {

std::int64_t distance(const void* from, const void* to) {
  return reinterpret_cast<std::intptr_t>(to) - reinterpret_cast<std::intptr_t>(from);
}

std::int64_t misalignment_of(const Tensor& bytes) { return distance(nullptr, bytes.raw_data()) & 15; }

Tensor bytes_in(const Tensor& tensor, ByteRange range) {
  const std::int64_t step = 1;
  return make_view(*tensor.handle(), {range.end - range.begin}, &step, range.begin, DType::uint8);
}

Tensor whole_allocation_of(const Tensor& tensor) {
  const auto& record = static_cast<const TensorRecord&>(*tensor.handle());
  return bytes_in(tensor, {.begin = -record.byte_offset, .end = record.allocation_bytes - record.byte_offset});
}

Tensor snapshot_of(const Tensor& bytes) {
  const RecorderScope for_real(nullptr, nullptr);
  Tensor snapshot = allocate_tensor(bytes.shape(), DType::uint8, bytes.device());
  copy_into(snapshot, Value(bytes));
  return snapshot;
}

/// The view of `placeholder` that `tensor` is of `bytes`.
Tensor same_view_of(const Tensor& placeholder, const Tensor& tensor, const Tensor& bytes) {
  const std::int64_t offset = tensor.numel() > 0 ? distance(bytes.raw_data(), tensor.raw_data()) : 0;
  Tensor view = view_like(*placeholder.handle(), *tensor.handle(), offset);
  if (!is_writable(*tensor.handle())) view.handle()->flags |= OPDOCK_TENSOR_READ_ONLY;
  return view;
}

}  // namespace

RecorderScope::RecorderScope(Recorder* new_capturing, Recorder* new_recording)
    : outer_(std::exchange(capturing, new_capturing), std::exchange(recording, new_recording)) {}

RecorderScope::~RecorderScope() { std::tie(capturing, recording) = outer_; }

std::vector<Tensor> Recorder::begin(std::span<const Tensor> examples) {
  for (const Tensor& example : examples) {
    if (example.is_placeholder()) refuse_stray_placeholder();
    std::vector<Tensor> parts;
    for_each_part(example, [&](const Tensor& part) { parts.push_back(add_input(part)); });
    const OpdockValue whole = Value(example);
    inputs_.push_back(read<Tensor>(BoundArgs(HeldArgs({&whole, 1}), parts)[0]));
  }
  const OpdockValue list = Tensors(inputs_);
  made_.graph.inputs = HeldArgs({&list, 1});
  return inputs_;
}

Recording Recorder::end(std::span<const Tensor> results) {
  refuse_lasting_literals(results);
  Step returning{.kind = StepKind::call, .device = kCpu};
  for (const Tensor& result : results) add_uses(returning, Value(stand_in(result)), true, false);
  for (const Use& use : returning.uses) {
    // A write through the result would change later replays.
    const Storage& storage = made_.graph.storages[use.storage];
    if (storage.home == Home::constant) storage.memory.handle()->flags |= OPDOCK_TENSOR_READ_ONLY;
  }
  const OpdockValue list = Tensors(results);
  made_.graph.results = HeldArgs({&list, 1});
  made_.graph.result_uses = std::move(returning.uses);
  return std::move(made_);
}

Tensor Recorder::add_storage(Storage storage, Tensor blank, std::int64_t misalignment) {
  const Device device = storage.device;
  progress_.resize(storage_count() + 1);
  return placeholders_.make(std::move(blank), device, made_.graph.add(std::move(storage)), misalignment);
}

Tensor Recorder::add_storage(Storage storage, std::int64_t misalignment) {
  Tensor blank = allocate_memory({storage.bytes}, DType::uint8, kMeta);
  return add_storage(std::move(storage), std::move(blank), misalignment);
}

Tensor Recorder::add_constant(const Tensor& bytes) {
  return add_storage({Home::constant, bytes.device(), bytes.numel(), bytes});
}

Tensor Recorder::add_input(const Tensor& example) {
  const ByteRange range = span_of(example);
  const Tensor bytes = add_storage({Home::input, example.device(), range.end - range.begin, {}});
  Tensor input = view_like(*bytes.handle(), *example.handle(), -range.begin);
  made_.graph.input_uses.push_back(use_of(input, false, false));
  return input;
}

Tensor Recorder::allocate(IntSpan shape, DType dtype, Device device, const OpdockTensor* order_like) {
  if (device.is_meta()) return allocate_memory(shape, dtype, device, order_like);
  if (recording == nullptr && device.is_cpu()) {
    Tensor literal = allocate_memory(shape, dtype, device, order_like);
    outer_[&owner_of(*literal.handle())] = {.memory = whole_allocation_of(literal), .is_literal = true};
    return literal;
  }
  check_device(device);
  Tensor blank = allocate_memory(shape, dtype, kMeta, order_like);
  const std::int64_t bytes = blank.numel() * size_of(dtype);
  return add_storage({Home::workspace, device, bytes, {}}, std::move(blank));
}

void Recorder::start_with(const Tensor& placeholder, const Tensor& bytes) {
  const Tensor source = add_constant(bytes);
  const std::array<OpdockValue, 2> args{Value(placeholder), Value(source)};
  Step step{.kind = StepKind::copy, .device = kCpu, .args = HeldArgs(args)};
  add_uses(step, args[0], false, true);
  add_uses(step, args[1], true, false);
  progress_[step.uses.front().storage] = {};
  add(std::move(step));
}

void* Recorder::elements_to_fill(const Tensor& placeholder) {
  const std::optional<StorageId> id = placeholders_.storage_of(placeholder);
  if (!id) refuse_stray_placeholder();
  const Storage storage = made_.graph.storages[*id];
  if (storage.home != Home::workspace || !storage.device.is_cpu() || progress_[*id].is_used) {
    require_elements(placeholder, "read");
  }
  if (!progress_[*id].filling.defined()) {
    const Tensor filling = allocate_memory({storage.bytes}, DType::uint8, kCpu);
    start_with(whole_allocation_of(placeholder), filling);
    progress_[*id].filling = filling;
  }
  return static_cast<std::byte*>(progress_[*id].filling.raw_data()) + placeholder.handle()->byte_offset;
}

Tensor Recorder::stand_in_for_constant(const Tensor& tensor) {
  Constants::Constant* const constant = constants_.holder_of(tensor);
  if (constant == nullptr) return {};
  const Tensor bytes = bytes_in(constant->memory, span_of(constant->memory));
  if (!constant->placeholder.defined()) constant->placeholder = add_constant(snapshot_of(bytes));
  return same_view_of(constant->placeholder, tensor, bytes);
}

/// Such as a counter that the function makes at its first call: every replay would start it afresh.
void Recorder::refuse_lasting_literals(std::span<const Tensor> results) {
  std::unordered_set<const TensorRecord*> returned;
  for (const Tensor& result : results) {
    for_each_part(result, [&](const Tensor& part) { returned.insert(&owner_of(*part.handle())); });
  }
  for (const auto& [owner, outer] : outer_) {
    if (!outer.is_literal || !outer.placeholder.defined() || owner->references == 1 || returned.contains(owner))
      continue;
    if (progress_[use_of(outer.placeholder, false, false).storage].is_written) {
      fail<ValueError>(
          "a tensor that the captured function made and wrote outlives it; make that one before the capture");
    }
  }
}

/// The host may fill a literal again between two uses.
void Recorder::refresh(Outer& literal) {
  const Tensor& bytes = literal.memory;
  if (!literal.placeholder.defined()) {
    literal.placeholder = add_storage({Home::workspace, kCpu, bytes.numel(), {}});
  } else if (std::memcmp(bytes.raw_data(), literal.snapshot.raw_data(), bytes.numel()) == 0) {
    return;
  } else if (progress_[use_of(literal.placeholder, false, false).storage].is_written) {
    fail<ValueError>("during a capture, the host has changed the elements of a tensor that an op has written");
  }
  literal.snapshot = snapshot_of(bytes);
  start_with(literal.placeholder, literal.snapshot);
  use_of(literal.placeholder, true, false);  // So that no op takes it for new memory, to be filled.
}

Tensor Recorder::stand_in(const Tensor& tensor) {
  if (tensor.is_sparse()) return with_each_part(tensor, [&](const Tensor& part) { return stand_in(part); });
  if (tensor.is_placeholder()) {
    if (!placeholders_.storage_of(tensor)) refuse_stray_placeholder();
    return tensor;
  }
  if (Tensor constant = stand_in_for_constant(tensor); constant.defined()) return constant;
  if (recording != nullptr) {
    // An op's own table, which need not outlast its call.
    const Tensor bytes = bytes_in(tensor, span_of(tensor));
    return same_view_of(add_constant(snapshot_of(bytes)), tensor, bytes);
  }
  Outer& outer = outer_[&owner_of(*tensor.handle())];
  if (outer.is_literal) {
    refresh(outer);
  } else if (!outer.placeholder.defined()) {
    outer.memory = whole_allocation_of(tensor);
    outer.memory.handle()->flags =
        OPDOCK_TENSOR_CONTIGUOUS | (owner_of(*tensor.handle()).flags & OPDOCK_TENSOR_READ_ONLY);
    outer.placeholder = add_storage({Home::closed_over, tensor.device(), outer.memory.numel(), outer.memory},
                                    misalignment_of(outer.memory));
  }
  return same_view_of(outer.placeholder, tensor, outer.memory);
}

Use Recorder::use_of(const Tensor& tensor, bool reads, bool writes) {
  const Tensor placeholder = stand_in(tensor);
  const StorageId storage = placeholders_.storage_of(placeholder).value_or(0);
  Use use{.view = make_bare_view(tensor.shape(), tensor.strides(), tensor.dtype(), tensor.device(),
                                 placeholder.handle()->byte_offset),
          .storage = storage,
          .reads = reads,
          .writes = writes};
  const Storage& memory = made_.graph.storages[storage];
  if (writes && (memory.home == Home::constant ||
                 (memory.home == Home::closed_over && constants_.surely_meet(real_view(memory, use))))) {
    fail<ValueError>("it would write a tensor that was given to the capture as a constant");
  }
  progress_[storage].is_used |= reads || writes;
  progress_[storage].is_written |= writes;
  return use;
}

void Recorder::add_uses(Step& step, const OpdockValue& value, bool reads, bool writes) {
  for_each_strided(value, [&](const Tensor& tensor) { step.uses.push_back(use_of(tensor, reads, writes)); });
}

void Recorder::add(Step step) {
  if (recording == nullptr) add_careful(step);
  made_.graph.steps.push_back(std::move(step));
}

void Recorder::keep_steps(std::size_t count) {
  std::vector<Step>& steps = made_.graph.steps;
  steps.erase(steps.begin() + static_cast<std::ptrdiff_t>(count), steps.end());
}

}  // namespace opdock::core

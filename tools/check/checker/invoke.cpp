#include "checker/invoke.hpp"

#include <algorithm>
#include <iterator>
#include <opdock/op.hpp>
#include <opdock/promotion.hpp>
#include <utility>

#include "cases/elements.hpp"
#include "cases/sparse.hpp"

namespace opdock::checker {
namespace {

void append_result(std::vector<Tensor>& outputs, const OpdockValue& result) {
  if (result.kind == OPDOCK_VALUE_TENSOR) {
    outputs.push_back(read<Tensor>(result));
  } else if (result.kind == OPDOCK_VALUE_TENSORS) {
    for (const Tensor& tensor : read<Tensors>(result)) outputs.push_back(tensor);
  } else {
    const Scalar number(result);
    cases::Cursor(outputs.emplace_back(Tensor::allocate({}, default_dtype(number.category())))).set(number);
  }
}

/// The view of `to` that `tensor` is of `from`; the tensor itself if it lies elsewhere.
Tensor counterpart(const Tensor& tensor, const std::vector<Tensor>& from, const std::vector<Tensor>& to) {
  if (tensor.is_sparse())
    return with_each_part(tensor, [&](const Tensor& part) { return counterpart(part, from, to); });
  for (std::size_t run = 0; run < from.size(); ++run) {
    const auto offset =
        reinterpret_cast<std::intptr_t>(tensor.raw_data()) - reinterpret_cast<std::intptr_t>(from[run].raw_data());
    if (tensor.device() != from[run].device() || offset < 0 || offset >= from[run].numel()) continue;
    return to[run].as_strided(tensor.shape(), tensor.strides(), offset / size_of(tensor.dtype()), tensor.dtype());
  }
  return tensor;
}

}  // namespace

Outcome invoke(const OpdockOp* op, const cases::Arguments& arguments, std::span<const Tensor> outs, Entry entry) {
  const OpdockOpDef& def = *opdock_api->op_def(op);
  std::vector<OpdockValue> values(arguments.size());
  std::ranges::transform(arguments, values.begin(), cases::to_value);
  std::vector<OpdockValue> slots(def.result_count);
  for (std::size_t index = 0; index < outs.size(); ++index) slots[index] = Value(outs[index]);

  Outcome outcome{.status = entry(op, values.data(), def.arg_count, slots.data())};
  if (!outcome.succeeded()) return {.status = outcome.status, .error = opdock_api->error_message()};
  const std::vector<OpdockArgDef> args = cases::arguments_of(def);
  cases::for_each_tensor(arguments, [&](const Tensor& tensor, std::size_t position) {
    if ((args[position].flags & OPDOCK_ARG_WRITTEN) != 0) outcome.outputs.push_back(tensor);
  });
  const bool writes = !outcome.outputs.empty();
  for (std::size_t index = 0; index < slots.size(); ++index) {
    if (!writes) append_result(outcome.outputs, slots[index]);
    if (index >= outs.size()) opdock_api->value_release(&slots[index]);
  }
  outcome.whole_outputs = std::exchange(outcome.outputs, {});
  for (const Tensor& whole : outcome.whole_outputs)
    std::ranges::move(cases::parts_of(whole), std::back_inserter(outcome.outputs));
  return outcome;
}

Outcome invoke_watched(const Share& share, const cases::Arguments& arguments, std::span<const Tensor> outs,
                       bool& reached) {
  // A composite may need only the device's transfers, which are not observed.
  bool took_part = !share.device.is_cpu() && (share.def().flags & OPDOCK_OP_COMPOSITE) != 0;
  bool fell_back = false;
  const Observer observer([&](const CandidateInfo& served) {
    took_part |= served.plugin == share.plugin.name;
    fell_back |= served.route == CandidateInfo::Route::fallback && served.op != "copy_";
  });
  Outcome outcome = invoke(share.op, arguments, outs);
  reached = took_part && !fell_back;
  return outcome;
}

void choose_device(const OpdockOp* op, cases::Arguments& arguments, Device device) {
  const std::vector<OpdockArgDef> args = cases::arguments_of(*opdock_api->op_def(op));
  for (std::size_t position = 0; position < args.size(); ++position) {
    if (args[position].type == OPDOCK_TYPE_DEVICE) arguments[position] = to_text(device);
  }
}

void transfer(const Tensor& to, const Tensor& from) {
  static constinit const Op kCopy("copy_");
  kCopy.call({to, from});
}

Tensor moved_to(Device device, const Tensor& tensor) {
  if (tensor.device() == device) return tensor;
  if (tensor.is_sparse()) return with_each_part(tensor, [&](const Tensor& part) { return moved_to(device, part); });
  Tensor copy = Tensor::allocate(tensor.shape(), tensor.dtype(), device);
  transfer(copy, tensor);
  return copy;
}

Placement::Placement(const cases::Case& placed, Device device) : arguments_(placed.arguments), outs_(placed.outs) {
  choose_device(placed.subject->op, arguments_, device);
  if (device.is_cpu()) return;
  on_host_ = placed.arena.memory();
  for (const Tensor& run : on_host_) on_device_.push_back(moved_to(device, run));
  cases::for_each_tensor(arguments_,
                         [&](Tensor& tensor, std::size_t) { tensor = counterpart(tensor, on_host_, on_device_); });
  for (Tensor& out : outs_) out = counterpart(out, on_host_, on_device_);
}

std::vector<Tensor> Placement::fetch(const std::vector<Tensor>& outputs) const {
  for (std::size_t run = 0; run < on_host_.size(); ++run) transfer(on_host_[run], on_device_[run]);
  std::vector<Tensor> fetched = outputs;
  for (Tensor& output : fetched) output = moved_to(kCpu, counterpart(output, on_device_, on_host_));
  return fetched;
}

}  // namespace opdock::checker

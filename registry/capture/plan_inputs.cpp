// Replaying a plan on inputs that may differ from its examples, in strides or in what memory they share.
#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <exception>
#include <tuple>

#include "capture/plan.hpp"
#include "dispatch/arguments.hpp"
#include "dispatch/copies.hpp"
#include "hooks/capture.hpp"
#include "tensor/layout.hpp"

namespace opdock::core {
namespace {

template <class T>
using Few = boost::container::small_vector<T, 8>;

std::string describe_input(const Tensor& tensor) {
  std::string text = to_text(tensor.dtype(), " ", tensor.shape(), " on ", tensor.device());
  if (!tensor.is_sparse()) return text;
  return to_text(tensor.layout(), " ", text, " with ", tensor.nnz(), " entries and ", indices_of(tensor).dtype(),
                 " indices");
}

bool has_type_of(const Tensor& input, const Tensor& example) {
  return input.dtype() == example.dtype() && input.device() == example.device() && input.shape() == example.shape() &&
         input.layout() == example.layout() &&
         (!input.is_sparse() || has_type_of(indices_of(input), indices_of(example)));
}

bool has_strides_of(const Tensor& input, const Use& use) {
  return (input.is_contiguous() && use.view.is_contiguous()) || has_same_steps(input, use.view);
}

}  // namespace
}  // namespace opdock::core

using namespace opdock;
using namespace opdock::core;

void OpdockPlan::check_inputs(std::span<const Tensor> inputs) const {
  if (capturing != nullptr) fail<ValueError>("a captured function cannot replay a plan; call that plan's function");
  if (inputs.size() != examples_.size()) {
    fail<TypeError>("the plan was captured with ", examples_.size(), " inputs, got ", inputs.size());
  }
  for (std::size_t index = 0; index < inputs.size(); ++index) {
    const Tensor& input = inputs[index];
    const Tensor& example = examples_[index];
    if (input.is_placeholder()) refuse_stray_placeholder();
    if (has_type_of(input, example)) continue;
    OpdockStatus status = input.device() != example.device() ? OPDOCK_DEVICE_ERROR : OPDOCK_VALUE_ERROR;
    if (input.dtype() != example.dtype() || input.layout() != example.layout()) status = OPDOCK_TYPE_ERROR;
    throw_error(status, to_text("the plan was captured with input ", index, " as ", describe_input(example), ", got ",
                                describe_input(input), "; capture another plan for that"));
  }
}

bool OpdockPlan::writes_shared_memory(std::span<const Tensor> parts) const {
  struct Extent {
    std::tuple<std::int32_t, std::int32_t, std::intptr_t> begin, end;  ///< the device, and an address
    bool is_written;
  };
  Few<Extent> extents;
  for (std::size_t index = 0; index < outer_.size(); ++index) {
    const Outer& outer = outer_[index];
    const bool is_input = index < parts.size();
    const Tensor& tensor = is_input ? parts[index] : outer.memory;
    if (outer.is_written && (!is_writable(*tensor.handle()) || repeats_elements(tensor))) {
      fail<ValueError>("the plan writes ", is_input ? "an input" : "a closed-over tensor", ", ", describe_input(tensor),
                       ", which is read-only or a broadcast view");
    }
    if (careful_ == nullptr || tensor.numel() == 0 || tensor.device().is_meta()) continue;
    const auto start = reinterpret_cast<std::intptr_t>(tensor.raw_data());
    const Device device = tensor.device();
    const ByteRange range = span_of(tensor);
    extents.push_back({.begin = {device.type, device.index, start + range.begin},
                       .end = {device.type, device.index, start + range.end},
                       .is_written = outer.is_written});
  }
  std::ranges::sort(extents, {}, &Extent::begin);
  decltype(Extent::end) reached{};
  decltype(Extent::end) written_up_to{};
  for (const Extent& extent : extents) {
    if (extent.begin < (extent.is_written ? reached : written_up_to)) return true;
    reached = std::max(reached, extent.end);
    if (extent.is_written) written_up_to = std::max(written_up_to, extent.end);
  }
  return false;
}

[[gnu::noinline]] void OpdockPlan::run_on_copies(std::span<const Tensor> parts, std::span<Tensor> results) const {
  const Graph& graph = replayer_->graph();
  std::vector<Tensor> staged(parts.begin(), parts.end());
  for (std::size_t index = 0; index < parts.size(); ++index) {
    const Use& use = graph.input_uses[index];
    if (has_strides_of(parts[index], use)) continue;
    if (outer_[index].is_viewed || may_repeat_elements(use.view)) {
      fail<ValueError>(
          outer_[index].is_viewed ? "the plan returns a view of an input" : "the plan takes a broadcast input",
          ", which must then have its example's strides ", use.view.strides(), ", not ", parts[index].strides());
    }
    const Tensor bytes = allocate_tensor({graph.storages[use.storage].bytes}, DType::uint8, use.view.device());
    staged[index] = view_like(*bytes.handle(), *use.view.handle(), use.offset());
    copy_into(staged[index], Value(parts[index]));
  }
  // After a failure too, the inputs have the writes that came before it.
  std::exception_ptr failure;
  try {
    replayer_->run(staged, results);
  } catch (...) {
    failure = std::current_exception();
  }
  for (std::size_t index = 0; index < parts.size(); ++index) {
    if (outer_[index].is_written && staged[index].handle() != parts[index].handle()) {
      copy_into(parts[index], Value(staged[index]));
    }
  }
  if (failure) std::rethrow_exception(failure);
  for (std::size_t index = 0; index < results.size(); ++index) {
    const auto storage = static_cast<std::size_t>(graph.result_uses[index].storage);
    if (storage < parts.size() && !outer_[storage].is_viewed) results[index] = parts[storage];
  }
}

void OpdockPlan::run(std::span<const Tensor> parts, std::span<Tensor> results) const {
  const bool same_strides = std::ranges::equal(parts, replayer_->graph().input_uses, has_strides_of);
  if (!writes_outer_ || !writes_shared_memory(parts)) {
    same_strides ? replayer_->run(parts, results) : run_on_copies(parts, results);
    return;
  }
  if (!same_strides) {
    fail<ValueError>("the plan writes memory that its inputs share, so they must have the strides of their examples");
  }
  const std::scoped_lock lock(careful_mutex_);
  careful_->run(parts, results);
}

void OpdockPlan::replay(std::span<const Tensor> inputs, OpdockTensor** results) const {
  check_inputs(inputs);
  const UnloadedKernelsAllowed allowed;
  const Graph& graph = replayer_->graph();
  Few<Tensor> parts;
  if (graph.inputs.has_sparse()) {
    for_each_strided(Value(inputs), [&](const Tensor& part) { parts.push_back(part); });
    inputs = {parts.data(), parts.size()};
  }
  Few<Tensor> made(graph.result_uses.size());
  run(inputs, {made.data(), made.size()});
  if (graph.results.has_sparse()) {
    BoundArgs whole(graph.results, {made.data(), made.size()});
    const auto& list = read<Tensors>(whole[0]);
    made.assign(list.begin(), list.end());
  }
  for (Tensor& result : made) *results++ = result.release();
}

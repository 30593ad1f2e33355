// One call of an op that has kernels, from its checked arguments to its results.
#pragma once

#include <array>
#include <cstdint>
#include <span>
#include <vector>

#include "dispatch/arguments.hpp"
#include "table/routes.hpp"
#include "tensor/record.hpp"

namespace opdock::core {

inline IntSpan shape_of(const OpdockResultSpec& spec) { return {spec.shape, static_cast<std::size_t>(spec.ndim)}; }

struct Call {
  static constexpr OpdockDType kUnchanged = -1;

  Call(const OpdockOp& called, const OpdockValue* values, std::int32_t count, OpdockValue* result_slots)
      : op(called), given(values), given_count(count), slots(result_slots), args(called, values, count) {}
  Call(const Call&) = delete;
  Call& operator=(const Call&) = delete;
  ~Call() {
    for_each_bit(owned_, [&](int index) { release(results_[index]); });
  }

  /// With the dtype, it selects the route.
  TensorLayout layout() const {
    return op.layout_arg < 0 ? TensorLayout::strided : read<Tensor>(args[op.layout_arg]).layout();
  }

  bool has_out(int index) const { return slots[index].kind != OPDOCK_VALUE_DEFAULT; }

  /// The caller's `out=` tensor, or a new one that is made when first asked for.
  const Tensor& result(int index) {
    if (has_out(index)) return read<Tensor>(slots[index]);
    if ((owned_ >> index & 1) == 0) {
      const OpdockResultSpec& spec = specs[index];
      set_result(index, allocate_tensor(shape_of(spec), static_cast<DType>(spec.dtype), device, spec.order_like));
    }
    return Tensor::borrow(results_[index]);
  }

  void set_result(int index, Tensor tensor) {
    if ((owned_ >> index & 1) != 0) release(results_[index]);
    results_[index] = tensor.release();
    owned_ |= 1U << index;
  }

  /// Hands the new results to the caller.
  void finish() {
    for (int index = 0; index < op.new_results; ++index) result(index);
    for_each_bit(std::exchange(owned_, 0), [&](int index) {
      slots[index].kind = OPDOCK_VALUE_TENSOR;
      slots[index].as.tensor = results_[index];
    });
  }

  const OpdockOp& op;
  const OpdockValue* given;  ///< the arguments as the caller gave them
  std::int32_t given_count;
  OpdockValue* slots;
  Device device;
  DType dtype = DType::float32;  ///< selects the route
  bool may_read_written = true;  ///< false once it is known that no other argument overlaps a written one
  Arguments args;
  std::array<OpdockDType, OPDOCK_MAX_ARGS> convert_to;  ///< see OpdockInference; set for tensor arguments only
  std::array<OpdockResultSpec, OPDOCK_MAX_RESULTS> specs;
  std::array<std::int64_t, std::size_t{2} * OPDOCK_MAX_RANK> spare_integers;
  std::vector<Tensor> stand_ins;  ///< owns the tensors that have replaced some of `args`

 private:
  std::array<OpdockTensor*, OPDOCK_MAX_RESULTS> results_;
  std::uint32_t owned_ = 0;
};

/// These work out the call's device, dtype and result specs, and refuse what the op does not take.
void infer_elementwise(Call& call);
void infer_by_rule(Call& call);

/// Has `candidate` compute the call's results. False if it declines.
bool serve(Call& call, const Candidate& candidate);

/// Likewise, by the first of `candidates` that does not decline. Throws if all do.
void serve_by_first_of(Call& call, std::span<const Candidate> candidates);

}  // namespace opdock::core

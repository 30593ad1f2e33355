#include "dispatch/staging.hpp"

#include <opdock/plugin.hpp>

#include "dispatch/copies.hpp"
#include "dispatch/inference.hpp"
#include "tensor/layout.hpp"

namespace opdock::core {
namespace {

std::uint32_t takes_of(const Candidate& candidate) {
  return candidate.kernel != nullptr ? candidate.kernel->takes : kAnyStrides;
}

bool is_written(const Call& call, int index) { return (call.op.written_args >> index & 1) != 0; }

/// A candidate for a wider dtype gets in that dtype whatever the call has in its own.
DType widen_for(const Call& call, const Candidate& candidate, DType dtype) {
  return dtype == call.dtype ? candidate.dtype : dtype;
}

DType requested_dtype(const Call& call, int index, const Tensor& tensor) {
  return call.convert_to[index] == Call::kUnchanged ? tensor.dtype() : checked_dtype(call.convert_to[index]);
}

bool overlaps_written_argument(const Call& call, const Tensor& tensor) {
  bool overlaps = false;
  for_each_bit(call.op.written_args, [&](int index) {
    for_each_tensor(call.args[index], [&](const Tensor& written) { overlaps |= may_overlap(tensor, written); });
  });
  return overlaps;
}

bool can_pass_as_is(const Call& call, const Candidate& candidate, int index, const Tensor& tensor) {
  if (tensor.is_sparse()) return can_pass_as_is(call, candidate, index, tensor.values());
  const DType requested = requested_dtype(call, index, tensor);
  if (requested != tensor.dtype() || widen_for(call, candidate, requested) != requested) return false;
  if (is_written(call, index)) return takes_layout(takes_of(candidate), OPDOCK_TAKES_STRIDED_RESULTS, tensor);
  return takes_layout(takes_of(candidate), OPDOCK_TAKES_STRIDED_ARGS, tensor) &&
         (call.op.written_args == 0 || !call.may_read_written || !overlaps_written_argument(call, tensor));
}

Tensor contiguous_copy(const OpdockValue& source, IntSpan shape, DType dtype, Device device) {
  Tensor copy = allocate_tensor(shape, dtype, device);
  copy_into(copy, source);
  return copy;
}

}  // namespace

bool takes_layout(std::uint32_t takes, std::uint32_t strided, const Tensor& tensor) {
  if (tensor.is_contiguous()) return true;
  return (takes & strided) != 0 && ((takes & OPDOCK_TAKES_NEGATIVE_STRIDES) != 0 || !has_negative_stride(tensor));
}

Tensor host_scalar(const OpdockValue& value, DType dtype) {
  if (value.kind == OPDOCK_VALUE_TENSOR && value.as.tensor->dtype == to_c(dtype)) return read<Tensor>(value);
  Tensor scalar = allocate_tensor({}, dtype, kCpu);
  if (value.kind != OPDOCK_VALUE_TENSOR && dtype == DType::float32) {
    *scalar.data<float>() = read<Scalar>(value).to<float>();
  } else {
    copy_into(scalar, value);
  }
  return scalar;
}

void round_operands(Call& call) {
  for_each_bit(call.op.tensor_args & ~call.op.condition_args, [&](int index) {
    const auto& operand = read<Operand>(call.args[index]);
    if (operand.is_none() || (operand.is_tensor() && operand.tensor().dtype() == call.dtype)) return;
    const Tensor& rounded = call.stand_ins.emplace_back(
        operand.is_tensor() ? operand.tensor().allocate_like(call.dtype, operand.tensor().device())
                            : allocate_tensor({}, call.dtype, kCpu));
    copy_into(rounded, operand);
    call.args[index] = Value(rounded);
  });
}

DType produced_dtype(const Call& call, const Candidate& candidate, int index) {
  if (call.op.is(OPDOCK_OP_ELEMENTWISE)) return call.op.result_dtype(candidate.dtype);
  return widen_for(call, candidate, static_cast<DType>(call.specs[index].dtype));
}

bool endangers_arguments(const Call& call, const Tensor& out) {
  const bool may_fail_midway = call.op.has_divisor && category(call.dtype) < Category::floating;
  const bool works_in_place = call.op.is(OPDOCK_OP_ELEMENTWISE) && !may_fail_midway;
  bool endangers = false;
  for_each_bit(call.op.tensor_args, [&](int index) {
    for_each_strided(call.args[index], [&](const Tensor& tensor) {
      endangers |= !(works_in_place && is_same_view(out, tensor)) && may_overlap(out, tensor);
    });
  });
  return endangers;
}

bool needs_staging(const Call& call, const Candidate& candidate) {
  bool needs = call.op.is(OPDOCK_OP_ELEMENTWISE) || candidate.dtype != call.dtype;
  for_each_bit(needs ? 0 : call.op.tensor_args, [&](int index) {
    for_each_tensor(call.args[index],
                    [&](const Tensor& tensor) { needs |= !can_pass_as_is(call, candidate, index, tensor); });
  });
  return needs;
}

StagedArguments::StagedArguments(const Call& call, const Candidate& candidate) : call_(call), candidate_(candidate) {
  for (int index = 0; index < call.op.def.arg_count; ++index) {
    const OpdockValue& given = call.args[index];
    OpdockValue& value = values_[index];
    if (call.op.is(OPDOCK_OP_ELEMENTWISE) && holds_tensors(call.op.args[index])) {
      value = Value(tensors_[index] = stage_operand(index));
    } else if (given.kind == OPDOCK_VALUE_TENSOR) {
      value = Value(tensors_[index] = stage_tensor(index, read<Tensor>(given)));
    } else if (given.kind == OPDOCK_VALUE_TENSORS) {
      std::vector<Tensor>& list = lists_.emplace_back();
      for (const Tensor& tensor : read<Tensors>(given)) list.push_back(stage_tensor(index, tensor));
      value = Tensors(list);
    } else if (given.kind == OPDOCK_VALUE_DTYPE) {
      value = Value(widen_for(call, candidate, read<DType>(given)));
    } else {
      copy_value(given, value);
    }
  }
}

/// A kernel gets an operand in the result's shape. A decomposition's own ops broadcast it.
Tensor StagedArguments::stage_operand(int index) const {
  const auto& operand = read<Operand>(call_.args[index]);
  const DType dtype = (call_.op.condition_args >> index & 1) != 0 ? DType::boolean : candidate_.dtype;
  if (takes_host_scalars(candidate_) && !call_.device.is_cpu() && is_host_scalar(operand)) {
    if (!is_half(dtype)) return host_scalar(operand, dtype);
    if (keeps_operands_unrounded(call_.op)) return host_scalar(operand, DType::float32);
    return host_scalar(Value(host_scalar(operand, dtype)), DType::float32);
  }
  const bool usable =
      operand.is_tensor() && operand.tensor().dtype() == dtype && operand.tensor().device() == call_.device;
  const IntSpan own_shape = operand.is_tensor() ? operand.tensor().shape() : IntSpan();
  Tensor tensor = usable ? operand.tensor() : contiguous_copy(operand, own_shape, dtype, call_.device);
  if (candidate_.kernel == nullptr) return tensor;

  const IntSpan shape = shape_of(call_.specs[0]);
  if (tensor.shape() != shape) tensor = tensor.as_strided(shape, broadcast_strides(tensor, shape));
  if (takes_layout(candidate_.kernel->takes, OPDOCK_TAKES_STRIDED_ARGS, tensor)) return tensor;
  return contiguous_copy(Value(tensor), shape, dtype, call_.device);
}

Tensor StagedArguments::stage_tensor(int index, const Tensor& tensor) {
  if (can_pass_as_is(call_, candidate_, index, tensor)) return tensor;
  if (tensor.is_sparse()) return with_values(tensor, stage_tensor(index, tensor.values()));
  const DType requested = requested_dtype(call_, index, tensor);
  const DType dtype = widen_for(call_, candidate_, requested);
  // What the rule asked for may round, and that must show even where the kernel computes wider.
  const bool rounds_first = requested != tensor.dtype() && requested != dtype;
  const Tensor source = rounds_first ? contiguous_copy(Value(tensor), tensor.shape(), requested, call_.device) : tensor;
  Tensor stand_in = contiguous_copy(Value(source), tensor.shape(), dtype, call_.device);
  if (is_written(call_, index)) originals_and_stand_ins_.emplace_back(tensor, stand_in);
  return stand_in;
}

void StagedArguments::write_back() const {
  for (const auto& [original, stand_in] : originals_and_stand_ins_) copy_into(original, Value(stand_in));
}

}  // namespace opdock::core

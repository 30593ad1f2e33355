// Broadcasting and promotion for elementwise ops.
#include <algorithm>
#include <bit>
#include <cmath>
#include <limits>
#include <opdock/limits.hpp>
#include <opdock/promotion.hpp>
#include <ranges>

#include "device/types.hpp"
#include "dispatch/call.hpp"
#include "dispatch/inference.hpp"
#include "dispatch/staging.hpp"
#include "tensor/layout.hpp"

namespace opdock::core {
namespace {

bool is_exact_in_half(double number, DType half) {
  if (std::abs(number) > std::numeric_limits<float>::max()) return std::isinf(number);
  const auto single = static_cast<float>(number);
  const auto bits = std::bit_cast<std::uint32_t>(single);
  if (single != number) return false;
  if (half == DType::bfloat16) return (bits & 0xffff) == 0;
  return (bits & 0x1fff) == 0 && (single == 0 || (std::abs(single) >= 0x1p-14F && std::abs(single) < 0x1p16F));
}

/// Whether the device has kernels for the half type, and all of them compute with a host scalar as it is.
bool has_kernels_for_host_scalars(const Call& call, DType half) {
  if (!is_accelerator(call.device)) return false;
  auto kernels = route_for(call.op, call.device, half).candidates |
                 std::views::filter([&](const Candidate& way) { return way.kernel != nullptr && way.dtype == half; });
  return !kernels.empty() && std::ranges::all_of(kernels, takes_host_scalars);
}

/// The dtype to compute in so that converting `operand` loses nothing that matters; the result is rounded once.
DType dtype_to_hold(const Call& call, const Operand& operand, DType common) {
  if (is_half(common) && keeps_operands_unrounded(call.op)) {
    const bool exact = operand.is_tensor() ? operand.tensor().dtype() == common
                                           : is_exact_in_half(operand.number().to<double>(), common);
    return exact || (is_host_scalar(operand) && has_kernels_for_host_scalars(call, common)) ? common : DType::float32;
  }
  if (category(common) != Category::integer || operand.is_tensor()) return common;
  if (operand.kind == OPDOCK_VALUE_UINT) fail<ValueError>("the number ", operand.number(), " does not fit int64");
  return common == DType::int64 || in_range(operand.number(), common) ? common : DType::int64;
}

Scalar stand_in_for_none(std::int32_t limit, DType dtype) {
  const bool upper = limit == OPDOCK_LIMIT_HIGHEST || limit == OPDOCK_LIMIT_INF;
  if (limit >= OPDOCK_LIMIT_MINUS_INF && category(dtype) >= Category::floating) return upper ? HUGE_VAL : -HUGE_VAL;
  return upper ? limits_of(dtype).highest : limits_of(dtype).lowest;
}

void check_scalar(const OpdockArgDef& arg, const Scalar& number, DType common) {
  const bool suits_dtype = number.category() == Category::boolean
                               ? common == DType::boolean
                               : number.category() <= std::max(category(common), Category::integer);
  if (!suits_dtype) fail<TypeError>("'", arg.name, "' cannot be ", number, " where the operands are ", common);
}

/// Sets the call's device and the result's shape and order of strides. Returns the dtype in which the operands meet.
DType combine_operands(Call& call) {
  const OpdockOp& op = call.op;
  Promotion promotion;
  DeviceAgreement devices;
  Dims shape;
  const OpdockTensor* largest = nullptr;
  for_each_bit(op.tensor_args, [&](int index) {
    const auto& operand = read<Operand>(call.args[index]);
    if (!operand.is_tensor()) {
      if (!operand.is_none()) promotion.add(operand.number());
      return;
    }
    const Tensor& tensor = operand.tensor();
    if ((op.condition_args >> index & 1) == 0) {
      promotion.add(tensor);
    } else if (tensor.dtype() != DType::boolean) {
      throw TypeError(describe_misfit(op.args[index], operand));
    }
    // A 0-d tensor on the CPU is as good as a number on any device.
    if (tensor.ndim() > 0 || !tensor.device().is_cpu()) devices.add(tensor, op.args[index].name);
    broadcast_into(shape, tensor.shape());
    if (largest == nullptr || tensor.numel() > largest->numel) largest = tensor.handle();
  });

  call.device = devices.device();
  OpdockResultSpec& spec = call.specs[0];
  spec.ndim = shape.rank();
  for (int dim = 0; dim < shape.rank(); ++dim) spec.shape[dim] = shape[dim];
  spec.order_like = largest != nullptr && largest->ndim == shape.rank() ? largest : nullptr;
  const DType common = promotion.dtype();
  return op.is(OPDOCK_OP_PROMOTES_TO_FLOAT) && category(common) < Category::floating ? DType::float32 : common;
}

}  // namespace

void infer_elementwise(Call& call) {
  const OpdockOp& op = call.op;
  const DType common = combine_operands(call);
  if (!op.dtypes().contains(common)) refuse_dtype(op, common);
  if (op.def.check != nullptr) check(op.def.check(call.args.data(), to_c(common)));
  call.specs[0].dtype = to_c(op.result_dtype(common));

  call.dtype = common;
  for (int index = 0; index < op.def.arg_count; ++index) {
    const OpdockArgDef& arg = op.args[index];
    OpdockValue& value = call.args[index];
    if (value.kind == OPDOCK_VALUE_NONE) {
      if (arg.if_none != OPDOCK_LIMIT_UNSET) value = stand_in_for_none(arg.if_none, common);
    } else if (arg.type == OPDOCK_TYPE_SCALAR) {
      check_scalar(arg, read<Scalar>(value), common);
    } else if (arg.type == OPDOCK_TYPE_TENSOR || arg.type == OPDOCK_TYPE_OPERAND) {
      const DType holding = dtype_to_hold(call, read<Operand>(value), common);
      if (holding != common && op.dtypes().contains(holding)) call.dtype = holding;
    }
  }
}

}  // namespace opdock::core

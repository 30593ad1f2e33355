// The short cut for the commonest calls: small CPU operands, of which the first is contiguous and has the shape of the
// result. It does nothing that call_in_full would not, and leaves every other case, and every error but the kernel's,
// to that.
#include <algorithm>
#include <array>
#include <bit>
#include <opdock/overlap.hpp>
#include <optional>

#include "dispatch/arguments.hpp"
#include "dispatch/by_layout.hpp"
#include "dispatch/entry.hpp"
#include "dispatch/plain_operands.hpp"
#include "loop/loop.hpp"
#include "loop/tiling.hpp"
#include "loop/whole_tile.hpp"
#include "support/messages.hpp"
#include "table/routes.hpp"
#include "tensor/record.hpp"

namespace opdock::core {
namespace {

/// Room to make a run of one operand that is a number, or is broadcast or strided.
class SpareRun {
 public:
  /// Null unless the number leaves the dtype as it is and needs no check of its range, and there is room.
  const void* fill(const OpdockValue& number, DType dtype, std::int64_t count) {
    const bool integer = number.kind == OPDOCK_VALUE_INT;
    if (used_ || count > kRoom || !(integer || number.kind == OPDOCK_VALUE_FLOAT)) return nullptr;
    used_ = true;
    if (dtype == DType::float32) return fill_with(read<Scalar>(number).to<float>(), count);
    if (dtype == DType::float64) return fill_with(read<Scalar>(number).to<double>(), count);
    return dtype == DType::int64 && integer ? fill_with(number.as.integer, count) : nullptr;
  }

  /// Null unless the tensor is on the CPU, has `dtype`, lies apart from any `out`, and is one tile in the model's
  /// shape.
  [[gnu::noinline]] const void* gather(const Tensor& input, DType dtype, const OpdockTensor& model,
                                       const OpdockValue& out) {
    if (used_ || model.numel * size_of(dtype) > std::ssize(bytes_) || model.numel > kTinyElements) return nullptr;
    if (input.dtype() != dtype || !input.device().is_cpu() || input.is_sparse() || input.is_placeholder())
      return nullptr;
    if (out.kind != OPDOCK_VALUE_DEFAULT && (!is_plain(out) || may_overlap(input, read<Tensor>(out)))) return nullptr;
    const std::optional tile = WholeTile::of(*input.handle(), {model.shape, static_cast<std::size_t>(model.ndim)});
    if (!tile) return nullptr;
    used_ = true;
    const OpdockStatus status =
        guard([&] { tile->gather(tile_copy_to(dtype), input.raw_data(), dtype, bytes_.data(), dtype, model.numel); });
    return status == OPDOCK_OK ? bytes_.data() : nullptr;
  }

 private:
  static constexpr std::int64_t kRoom = kTinyElements;
  static constexpr std::int64_t kStep = 8;

  template <class T>
  const void* fill_with(T value, std::int64_t count) {
    auto* const elements = new (bytes_.data()) std::array<T, kRoom>;
    for (std::int64_t index = 0; index < count; index += kStep) std::fill_n(elements->begin() + index, kStep, value);
    return elements;
  }

  alignas(16) std::array<std::byte, kRoom * 8> bytes_;
  bool used_ = false;
};

OpdockStatus run_into_new(OpdockBlockFn block, const void* const* inputs, const OpdockTensor& model, DType dtype,
                          const OpdockValue* args, OpdockValue& slot) noexcept {
  return guard([&] {
    OpdockTensor* result = allocate_like(model, dtype);
    const OpdockStatus status = block(inputs, result->data, model.numel, args, 0);
    if (status == OPDOCK_OK) {
      slot.kind = OPDOCK_VALUE_TENSOR;
      slot.as.tensor = result;
    } else {
      release(result);
    }
    return status;
  });
}

/// Null if the operand cannot be had as a run like the model's.
const void* plain_input(const OpdockOp& op, int index, const OpdockValue& value, const OpdockTensor& model,
                        const OpdockValue& out, SpareRun& spare) {
  const bool is_condition = (op.condition_args >> index & 1) != 0;
  const auto dtype = is_condition ? DType::boolean : static_cast<DType>(model.dtype);
  if (value.kind != OPDOCK_VALUE_TENSOR)
    return is_ready(op, index, value) ? spare.fill(value, dtype, model.numel) : nullptr;
  if (is_plain_like(value, model, dtype)) return value.as.tensor->data;
  // A condition may come before the model, and then the result follows its strides if it is as large.
  if (value.as.tensor == nullptr || (is_condition && value.as.tensor->numel >= model.numel)) return nullptr;
  return spare.gather(read<Tensor>(value), dtype, model, out);
}

OpdockStatus convert_and_call_block(const OpdockOp* op, const OpdockValue* args, std::int32_t count,
                                    OpdockValue* slots) noexcept;

/// `Converted`: the arguments come from Arguments, so all are there, each of the right kind.
template <bool Converted>
[[gnu::flatten]] OpdockStatus call_block(const OpdockOp* op, const OpdockValue* args, OpdockValue* slots) noexcept {
  const std::int32_t count = op->def.arg_count;
  const auto in_full = [&] { return call_in_full(op, args, count, slots); };
  const Routes* routes = published_routes(*op, OPDOCK_DEVICE_CPU);
  const int first = std::countr_zero(op->tensor_args & ~op->condition_args);
  if (!is_plain(args[first])) return launch_directly(op, args, slots);
  if (routes == nullptr) return in_full();

  const OpdockTensor& model = *args[first].as.tensor;
  const auto dtype = static_cast<DType>(model.dtype);
  const OpdockBlockFn block = routes->by_dtype[model.dtype].direct_block;
  if (block == nullptr || model.numel == 0 || wants_threads(model.numel, work_per_element(op->def.cost, dtype))) {
    return in_full();
  }

  std::array<const void*, OPDOCK_MAX_OPERANDS> inputs;
  const void** next_input = inputs.data();
  SpareRun spare;
  for (int index = 0; index < count; ++index) {
    if ((op->tensor_args >> index & 1) != 0) {
      *next_input = index == first ? model.data : plain_input(*op, index, args[index], model, *slots, spare);
      if (*next_input++ == nullptr) return in_full();
    } else if (!Converted && !is_ready(*op, index, args[index])) {
      return convert_and_call_block(op, args, count, slots);
    } else if (!is_plain_setting(op->args[index], args[index], dtype)) {
      return in_full();
    }
  }
  if (op->def.check != nullptr && op->def.check(args, model.dtype) != OPDOCK_OK) return in_full();

  const DType result_dtype = op->result_dtype(dtype);
  const bool has_out = slots->kind != OPDOCK_VALUE_DEFAULT;
  if (has_out && !(is_plain_like(*slots, model, result_dtype) && is_safe_output(*op, args, *slots->as.tensor))) {
    return in_full();
  }
  const OpdockStatus status =
      has_out ? guard([&] { return block(inputs.data(), slots->as.tensor->data, model.numel, args, 0); })
              : run_into_new(block, inputs.data(), model, result_dtype, args, *slots);
  return status == OPDOCK_OK ? status : blame(op->name, status);
}

[[gnu::noinline]] OpdockStatus convert_and_call_block(const OpdockOp* op, const OpdockValue* args, std::int32_t count,
                                                      OpdockValue* slots) noexcept {
  if (has_foreign_layout(*op, args, count)) return call_by_layout(op, args, count, slots);
  return in_name_of(*op, [&] { return call_block<true>(op, Arguments(*op, args, count).data(), slots); });
}

}  // namespace

OpdockStatus call_directly(const OpdockOp* op, const OpdockValue* args, std::int32_t count,
                           OpdockValue* slots) noexcept {
  return count == op->def.arg_count ? call_block<false>(op, args, slots)
                                    : convert_and_call_block(op, args, count, slots);
}

}  // namespace opdock::core

// Ops that go by a mask. Those whose shape depends on it count first, and then call an op that is told the size.
#pragma once

#include <algorithm>
#include <complex>
#include <cstdint>
#include <opdock/args/indexing.hpp>
#include <opdock/limits.hpp>
#include <opdock/ops/binary.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/creation.hpp>
#include <opdock/ops/indexing.hpp>
#include <opdock/ops/reductions.hpp>
#include <opdock/ops/scans.hpp>
#include <opdock/ops/views.hpp>
#include <opdock/plan.hpp>
#include <utility>
#include <vector>

#include "../broadcasting.hpp"
#include "shared.hpp"

namespace opdock::rules {

/// `number` in a category that does not promote a tensor of `dtype`.
inline Scalar demoted(const Scalar& number, DType dtype) {
  if (!in_range(number, dtype)) fail<ValueError>("'value' is ", number, ", which ", dtype, " cannot hold");
  if (number.category() <= category(dtype)) return number;
  if (dtype == DType::boolean) return number.to<std::complex<double>>() != 0.0;
  return category(dtype) == Category::integer ? Scalar(number.to<std::int64_t>()) : Scalar(number.to<double>());
}

/// `where` does not take the wider unsigned dtypes, and moves the same bits for the signed ones.
inline Tensor as_signed(const Tensor& tensor) {
  const std::int64_t size = size_of(tensor.dtype());
  const DType wide = size == 4 ? DType::int32 : DType::int64;
  return tensor.as_strided(tensor.shape(), tensor.strides(), 0, size == 2 ? DType::int16 : wide);
}

inline Tensor fill_by_where(const Tensor& input, const Tensor& mask, const Operand& value, const Tensor& out) {
  const DType dtype = input.dtype();
  check_mask(mask);
  if (value.is_tensor() && value.tensor().ndim() != 0) {
    fail<ValueError>("'value' must be a number or a 0-d tensor, got the shape ", value.tensor().shape());
  }
  if (value.is_tensor() && value.tensor().dtype() != dtype) {
    return fill_by_where(input, mask, value.tensor().device().is_meta() ? Scalar(0) : item(value.tensor()), out);
  }
  if (dtypes::storage_only.contains(dtype)) {
    const Tensor filler = value.is_tensor() ? value.tensor() : full(Ints(), value.number(), dtype);
    const Tensor bits = where(mask, as_signed(filler), as_signed(input));
    return bits.as_strided(bits.shape(), bits.strides(), 0, dtype);
  }
  const Operand filler = value.is_tensor() ? value : demoted(value.number(), dtype);
  return out.defined() ? where_out(out, mask, filler, input) : where(mask, filler, input);
}

inline Tensor filled_under_mask(const args::masked_fill& args, const Tensor& out) {
  broadcast_with("mask", args.mask, args.input.shape());
  return fill_by_where(args.input, args.mask, args.value, out);
}

inline Tensor filled_under_mask_in_place(const args::masked_fill_& args) {
  require_broadcast_to("mask", args.mask, args.input.shape());
  Tensor filled = fill_by_where(args.input, args.mask, args.value, args.input);
  return filled.handle() == args.input.handle() ? filled : copy_(args.input, filled);
}

/// It waits for the device.
inline std::int64_t count_set(const Tensor& tensor) {
  if (tensor.device().is_meta()) fail<ValueError>("the result's shape depends on elements, which meta does not have");
  // Two calls would take longer than this loop, which is the most that a small call has to do.
  constexpr std::int64_t kFew = 128;
  constexpr DTypeSet kPlain = DType::boolean | DType::int64 | DType::float32 | DType::float64;
  const bool is_matrix = tensor.ndim() == 2 && !tensor.is_contiguous();
  const bool is_simple =
      tensor.device().is_cpu() && !tensor.is_placeholder() && (tensor.ndim() <= 2 || tensor.is_contiguous());
  if (tensor.numel() > kFew || !is_simple || !kPlain.contains(tensor.dtype())) {
    return item(count_nonzero(tensor)).to<std::int64_t>();
  }
  const std::int64_t rows = is_matrix ? tensor.size(0) : 1;
  const std::int64_t columns = is_matrix ? tensor.size(1) : tensor.numel();
  const std::int64_t stride = tensor.is_contiguous() ? 1 : tensor.stride(-1);
  std::int64_t count = 0;
  visit_dtype<kPlain>(tensor.dtype(), [&]<class T>() {
    using Stored = std::conditional_t<std::is_same_v<T, bool>, std::uint8_t, T>;
    for (std::int64_t row = 0; row < rows; ++row) {
      const auto* const elements = static_cast<const Stored*>(tensor.raw_data()) + (row * tensor.stride(0));
      for (std::int64_t column = 0; column < columns; ++column) count += elements[column * stride] != 0 ? 1 : 0;
    }
  });
  return count;
}

inline void check_size(std::int64_t size) {
  if (size < 0) fail<ValueError>("'size' must not be negative, got ", size);
}

inline Dims masked_shape(const Tensor& input, const Tensor& mask) {
  check_mask(mask);
  return broadcast_with("mask", mask, input.shape());
}

inline void selected_to_size(const args::masked_select_static& args, Plan& plan) {
  count_elements(masked_shape(args.input, args.mask));
  check_size(args.size);
  plan.result({args.size}, args.input.dtype());
}

inline void positions_to_size(const args::nonzero_static& args, Plan& plan) {
  check_size(args.size);
  plan.result({args.size, args.input.ndim()}, DType::int64);
}

inline Tensor selected_by_mask(const args::masked_select& args, const Tensor& out) {
  const std::int64_t repeats =
      count_elements(masked_shape(args.input, args.mask)) / std::max<std::int64_t>(args.mask.numel(), 1);
  const std::int64_t size = count_set(args.mask) * repeats;
  if (out.defined()) return masked_select_static_out(out, args.input, args.mask, size);
  return masked_select_static(args.input, args.mask, size);
}

inline Tensor nonzero_positions(const args::nonzero& args, const Tensor& out) {
  const std::int64_t size = count_set(args.input);
  return out.defined() ? nonzero_static_out(out, args.input, size) : nonzero_static(args.input, size);
}

inline std::vector<Tensor> nonzero_columns(const args::where_alone& args) {
  return unbind(nonzero(args.condition.ndim() == 0 ? unsqueeze(args.condition, 0) : args.condition), 1);
}

/// Writes the elements of the vector `values` where the vector `mask` holds to the start of `room`, and all that are
/// not wanted to its last element, which is then cut off.
inline Tensor packed_into(const Tensor& room, const Tensor& values, const Tensor& mask) {
  const std::int64_t size = room.numel() - 1;
  scatter_(room, 0, where(mask, minimum(sub(cumsum(mask, 0), 1), size), size), values);
  return narrow(room, 0, 0, size);
}

inline Tensor select_by_scatter(const args::masked_select_static& args) {
  const Dims shape = masked_shape(args.input, args.mask);
  const auto flat = [&](const Tensor& tensor) { return reshape(broadcast_to(tensor, shape), count_elements(shape)); };
  return packed_into(zeros(args.size + 1, args.input.dtype(), args.input.device()), flat(args.input), flat(args.mask));
}

inline Tensor positions_by_scatter(const args::nonzero_static& args) {
  const Tensor& input = args.input;
  const Device device = input.device();
  Tensor rows = full({args.size, input.ndim()}, args.fill_value, DType::int64, device);
  if (input.numel() == 0) return rows;
  Tensor flat = packed_into(full(args.size + 1, -1, DType::int64, device), arange(input.numel(), DType::int64, device),
                            reshape(to(input, DType::boolean), input.numel()));
  const Tensor is_padding = lt(flat, 0);
  for (int dim = input.ndim() - 1; dim >= 0; --dim) {
    where_out(select(rows, 1, dim), is_padding, args.fill_value, remainder(flat, input.size(dim)));
    flat = floor_divide(flat, input.size(dim));
  }
  return rows;
}

}  // namespace opdock::rules

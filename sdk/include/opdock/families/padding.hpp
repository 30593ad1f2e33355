// Which element of its input each element of `pad`'s result is, for the rules and the kernels of any device.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <opdock/args/padding.hpp>
#include <opdock/ops/creation.hpp>

namespace opdock {

/// One dimension. It has `size` positions in the input, and `before + size + after` in the result.
struct PaddedAxis {
  using Mode = args::pad::Mode;
  static constexpr std::int64_t kFilled = -1;

  /// The position in the input of this one in the result, or kFilled where that holds the constant.
  constexpr std::int64_t source(std::int64_t position) const {
    const std::int64_t at = position - before;
    if (at >= 0 && at < size) return at;
    switch (mode) {
      case Mode::reflect: return at < 0 ? -at : (2 * (size - 1)) - at;
      case Mode::replicate: return at < 0 ? 0 : size - 1;
      case Mode::circular: return at < 0 ? at + kept() : at - kept();
      default: return kFilled;
    }
  }

  /// How many positions negative padding leaves.
  constexpr std::int64_t kept() const { return size + (before < 0 ? before : 0) + (after < 0 ? after : 0); }

  std::int64_t size;
  std::int64_t before;
  std::int64_t after;
  Mode mode;
};

inline PaddedAxis padded_axis(const args::pad& args, int dim) {
  const std::size_t pair = 2 * static_cast<std::size_t>(args.input.ndim() - 1 - dim);
  const bool is_listed = pair < args.pad.size();
  return {args.input.shape()[dim], is_listed ? args.pad[pair] : 0, is_listed ? args.pad[pair + 1] : 0, args.mode};
}

/// Those that are padded or cropped.
inline DimSet padded_dims(const args::pad& args) {
  DimSet dims = 0;
  for (int side = 0; side < args.pad.count; ++side) {
    if (args.pad[side] != 0) dims |= DimSet{1} << (args.input.ndim() - 1 - (side / 2));
  }
  return dims;
}

/// The constant, as elements of the input's dtype, repeated.
using FillPattern = std::array<std::byte, 32>;

inline FillPattern fill_pattern(const args::pad& args) {
  FillPattern pattern{};
  if (!args.value) return pattern;
  const DType dtype = args.input.dtype();
  const Tensor elements = full(std::ssize(pattern) / size_of(dtype), *args.value, dtype, kCpu);
  std::memcpy(pattern.data(), elements.raw_data(), pattern.size());
  return pattern;
}

}  // namespace opdock

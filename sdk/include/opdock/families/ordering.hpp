// What the kernels of every device share for sorting, selection and search.
#pragma once

#include <cstdint>
#include <opdock/dtype.hpp>

namespace opdock {

/// The dtypes that have an order.
inline constexpr DTypeSet kOrdered = DType::boolean | dtypes::integer | dtypes::floating;

/// A float is NaN if the bits of its magnitude are above these. It is 0 for any other dtype.
constexpr std::uint64_t infinity_bits(DType dtype) {
  switch (dtype) {
    case DType::float16: return 0x7C00;
    case DType::bfloat16: return 0x7F80;
    case DType::float32: return 0x7F80'0000;
    case DType::float64: return 0x7FF0'0000'0000'0000;
    default: return 0;
  }
}

/// Whether `searchsorted` also counts the elements that tie.
template <class Args>
bool searches_right(const Args& args) {
  return args.right || (args.side && *args.side == Args::Side::right);
}

}  // namespace opdock

// Single elements on the CPU, read and written in place: an op would cost several times as much. While a trace
// runs, they are left to the ops, which it sees.
#pragma once

#include <opdock/limits.hpp>
#include <opdock/trace.hpp>

#include "long_calls.hpp"
#include "numbers.hpp"

namespace opdock::python {

/// Those whose elements are C++ numbers.
inline constexpr DTypeSet kPlainDTypes = dtypes::all.without(dtypes::half);

inline bool has_plain_elements(const Tensor& tensor) {
  return tensor.device().is_cpu() && !tensor.is_sparse() && kPlainDTypes.contains(tensor.dtype()) &&
         has_values_now(tensor);
}

/// What the op `item` gives.
inline nb::object only_element(const Tensor& tensor) {
  if (tensor.numel() != 1 || !has_plain_elements(tensor) || is_tracing()) return number_object(read_item(tensor));
  nb::object number;
  visit_dtype<kPlainDTypes>(tensor.dtype(),
                            [&]<class T>() { number = number_object(*static_cast<const T*>(tensor.raw_data())); });
  return number;
}

/// `number` must be in range.
template <class T>
T to_element(const Scalar& number) {
  if constexpr (std::is_same_v<T, bool>) return number.to<std::complex<double>>() != 0.0;
  return number.to<T>();
}

/// False where that needs `copy_`, if only for its error.
inline bool write_element(const Tensor& tensor, std::int64_t offset, const Scalar& number) {
  if (!has_plain_elements(tensor) || tensor.is_read_only() || !in_range(number, tensor.dtype()) || is_tracing())
    return false;
  visit_dtype<kPlainDTypes>(tensor.dtype(),
                            [&]<class T>() { static_cast<T*>(tensor.raw_data())[offset] = to_element<T>(number); });
  return true;
}

}  // namespace opdock::python

// A formula over whole tensors: the decomposition that serves a device with no kernel for it.
#pragma once

#include <cstddef>
#include <cstdint>
#include <opdock/define.hpp>
#include <opdock/formula/traits.hpp>
#include <opdock/operators.hpp>
#include <opdock/ops/creation.hpp>
#include <type_traits>
#include <utility>

namespace opdock::formula {
namespace detail {

/// A number is converted as a kernel converts it, so an integer wraps.
template <Role R, class T>
decltype(auto) whole_argument(const OpdockValue& value, const Tensor& like) {
  if constexpr (R == Role::plain) {
    return Plain{value.as.integer};
  } else if constexpr (R == Role::number && std::is_arithmetic_v<T>) {
    using Wide = std::conditional_t<std::is_integral_v<T>, std::int64_t, T>;
    return full({}, static_cast<T>(read<Scalar>(value).to<Wide>()), like.dtype(), like.device());
  } else if constexpr (R == Role::number) {
    return full({}, read<Scalar>(value), like.dtype(), like.device());
  } else {
    return read<Tensor>(value);
  }
}

template <class Formula>
consteval std::size_t first_operand() {
  std::size_t index = 0;
  while (Formula::roles[index] != Role::operand && Formula::roles[index] != Role::divisor) ++index;
  return index;
}

template <class Formula, class T, std::size_t... Index>
Tensor evaluate_whole(const OpdockValue* values, const Tensor& like, std::index_sequence<Index...> /*arguments*/) {
  return Formula::template evaluate<category(dtype_of<T>), Tensor>(
      whole_argument<Formula::roles[Index], T>(values[Index], like)...);
}

}  // namespace detail

/// An OpdockComposeFn. The core has made each operand a tensor of the compute type.
template <class Formula>
OpdockStatus decompose(const OpdockValue* values, OpdockValue* results) noexcept {
  return guard([&] {
    const Tensor& like = read<Tensor>(values[detail::first_operand<Formula>()]);
    visit_dtype<Formula::Args::kDTypes>(like.dtype(), [&]<class T>() {
      constexpr auto kArguments = std::make_index_sequence<Formula::roles.size()>{};
      opdock::detail::store_results(detail::evaluate_whole<Formula, T>(values, like, kArguments), results);
    });
  });
}

}  // namespace opdock::formula

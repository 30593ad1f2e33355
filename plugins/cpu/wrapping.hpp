// Integer arithmetic without overflow.
#pragma once

#include <type_traits>

namespace opdock::cpu {

/// The type in which sums and products of T are computed: integers wrap to the same bits as unsigned ones.
template <class T>
using Wrapping = std::conditional_t<std::is_integral_v<T>, std::make_unsigned<T>, std::type_identity<T>>::type;

}  // namespace opdock::cpu

// Lets numbers stand for lanes in calls, as in `maximum(input, 0)`.
#pragma once

#include <opdock/formula/traits.hpp>

#include <type_traits>

namespace opdock::formula {

/// Lanes and at least one number.
template <class... Ts>
concept Mixed = ((Lanes<Ts> || Arithmetic<Ts>) && ...) && (Lanes<Ts> || ...) && (Arithmetic<Ts> || ...);

template <LaneMask M, class A, class B>
  requires Mixed<A, B, typename M::Values>
OPDOCK_LANEWISE auto where(M condition, A a, B b) {
  using V = std::conditional_t<Arithmetic<A> && Arithmetic<B>, typename M::Values, std::common_type_t<A, B>>;
  return where(condition, V(a), V(b));
}

#define OPDOCK_ACCEPT_NUMBERS(name)                       \
  template <class... Ts>                                  \
    requires Mixed<Ts...>                                 \
  OPDOCK_LANEWISE auto name(Ts... arguments) {            \
    return name(std::common_type_t<Ts...>(arguments)...); \
  }

OPDOCK_ACCEPT_NUMBERS(fma)
OPDOCK_ACCEPT_NUMBERS(exact_fma)
OPDOCK_ACCEPT_NUMBERS(maximum)
OPDOCK_ACCEPT_NUMBERS(minimum)
OPDOCK_ACCEPT_NUMBERS(copysign)
OPDOCK_ACCEPT_NUMBERS(pow)
OPDOCK_ACCEPT_NUMBERS(fmod)
OPDOCK_ACCEPT_NUMBERS(atan2)
#undef OPDOCK_ACCEPT_NUMBERS

}  // namespace opdock::formula

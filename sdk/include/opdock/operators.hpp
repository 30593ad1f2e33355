// C++ operators on tensors. Each needs a Tensor on at least one side, and takes a number on the other.
#pragma once

#include <concepts>
#include <opdock/ops/binary.hpp>
#include <opdock/ops/unary.hpp>

namespace opdock {

template <class A, class B>
concept Operands = (std::same_as<A, Tensor> && std::convertible_to<B, Operand>) ||
                   (std::convertible_to<A, Operand> && std::same_as<B, Tensor>);

#define OPDOCK_OPERATOR(symbol, op)                \
  template <class A, class B>                      \
    requires Operands<A, B>                        \
  Tensor operator symbol(const A& a, const B& b) { \
    return op(a, b);                               \
  }
#define OPDOCK_ARITHMETIC(symbol, op) \
  OPDOCK_OPERATOR(symbol, op)         \
  inline const Tensor& operator symbol## = (const Tensor& a, const Operand& b) { return op##_out(a, a, b); }

OPDOCK_ARITHMETIC(+, add)
OPDOCK_ARITHMETIC(-, sub)
OPDOCK_ARITHMETIC(*, mul)
OPDOCK_ARITHMETIC(/, div)
OPDOCK_ARITHMETIC(&, bitwise_and)
OPDOCK_ARITHMETIC(|, bitwise_or)
OPDOCK_ARITHMETIC(^, bitwise_xor)
OPDOCK_OPERATOR(==, eq)
OPDOCK_OPERATOR(!=, ne)
OPDOCK_OPERATOR(<, lt)
OPDOCK_OPERATOR(<=, le)
OPDOCK_OPERATOR(>, gt)
OPDOCK_OPERATOR(>=, ge)

#undef OPDOCK_ARITHMETIC
#undef OPDOCK_OPERATOR

inline Tensor operator!(const Tensor& a) { return logical_not(a); }
inline Tensor operator-(const Tensor& a) { return neg(a); }
inline Tensor operator~(const Tensor& a) { return bitwise_not(a); }

}  // namespace opdock

// The argument checks of binary.yaml.
#pragma once

#include <cstdint>
#include <opdock/args/binary.hpp>
#include <opdock/error.hpp>

namespace opdock::rules {

inline bool is_bool(const Operand& operand) {
  return operand.is_tensor() ? operand.tensor().dtype() == DType::boolean : operand.kind == OPDOCK_VALUE_BOOL;
}

inline void no_bool_operand(const args::sub& args, DType) {
  if (is_bool(args.input) || is_bool(args.other)) {
    fail<TypeError>(is_bool(args.input) ? "input" : "other",
                    " is bool, which cannot be subtracted; use logical_xor or logical_not");
  }
}

inline void no_negative_integer_power(const args::pow& args, DType dtype) {
  if (category(dtype) == Category::integer && args.exponent.kind == OPDOCK_VALUE_INT && args.exponent.as.integer < 0) {
    fail<ValueError>("exponent is ", args.exponent.number(), ", but must not be negative for ", dtype);
  }
}

inline void has_a_limit(const args::clamp& args, DType) {
  if (!args.min && !args.max) fail<ValueError>("min and max are both None; give at least one");
}

inline void tolerances_not_negative(const args::isclose& args, DType) {
  if (!(args.rtol >= 0)) fail<ValueError>("rtol is ", args.rtol, ", but must be zero or more");
  if (!(args.atol >= 0)) fail<ValueError>("atol is ", args.atol, ", but must be zero or more");
}

}  // namespace opdock::rules

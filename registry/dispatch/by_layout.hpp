// Passing a call on to the overload that takes its tensors' layouts.
#pragma once

#include <cstdint>

#include "table/op.hpp"

namespace opdock::core {

inline bool has_foreign_layout(const OpdockOp& op, const OpdockValue* args, std::int32_t count) {
  bool foreign = false;
  for_each_bit(op.tensor_args, [&](int index) {
    foreign |= index < count && args[index].kind == OPDOCK_VALUE_TENSOR && args[index].as.tensor != nullptr &&
               !op.takes_layout(index, *args[index].as.tensor);
  });
  return foreign;
}

/// Kernels and decompositions pass a choice on by its position, which only its own op understands.
OpdockValue with_choice_named(const OpdockArgDef& arg, const OpdockValue& value);

/// Matches the arguments by name, leaving out those that are at their defaults.
OpdockStatus call_by_layout(const OpdockOp* op, const OpdockValue* args, std::int32_t count,
                            OpdockValue* slots) noexcept;

}  // namespace opdock::core

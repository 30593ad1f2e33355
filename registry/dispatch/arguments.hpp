// Checking a caller's values against a signature, and bringing them into the form that kernels receive.
#pragma once

#include <array>
#include <cstdint>
#include <opdock/value.hpp>
#include <string>

#include "table/op.hpp"
#include "tensor/sparse.hpp"

namespace opdock::core {

/// Whether `value` can go to a kernel just as it is.
inline bool is_ready(const OpdockOp& op, int index, const OpdockValue& value) {
  if ((op.ready_kinds[index] & kind_bit(value.kind)) == 0) return false;
  if (value.kind < OPDOCK_VALUE_TENSOR) return true;
  if (value.kind == OPDOCK_VALUE_TENSOR) return value.as.tensor != nullptr && op.takes_layout(index, *value.as.tensor);
  if (value.kind == OPDOCK_VALUE_INTS) return value.count >= 0 && value.as.integers != nullptr;
  if (value.kind == OPDOCK_VALUE_DTYPE) return value.as.integer >= 0 && value.as.integer < kDTypeCount;
  if (value.kind > OPDOCK_VALUE_DEVICE) return value.kind == OPDOCK_VALUE_RANDOM_STATE || value.as.generator != nullptr;
  return Device(value.as.device).is_cpu() && value.as.device.index == 0;
}

/// Field by field: the caller has only just stored them so, and a load that spans two such stores stalls.
inline void copy_value(const OpdockValue& from, OpdockValue& to) {
  to.kind = from.kind;
  to.as.integer = from.as.integer;
  if (from.kind == OPDOCK_VALUE_COMPLEX) to.as.parts[1] = from.as.parts[1];
  if (from.kind < OPDOCK_VALUE_TENSORS) return;
  to.count = from.count;
  if (from.kind == OPDOCK_VALUE_RANDOM_STATE) to.as.random_state.offset = from.as.random_state.offset;
}

/// Whether `value` is of a kind that `arg` takes, as it is or converted.
bool suits(const OpdockArgDef& arg, const OpdockValue& value);

/// "'dim' must be an int, got a float".
std::string describe_misfit(const OpdockArgDef& arg, const OpdockValue& value);

/// A call's own copy of all its arguments, checked, converted and with defaults filled in.
class Arguments {
 public:
  Arguments(const OpdockOp& op, const OpdockValue* given, std::int32_t count) {
    if (count < 0 || count > op.def.arg_count)
      fail<TypeError>("it takes ", op.def.arg_count, " arguments, got ", count);
    for (int index = 0; index < op.def.arg_count; ++index) {
      if (index < count && is_ready(op, index, given[index])) {
        copy_value(given[index], values_[index]);
      } else {
        convert(op.args[index], index < count ? given[index] : OpdockValue{}, values_[index]);
      }
    }
  }
  Arguments(const Arguments&) = delete;
  Arguments& operator=(const Arguments&) = delete;
  ~Arguments() = default;

  OpdockValue* data() { return values_.data(); }
  OpdockValue& operator[](int index) { return values_[index]; }
  const OpdockValue& operator[](int index) const { return values_[index]; }

 private:
  [[gnu::noinline]] void convert(const OpdockArgDef& arg, const OpdockValue& given, OpdockValue& value);
  void convert_list(const OpdockArgDef& arg, OpdockValue& value);
  int claim_spare(const OpdockArgDef& arg, int count);

  static constexpr int kSpare = 2 * OPDOCK_MAX_RANK;
  std::array<OpdockValue, OPDOCK_MAX_ARGS> values_;
  std::array<std::int64_t, kSpare> spare_integers_;
  std::array<double, kSpare> spare_reals_;
  int spare_used_ = 0;
};

/// Whether a checked argument equals its default.
bool is_default(const OpdockArgDef& arg, const OpdockValue& value);

/// Calls `visit` with each tensor in a checked argument.
template <class Visit>
void for_each_tensor(const OpdockValue& value, Visit visit) {
  if (value.kind == OPDOCK_VALUE_TENSOR) visit(read<Tensor>(value));
  if (value.kind == OPDOCK_VALUE_TENSORS) {
    for (const Tensor& tensor : read<Tensors>(value)) visit(tensor);
  }
}

/// Likewise with the parts of a sparse tensor in its place.
template <class Visit>
void for_each_strided(const OpdockValue& value, Visit visit) {
  for_each_tensor(value, [&](const Tensor& tensor) { for_each_part(tensor, visit); });
}

}  // namespace opdock::core

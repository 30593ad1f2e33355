// PyTorch's rules for the dtype in which mixed operands meet.
#pragma once

#include <algorithm>
#include <array>
#include <opdock/value.hpp>
#include <utility>

namespace opdock {

/// The dtype of a tensor made from a number of this category alone.
constexpr DType default_dtype(Category of) {
  constexpr std::array kDefaults{DType::boolean, DType::int64, DType::float32, DType::complex64};
  return kDefaults[static_cast<std::size_t>(of)];
}

/// Whether results of dtype `from` may be written to an `out=` tensor of dtype `to`.
constexpr bool can_cast(DType from, DType to) { return category(from) <= category(to); }

/// The smallest dtype of the higher category that both fit.
inline DType promote_types(DType a, DType b) {
  if (a == b) return a;
  if (category(a) < category(b)) std::swap(a, b);
  if (category(a) == Category::complex && b == DType::float64) return DType::complex128;
  if (category(a) != category(b)) return a;
  if (dtypes::storage_only.contains(a) || dtypes::storage_only.contains(b)) {
    fail<TypeError>(a, " and ", b, " have no common dtype; convert one with `to`");
  }
  if (size_of(a) != size_of(b)) return size_of(a) > size_of(b) ? a : b;
  return is_half(a) ? DType::float32 : DType::int16;
}

/// Collects operands. A 0-d tensor counts only if its category is above those of all larger tensors, and a number only
/// if its category is above those of all tensors.
class Promotion {
 public:
  void add(const Tensor& tensor) { merge(tensor.ndim() == 0 ? zero_dim_ : sized_, tensor.dtype()); }
  void add(const Scalar& number) { merge(numbers_, default_dtype(number.category())); }

  /// Needs at least one operand.
  DType dtype() const { return prefer(sized_, prefer(zero_dim_, numbers_)); }

 private:
  static void merge(DType& tier, DType dtype) { tier = tier == DType::boolean ? dtype : promote_types(tier, dtype); }

  static DType prefer(DType strong, DType weak) {
    if (category(weak) <= category(strong)) return strong;
    return category(strong) == Category::floating ? promote_types(strong, DType::complex64) : weak;
  }

  // Bool gives way to every dtype, and so also stands for no operand.
  DType sized_ = DType::boolean;
  DType zero_dim_ = DType::boolean;
  DType numbers_ = DType::boolean;
};

}  // namespace opdock

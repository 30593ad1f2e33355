// PyTorch's rules for the dtype in which mixed operands meet.
#pragma once

#include <algorithm>
#include <array>
#include <opdock/value.hpp>
#include <optional>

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
  DType dtype() const { return prefer(sized_, prefer(zero_dim_, numbers_)).value_or(DType::float32); }

 private:
  using Tier = std::optional<DType>;

  static void merge(Tier& tier, DType dtype) { tier = tier ? promote_types(*tier, dtype) : dtype; }

  static Tier prefer(Tier strong, Tier weak) {
    if (!strong || !weak) return strong ? strong : weak;
    if (category(*weak) <= category(*strong)) return strong;
    if (category(*strong) == Category::floating) return promote_types(*strong, DType::complex64);
    return weak;
  }

  Tier sized_;
  Tier zero_dim_;
  Tier numbers_;
};

}  // namespace opdock

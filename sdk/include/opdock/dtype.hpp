// Element types, and what is known of each at compile time.
#pragma once

#include <opdock/types.h>

#include <array>
#include <complex>
#include <cstdint>
#include <optional>
#include <string_view>
#include <tuple>
#include <type_traits>
#include <utility>

namespace opdock {

enum class DType : OpdockDType {
  boolean = OPDOCK_BOOL,
  uint8 = OPDOCK_UINT8,
  int8 = OPDOCK_INT8,
  int16 = OPDOCK_INT16,
  int32 = OPDOCK_INT32,
  int64 = OPDOCK_INT64,
  float16 = OPDOCK_FLOAT16,
  bfloat16 = OPDOCK_BFLOAT16,
  float32 = OPDOCK_FLOAT32,
  float64 = OPDOCK_FLOAT64,
  complex64 = OPDOCK_COMPLEX64,
  complex128 = OPDOCK_COMPLEX128,
  uint16 = OPDOCK_UINT16,
  uint32 = OPDOCK_UINT32,
  uint64 = OPDOCK_UINT64,
};
inline constexpr int kDTypeCount = OPDOCK_UINT64 + 1;

/// Half-precision elements as they are stored. Arithmetic on them happens in float.
struct Float16 {
  std::uint16_t bits;
};
struct BFloat16 {
  std::uint16_t bits;
};

/// In the order of promotion.
enum class Category : std::uint8_t { boolean, integer, floating, complex };

namespace detail {

using Elements =
    std::tuple<bool, std::uint8_t, std::int8_t, std::int16_t, std::int32_t, std::int64_t, Float16, BFloat16, float,
               double, std::complex<float>, std::complex<double>, std::uint16_t, std::uint32_t, std::uint64_t>;

struct DTypeFacts {
  std::string_view name;
  std::uint8_t size;
  Category category;
};

inline constexpr std::array<DTypeFacts, kDTypeCount> kDTypeFacts{{
    {"bool", 1, Category::boolean},
    {"uint8", 1, Category::integer},
    {"int8", 1, Category::integer},
    {"int16", 2, Category::integer},
    {"int32", 4, Category::integer},
    {"int64", 8, Category::integer},
    {"float16", 2, Category::floating},
    {"bfloat16", 2, Category::floating},
    {"float32", 4, Category::floating},
    {"float64", 8, Category::floating},
    {"complex64", 8, Category::complex},
    {"complex128", 16, Category::complex},
    {"uint16", 2, Category::integer},
    {"uint32", 4, Category::integer},
    {"uint64", 8, Category::integer},
}};

template <class T, std::size_t Index = 0>
consteval DType find_dtype() {
  if constexpr (std::is_same_v<T, std::tuple_element_t<Index, Elements>>) {
    return static_cast<DType>(Index);
  } else {
    return find_dtype<T, Index + 1>();
  }
}

}  // namespace detail

template <DType D>
using Element = std::tuple_element_t<static_cast<std::size_t>(D), detail::Elements>;

template <class T>
inline constexpr DType dtype_of = detail::find_dtype<std::remove_cv_t<T>>();

constexpr OpdockDType to_c(DType dtype) { return static_cast<OpdockDType>(dtype); }
constexpr std::string_view name(DType dtype) { return detail::kDTypeFacts[to_c(dtype)].name; }
constexpr std::int64_t size_of(DType dtype) { return detail::kDTypeFacts[to_c(dtype)].size; }
constexpr Category category(DType dtype) { return detail::kDTypeFacts[to_c(dtype)].category; }
constexpr bool is_half(DType dtype) { return dtype == DType::float16 || dtype == DType::bfloat16; }

/// The dtype in which `dtype` computes and accumulates.
constexpr DType widened(DType dtype) { return is_half(dtype) ? DType::float32 : dtype; }

/// The dtype of one part of a complex number; any other dtype itself.
constexpr DType real_part(DType dtype) {
  if (dtype == DType::complex64) return DType::float32;
  return dtype == DType::complex128 ? DType::float64 : dtype;
}

constexpr std::optional<DType> parse_dtype(std::string_view text) {
  for (int index = 0; index < kDTypeCount; ++index) {
    if (detail::kDTypeFacts[index].name == text) return static_cast<DType>(index);
  }
  return std::nullopt;
}

struct DTypeSet {
  OpdockDTypeSet bits = 0;

  constexpr DTypeSet() = default;
  constexpr DTypeSet(DType dtype) : bits(OPDOCK_DTYPE_BIT(to_c(dtype))) {}
  constexpr explicit DTypeSet(OpdockDTypeSet mask) : bits(mask) {}

  constexpr bool contains(DType dtype) const { return (bits & DTypeSet(dtype).bits) != 0; }
  constexpr bool empty() const { return bits == 0; }
  constexpr DTypeSet without(DTypeSet other) const { return DTypeSet(bits & ~other.bits); }
};
constexpr DTypeSet operator|(DTypeSet a, DTypeSet b) { return DTypeSet(a.bits | b.bits); }
constexpr DTypeSet operator|(DType a, DType b) { return DTypeSet(a) | DTypeSet(b); }
constexpr DTypeSet operator&(DTypeSet a, DTypeSet b) { return DTypeSet(a.bits & b.bits); }

/// The groups that op definitions name.
namespace dtypes {
inline constexpr DTypeSet integer = DType::uint8 | DType::int8 | DType::int16 | DType::int32 | DType::int64;
inline constexpr DTypeSet half = DType::float16 | DType::bfloat16;
inline constexpr DTypeSet floating = half | DType::float32 | DType::float64;
inline constexpr DTypeSet complex = DType::complex64 | DType::complex128;
inline constexpr DTypeSet storage_only = DType::uint16 | DType::uint32 | DType::uint64;
inline constexpr DTypeSet all = DType::boolean | integer | floating | complex | storage_only;
}  // namespace dtypes

/// Calls `visit.template operator()<T>()` with the element type of each dtype in `Set`.
template <DTypeSet Set, class Visit>
constexpr void for_each_dtype(Visit visit) {
  const auto visit_member = [&]<DType D>() {
    if constexpr (Set.contains(D)) visit.template operator()<Element<D>>();
  };
  [&]<int... Index>(std::integer_sequence<int, Index...>) {
    (visit_member.template operator()<static_cast<DType>(Index)>(), ...);
  }(std::make_integer_sequence<int, kDTypeCount>{});
}

/// Calls `visit.template operator()<T>()` with the element type of `dtype`, if that is in `Set`.
template <DTypeSet Set = dtypes::all, class Visit>
constexpr void visit_dtype(DType dtype, Visit visit) {
  for_each_dtype<Set>([&]<class T>() {
    if (dtype == dtype_of<T>) visit.template operator()<T>();
  });
}

}  // namespace opdock

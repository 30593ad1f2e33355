// A function for each pair of dtypes that converts adjacent elements.
#pragma once

#include <algorithm>
#include <array>
#include <complex>
#include <cstdint>
#include <opdock/value.hpp>
#include <type_traits>

#include "copy/cast.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// With `streaming`, `to` must be aligned to a cache line.
using Converter = void (*)(const void* from, void* to, std::int64_t count, bool streaming);

/// If so, the source is read as real elements with a gap after each.
constexpr bool drops_imaginary_part(DType from, DType to) {
  return category(from) == Category::complex && category(to) != Category::complex && to != DType::boolean;
}

/// The size of the widest lane on the way from `From` to `To`.
template <class From, class To>
consteval std::size_t widest_lane() {
  if (is_half(dtype_of<To>) && std::is_integral_v<From> && sizeof(From) == 4) return 8;
  if (category(dtype_of<From>) == Category::floating && kTruncatesThroughInt64<From, To>) return 8;
  return std::max(sizeof(Computed<From>), sizeof(Computed<To>));
}

/// As `floats_for_halves`, for two vectors that fill one of floats, and for one type of half.
template <class Half, class Raw>
OPDOCK_LANEWISE Vec<float> floats_for(Raw low, Raw high) {
  if constexpr (std::is_same_v<Half, BFloat16> && std::is_same_v<hn::TFromV<Raw>, double>) {
    // Rounding twice can only go wrong if the first lands on a tie of the second.
    const Vec<float> nearest = hn::Combine(TagOf<float>(), cast_lanes<float>(high), cast_lanes<float>(low));
    const Vec<std::uint32_t> bits = hn::BitCast(TagOf<std::uint32_t>(), nearest.raw);
    if (!any_lane((bits & 0xFFFF) == 0x8000)) [[likely]]
      return nearest;
  }
  if constexpr (sizeof(hn::TFromV<Raw>) == 4) {
    // Integers that a float holds exactly need no doubles.
    const Vec<float> nearest = cast_lanes<float>(hn::Combine(TagOf<hn::TFromV<Raw>>(), high, low));
    if (all_lanes(abs(nearest) < 0x1p24)) [[likely]]
      return nearest;
  }
  return hn::Combine(TagOf<float>(), floats_for_halves(high), floats_for_halves(low));
}

template <class From, class To>
void convert_reals(const void* from, void* to, std::int64_t count, bool streaming) {
  constexpr std::int64_t kLanes = kVectorBytes / widest_lane<From, To>();
  using Source = hn::CappedTag<Stored<From>, kLanes>;
  using Target = hn::Rebind<Stored<To>, Source>;
  const auto* source = static_cast<const Stored<From>*>(from);
  auto* target = static_cast<Stored<To>*>(to);
  const bool has_whole_vector = count >= kLanes;
  const auto converted = [](hn::Vec<Source> stored) OPDOCK_INLINED { return encode<To>(decode<From>(stored)); };
  if constexpr (is_half(dtype_of<To>) && kLanes < Vec<float>::kLanes) {
    // Two sources fill the vector of floats that is rounded.
    for (; count >= 2 * kLanes; count -= 2 * kLanes, source += 2 * kLanes, target += 2 * kLanes) {
      const Vec<float> both = floats_for<To>(hn::LoadU(Source(), source), hn::LoadU(Source(), source + kLanes));
      auto* const halves = reinterpret_cast<To*>(target);
      streaming ? formula::stream(halves, both) : store(halves, both);
    }
  }
  for (; count >= kLanes; count -= kLanes, source += kLanes, target += kLanes) {
    const auto values = converted(hn::LoadU(Source(), source));
    if constexpr (Target().MaxBytes() >= 16) {
      if (streaming) [[unlikely]] {
        hn::Stream(values, Target(), target);
        continue;
      }
    }
    hn::StoreU(values, Target(), target);
  }
  if (count == 0) return;
  // The last vector overlaps the one before, if there is one.
  const auto last =
      converted(has_whole_vector ? hn::LoadU(Source(), source + count - kLanes) : packing::read<Source>(source, count));
  has_whole_vector ? hn::StoreU(last, Target(), target + count - kLanes) : packing::write(target, last, count);
}

template <class T>
using PartOf = Element<real_part(dtype_of<T>)>;

template <class Part>
void add_imaginary_zeros(const void* from, void* to, std::int64_t count, bool /*streaming*/) {
  const auto* source = static_cast<const Part*>(from);
  auto* target = static_cast<Part*>(to);
  const TagOf<Part> tag;
  std::int64_t index = 0;
  for (; index + Vec<Part>::kLanes <= count; index += Vec<Part>::kLanes) {
    hn::StoreInterleaved2(load(source + index).raw, hn::Zero(tag), tag, target + 2 * index);
  }
  for (; index < count; ++index) static_cast<std::complex<Part>*>(to)[index] = source[index];
}

template <class Part>
void test_both_parts(const void* from, void* to, std::int64_t count, bool /*streaming*/) {
  constexpr std::int64_t kLanes = Vec<Part>::kLanes;
  std::int64_t index = 0;
  for (; index + kLanes <= count; index += kLanes) {
    const Vec<Part> low = load(static_cast<const Part*>(from) + 2 * index);
    const Vec<Part> high = load(static_cast<const Part*>(from) + 2 * index + kLanes);
    store(static_cast<bool*>(to) + index, (even_lanes(low, high) != 0) | (odd_lanes(low, high) != 0));
  }
  for (; index < count; ++index) {
    static_cast<bool*>(to)[index] = static_cast<const std::complex<Part>*>(from)[index] != Part{0};
  }
}

template <Converter Parts>
void convert_both_parts(const void* from, void* to, std::int64_t count, bool streaming) {
  Parts(from, to, 2 * count, streaming);
}

/// Pairs that differ only in a sign that does not matter share their code.
template <class From, class To>
consteval Converter real_converter() {
  if constexpr (std::is_integral_v<From> && std::is_integral_v<To> && std::is_signed_v<To>) {
    return real_converter<From, std::make_unsigned_t<To>>();
  } else if constexpr (std::is_integral_v<From> && std::is_integral_v<To> && std::is_signed_v<From> &&
                       sizeof(To) <= sizeof(From)) {
    return real_converter<std::make_unsigned_t<From>, To>();
  } else {
    return convert_reals<From, To>;
  }
}

template <class From, class Part>
void convert_to_complex(const void* from, void* to, std::int64_t count, bool streaming) {
  constexpr std::int64_t kChunk = 512;
  constexpr Converter kToParts = real_converter<From, Part>();
  alignas(kVectorBytes) std::array<Part, kChunk> parts;
  for (std::int64_t first = 0; first < count; first += kChunk) {
    const std::int64_t length = std::min(kChunk, count - first);
    kToParts(static_cast<const From*>(from) + first, parts.data(), length, false);
    add_imaginary_zeros<Part>(parts.data(), static_cast<Part*>(to) + 2 * first, length, streaming);
  }
}

template <class From, class To>
consteval Converter converter() {
  if constexpr (std::is_same_v<From, To> || drops_imaginary_part(dtype_of<From>, dtype_of<To>)) {
    return nullptr;
  } else if constexpr (!ComplexNumber<From> && !ComplexNumber<To>) {
    return real_converter<From, To>();
  } else if constexpr (ComplexNumber<From> && ComplexNumber<To>) {
    return convert_both_parts<convert_reals<PartOf<From>, PartOf<To>>>;
  } else if constexpr (ComplexNumber<From>) {
    return test_both_parts<PartOf<From>>;
  } else if constexpr (std::is_same_v<From, PartOf<To>>) {
    return add_imaginary_zeros<From>;
  } else {
    return convert_to_complex<From, PartOf<To>>;
  }
}

/// By source and then target dtype. Null where they are the same, or where `drops_imaginary_part`.
inline constexpr auto kConverters = [] {
  std::array<std::array<Converter, kDTypeCount>, kDTypeCount> table{};
  for_each_dtype<dtypes::all>([&]<class From>() {
    for_each_dtype<dtypes::all>(
        [&]<class To>() { table[to_c(dtype_of<From>)][to_c(dtype_of<To>)] = converter<From, To>(); });
  });
  return table;
}();

}  // namespace opdock::cpu::inline OPDOCK_ISA

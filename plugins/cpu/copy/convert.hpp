// A function for each pair of dtypes that converts adjacent elements.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <opdock/value.hpp>
#include <type_traits>

#include "copy/cast.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// With `streaming`, `to` must be aligned to a cache line.
using Converter = void (*)(const void* from, void* to, std::int64_t count, bool streaming);

/// The size of the widest lane on the way from `From` to `To`.
template <class From, class To>
consteval std::size_t widest_lane() {
  if (is_half(dtype_of<To>) && std::is_integral_v<From> && sizeof(From) == 4) return 8;
  if (category(dtype_of<From>) == Category::floating && kTruncatesThroughInt64<From, To>) return 8;
  return std::max(sizeof(Computed<From>), sizeof(Computed<To>));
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

/// Between a complex type and bool or the type of its parts. The compiler vectorises these.
template <class From, class To>
void convert_parts(const void* __restrict from, void* __restrict to, std::int64_t count, bool /*streaming*/) {
  const auto* source = static_cast<const PartOf<From>*>(from);
  auto* target = static_cast<PartOf<To>*>(to);
  for (std::int64_t index = 0; index < count; ++index) {
    if constexpr (ComplexNumber<To>) {
      target[2 * index] = source[index];
      target[2 * index + 1] = 0;
    } else if constexpr (std::is_same_v<To, bool>) {
      target[index] = std::abs(source[2 * index]) + std::abs(source[2 * index + 1]) != 0;
    } else {
      target[index] = source[2 * index];
    }
  }
}

template <Converter Parts>
void convert_both_parts(const void* from, void* to, std::int64_t count, bool streaming) {
  Parts(from, to, 2 * count, streaming);
}

template <class From, class To>
consteval Converter converter();

template <class From, class Between, class To>
void convert_through(const void* from, void* to, std::int64_t count, bool streaming) {
  constexpr std::int64_t kChunk = 512;
  static constexpr std::array kSteps{converter<From, Between>(), converter<Between, To>()};
  alignas(kVectorBytes) std::array<Between, kChunk> between;
  for (std::int64_t first = 0; first < count; first += kChunk) {
    const std::int64_t length = std::min(kChunk, count - first);
    kSteps[0](static_cast<const From*>(from) + first, between.data(), length, false);
    kSteps[1](between.data(), static_cast<To*>(to) + first, length, streaming);
  }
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

template <class From, class To>
consteval Converter converter() {
  if constexpr (std::is_same_v<From, To>) {
    return nullptr;
  } else if constexpr (!ComplexNumber<From> && !ComplexNumber<To>) {
    return real_converter<From, To>();
  } else if constexpr (ComplexNumber<From> && ComplexNumber<To>) {
    return convert_both_parts<convert_reals<PartOf<From>, PartOf<To>>>;
  } else if constexpr (std::is_same_v<PartOf<From>, PartOf<To>> || std::is_same_v<To, bool>) {
    return convert_parts<From, To>;
  } else {
    return convert_through<From, PartOf<std::conditional_t<ComplexNumber<From>, From, To>>, To>;
  }
}

/// By source and then target dtype. Null where they are the same.
inline constexpr auto kConverters = [] {
  std::array<std::array<Converter, kDTypeCount>, kDTypeCount> table{};
  for_each_dtype<dtypes::all>([&]<class From>() {
    for_each_dtype<dtypes::all>(
        [&]<class To>() { table[to_c(dtype_of<From>)][to_c(dtype_of<To>)] = converter<From, To>(); });
  });
  return table;
}();

}  // namespace opdock::cpu::inline OPDOCK_ISA

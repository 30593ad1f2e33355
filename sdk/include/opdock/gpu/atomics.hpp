// Atomic access to device or shared memory. It orders no other access. Each function returns what was there before.
#pragma once

#include <cmath>
#include <cstdint>
#include <opdock/gpu/elements.hpp>
#include <type_traits>

namespace opdock::gpu {
namespace detail {

/// The types for which the vendors overload their functions.
template <class T>
using AtomicWord = std::conditional_t<sizeof(T) == 8, unsigned long long, unsigned>;
template <class T>
using OrderedWord = std::conditional_t<std::is_signed_v<T>, std::make_signed_t<AtomicWord<T>>, AtomicWord<T>>;

template <class Word, class T>
OPDOCK_GPU Word* as_word(T* address) {
  static_assert(sizeof(T) == sizeof(Word), "this takes elements of 4 or 8 bytes");
  target::note_access(address, sizeof(Word));
  return reinterpret_cast<Word*>(address);
}

}  // namespace detail

template <class T>
OPDOCK_GPU T atomic_load(const T* address) {
  const Bits<sizeof(T)> bits = *reinterpret_cast<const volatile Bits<sizeof(T)>*>(address);
  return bit_cast<T>(bits);
}

template <class T>
OPDOCK_GPU T atomic_exchange(T* address, std::type_identity_t<T> value) {
  using Word = detail::AtomicWord<T>;
  return bit_cast<T>(target::atomic_exchange(detail::as_word<Word>(address), bit_cast<Word>(value)));
}

/// Replaces an element of 1 to 8 bytes by `change(element)`. A narrow one is swapped within the word around it.
template <class T, class Change>
OPDOCK_GPU T atomic_update(T* address, Change change) {
  using Word = detail::AtomicWord<T>;
  using Own = Bits<sizeof(T)>;
  const auto skipped = static_cast<int>(sizeof(T) < 4 ? reinterpret_cast<std::uintptr_t>(address) % 4 : 0);
  Word* const word = detail::as_word<Word>(reinterpret_cast<Word*>(reinterpret_cast<char*>(address) - skipped));
  for (Word seen = atomic_load(word);;) {
    const auto before = static_cast<Own>(seen >> 8 * skipped);
    const T after = change(bit_cast<T>(before));
    const Word wanted = seen ^ (static_cast<Word>(before ^ bit_cast<Own>(after)) << 8 * skipped);
    const Word found = wanted == seen ? seen : target::atomic_compare_and_swap(word, seen, wanted);
    if (found == seen) return bit_cast<T>(before);
    seen = found;
  }
}

/// For any stored type. A half sum is rounded each time, and the parts of a complex one are added separately.
template <class T>
OPDOCK_GPU T atomic_add(T* address, std::type_identity_t<T> value) {
  if constexpr (kIsComplex<T>) {
    auto* const parts = reinterpret_cast<typename T::value_type*>(address);
    return {atomic_add(parts, value.real()), atomic_add(parts + 1, value.imag())};
  } else if constexpr (sizeof(T) < 4) {
    return atomic_update(address, [=](T sum) { return convert<T>(widen(sum) + widen(value)); });
  } else if constexpr (std::is_integral_v<T>) {
    using Word = detail::AtomicWord<T>;
    return static_cast<T>(target::atomic_add(detail::as_word<Word>(address), static_cast<Word>(value)));
  } else {
    // The instruction flushes subnormal floats, which only a tiny term would show.
    if (sizeof(T) == 4 && std::abs(value) < 0x1p-100F)
      return atomic_update(address, [=](T sum) { return sum + value; });
    return target::atomic_add(detail::as_word<T>(address), value);
  }
}

/// For integers of 4 or 8 bytes.
template <std::integral T>
OPDOCK_GPU T atomic_min(T* address, std::type_identity_t<T> value) {
  using Word = detail::OrderedWord<T>;
  return target::atomic_min(detail::as_word<Word>(address), static_cast<Word>(value));
}
template <std::integral T>
OPDOCK_GPU T atomic_max(T* address, std::type_identity_t<T> value) {
  using Word = detail::OrderedWord<T>;
  return target::atomic_max(detail::as_word<Word>(address), static_cast<Word>(value));
}

}  // namespace opdock::gpu

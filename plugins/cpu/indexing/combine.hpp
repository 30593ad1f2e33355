// The loops that add or multiply elements and slices through indices.
#pragma once

#include <complex>
#include <cstdint>
#include <opdock/families/indexing.hpp>
#include <type_traits>

#include "indexing/move.hpp"
#include "simd.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::indexing {

/// Writes a batch. `alpha` scales what is added.
using WriteFn = void (*)(const Batch& batch, const Scalar& alpha);

struct Writer {
  WriteFn elements;
  WriteFn slices;
};

/// A bool as it is stored: any byte but zero is true.
enum class Truth : std::uint8_t {};

template <class T>
T plus(T a, T b) {
  if constexpr (std::is_same_v<T, Truth>) {
    return static_cast<T>(a != T{} || b != T{});
  } else {
    return static_cast<T>(a + b);
  }
}

template <class T>
T times(T a, T b) {
  if constexpr (std::is_same_v<T, Truth>) {
    return static_cast<T>(a != T{} && b != T{});
  } else if constexpr (ComplexNumber<T>) {
    return {(a.real() * b.real()) - (a.imag() * b.imag()), (a.real() * b.imag()) + (a.imag() * b.real())};
  } else {
    return static_cast<T>(1U * a * b);
  }
}

enum class Step : std::uint8_t { add, add_scaled, multiply };

template <class T, Step Rule>
struct Update {
  explicit Update(const Scalar& number) {
    if constexpr (Rule == Step::add_scaled && std::is_same_v<T, Truth>) {
      alpha = static_cast<T>(number.to<bool>());
    } else if constexpr (Rule == Step::add_scaled) {
      alpha = number.to<T>();
    }
  }
  T operator()(T old, T value) const {
    if constexpr (Rule == Step::multiply) return times(old, value);
    return plus(old, Rule == Step::add_scaled ? times(alpha, value) : value);
  }

  T alpha{};
};

template <class T, Step Rule>
void update_elements(const Batch& batch, const Scalar& alpha) {
  const Update<T, Rule> update(alpha);
  for_each_element<sizeof(T), true>(batch, [=](std::byte* indexed, const std::byte* dense) {
    T& element = *reinterpret_cast<T*>(indexed);
    element = update(element, *reinterpret_cast<const T*>(dense));
  });
}

/// Loops of a fixed length become vectors. Gives how many elements it has done.
template <class T, Step Rule>
[[gnu::always_inline]] inline std::int64_t update_vectors(T* to, const T* from, std::int64_t length,
                                                          Update<T, Rule> update) {
  constexpr std::int64_t kLanes = kVectorBytes / sizeof(T);
  std::int64_t at = 0;
  for (; at + kLanes <= length; at += kLanes) {
    std::array<T, kLanes> updated;
    for (std::int64_t lane = 0; lane < kLanes; ++lane) updated[lane] = update(to[at + lane], from[at + lane]);
    for (std::int64_t lane = 0; lane < kLanes; ++lane) to[at + lane] = updated[lane];
  }
  return at;
}

template <class T, Step Rule>
void update_slices(const Batch& batch, const Scalar& alpha) {
  const Update<T, Rule> update(alpha);
  const std::int64_t length = batch.length;
  const std::int64_t to_stride = batch.indexed_steps.slice / std::int64_t{sizeof(T)};
  const std::int64_t from_stride = batch.dense_steps.slice / std::int64_t{sizeof(T)};
  const bool has_vectors = to_stride == 1 && from_stride == 1 && length * std::int64_t{sizeof(T)} >= kVectorBytes;
  for_each_slice(batch, [=](std::byte* indexed, const std::byte* dense) OPDOCK_INLINED {
    T* const to = reinterpret_cast<T*>(indexed);
    const T* const from = reinterpret_cast<const T*>(dense);
    for (std::int64_t at = has_vectors ? update_vectors(to, from, length, update) : 0; at < length; ++at) {
      to[at * to_stride] = update(to[at * to_stride], from[at * from_stride]);
    }
  });
}

template <class T>
Writer writer_of(Combine combine, const Scalar& alpha) {
  if (combine == Combine::multiply) return {update_elements<T, Step::multiply>, update_slices<T, Step::multiply>};
  if (is_one(alpha)) return {update_elements<T, Step::add>, update_slices<T, Step::add>};
  return {update_elements<T, Step::add_scaled>, update_slices<T, Step::add_scaled>};
}

/// `dtype` is no half type, unless elements are assigned. Integers wrap, so their sign does not matter.
inline Writer writer_for(DType dtype, Combine combine, const Scalar& alpha) {
  if (combine == Combine::assign) {
    return {[](const Batch& batch, const Scalar&) { move_elements<Direction::write>(batch); },
            [](const Batch& batch, const Scalar&) { move_slices<Direction::write>(batch); }};
  }
  switch (dtype) {
    case DType::boolean: return writer_of<Truth>(combine, alpha);
    case DType::uint8:
    case DType::int8: return writer_of<std::uint8_t>(combine, alpha);
    case DType::int16: return writer_of<std::uint16_t>(combine, alpha);
    case DType::int32: return writer_of<std::uint32_t>(combine, alpha);
    case DType::int64: return writer_of<std::uint64_t>(combine, alpha);
    case DType::float64: return writer_of<double>(combine, alpha);
    case DType::complex64: return writer_of<std::complex<float>>(combine, alpha);
    case DType::complex128: return writer_of<std::complex<double>>(combine, alpha);
    default: return writer_of<float>(combine, alpha);
  }
}

}  // namespace opdock::cpu::inline OPDOCK_ISA::indexing

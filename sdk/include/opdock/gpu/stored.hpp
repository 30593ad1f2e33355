// The types in which device code holds elements. Any C++ compiler takes this file.
#pragma once

#include <complex>
#include <cstdint>
#include <opdock/gpu/basics.hpp>
#include <opdock/tensor.hpp>
#include <type_traits>

namespace opdock::gpu {

/// A stored bool. Any byte but zero is true.
struct Bool {
  std::uint8_t byte;
};

/// std::complex, whose members device code cannot use.
template <class T>
class Complex {
 public:
  using value_type = T;

  Complex() = default;
  OPDOCK_ANYWHERE constexpr Complex(T real, T imag = 0) : real_(real), imag_(imag) {}
  template <class U>
  OPDOCK_ANYWHERE constexpr explicit Complex(Complex<U> z)
      : real_(static_cast<T>(z.real())), imag_(static_cast<T>(z.imag())) {}

  OPDOCK_ANYWHERE constexpr T real() const { return real_; }
  OPDOCK_ANYWHERE constexpr T imag() const { return imag_; }

  friend OPDOCK_ANYWHERE Complex operator-(Complex z) { return {-z.real_, -z.imag_}; }
  friend OPDOCK_ANYWHERE Complex operator+(Complex a, Complex b) { return {a.real_ + b.real_, a.imag_ + b.imag_}; }
  friend OPDOCK_ANYWHERE Complex operator-(Complex a, Complex b) { return {a.real_ - b.real_, a.imag_ - b.imag_}; }
  friend OPDOCK_ANYWHERE Complex operator*(Complex a, Complex b) {
    return {a.real_ * b.real_ - a.imag_ * b.imag_, a.real_ * b.imag_ + a.imag_ * b.real_};
  }
  friend OPDOCK_ANYWHERE Complex operator+(Complex z, T x) { return {z.real_ + x, z.imag_}; }
  friend OPDOCK_ANYWHERE Complex operator*(Complex z, T x) { return {z.real_ * x, z.imag_ * x}; }
  friend OPDOCK_ANYWHERE Complex operator*(T x, Complex z) { return z * x; }
  friend OPDOCK_ANYWHERE Complex operator/(Complex z, T x) { return {z.real_ / x, z.imag_ / x}; }
  friend OPDOCK_ANYWHERE bool operator==(Complex a, Complex b) { return a.real_ == b.real_ && a.imag_ == b.imag_; }
  friend OPDOCK_ANYWHERE bool operator!=(Complex a, Complex b) { return !(a == b); }
  OPDOCK_ANYWHERE Complex& operator+=(Complex z) { return *this = *this + z; }
  OPDOCK_ANYWHERE Complex& operator*=(Complex z) { return *this = *this * z; }

 private:
  T real_;
  T imag_;
};

template <class T>
inline constexpr bool kIsComplex = false;
template <class T>
inline constexpr bool kIsComplex<Complex<T>> = true;
template <class T>
inline constexpr bool kIsHalf = std::is_same_v<T, Float16> || std::is_same_v<T, BFloat16>;

/// An element of 16 bytes, aligned as a complex128 is.
struct TwoWords {
  std::uint64_t low;
  std::uint64_t high;
};

namespace detail {
template <class T>
struct StoredAs : std::conditional<std::is_same_v<T, bool>, Bool, T> {};
template <class T>
struct StoredAs<std::complex<T>> : std::type_identity<Complex<T>> {};
}  // namespace detail

/// What stands for the element type T in device memory.
template <class T>
using Stored = typename detail::StoredAs<T>::type;

/// The type in which a stored T computes.
template <class T>
using Wide = std::conditional_t<kIsHalf<T>, float, std::conditional_t<std::is_same_v<T, Bool>, bool, T>>;

/// An element that is only moved. Complex64 data may be aligned to just half of Bits<8>: see `is_aligned`.
template <int Bytes>
using Bits = std::conditional_t<
    Bytes <= 2, std::conditional_t<Bytes == 1, std::uint8_t, std::uint16_t>,
    std::conditional_t<Bytes == 4, std::uint32_t, std::conditional_t<Bytes == 8, std::uint64_t, TwoWords>>>;

/// Calls `visit.template operator()<T>()` with the stored type of `dtype`, if that is in `Set`.
template <DTypeSet Set, class Visit>
void visit_stored(DType dtype, Visit visit) {
  visit_dtype<Set>(dtype, [&]<class T>() { visit.template operator()<Stored<T>>(); });
}
/// For every dtype. nvcc cannot give `Set` a default.
template <class Visit>
void visit_stored(DType dtype, Visit visit) {
  visit_stored<dtypes::all>(dtype, visit);
}

/// Likewise with the Bits of an element of `bytes`.
template <class Visit>
void visit_size(std::int64_t bytes, Visit visit) {
  switch (bytes) {
    case 1: visit.template operator()<Bits<1>>(); break;
    case 2: visit.template operator()<Bits<2>>(); break;
    case 4: visit.template operator()<Bits<4>>(); break;
    case 8: visit.template operator()<Bits<8>>(); break;
    default: visit.template operator()<Bits<16>>();
  }
}

/// A tensor's first element, for a kernel.
template <class T>
T* data(const Tensor& tensor) {
  return static_cast<T*>(tensor.raw_data());
}

/// `bytes` is a power of two.
OPDOCK_ANYWHERE bool is_aligned(const void* address, std::int64_t bytes) {
  return (reinterpret_cast<std::uintptr_t>(address) & static_cast<std::uintptr_t>(bytes - 1)) == 0;
}

}  // namespace opdock::gpu

namespace opdock {
template <>
inline constexpr DType dtype_of<gpu::Bool> = DType::boolean;
template <class T>
inline constexpr DType dtype_of<gpu::Complex<T>> = dtype_of<std::complex<T>>;
}  // namespace opdock

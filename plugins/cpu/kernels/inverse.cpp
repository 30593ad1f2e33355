// `inverse`. Tiny matrices get a lane each; any other is inverted by itself.
#include <algorithm>
#include <array>
#include <complex>
#include <cstdint>
#include <opdock/args/linalg.hpp>
#include <opdock/plugin.hpp>
#include <utility>

#include "gemm/convert.hpp"
#include "gemm/inverter.hpp"
#include "work.hpp"

namespace opdock::gemm::inline OPDOCK_ISA {
namespace {

constexpr std::int64_t kTinySide = 8;

[[noreturn]] void refuse_singular(std::int64_t index) { fail<ValueError>("matrix ", index, " of 'input' is singular"); }

/// One element of as many matrices as a register has lanes.
template <class T>
struct Elements {
  Vec<T> values;

  static Elements of(T number) { return {number}; }
  Vec<T> magnitude() const { return abs(values); }
  Elements over(const Elements& divisor) const { return {values / divisor.values}; }
  Elements times(const Elements& other) const { return {values * other.values}; }
  void subtract(const Elements& a, const Elements& b) { values = fma(-a.values, b.values, values); }
  void swap_where(formula::Mask<T> swaps, Elements& other) {
    values = where(swaps, std::exchange(other.values, where(swaps, values, other.values)), values);
  }
};

template <class Real>
struct Elements<std::complex<Real>> {
  Elements<Real> real;
  Elements<Real> imag;

  static Elements of(Real number) { return {{number}, {0}}; }
  Vec<Real> magnitude() const { return real.magnitude() + imag.magnitude(); }
  Elements over(const Elements& other) const {
    const ComplexDivisor<Vec<Real>> divisor(other.real.values, other.imag.values);
    const Elements scaled{real.over({divisor.scale}), imag.over({divisor.scale})};
    const Elements product = scaled.times({{divisor.real}, {-divisor.imag}});
    return {product.real.over({divisor.norm}), product.imag.over({divisor.norm})};
  }
  Elements times(const Elements& other) const {
    return {{real.times(other.real).values - imag.times(other.imag).values},
            {real.times(other.imag).values + imag.times(other.real).values}};
  }
  void subtract(const Elements& a, const Elements& b) {
    const Elements product = a.times(b);
    real.values -= product.real.values;
    imag.values -= product.imag.values;
  }
  void swap_where(formula::Mask<Real> swaps, Elements& other) {
    real.swap_where(swaps, other.real);
    imag.swap_where(swaps, other.imag);
  }
};

/// Eliminates beside an identity, for `count` matrices from number `first` on, which is at most a register's worth.
template <class T>
void invert_in_lanes(const T* input, T* result, std::int64_t side, std::int64_t first, std::int64_t count) {
  using V = Elements<T>;
  using Real = Lane<T>;
  constexpr std::int64_t kLanes = Vec<Real>::kLanes;
  const std::int64_t elements = side * side;
  const std::int64_t parts = elements * kParts<T>;
  std::array<V, kTinySide * kTinySide> matrix;
  std::array<V, kTinySide * kTinySide> inverse;
  for (std::int64_t at = 0; at < elements; ++at) inverse[at] = V::of(0);
  for (std::int64_t at = 0; at < elements; at += side + 1) inverse[at] = V::of(1);
  if (count < kLanes) std::copy_n(inverse.begin(), elements, matrix.begin());
  const auto planes = [](auto& vectors) { return Matrix<Real>{reinterpret_cast<Real*>(vectors.data()), kLanes, 1}; };
  convert_block(Matrix<const Real>{parts_of(input + first * elements), 1, parts}, planes(matrix), parts, count);

  for (std::int64_t step = 0; step < side; ++step) {
    // Calls `change(own, other)` on the elements of the pivot's row and of another that are still needed.
    const auto with_row = [&](std::int64_t row, auto change) __attribute__((always_inline)) {
      for (std::int64_t at = step; at < side; ++at) change(matrix[step * side + at], matrix[row * side + at]);
      for (std::int64_t at = 0; at < side; ++at) change(inverse[step * side + at], inverse[row * side + at]);
    };
    for (std::int64_t row = step + 1; row < side; ++row) {
      const auto is_larger = matrix[row * side + step].magnitude() > matrix[step * side + step].magnitude();
      with_row(row, [&](V& own, V& other) { own.swap_where(is_larger, other); });
    }
    const V pivot = matrix[step * side + step];
    const formula::Mask<Real> is_zero = pivot.magnitude() == 0;
    if (any_lane(is_zero)) refuse_singular(first + hn::FindFirstTrue(formula::TagOf<Real>(), is_zero.raw));
    for (std::int64_t row = 0; row < side; ++row) {
      if (row == step) continue;
      const V factor = matrix[row * side + step].over(pivot);
      with_row(row, [&](V& own, V& other) { other.subtract(factor, own); });
    }
    const V reciprocal = V::of(1).over(pivot);
    with_row(step, [&](V& own, V& /*other*/) { own = own.times(reciprocal); });
  }
  convert_block(planes(inverse).read_only(), Matrix<Real>{parts_of(result + first * elements), 1, parts}, parts, count);
}

template <class T>
void invert(const args::inverse& args, const Tensor& result) {
  const std::int64_t side = result.shape().back();
  const std::int64_t elements = side * side;
  const std::int64_t count = result.numel() / elements;
  const T* const matrices = args.input.data<T>();
  T* const inverses = result.data<T>();
  const std::int64_t grain = cpu::grain_for(elements * (256 + side * sizeof(T)));
  if (side <= kTinySide && (count > kParts<T> || side <= 4 / kParts<T>)) {
    constexpr std::int64_t kLanes = Register<T>::kLanes;
    return parallel_for(divide_up(count, kLanes), grain, [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t first = begin * kLanes; first < end * kLanes; first += kLanes) {
        invert_in_lanes(matrices, inverses, side, first, std::min(kLanes, count - first));
      }
    });
  }
  parallel_for(count, grain, [&](std::int64_t begin, std::int64_t end) {
    const Inverter<T> inverter(side);
    for (std::int64_t index = begin; index < end; ++index) {
      if (!inverter.invert(matrices + index * elements, inverses + index * elements)) refuse_singular(index);
    }
  });
}

}  // namespace
}  // namespace opdock::gemm::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  for_each_dtype<args::inverse::kDTypes>([&]<class T>() { registrar.add_kernel<gemm::invert<T>>(dtype_of<T>); });
}

// `inverse`. Tiny real matrices get a lane each; any other is inverted by itself.
#include <algorithm>
#include <array>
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

/// Eliminates beside an identity, for `count` matrices from number `first` on, which is at most a register's worth.
template <class T>
void invert_in_lanes(const T* input, T* result, std::int64_t side, std::int64_t first, std::int64_t count) {
  using V = Vec<T>;
  const std::int64_t elements = side * side;
  std::array<V, kTinySide * kTinySide> matrix;
  std::array<V, kTinySide * kTinySide> inverse;
  for (std::int64_t at = 0; at < elements; ++at) inverse[at] = 0;
  for (std::int64_t at = 0; at < elements; at += side + 1) inverse[at] = 1;
  if (count < V::kLanes) std::copy_n(inverse.begin(), elements, matrix.begin());
  const auto planes = [](auto& vectors) { return Matrix<T>{reinterpret_cast<T*>(vectors.data()), V::kLanes, 1}; };
  convert_block(Matrix<const T>{input + first * elements, 1, elements}, planes(matrix), elements, count);

  for (std::int64_t step = 0; step < side; ++step) {
    // Calls `change(own, other)` on the elements of the pivot's row and of another that are still needed.
    const auto with_row = [&](std::int64_t row, auto change) __attribute__((always_inline)) {
      for (std::int64_t at = step; at < side; ++at) change(matrix[step * side + at], matrix[row * side + at]);
      for (std::int64_t at = 0; at < side; ++at) change(inverse[step * side + at], inverse[row * side + at]);
    };
    for (std::int64_t row = step + 1; row < side; ++row) {
      const auto is_larger = abs(matrix[row * side + step]) > abs(matrix[step * side + step]);
      with_row(row, [&](V& own, V& other) {
        own = where(is_larger, std::exchange(other, where(is_larger, own, other)), own);
      });
    }
    const V pivot = matrix[step * side + step];
    if (any_lane(pivot == 0)) refuse_singular(first + hn::FindFirstTrue(typename V::Tag(), (pivot == 0).raw));
    for (std::int64_t row = 0; row < side; ++row) {
      const V factor = -matrix[row * side + step] / pivot;
      if (row != step) with_row(row, [&](V& own, V& other) { other = fma(factor, own, other); });
    }
    const V reciprocal = 1 / pivot;
    with_row(step, [&](V& own, V& /*other*/) { own *= reciprocal; });
  }
  convert_block(planes(inverse).read_only(), Matrix<T>{result + first * elements, 1, elements}, elements, count);
}

template <class T>
void invert(const args::inverse& args, const Tensor& result) {
  const std::int64_t side = result.shape().back();
  const std::int64_t elements = side * side;
  const std::int64_t count = result.numel() / elements;
  const T* const matrices = args.input.data<T>();
  T* const inverses = result.data<T>();
  const std::int64_t grain = cpu::grain_for(elements * (256 + side * sizeof(T)));
  if constexpr (!ComplexNumber<T>) {
    if (side <= kTinySide && (count > 1 || side <= 4)) {
      return parallel_for(divide_up(count, kWidth<T>), grain, [&](std::int64_t begin, std::int64_t end) {
        for (std::int64_t first = begin * kWidth<T>; first < end * kWidth<T>; first += kWidth<T>) {
          invert_in_lanes(matrices, inverses, side, first, std::min(kWidth<T>, count - first));
        }
      });
    }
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

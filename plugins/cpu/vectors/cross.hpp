// `cross`.
#pragma once

#include <array>
#include <cstdint>

#include "vectors/pair_blocks.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// The products are rounded before they are subtracted, so that a vector crossed with itself gives exactly zero.
template <class T>
void cross_block(const PairBlocks::Sides& sides, std::int64_t count, std::int64_t /*length*/) {
  std::array<PairBuffer<T>, 3> buffers;
  const Matrix<T> result = buffers[0].place(sides[0], count);
  const Matrix<T> left = buffers[1].read(sides[1], 3, count);
  const Matrix<T> right = buffers[2].read(sides[2], 3, count);
  for_each_register<T>(count, [&](std::int64_t at, auto... part) OPDOCK_INLINED {
    const auto product = [&](int first, int second) OPDOCK_INLINED {
      const gemm::Register<T> a = load_elements(left.at(first % 3, 0) + at, part...);
      const gemm::Register<T> b = load_elements(right.at(second % 3, 0) + at, part...);
      if constexpr (ComplexNumber<T>) {
        return gemm::complex_product(a, b);
      } else {
        return a * b;
      }
    };
#pragma GCC unroll 3
    for (int axis = 0; axis < 3; ++axis) {
      store_elements(result.at(axis, 0) + at, product(axis + 1, axis + 2) - product(axis + 2, axis + 1), part...);
    }
  });
  if (result.data == buffers[0].data()) buffers[0].write(sides[0], 3, count);
}

inline void cross_products(const args::cross& args, const Tensor& result) {
  Dims strides(result.strides());
  strides.erase(*args.dim);
  const PairBlocks blocks(VectorPairs(args.input, args.other, *args.dim), {&result, &args.input, &args.other}, strides,
                          result.strides()[*args.dim]);
  const bool is_short_integer = category(result.dtype()) == Category::integer && result.dtype() != DType::int64;
  constexpr DTypeSet kComputed = DType::int32 | DType::int64 | DType::float32 | DType::float64 | dtypes::complex;
  visit_dtype<kComputed>(is_short_integer ? DType::int32 : widened(result.dtype()),
                         [&]<class T>() { blocks.run(kPairBufferBytes / 8 / sizeof(T), cross_block<T>); });
}

}  // namespace opdock::cpu::inline OPDOCK_ISA

// `layer_norm`.
#include <array>
#include <cmath>
#include <complex>
#include <cstdint>
#include <opdock/args/normalisation.hpp>
#include <opdock/plugin.hpp>

#include "reduce/moments.hpp"
#include "row_blocks.hpp"
namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

constexpr std::int64_t kCost = 5;

/// Either may be null.
template <class T>
struct Affine {
  const T* weight;
  const T* bias;
};

/// `scale` is the reciprocal of the row's deviation.
template <class T>
OPDOCK_LANEWISE void normalise_row(RowBlock<T> block, std::int64_t row, T centre, T residue, T scale,
                                   Affine<T> affine) {
  const T* const input = block.input + row * block.columns;
  T* const output = block.output + row * block.columns;
  const std::int64_t first = block.first_column;
  map_row(output, block.columns, [&](std::int64_t index, auto... left) OPDOCK_INLINED {
    block.prefetch(row * block.columns + index);
    const Vec<T> weight = affine.weight != nullptr ? load(affine.weight + first + index, left...) : Vec<T>(1);
    const Vec<T> bias = affine.bias != nullptr ? load(affine.bias + first + index, left...) : Vec<T>(-0.0);
    return fma((load(input + index, left...) - centre - residue) * scale, weight, bias);
  });
}

template <class T>
void normalise_rows(RowBlock<T> block, T eps, Affine<T> affine) {
  const auto moments = LeafMoments<T>::template of<Rows, T>(block.leaf());
  std::array<T, kMostBlockRows> scales;
  for (std::int64_t row = 0; row < block.rows; ++row) scales[row] = 1 / std::sqrt(moments.variance[row] + eps);
  for (std::int64_t row = 0; row < block.rows; ++row) {
    normalise_row(block, row, moments.centre[row], moments.residue[row], scales[row], affine);
  }
}

template <class T>
void layer_norm(const args::layer_norm& args, const Tensor& result) {
  const Tensor& input = args.input;
  const Affine<T> affine{.weight = args.weight ? args.weight->template data<T>() : nullptr,
                         .bias = args.bias ? args.bias->template data<T>() : nullptr};
  std::int64_t length = 1;
  for (const std::int64_t size : args.normalized_shape) length *= size;
  const std::int64_t rows = input.numel() / length;
  if (suits_one_pass(rows, length)) {
    for_each_row_block<T>(input, result, length, LongRows::whole, kCost,
                          [&](const RowBlock<T>& block) { normalise_rows(block, static_cast<T>(args.eps), affine); });
    return;
  }

  const Tensor statistics = Tensor::allocate({rows}, DType::complex128);
  reduce(Moments<T>::mean_and_variance(), input, ~DimSet{0} << (input.ndim() - args.normalized_shape.count),
         statistics);
  for_each_row_block<T>(input, result, length, LongRows::in_pieces, kCost, [&](const RowBlock<T>& block) {
    const std::complex<double> moments = statistics.data<std::complex<double>>()[block.first_row];
    const auto centre = static_cast<T>(moments.real());
    const auto scale = static_cast<T>(1 / std::sqrt(moments.imag() + args.eps));
    normalise_row(block, 0, centre, static_cast<T>(moments.real() - centre), scale, affine);
  });
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  registrar.add_kernel<cpu::layer_norm<float>>(dtypes::half | DType::float32);
  registrar.add_kernel<cpu::layer_norm<double>>(DType::float64);
}

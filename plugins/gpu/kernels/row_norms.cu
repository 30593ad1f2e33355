// `layer_norm` and `rms_norm`.
#include <cmath>
#include <cstdint>
#include <opdock/args/norms.hpp>
#include <opdock/gpu/kernel.hpp>
#include <opdock/ops/statistics.hpp>

#include "reduce/normalise.hpp"
#include "reduce/reductions.hpp"
#include "reduce/statistics.hpp"

namespace opdock::gpu::folding {
namespace {

template <class Real>
struct LayerNorm {
  struct Exchange {
    Real sum;
    Real squares;
  };
  using Statistics = Moments<Real>;
  const Real* weight;  ///< may be null, as may `bias`
  const Real* bias;
  Real length;
  Real eps;

  template <class Tile>
  OPDOCK_GPU void operator()(Tile& tile, const Statistics* known) const {
    const Statistics moments = known != nullptr ? *known : measure(tile);
    const Real scale = 1 / std::sqrt(moments.squares / length + eps);
    tile.each([&](Real& value) { value = (value - moments.pivot - moments.residue) * scale; });
    if (weight != nullptr) tile.combine(weight, [](Real value, Real factor) { return value * factor; });
    if (bias != nullptr) tile.combine(bias, [](Real value, Real term) { return value + term; });
  }

 private:
  /// The pivot is the mean as it comes out, and the residue what rounding kept from it.
  template <class Tile>
  OPDOCK_GPU Statistics measure(Tile& tile) const {
    const auto add = [](Exchange a, Exchange b) { return Exchange{a.sum + b.sum, a.squares + b.squares}; };
    Exchange plain{0, 0};
    tile.each([&](Real value) { plain.sum += value; });
    const Real pivot = tile.merged(plain, add).sum / length;
    Exchange centred{0, 0};
    tile.each([&](Real value) {
      centred = {centred.sum + (value - pivot), std::fma(value - pivot, value - pivot, centred.squares)};
    });
    centred = tile.merged(centred, add);
    const Real residue = centred.sum / length;
    const Real excess = residue * centred.sum;
    return {pivot, residue, centred.squares == kInfinity<Real> ? centred.squares : std::fdim(centred.squares, excess),
            length};
  }
};

template <class Real>
struct RmsNorm {
  using Exchange = Real;
  using Statistics = Real;  ///< the root of the sum of squares
  const Real* weight;       ///< may be null
  Real length;
  Real eps;

  template <class Tile>
  OPDOCK_GPU void operator()(Tile& tile, const Statistics* known) const {
    Real squares = known != nullptr ? *known * *known : 0;
    if (known == nullptr) {
      tile.each([&](Real value) { squares = std::fma(value, value, squares); });
      squares = tile.merged(squares, [](Real a, Real b) { return a + b; });
    }
    const Real scale = 1 / std::sqrt(squares / length + eps);
    tile.each([&](Real& value) { value *= scale; });
    if (weight != nullptr) tile.combine(weight, [](Real value, Real factor) { return value * factor; });
  }
};

void layer_norm(Queue& queue, const args::layer_norm& args, const Tensor& result) {
  const Tensor& input = args.input;
  const std::int64_t first = input.ndim() - args.normalized_shape.count;
  const Slices slices(input, first, input.ndim() - 1);
  const auto find = [&] { return find_moments(queue, input, ~DimSet{0} << first); };
  visit_stored<dtypes::floating>(input.dtype(), [&]<class T>() {
    using Real = Wide<T>;
    const LayerNorm<Real> norm{args.weight ? data<Real>(*args.weight) : nullptr,
                               args.bias ? data<Real>(*args.bias) : nullptr, static_cast<Real>(slices.length),
                               static_cast<Real>(args.eps)};
    const bool aligned = is_aligned(norm.weight, kPackBytes) && is_aligned(norm.bias, kPackBytes);
    normalise<T>(queue, input, slices, norm, aligned, find, result);
  });
}

void rms_norm(Queue& queue, const args::rms_norm& args, const Tensor& result) {
  const Tensor& input = args.input;
  const Slices slices(input, input.ndim() - args.normalized_shape.count, input.ndim() - 1);
  const auto find = [&] {
    const Tensor rows = input.as_strided({slices.count, slices.length}, {slices.length, 1});
    return opdock::norm(rows, 2.0, 1, false, widened(input.dtype()));
  };
  visit_stored<dtypes::floating>(input.dtype(), [&]<class T>() {
    using Real = Wide<T>;
    const RmsNorm<Real> norm{args.weight ? data<Real>(*args.weight) : nullptr, static_cast<Real>(slices.length),
                             static_cast<Real>(*args.eps)};
    normalise<T>(queue, input, slices, norm, is_aligned(norm.weight, kPackBytes), find, result);
  });
}

}  // namespace
}  // namespace opdock::gpu::folding

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  gpu::add_kernel<gpu::folding::layer_norm>(registrar, dtypes::floating);
  gpu::add_kernel<gpu::folding::rms_norm>(registrar, dtypes::floating);
}

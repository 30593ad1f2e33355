// `softmax`.
#include <cmath>
#include <cstdint>
#include <limits>
#include <opdock/args/normalisation.hpp>
#include <opdock/gpu/kernel.hpp>

#include "reduce/normalise.hpp"
#include "reduce/reductions.hpp"
#include "reduce/statistics.hpp"

namespace opdock::gpu::folding {
namespace {

template <class Real>
struct Softmax {
  using Exchange = Real;
  using Statistics = Exponentials<Real>;

  template <class Tile>
  OPDOCK_GPU void operator()(Tile& tile, const Statistics* known) const {
    Statistics whole = known != nullptr ? *known : Statistics{-kInfinity<Real>, 0};
    if (known == nullptr) {
      tile.each([&](Real value) { whole.peak = std::fmax(whole.peak, value); });
      whole.peak = tile.merged(whole.peak, [](Real a, Real b) { return std::fmax(a, b); });
    }
    Real sum = 0;
    tile.each([&](Real& value) {
      value = std::exp(value - whole.peak);
      sum += value;
    });
    if (known == nullptr) whole.sum = tile.merged(sum, [](Real a, Real b) { return a + b; });
    const Real scale = whole.peak == kInfinity<Real> ? std::numeric_limits<Real>::quiet_NaN() : 1 / whole.sum;
    tile.each([&](Real& value) { value *= scale; });
  }
};

void softmax(Queue& queue, const args::softmax& args, const Tensor& result) {
  const Tensor& input = args.input;
  const auto find = [&] { return find_exponentials(queue, input, DimSet{1} << args.dim); };
  visit_stored<dtypes::floating>(input.dtype(), [&]<class T>() {
    normalise<T>(queue, input, Slices(input, args.dim, args.dim), Softmax<Wide<T>>{}, true, find, result);
  });
}

}  // namespace
}  // namespace opdock::gpu::folding

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  gpu::add_kernel<gpu::folding::softmax>(registrar, dtypes::floating);
}

// `softmax`, `softmin` and `log_softmax`.
#include <cmath>
#include <cstdint>
#include <limits>
#include <opdock/args/normalisation.hpp>
#include <opdock/gpu/kernel.hpp>
#include <opdock/ops/unary.hpp>
#include <type_traits>

#include "reduce/normalise.hpp"
#include "reduce/reductions.hpp"
#include "reduce/statistics.hpp"

namespace opdock::gpu::folding {
namespace {

template <class Real>
struct Softmax {
  using Exchange = Real;
  using Statistics = Exponentials<Real>;
  Real sign;  ///< -1 for softmin
  bool logarithmic;

  template <class Tile>
  OPDOCK_GPU void operator()(Tile& tile, const Statistics* known) const {
    Statistics whole = known != nullptr ? *known : Statistics{-kInfinity<Real>, 0};
    if (known == nullptr) {
      tile.each([&](Real value) { whole.peak = std::fmax(whole.peak, value * sign); });
      whole.peak = tile.merged(whole.peak, [](Real a, Real b) { return std::fmax(a, b); });
    }
    Real sum = 0;
    tile.each([&](Real& value) {
      const Real shifted = std::fma(value, sign, -whole.peak);
      const Real weight = std::exp(shifted);
      sum += weight;
      value = logarithmic ? shifted : weight;
    });
    if (known == nullptr) whole.sum = tile.merged(sum, [](Real a, Real b) { return a + b; });
    if (whole.peak == kInfinity<Real>) whole.sum = std::numeric_limits<Real>::quiet_NaN();
    const Real scale = logarithmic ? 1 : 1 / whole.sum;
    const Real offset = logarithmic ? -std::log(whole.sum) : 0;
    tile.each([&](Real& value) { value = std::fma(value, scale, offset); });
  }
};

template <class Args>
void softmax(Queue& queue, const Args& args, const Tensor& result) {
  constexpr bool kNegates = std::is_same_v<Args, args::softmin>;
  const Tensor& input = args.input;
  const auto find = [&] {
    return find_exponentials(queue, kNegates ? neg_out(result, input) : input, DimSet{1} << args.dim);
  };
  visit_stored<dtypes::floating>(input.dtype(), [&]<class T>() {
    const Softmax<Wide<T>> norm{Wide<T>{kNegates ? -1 : 1}, std::is_same_v<Args, args::log_softmax>};
    normalise<T>(queue, input, Slices(input, args.dim, args.dim), norm, true, find, result);
  });
}

}  // namespace
}  // namespace opdock::gpu::folding

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  gpu::add_kernel<gpu::folding::softmax<args::softmax>>(registrar, dtypes::floating);
  gpu::add_kernel<gpu::folding::softmax<args::softmin>>(registrar, dtypes::floating);
  gpu::add_kernel<gpu::folding::softmax<args::log_softmax>>(registrar, dtypes::floating);
}

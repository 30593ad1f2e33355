// `var`, `std`, `logsumexp` and `norm`.
#include "reduce/statistics.hpp"

#include <algorithm>
#include <cmath>
#include <cstdint>
#include <opdock/args/statistics.hpp>
#include <opdock/gpu/kernel.hpp>

#include "reduce/reduce.hpp"
#include "reduce/reductions.hpp"

namespace opdock::gpu::folding {
namespace {

template <class Args, bool TakesRoot>
void spread(Queue& queue, const Args& args, const Tensor& result) {
  const auto count = static_cast<double>(reduced_count(args.input, result));
  const double divisor = count == 0 ? 0 : std::max(count - *args.correction, 0.0);
  visit_stored<dtypes::floating>(result.dtype(), [&]<class T>() {
    reduce<T>(queue, args.input, dim_set(*args.dim),
              Variance<Wide<T>>{result, static_cast<Wide<T>>(divisor), TakesRoot});
  });
}

void log_of_sum(Queue& queue, const args::logsumexp& args, const Tensor& result) {
  visit_stored<dtypes::floating>(
      result.dtype(), [&]<class T>() { reduce<T>(queue, args.input, dim_set(*args.dim), LogSumExp<Wide<T>>{result}); });
}

Outcome norm(Queue& queue, const args::norm& args, const Tensor& result) {
  const Tensor& input = args.input;
  const DimSet reduced = dim_set(*args.dim);
  const double p = *args.p;
  if (p == 1) {
    sum_magnitudes(queue, input, reduced, result);
  } else if (std::isinf(p)) {
    choose_magnitude(queue, input, reduced, p > 0 ? Extreme::largest : Extreme::smallest, result);
  } else if (p == 2) {
    visit_stored<dtypes::floating>(
        input.dtype(), [&]<class T>() { reduce<T>(queue, input, reduced, EuclideanNorm<Wide<T>>{result}); });
  } else if (std::abs(p) >= 0x1p-20 && std::abs(p) <= 0x1p20) {
    visit_stored<dtypes::floating>(input.dtype(), [&]<class T>() {
      reduce<T>(queue, input, reduced, PowerNorm<Wide<T>>{{result}, static_cast<Wide<T>>(p)});
    });
  } else {
    return Outcome::declined;
  }
  return Outcome::done;
}

template <template <class> class F>
Tensor find_partials(const Queue& queue, const Tensor& input, DimSet reduced) {
  Tensor partials;
  visit_stored<dtypes::floating>(
      input.dtype(), [&]<class T>() { partials = reduce<T>(queue, input, reduced, F<Wide<T>>{}, Yield::partials); });
  return partials;
}

}  // namespace

Tensor find_moments(const Queue& queue, const Tensor& input, DimSet reduced) {
  return find_partials<Variance>(queue, input, reduced);
}

Tensor find_exponentials(const Queue& queue, const Tensor& input, DimSet reduced) {
  return find_partials<LogSumExp>(queue, input, reduced);
}

}  // namespace opdock::gpu::folding

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  using namespace gpu::folding;
  gpu::add_kernel<spread<args::var, false>>(registrar, dtypes::floating, kAnyInputStrides);
  gpu::add_kernel<spread<args::std, true>>(registrar, dtypes::floating, kAnyInputStrides);
  gpu::add_kernel<log_of_sum>(registrar, dtypes::floating, kAnyInputStrides);
  gpu::add_kernel<gpu::folding::norm>(registrar, dtypes::floating, kAnyInputStrides);
}

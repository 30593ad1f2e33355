// `amax`, `amin`, `argmax`, `argmin`, and `max` and `min` along a dimension.
#include "reduce/extremes.hpp"

#include <cstdint>
#include <opdock/args/reductions.hpp>
#include <opdock/gpu/kernel.hpp>

#include "reduce/reduce.hpp"
#include "reduce/reductions.hpp"

namespace opdock::gpu::folding {
namespace {

constexpr DTypeSet kReal = dtypes::integer | dtypes::floating;

void choose_value(const Queue& queue, const Tensor& input, DimSet reduced, Extreme extreme, bool magnitudes,
                  const Tensor& result) {
  if (input.dtype() == DType::boolean) {
    tally_nonzero(queue, input, reduced, extreme == Extreme::largest ? Tally::any : Tally::all, result);
  }
  visit_stored<kReal>(input.dtype(), [&]<class T>() {
    reduce<T>(queue, input, reduced, ExtremeValue<KeyOf<T>>{Keys<KeyOf<T>>(extreme, magnitudes), result});
  });
}

/// `values` may be no tensor.
void choose_position(const Queue& queue, const Tensor& input, DimSet reduced, Extreme extreme, const Tensor& values,
                     const Tensor& positions) {
  visit_stored<kReal | DType::boolean>(input.dtype(), [&]<class T>() {
    ExtremePosition<KeyOf<T>> fold{Keys<KeyOf<T>>(extreme), {}, data<std::int64_t>(positions)};
    if (values.defined()) fold.values = values;
    reduce<T>(queue, input, reduced, fold);
  });
}

template <class Args, Extreme Wanted>
void value(Queue& queue, const Args& args, const Tensor& result) {
  choose_value(queue, args.input, dim_set(*args.dim), Wanted, false, result);
}

template <class Args, Extreme Wanted>
void position(Queue& queue, const Args& args, const Tensor& result) {
  choose_position(queue, args.input, dim_set(args.dim), Wanted, {}, result);
}

template <class Args, Extreme Wanted>
void value_and_position(Queue& queue, const Args& args, const Tensor& values, const Tensor& positions) {
  choose_position(queue, args.input, DimSet{1} << args.dim, Wanted, values, positions);
}

}  // namespace

void choose_magnitude(const Queue& queue, const Tensor& input, DimSet reduced, Extreme extreme, const Tensor& result) {
  choose_value(queue, input, reduced, extreme, true, result);
}

}  // namespace opdock::gpu::folding

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  using namespace gpu::folding;
  constexpr DTypeSet kOrdered = kReal | DType::boolean;
  gpu::add_kernel<value<args::amax, Extreme::largest>>(registrar, kOrdered, kAnyInputStrides);
  gpu::add_kernel<value<args::amin, Extreme::smallest>>(registrar, kOrdered, kAnyInputStrides);
  gpu::add_kernel<position<args::argmax, Extreme::largest>>(registrar, kReal, kAnyInputStrides);
  gpu::add_kernel<position<args::argmin, Extreme::smallest>>(registrar, kReal, kAnyInputStrides);
  gpu::add_kernel<value_and_position<args::max_dim, Extreme::largest>>(registrar, kOrdered, kAnyInputStrides);
  gpu::add_kernel<value_and_position<args::min_dim, Extreme::smallest>>(registrar, kOrdered, kAnyInputStrides);
}

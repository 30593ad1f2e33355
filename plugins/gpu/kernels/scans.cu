// `cumsum`, `cumprod`, `cummax` and `cummin`.
#include <cstdint>
#include <opdock/args/scans.hpp>
#include <opdock/gpu/kernel.hpp>

#include "library/scan.hpp"
#include "reduce/extremes.hpp"
#include "reduce/scan.hpp"
#include "reduce/totals.hpp"

namespace opdock::gpu::folding {
namespace {

/// A shorter slice takes too few blocks for the vendor's larger tiles to pay.
constexpr std::int64_t kShortestForVendor = 1 << 16;
constexpr DTypeSet kNumbers = dtypes::all.without(dtypes::storage_only);
constexpr DTypeSet kOrdered = kNumbers.without(dtypes::complex);

void running_sums(Queue& queue, const args::cumsum& args, const Tensor& result) {
  const Tensor& input = args.input;
  const std::int64_t count = input.numel();
  if (input.dtype() == DType::int64 && count >= kShortestForVendor && input.size(args.dim) == count) {
    scan(queue, data<std::uint64_t>(input), data<std::uint64_t>(result), count);
    return;
  }
  visit_stored<kNumbers>(
      input.dtype(), [&]<class T>() { scan_along<TensorOf<SumOf<T>>>(queue, input, args.dim, Sum<SumOf<T>>{result}); });
}

void running_products(Queue& queue, const args::cumprod& args, const Tensor& result) {
  visit_stored<kNumbers>(args.input.dtype(), [&]<class T>() {
    using Multiply = ProductOf<T, true>;
    scan_along<typename Multiply::Tensors>(queue, args.input, args.dim, Multiply{result});
  });
}

template <class Args, Extreme Wanted>
void running_extremes(Queue& queue, const Args& args, const Tensor& values, const Tensor& positions) {
  visit_stored<kOrdered>(args.input.dtype(), [&]<class T>() {
    using Key = KeyOf<T>;
    const ExtremePosition<Key, true> fold{Keys<Key>(Wanted), values, data<std::int64_t>(positions)};
    scan_along<TensorOf<Key>>(queue, args.input, args.dim, fold);
  });
}

}  // namespace
}  // namespace opdock::gpu::folding

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  using namespace gpu::folding;
  gpu::add_kernel<running_sums>(registrar, kNumbers);
  gpu::add_kernel<running_products>(registrar, kNumbers);
  gpu::add_kernel<running_extremes<args::cummax, Extreme::largest>>(registrar, kOrdered);
  gpu::add_kernel<running_extremes<args::cummin, Extreme::smallest>>(registrar, kOrdered);
}

// `convolution`: by the vendor's library if it will, and else by the shared kernels.
#include <opdock/args/convolutions.hpp>
#include <opdock/families/convolution.hpp>
#include <opdock/gpu/kernel.hpp>

#include "conv/by_vendor.hpp"
#include "conv/tiles.hpp"
#include "conv/windows.hpp"

namespace opdock::gpu {
namespace {

bool suits_tiles(const Windows& windows) {
  const std::int64_t depth = windows.conv.channels * windows.conv.taps();
  return windows.conv.filters >= 8 && depth >= 8 && depth <= TiledWindows::kMostTerms;
}

void convolution(Queue& queue, const args::convolution& args, const Tensor& result) {
  const Convolution conv(args, result);
  if (convolve_by_vendor(queue, conv, args, result)) return;
  Entry tiles{};
  Entry each_result{};
  visit_stored<args::convolution::kDTypes>(queue.dtype(), [&]<class T>() {
    tiles = entry_of<WindowTiles<T>>();
    each_result = entry_of<EachResult<T>>();
  });
  conv.for_each_phase([&](const Convolution& plain) {
    const Windows windows(plain, conv.transposed);
    if (suits_tiles(windows)) {
      const TiledWindows kernel(windows);
      queue.launch(kernel.blocks(), tiles, &kernel);
    } else {
      const SeparateWindows kernel(windows);
      queue.launch(divide_up(kernel.results(), kThreadsOf<SeparateWindows>), each_result, &kernel);
    }
  });
}

}  // namespace
}  // namespace opdock::gpu

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  gpu::add_kernel<gpu::convolution>(registrar, args::convolution::kDTypes, kAnyStrides);
}

// `fold`. A thread adds up all that falls on one cell, so there are no atomics.
#include <cstdint>
#include <opdock/args/patches.hpp>
#include <opdock/families/patches.hpp>
#include <opdock/gpu/kernel.hpp>

namespace opdock::gpu {
namespace {

struct FoldAxis : WindowAxis {
  explicit FoldAxis(const WindowAxis& axis) : WindowAxis(axis), sizes(axis.size), strides(axis.stride) {}

  /// The window whose `tap` is on `position`, or -1.
  OPDOCK_GPU std::int64_t window_with(std::int64_t tap, std::int64_t position) const {
    const std::int64_t distance = position - cell(0, tap);
    if (distance < 0) return -1;
    const Divider::Result steps = strides.divide(distance);
    return steps.remainder == 0 && steps.quotient < count ? steps.quotient : -1;
  }

  Divider sizes;
  Divider strides;
};

template <class T>
struct Fold {
  const T* columns;
  T* images;
  std::int64_t cells;
  FoldAxis down;
  FoldAxis across;

  OPDOCK_GPU void operator()(Thread thread) const {
    if (thread.global >= cells) return;
    const Divider::Result x = across.sizes.divide(thread.global);
    const Divider::Result y = down.sizes.divide(x.quotient);
    Wide<T> total = 0;
    for (std::int64_t tap_row = 0; tap_row < down.kernel; ++tap_row) {
      const std::int64_t row = down.window_with(tap_row, y.remainder);
      if (row < 0) continue;
      const std::int64_t first_tap = (y.quotient * down.kernel + tap_row) * across.kernel;
      for (std::int64_t tap = 0; tap < across.kernel; ++tap) {
        const std::int64_t column = across.window_with(tap, x.remainder);
        if (column >= 0) total += widen(columns[((first_tap + tap) * down.count + row) * across.count + column]);
      }
    }
    images[thread.global] = convert<T>(total);
  }
};

void fold(Queue& queue, const args::fold& args, const Tensor& result) {
  const Window window = patches_of_columns(args);
  visit_stored<dtypes::floating>(queue.dtype(), [&]<class T>() {
    queue.launch_threads(result.numel(), Fold<T>{data<T>(args.input), data<T>(result), result.numel(),
                                                 FoldAxis(window[0]), FoldAxis(window[1])});
  });
}

}  // namespace
}  // namespace opdock::gpu

OPDOCK_REGISTER(registrar) { opdock::gpu::add_kernel<opdock::gpu::fold>(registrar, opdock::dtypes::floating); }

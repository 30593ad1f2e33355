// `one_hot_static`: a thread for each element of the result.
#include <cstdint>
#include <opdock/args/lookups.hpp>
#include <opdock/gpu/kernel.hpp>

namespace opdock::gpu {
namespace {

struct MarkClasses {
  const std::int64_t* indices;
  std::int64_t* result;
  std::int64_t count;
  Divider classes;
  Fault fault;

  OPDOCK_GPU void operator()(Thread thread) const {
    if (thread.global >= count) return;
    const Divider::Result place = classes.divide(thread.global);
    const std::int64_t index = indices[place.quotient];
    if (index < 0 || index >= classes.divisor()) fault.raise(classes.divisor() - 1, index);
    result[thread.global] = index == place.remainder ? 1 : 0;
  }
};

void mark_classes(Queue& queue, const args::one_hot_static& args, const Tensor& result) {
  const Fault fault = queue.fault(OPDOCK_INDEX_ERROR, "'input' must be in [0, {}], got {}");
  queue.launch_threads(result.numel(), MarkClasses{data<std::int64_t>(args.input), data<std::int64_t>(result),
                                                   result.numel(), Divider(args.num_classes), fault});
}

}  // namespace
}  // namespace opdock::gpu

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  gpu::add_kernel<gpu::mark_classes>(registrar, args::one_hot_static::kDTypes);
}

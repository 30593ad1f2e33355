// The plugin's cache of programs and oneDNN's own of primitives, for the host to limit and empty.
#include <algorithm>
#include <limits>
#include <mutex>
#include <opdock/fork_gate.hpp>
#include <opdock/lru_cache.hpp>

#include "runtime.hpp"

namespace opdock::onednn {
namespace {

constinit ForkSafeMutex capacity_mutex;

std::int64_t capacity(void* /*context*/) {
  const std::scoped_lock lock(capacity_mutex);
  int count = 0;
  guard([&] { count = dnnl::get_primitive_cache_capacity(); });
  return count;
}

void set_capacity(void* /*context*/, std::int64_t count) {
  const std::scoped_lock lock(capacity_mutex);
  guard([&] {
    dnnl::set_primitive_cache_capacity(
        static_cast<int>(std::min<std::int64_t>(count, std::numeric_limits<int>::max())));
  });
}

void forget_primitives(void* /*context*/) {
  const std::scoped_lock lock(capacity_mutex);
  guard([] {
    const int count = dnnl::get_primitive_cache_capacity();
    dnnl::set_primitive_cache_capacity(0);
    dnnl::set_primitive_cache_capacity(count);
  });
}

}  // namespace
}  // namespace opdock::onednn

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  add_cache(registrar, cache_def("programs", "entries", onednn::recent_programs()));
  add_cache(registrar, {.struct_size = sizeof(OpdockCacheDef),
                        .name = "primitives",
                        .unit = "entries",
                        .context = nullptr,
                        .size = nullptr,  // oneDNN does not tell
                        .limit = onednn::capacity,
                        .set_limit = onednn::set_capacity,
                        .empty = onednn::forget_primitives});
}

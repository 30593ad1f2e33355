#include "dispatch/watch.hpp"

namespace opdock::core {

[[gnu::noinline]] OpdockStatus call_watched(const OpdockOp* op, const OpdockValue* args, std::int32_t count,
                                            OpdockValue* slots) noexcept {
  return op->entry.load(std::memory_order_acquire)(op, args, count, slots);
}

}  // namespace opdock::core

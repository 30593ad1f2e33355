// `one_hot_static`. A block of rows is cleared and gets its ones while it is in the cache.
#include <algorithm>
#include <cstdint>
#include <opdock/args/lookups.hpp>
#include <opdock/families/indexing.hpp>
#include <opdock/plugin.hpp>

#include "work.hpp"

namespace opdock::cpu {
namespace {

void one_hot(const args::one_hot_static& args, const Tensor& result) {
  constexpr std::int64_t kBlockElements = 2048;
  const std::int64_t classes = args.num_classes;
  const IndexRange range{.name = "input", .size = classes, .wraps = false};
  const std::int64_t* const indices = args.input.data<std::int64_t>();
  auto* const rows = result.data<std::int64_t>();
  const std::int64_t block = divide_up(kBlockElements, classes);
  parallel_for(args.input.numel(), grain_for(16 * classes), [=](std::int64_t row, std::int64_t end) {
    while (row < end) {
      const std::int64_t stop = std::min(row + block, end);
      std::fill(rows + (row * classes), rows + (stop * classes), 0);
      for (; row < stop; ++row) {
        range.check(indices[row]);
        rows[(row * classes) + indices[row]] = 1;
      }
    }
  });
}

}  // namespace
}  // namespace opdock::cpu

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  registrar.add_kernel<cpu::one_hot>(args::one_hot_static::kDTypes);
}

#include "dispatch/written_memory.hpp"

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <cstdint>

#include "tensor/layout.hpp"
#include "tensor/sparse.hpp"

namespace opdock::core {
namespace {

struct Extent {
  std::intptr_t begin;
  std::intptr_t end;
  const Tensor* tensor;
  int argument;
};

Extent extent_of(const Tensor& tensor, int argument) {
  const auto start = reinterpret_cast<std::intptr_t>(tensor.raw_data());
  const ByteRange range = span_of(tensor);
  return {.begin = start + range.begin, .end = start + range.end, .tensor = &tensor, .argument = argument};
}

}  // namespace

[[gnu::noinline]] bool survey_written_memory(const Call& call) {
  if (call.device.is_meta()) return false;
  boost::container::small_vector<Extent, 32> extents;
  for_each_bit(call.op.tensor_args, [&](int index) {
    for_each_strided(call.args[index], [&](const Tensor& tensor) {
      if (tensor.numel() > 0) extents.push_back(extent_of(tensor, index));
    });
  });
  std::ranges::sort(extents, {}, &Extent::begin);

  const auto is_written = [&](const Extent& extent) { return (call.op.written_args >> extent.argument & 1) != 0; };
  bool reads_written = false;
  for (auto first = extents.begin(); first != extents.end(); ++first) {
    for (auto later = first + 1; later != extents.end() && later->begin < first->end; ++later) {
      reads_written |= is_written(*first) != is_written(*later);
      if (is_written(*first) && is_written(*later) && surely_overlap(*first->tensor, *later->tensor)) {
        fail<ValueError>("tensors in '", call.op.args[first->argument].name, "' and '",
                         call.op.args[later->argument].name, "' share their memory, and both are written");
      }
    }
  }
  return reads_written;
}

}  // namespace opdock::core

#include "capture/record/constants.hpp"

#include <algorithm>
#include <cstdlib>
#include <opdock/sparse.hpp>
#include <ranges>

#include "dispatch/arguments.hpp"
#include "hooks/capture.hpp"
#include "tensor/layout.hpp"

namespace opdock::core {
namespace {

ByteRange addresses_in(const Tensor& tensor) {
  const auto start = reinterpret_cast<std::intptr_t>(tensor.raw_data());
  const ByteRange range = span_of(tensor);
  return {.begin = start + range.begin, .end = start + range.end};
}

/// A tensor's bytes as a grid that starts at the lowest. The first axis runs through an element.
struct ByteGrid {
  struct Axis {
    std::int64_t size, step;
  };

  /// With `joins`, axes that continue one another become one.
  ByteGrid(const Tensor& tensor, bool joins) : axes{{.size = size_of(tensor.dtype()), .step = 1}} {
    for (const std::int64_t dim : innermost_first(*tensor.handle())) {
      const Axis next{.size = tensor.shape()[dim], .step = std::abs(tensor.strides()[dim]) * size_of(tensor.dtype())};
      if (joins && next.step == axes.back().size * axes.back().step) {
        axes.back().size *= next.size;
      } else if (next.size > 1 && next.step > 0) {
        axes.push_back(next);
      }
    }
  }

  /// Along axis `wanted`, for the byte `offset` from the start. It may lie past the end of the axis.
  std::int64_t index_of(std::int64_t offset, std::size_t wanted) const {
    for (std::size_t axis = axes.size() - 1; axis > wanted; --axis) offset %= axes[axis].step;
    return offset / axes[wanted].step;
  }

  std::vector<Axis> axes;
};

/// Each axis of `part` moves a fixed way through the indices of `constant`, so it is inside if its corners are.
bool has_all_of(const Tensor& constant, const Tensor& part) {
  if (constant.device() != part.device()) return false;
  if (is_same_view(constant, part)) return true;
  const std::int64_t start = addresses_in(part).begin - addresses_in(constant).begin;
  if (start < 0) return false;
  const ByteGrid whole(constant, true);
  const ByteGrid inner(part, false);
  for (std::size_t axis = 0; axis < whole.axes.size(); ++axis) {
    const std::int64_t first = whole.index_of(start, axis);
    std::int64_t lowest = first;
    std::int64_t highest = first;
    for (const auto [size, step] : inner.axes) {
      const std::int64_t way = (size - 1) * (whole.index_of(start + step, axis) - first);
      (way < 0 ? lowest : highest) += way;
    }
    if (lowest < 0 || highest >= whole.axes[axis].size) return false;
  }
  return true;
}

}  // namespace

Constants::Constants(std::span<const Tensor> given) {
  for (const Tensor& constant : given) {
    if (constant.is_placeholder()) refuse_stray_placeholder();
    for_each_part(constant, [&](const Tensor& part) {
      if (part.numel() > 0 && !part.device().is_meta()) by_start_.push_back({part, addresses_in(part)});
    });
  }
  std::ranges::sort(by_start_, {}, [](const Constant& each) { return each.addresses.begin; });
  std::int64_t reach = 0;
  for (Constant& each : by_start_) each.reach = reach = std::max(reach, each.addresses.end);
}

Constants::Constant* Constants::holder_of(const Tensor& tensor) { return find(tensor, has_all_of); }

bool Constants::surely_meet(const Tensor& tensor) { return find(tensor, surely_overlap) != nullptr; }

Constants::Constant* Constants::find(const Tensor& tensor, bool (*test)(const Tensor&, const Tensor&)) {
  if (tensor.numel() == 0) return nullptr;
  const ByteRange wanted = addresses_in(tensor);
  const auto starts_in_time = [&](const Constant& each) { return each.addresses.begin < wanted.end; };
  const std::span earlier(by_start_.begin(), std::ranges::partition_point(by_start_, starts_in_time));
  for (Constant& each : earlier | std::views::reverse) {
    if (each.reach <= wanted.begin) break;
    if (test(each.memory, tensor)) return &each;
  }
  return nullptr;
}

}  // namespace opdock::core

// Copies boxes of cells between a caller's tensor, of any dtype and strides, and a buffer.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <opdock/families/convolution.hpp>
#include <utility>

#include "batch.hpp"
#include "conv/blocks.hpp"
#include "copy/copy.hpp"
#include "simd.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// The bias, as a tile of one row.
inline OpdockTile bias_from(const Convolution& conv, std::int64_t first) {
  auto* const bytes = static_cast<std::byte*>(const_cast<void*>(conv.bias));
  return {bytes + first * conv.bias_stride * size_of(conv.result.dtype), 0, conv.bias_stride, to_c(conv.result.dtype)};
}

/// `count` is a multiple of a vector.
template <class S>
bool are_finite(const S* values, std::int64_t count) {
  Mask<S> finite = Vec<S>(0) == 0;
  for (std::int64_t at = 0; at < count; at += Vec<S>::kLanes) finite = finite & (load(values + at) * 0 == 0);
  return all_lanes(finite);
}

/// The cells of some images, numbered through the batch, as runs of `length` that lie one `stride` apart.
class CellRuns {
 public:
  std::int64_t length;
  std::int64_t stride;

  CellRuns(const Convolution& conv, const Grids& images, std::int64_t WindowAxis::* size) {
    for (int along = kMaxWindowRank - 1; along >= 0; --along)
      runs_.add(conv.window.axes[along].*size, {images.cells[along]});
    runs_.add(conv.batch, {images.outer});
    const Batch<1>::Dim run = runs_.take_run(2);
    length = run.size;
    stride = run.strides[0];
  }

  std::int64_t offset_of(std::int64_t cell) const { return runs_.offsets(cell / length)[0] + cell % length * stride; }

 private:
  Batch<1> runs_;
};

struct BoxSide {
  std::int64_t size = 1;
  std::int64_t outside = 0;  ///< the tensor's stride
  std::int64_t inside = 0;   ///< the buffer's
};

/// Its first side is the one that is contiguous in the buffer.
struct Box {
  std::array<BoxSide, kBlockAxes + 1> sides;

  /// Makes the window's axes its last sides, which lie densely in the buffer with the stride `pitch`, and straightens
  /// it.
  void set_axes(const Window& window, std::int64_t WindowAxis::* size, const Grids& tensor, std::int64_t pitch) {
    for (int along = kMaxWindowRank - 1; along >= 0; pitch *= window.axes[along--].*size) {
      sides[sides.size() - 1 - along] = {window.axes[along].*size, tensor.cells[along], pitch};
    }
    straighten();
  }

  /// Puts the other sides in the order of the tensor's memory, and joins those that continue one another.
  void straighten() {
    std::size_t kept = 1;
    for (std::size_t next = 1; next < sides.size(); ++next) {
      const BoxSide side = std::exchange(sides[next], {});
      if (side.size == 1) continue;
      std::size_t at = kept++;
      for (; at > 1 && std::abs(sides[at - 1].outside) > std::abs(side.outside); --at) sides[at] = sides[at - 1];
      sides[at] = side;
    }
    for (std::size_t next = 1, last = 0; next < kept; ++next) {
      const BoxSide side = std::exchange(sides[next], {});
      BoxSide& inner = sides[last];
      if (side.outside == inner.size * inner.outside && side.inside == inner.size * inner.inside) {
        inner.size *= side.size;
      } else {
        sides[++last] = side;
      }
    }
  }

  /// Calls `visit(outside, inside)` with the offsets of each tile of the first two sides.
  template <class Visit>
  OPDOCK_LANEWISE void for_each_tile(Visit visit) const {
    for (std::int64_t a = 0; a < sides[4].size; ++a) {
      for (std::int64_t b = 0; b < sides[3].size; ++b) {
        for (std::int64_t c = 0; c < sides[2].size; ++c) {
          visit(a * sides[4].outside + b * sides[3].outside + c * sides[2].outside,
                a * sides[4].inside + b * sides[3].inside + c * sides[2].inside);
        }
      }
    }
  }
};

template <class S>
[[gnu::noinline]] void copy_box(const Box& box, const Grids& tensor, std::int64_t offset, S* buffer, bool inwards) {
  const BoxSide run = box.sides[0];
  const BoxSide rows = box.sides[1];
  box.for_each_tile([&](std::int64_t outside, std::int64_t inside) {
    const OpdockTile theirs{tensor.at(offset + outside), rows.outside, run.outside, to_c(tensor.dtype)};
    const OpdockTile ours{buffer + inside, rows.inside, 1, to_c(dtype_of<S>)};
    copy_tile(inwards ? &theirs : &ours, inwards ? &ours : &theirs, rows.size, run.size, 0);
  });
}

/// Rows of images are short, so those that need no conversion are copied here, with no call for each tile.
template <class S>
[[gnu::noinline]] void gather_box(const Box& box, const Grids& tensor, std::int64_t offset, S* buffer) {
  constexpr std::int64_t kLanes = Vec<S>::kLanes;
  const BoxSide rows = box.sides[1];
  const std::int64_t count = box.sides[0].size;
  const std::int64_t step = box.sides[0].outside;
  const bool is_across = rows.size > 1 && std::abs(rows.outside) < std::abs(step);
  if (tensor.dtype != dtype_of<S> || is_across) return copy_box(box, tensor, offset, buffer, true);

  const auto for_each_row = [&](auto copy_row) OPDOCK_INLINED {
    box.for_each_tile([&](std::int64_t outside, std::int64_t inside) OPDOCK_INLINED {
      const S* from = static_cast<const S*>(tensor.data) + offset + outside;
      S* to = buffer + inside;
      for (std::int64_t row = 0; row < rows.size; ++row, from += rows.outside, to += rows.inside) copy_row(from, to);
    });
  };
  if (step == 1 && count >= kLanes) {
    for_each_row([=](const S* from, S* to) OPDOCK_INLINED {
      for (std::int64_t at = 0; at < count - kLanes; at += kLanes) store(to + at, load(from + at));
      store(to + count - kLanes, load(from + count - kLanes));
    });
  } else if (step == 1 && count >= kLanes / 2) {
    for_each_row([=](const S* from, S* to) OPDOCK_INLINED {
      std::memcpy(to, from, kVectorBytes / 2);
      std::memcpy(to + count - kLanes / 2, from + count - kLanes / 2, kVectorBytes / 2);
    });
  } else if (step == 2 && count > kLanes) {
    for_each_row([=](const S* from, S* to) OPDOCK_INLINED {
      const std::int64_t last = count - kLanes;
      for (std::int64_t at = 0; at < last; at += kLanes) {
        store(to + at, even_lanes(load(from + 2 * at), load(from + 2 * at + kLanes)));
      }
      store(to + last, odd_lanes(load(from + 2 * last - 1), load(from + 2 * last - 1 + kLanes)));
    });
  } else {
    for_each_row([=](const S* from, S* to) OPDOCK_INLINED {
#pragma GCC unroll 4
      for (std::int64_t at = 0; at < count; ++at) to[at] = from[at * step];
    });
  }
}

}  // namespace opdock::cpu::inline OPDOCK_ISA

#include "reduce/reduce.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstring>
#include <opdock/parallel.hpp>

#include "reduce/cut.hpp"
#include "reduce/layout.hpp"
#include "work.hpp"

namespace opdock::cpu {
namespace {

struct alignas(kCacheLineBytes) Partials : std::array<std::byte, kGroupBytes> {};

/// Where the results of a group go.
struct Placement {
  std::int64_t offset;
  std::array<std::int64_t, 2> sizes;
  std::array<std::int64_t, 2> strides;
};

/// These are copied sooner than a tile copy has looked at its strides.
constexpr std::int64_t kFewResults = 16;

template <class Word>
void copy_few(const std::byte* values, std::int64_t stride, const Placement& place, const Results& target) {
  Word* const to = static_cast<Word*>(target.data) + place.offset;
  for (std::int64_t index = 0; index < place.sizes[0]; ++index) {
    std::memcpy(to + index * place.strides[0], values + index * stride * sizeof(Word), sizeof(Word));
  }
}

/// `step` is 1, or 0 if all results come from the first partial.
void write_partials(const Reducer& reducer, std::byte* partials, std::int64_t step, const Placement& place,
                    const std::array<Results, 2>& results) {
  const std::int64_t stride = step * reducer.partial_bytes >> std::countr_zero<std::uint64_t>(size_of(reducer.output));
  const auto write = [&](std::byte* values, DType dtype, const Results& target) {
    const bool are_few = place.sizes[1] == 1 && place.sizes[0] <= kFewResults && dtype == target.dtype;
    if (are_few && size_of(dtype) == 8) {
      copy_few<std::uint64_t>(values, stride, place, target);
      return;
    }
    if (are_few && size_of(dtype) == 4) {
      copy_few<std::uint32_t>(values, stride, place, target);
      return;
    }
    const OpdockTile from{values, place.sizes[0] * stride, stride, to_c(dtype)};
    const OpdockTile to{static_cast<std::byte*>(target.data) + place.offset * size_of(target.dtype), place.strides[1],
                        place.strides[0], to_c(target.dtype)};
    reducer.copy(&from, &to, place.sizes[1], place.sizes[0], 0);
  };
  write(partials, reducer.output, results[0]);
  if (results[1].data != nullptr) write(partials + size_of(reducer.output), reducer.second_output, results[1]);
}

void finish_rows(const Reducer& reducer, const Leaf& leaf, void* partials) {
  reducer.along(leaf, partials);
  if (reducer.finish != nullptr) reducer.finish(partials, leaf.rows, leaf.columns, reducer.settings);
}

/// Reduces the rows of `leaf` to `count` adjacent results. A single row gives its outcome to all of them.
[[gnu::noinline]] void reduce_rows(const Reducer& reducer, const Leaf& leaf, const std::array<Results, 2>& results,
                                   std::int64_t count) {
  Partials partials;
  finish_rows(reducer, leaf, partials.data());
  write_partials(reducer, partials.data(), leaf.rows == 1 ? 0 : 1, {0, {count, 1}, {1, 0}}, results);
}

/// The leaves of each group are merged as a binary tree that halves their range at each level.
class Walk {
 public:
  Walk(const Reducer& reducer, const Layout& layout, const Strided& input, const std::array<Results, 2>& results)
      : reducer_(reducer),
        layout_(layout),
        cut_(layout, reducer, input.dtype),
        groups_(layout.kept, cut_.group),
        leaves_(layout.reduced, cut_.leaf),
        input_(static_cast<std::byte*>(input.data) + layout.input_offset * size_of(input.dtype)),
        results_(results),
        input_dtype_(input.dtype) {}

  void run() const {
    if (groups_.count() == 1 && leaves_.count() == 1) {
      reduce_groups(0, 1);
      return;
    }
    if (reducer_.is_settled != nullptr && groups_.count() == 1 && settle_by_first_leaf()) return;
    const std::int64_t cost = size_of(widened(reducer_.input)) * reducer_.cost * (cut_.gathers ? 2 : 1);
    const std::int64_t group_cost = layout_.kept_count * layout_.reduced_count / groups_.count() * cost;
    const std::int64_t threads = std::min<std::int64_t>(num_threads(), groups_.count() * group_cost / kBytesPerThread);
    // Few groups do not share out evenly, so threads take subtrees of them.
    constexpr std::int64_t kTasksPerThread = 8;
    const std::int64_t wanted = threads < 2 ? 1 : 2 * kTasksPerThread * threads / groups_.count();
    const auto subtrees = static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(std::min(wanted, leaves_.count())));
    if (subtrees > 1 && groups_.count() % threads != 0) {
      reduce_in_subtrees(subtrees, grain_for(group_cost / subtrees));
    } else {
      parallel_for(groups_.count(), grain_for(group_cost),
                   [&](std::int64_t begin, std::int64_t end) { reduce_groups(begin, end); });
    }
  }

 private:
  static std::int64_t size_of_group(const Patch& group) { return group.sizes[0] * group.sizes[1]; }

  bool is_settled(const Patch& group, const std::byte* partials) const {
    return reducer_.is_settled != nullptr && reducer_.is_settled(partials, size_of_group(group));
  }

  /// Where one leaf decides the results, that is quicker than starting threads.
  bool settle_by_first_leaf() const {
    Partials partials;
    const Patch group = groups_[0];
    reduce_leaf(group, leaves_[0], partials.data());
    if (!is_settled(group, partials.data())) return false;
    write_results(group, partials.data());
    return true;
  }

  void merge(std::byte* partials, const std::byte* later, std::int64_t count) const {
    reducer_.merge(partials, later, count, reducer_.settings);
  }

  void reduce_groups(std::int64_t begin, std::int64_t end) const {
    Partials partials;
    for (std::int64_t number = begin; number < end; ++number) {
      const Patch group = groups_[number];
      reduce_leaves(group, 0, leaves_.count(), partials.data());
      write_results(group, partials.data());
    }
  }

  /// `subtrees` is a power of two.
  void reduce_in_subtrees(std::int64_t subtrees, std::int64_t grain) const {
    const std::int64_t bytes = divide_up(groups_.largest() * reducer_.partial_bytes, kCacheLineBytes) * kCacheLineBytes;
    const Tensor scratch = Tensor::allocate({groups_.count() * subtrees, bytes}, DType::uint8);
    const auto partials_of = [&](std::int64_t task) {
      return static_cast<std::byte*>(scratch.raw_data()) + task * bytes;
    };
    parallel_for(groups_.count() * subtrees, grain, [&](std::int64_t first_task, std::int64_t end_task) {
      for (std::int64_t task = first_task; task < end_task; ++task) {
        std::int64_t begin = 0;
        std::int64_t end = leaves_.count();
        for (std::int64_t bit = subtrees / 2; bit > 0; bit /= 2) ((task & bit) != 0 ? begin : end) = (begin + end) / 2;
        reduce_leaves(groups_[task / subtrees], begin, end, partials_of(task));
      }
    });
    for (std::int64_t number = 0; number < groups_.count(); ++number) {
      const Patch group = groups_[number];
      for (std::int64_t gap = 1; gap < subtrees; gap *= 2) {
        for (std::int64_t task = number * subtrees; task < (number + 1) * subtrees; task += 2 * gap) {
          merge(partials_of(task), partials_of(task + gap), size_of_group(group));
        }
      }
      write_results(group, partials_of(number * subtrees));
    }
  }

  void reduce_leaves(const Patch& group, std::int64_t begin, std::int64_t end, std::byte* partials) const {
    if (end - begin == 1) {
      reduce_leaf(group, leaves_[begin], partials);
      return;
    }
    Partials later;
    reduce_leaves(group, begin, (begin + end) / 2, partials);
    if (is_settled(group, partials)) return;
    reduce_leaves(group, (begin + end) / 2, end, later.data());
    merge(partials, later.data(), size_of_group(group));
  }

  [[gnu::noinline]] void reduce_leaf(const Patch& group, const Patch& patch, std::byte* partials) const {
    const Axis& kept = layout_.kept[0];
    const Axis& reduced = layout_.reduced[0];
    alignas(kCacheLineBytes) std::array<std::byte, kGatherBytes> buffer;
    const auto leaf_at = [&](std::int64_t offset, const Axis& down, std::int64_t rows, const Axis& right,
                             std::int64_t columns) {
      std::byte* const data = input_ + offset * size_of(input_dtype_);
      if (!cut_.gathers) return Leaf{data, down.stride, rows, columns, patch.position, reducer_.settings};
      const OpdockTile from{data, down.stride, right.stride, to_c(input_dtype_)};
      const OpdockTile to{buffer.data(), columns, 1, to_c(reducer_.input)};
      reducer_.copy(&from, &to, rows, columns, 0);
      return Leaf{buffer.data(), columns, rows, columns, patch.position, reducer_.settings};
    };
    for (std::int64_t line = 0; line < group.sizes[1]; ++line, partials += group.sizes[0] * reducer_.partial_bytes) {
      const std::int64_t offset = group.offset + patch.offset + line * layout_.kept[1].stride;
      if (cut_.sweep == Sweep::along) {
        reducer_.along(leaf_at(offset, kept, group.sizes[0], reduced, patch.sizes[0]), partials);
      } else if (cut_.sweep == Sweep::across) {
        sweep_across(leaf_at(offset, reduced, patch.sizes[0], kept, group.sizes[0]), partials);
      } else {
        for (std::int64_t index = 0; index < group.sizes[0]; ++index) {
          sweep_whole(
              leaf_at(offset + index * kept.stride, layout_.reduced[1], patch.sizes[1], reduced, patch.sizes[0]),
              partials + index * reducer_.partial_bytes);
        }
      }
    }
  }

  void sweep_across(const Leaf& leaf, std::byte* partials) const {
    constexpr std::int64_t kShortestWidened = 16;
    const bool narrow = leaf.columns < kNarrowColumns && leaf.row_stride == leaf.columns;
    if (!narrow || leaf.rows < 2 * kShortestWidened) {
      reducer_.across(leaf, partials);
      return;
    }

    const std::int64_t room = std::min(kWidenedColumns, kGroupBytes / reducer_.partial_bytes) / leaf.columns;
    const auto side_by_side =
        static_cast<std::int64_t>(std::bit_floor<std::uint64_t>(std::min(room, leaf.rows / kShortestWidened)));
    const std::int64_t columns = side_by_side * leaf.columns;
    const std::int64_t rows = leaf.rows / side_by_side;
    Partials wide;
    reducer_.across({leaf.data, columns, rows, columns, 0, leaf.settings}, wide.data());
    if (reducer_.ordered) unfold_positions(wide.data(), leaf, side_by_side, side_by_side);
    if (const std::int64_t left = leaf.rows * leaf.columns - rows * columns; left > 0) {
      Partials last;
      const void* data = static_cast<const std::byte*>(leaf.data) + rows * columns * size_of(reducer_.input);
      reducer_.across({data, columns, 1, left, rows, leaf.settings}, last.data());
      if (reducer_.ordered) unfold_positions(last.data(), leaf, side_by_side, left / leaf.columns);
      merge(wide.data(), last.data(), left);
    }
    merge_lines(wide.data(), side_by_side, leaf.columns, partials);
  }

  /// Turns positions among widened rows into those among the rows of `leaf`, for the first `count` that lie side by
  /// side.
  void unfold_positions(std::byte* partials, const Leaf& leaf, std::int64_t side_by_side, std::int64_t count) const {
    const std::int64_t stride = reducer_.partial_bytes / std::int64_t{sizeof(std::int64_t)};
    auto* position = reinterpret_cast<std::int64_t*>(partials);
    for (std::int64_t row = leaf.position, end = row + count, columns = leaf.columns; row < end; ++row) {
      for (std::int64_t column = 0; column < columns; ++column, position += stride) {
        *position = *position * side_by_side + row;
      }
    }
  }

  void sweep_whole(const Leaf& leaf, std::byte* partial) const {
    Partials of_rows;
    reducer_.along(leaf, of_rows.data());
    merge_lines(of_rows.data(), leaf.rows, 1, partial);
  }

  /// Merges `count` lines of `width` partials pairwise, in place, and copies the one that remains to `merged`.
  void merge_lines(std::byte* lines, std::int64_t count, std::int64_t width, std::byte* merged) const {
    const std::int64_t line_bytes = width * reducer_.partial_bytes;
    for (; count > 1; count -= count / 2) {
      merge(lines, lines + (count - count / 2) * line_bytes, count / 2 * width);
    }
    std::copy_n(lines, line_bytes, merged);
  }

  void write_results(const Patch& group, std::byte* partials) const {
    if (reducer_.finish != nullptr) {
      reducer_.finish(partials, size_of_group(group), layout_.reduced_count, reducer_.settings);
    }
    const Placement place{.offset = layout_.result_offset + group.result_offset,
                          .sizes = group.sizes,
                          .strides = {layout_.kept[0].result_stride, layout_.kept[1].result_stride}};
    write_partials(reducer_, partials, 1, place, results_);
  }

  const Reducer& reducer_;
  const Layout& layout_;
  Cut cut_;
  Patches groups_;
  Patches leaves_;
  std::byte* input_;
  const std::array<Results, 2>& results_;
  DType input_dtype_;
};

}  // namespace

void reduce(const Reducer& reducer, const Strided& input, DimSet reduced, Results first, Results second) {
  const Layout layout(input.shape, input.strides, reduced, reducer.ordered);
  if (layout.reduced_count == 0) {
    reduce_rows(reducer, {input.data, 0, 1, 0, 0, reducer.settings}, {first, second}, layout.kept_count);
  } else {
    Walk(reducer, layout, input, {first, second}).run();
  }
}

void reduce(const Reducer& reducer, const Tensor& input, DimSet reduced, const Tensor& result, Results second) {
  // The commonest small call, over the last dimensions of a contiguous tensor, is one leaf as it lies.
  const std::int64_t rows = result.numel();
  std::int64_t columns = 1;
  for (int dim = input.ndim() - 1; dim >= 0 && contains(reduced, dim); --dim) columns *= input.shape()[dim];
  const bool is_small = rows < kNarrowColumns && input.numel() <= kLeafElements / (rows == 1 ? 1 : 4);
  if (!is_small || !input.is_contiguous() || input.dtype() != reducer.input || rows * columns != input.numel()) {
    reduce(reducer, Strided::of(input), reduced, Results::of(result), second);
    return;
  }
  const Leaf leaf{input.raw_data(), columns, rows, columns, 0, reducer.settings};
  if (result.dtype() == reducer.output && reducer.partial_bytes == size_of(reducer.output)) {
    finish_rows(reducer, leaf, result.raw_data());
  } else {
    reduce_rows(reducer, leaf, {Results::of(result), second}, rows);
  }
}

}  // namespace opdock::cpu

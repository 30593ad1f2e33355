// `pad` and the nearest modes of `interpolate`, which only move elements: each axis says where its positions come from.
#include "resample/remap.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <opdock/families/padding.hpp>
#include <opdock/families/resampling.hpp>
#include <opdock/plugin.hpp>
#include <span>
#include <utility>

#include "resample/dense.hpp"
#include "resample/rows.hpp"
#include "work.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::resample {
namespace {

/// Longer rows are cut into stretches, which threads can share and whose tables stay small.
constexpr std::int64_t kStretchBytes = 32 << 10;
/// The rows that are written together stay in the first cache.
constexpr std::int64_t kBatchBytes = 12 << 10;
/// Up to this many bytes, permutes write a row more quickly than a copy of its run and then of its edges.
constexpr std::int64_t kLongestShortRow = 512;
/// Shorter rows with gaps are packed more quickly all at once.
constexpr std::int64_t kShortestSteppedRow = 16;

/// The positions of the result that are a run of the input's.
std::pair<std::int64_t, std::int64_t> run_of(const PaddedAxis& axis) {
  const std::int64_t begin = std::max<std::int64_t>(axis.before, 0);
  return {begin, begin + axis.kept()};
}
std::pair<std::int64_t, std::int64_t> run_of(const ResampledAxis& axis) { return {axis.count, axis.count}; }

/// A row goes along the last mapped axis.
template <class Map>
class Remap {
 public:
  template <class MapOf>
  Remap(MappedAxes& axes, const Tensor& input, const Tensor& result, MapOf map_of, const std::byte* fill)
      : dtype_(input.dtype()),
        element_bytes_(size_of(dtype_)),
        cell_bytes_(axes.take_cell() * element_bytes_),
        axes_(axes),
        last_(axes.rank() - 1),
        input_(static_cast<const std::byte*>(input.raw_data())),
        result_(static_cast<std::byte*>(result.raw_data())),
        fill_(fill) {
    for (int index = 0; index <= last_; ++index) {
      if (axes[index].is_mapped()) maps_[index] = map_of(axes[index]);
      if (index < last_) rows_ *= axes[index].count;
    }
  }

  void run() const {
    if (pick_planes()) return;
    const std::int64_t count = axes_[last_].count;
    const std::int64_t length = divide_up(count, divide_up(count * cell_bytes_, kStretchBytes));
    const std::int64_t grain = grain_for((3 * length * cell_bytes_) + 128);
    parallel_for(divide_up(count, length) * rows_, grain, [&](std::int64_t task, std::int64_t end) {
      while (task < end) {
        const std::int64_t first = task / rows_ * length;
        const std::int64_t row = task % rows_;
        const std::int64_t rows = std::min(rows_ - row, end - task);
        write_stretch(first, std::min(first + length, count), row, row + rows);
        task += rows;
      }
    });
  }

 private:
  std::int64_t step_along(int index) const { return axes_[index].input_stride * element_bytes_; }
  /// From the start of an axis to its last position, in the input.
  std::int64_t reach_along(int index) const { return (axes_[index].size - 1) * step_along(index); }
  std::span<const std::byte> fill_element() const { return {fill_, fill_ == nullptr ? fill_ : fill_ + element_bytes_}; }

  /// The byte offsets of the positions [first, last) of an axis from `start`. They are negative where it is filled.
  void list_sources(int index, std::int64_t first, std::int64_t last, std::int64_t start, std::int64_t* offsets) const {
    const Map map = axes_[index].is_mapped() ? maps_[index] : Map{};
    const std::int64_t step = step_along(index);
    for (std::int64_t position = first; position < last; ++position) {
      const std::int64_t source = axes_[index].is_mapped() ? map.source(position) : position;
      *offsets++ = start < 0 || source < 0 ? -1 : start + (source * step);
    }
  }

  /// Many small planes of short rows are each taken as one row. False, with nothing written, for any other input.
  bool pick_planes() const {
    if (last_ == 0) return false;
    const std::int64_t width = axes_[last_].count;
    const std::int64_t height = axes_[last_ - 1].count;
    const std::int64_t planes = rows_ / height;
    const std::int64_t plane_bytes = height * width * cell_bytes_;
    if (width * cell_bytes_ > kLongestShortRow || !Picker::suits(planes / 4, height * width, cell_bytes_)) return false;
    const Buffer<std::int64_t> starts(height);
    const Buffer<std::int64_t> sources(height * width);
    list_sources(last_ - 1, 0, height, 0, starts.data());
    list_sources(last_, 0, width, 0, sources.data());
    for (std::int64_t row = height - 1; row >= 0; --row) {
      for (std::int64_t cell = 0, start = starts[row]; cell < width; ++cell) {
        sources[(row * width) + cell] = (start | sources[cell]) < 0 ? -1 : start + sources[cell];
      }
    }
    Picker picker;
    const std::int64_t source_bytes = reach_along(last_ - 1) + reach_along(last_) + cell_bytes_;
    if (!picker.plan({sources.data(), sources.data() + (height * width)}, cell_bytes_, source_bytes, fill_element())) {
      return false;
    }
    const Stretch plane{.cell_bytes = cell_bytes_, .run = height * width, .fill = fill_, .picker = &picker};
    parallel_for(planes, grain_for(3 * plane_bytes), [&](std::int64_t begin, std::int64_t end) {
      write_batches(plane, last_ - 1, begin, end, result_, plane_bytes);
    });
    return true;
  }

  void write_stretch(std::int64_t first, std::int64_t last, std::int64_t row, std::int64_t end) const {
    const Map& map = maps_[last_];
    const std::int64_t run_begin = std::clamp(run_of(map).first, first, last);
    const std::int64_t run_end = std::clamp(run_of(map).second, first, last);
    const bool is_stepped = step_along(last_) != cell_bytes_ && axes_[last_].size > 1;
    Stretch stretch{.cell_bytes = cell_bytes_,
                    .before = run_begin - first,
                    .run = run_end - run_begin,
                    .after = last - run_end,
                    .run_source = run_begin < run_end ? map.source(run_begin) * step_along(last_) : 0,
                    .fill = fill_,
                    .elements = {nullptr, 0, is_stepped ? axes_[last_].input_stride : 1, to_c(dtype_)}};
    Buffer<std::int64_t> sources;
    Picker picker;
    if (stretch.run * cell_bytes_ <= kLongestShortRow && Picker::suits(end - row, last - first, cell_bytes_)) {
      sources.grow(last - first, 0);
      list_sources(last_, first, last, 0, sources.data());
      const std::span<const std::int64_t> table(sources.data(), last - first);
      if (picker.plan(table, cell_bytes_, reach_along(last_) + cell_bytes_, fill_element())) stretch.picker = &picker;
    }
    if (stretch.picker == nullptr && fill_ == nullptr) {
      sources.grow(stretch.before + stretch.after, 0);
      list_sources(last_, first, run_begin, 0, sources.data());
      list_sources(last_, run_end, last, 0, sources.data() + stretch.before);
      stretch.sources = sources.data();
    }
    write_batches(stretch, last_, row, end, result_ + (first * cell_bytes_), axes_[last_].count * cell_bytes_);
  }

  /// Writes `stretch` of the slices [row, end), which `rank` axes number and which are `step` bytes apart.
  void write_batches(const Stretch& stretch, int rank, std::int64_t row, std::int64_t end, std::byte* result,
                     std::int64_t step) const {
    const std::int64_t bytes = (stretch.before + stretch.run + stretch.after) * cell_bytes_;
    const std::int64_t batch = std::clamp<std::int64_t>(kBatchBytes / bytes / 8 * 8, 8, kMostRows);
    std::array<std::int64_t, kMostRows> row_sources;
    for (; row < end; row += batch) {
      const std::int64_t rows = std::min(batch, end - row);
      find_sources(rank, row, rows, row_sources.data());
      write_rows(stretch, {input_, row_sources.data(), rows, result + (row * step), step});
    }
  }

  /// The byte offsets in the input of `count` slices from number `first` on, where `rank` axes number the slices.
  // NOLINTNEXTLINE(misc-no-recursion): once for each axis
  void find_sources(int rank, std::int64_t first, std::int64_t count, std::int64_t* offsets) const {
    if (rank == 0) {
      *offsets = 0;
      return;
    }
    const std::int64_t length = axes_[rank - 1].count;
    std::int64_t position = first % length;
    std::array<std::int64_t, kMostRows> outer_offsets;
    find_sources(rank - 1, first / length, divide_up(position + count, length), outer_offsets.data());
    for (const std::int64_t* outer = outer_offsets.data(); count > 0; ++outer, position = 0) {
      const std::int64_t taken = std::min(length - position, count);
      list_sources(rank - 1, position, position + taken, *outer, offsets);
      offsets += taken;
      count -= taken;
    }
  }

  DType dtype_;
  std::int64_t element_bytes_;
  std::int64_t cell_bytes_;
  const MappedAxes& axes_;
  int last_;
  const std::byte* input_;
  std::byte* result_;
  const std::byte* fill_;  ///< null where nothing is filled
  std::int64_t rows_ = 1;
  std::array<Map, OPDOCK_MAX_RANK> maps_;
};

void pad(const args::pad& args, const Tensor& result) {
  static_assert(sizeof(FillPattern) == kWidestWord);
  const FillPattern pattern = fill_pattern(args);
  const std::byte* const fill = args.mode == PaddedAxis::Mode::constant ? pattern.data() : nullptr;
  map_densely(args.input, result, padded_dims(args), kShortestSteppedRow,
              [&](MappedAxes& axes, const Tensor& source, const Tensor& target) {
                const auto map_of = [&](const MappedAxis& axis) { return padded_axis(args, axis.dim); };
                Remap<PaddedAxis>(axes, source, target, map_of, fill).run();
              });
}

}  // namespace

void take_nearest(const args::interpolate& args, MappedAxes& axes, const Tensor& input, const Tensor& result) {
  const auto map_of = [&](const MappedAxis& axis) { return resampled_axis(args, axis.dim, axis.count); };
  Remap<ResampledAxis>(axes, input, result, map_of, nullptr).run();
}

}  // namespace opdock::cpu::inline OPDOCK_ISA::resample

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  registrar.add_kernel<cpu::resample::pad>(dtypes::all, {.takes = kAnyStrides});
}

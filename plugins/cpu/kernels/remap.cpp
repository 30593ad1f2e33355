// `pad` and the nearest modes of `interpolate`, which only move elements: each axis says where its positions come from.
#include "resample/remap.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <opdock/families/padding.hpp>
#include <opdock/families/resampling.hpp>
#include <opdock/plugin.hpp>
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
/// Shorter rows with gaps are packed more quickly all at once.
constexpr std::int64_t kShortestSteppedRow = 128;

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
  void write_stretch(std::int64_t first, std::int64_t last, std::int64_t row, std::int64_t end) const {
    const Map& map = maps_[last_];
    const std::int64_t run_begin = std::clamp(run_of(map).first, first, last);
    const std::int64_t run_end = std::clamp(run_of(map).second, first, last);
    const std::int64_t source_step = axes_[last_].input_stride * element_bytes_;
    const bool is_stepped = source_step != cell_bytes_ && axes_[last_].size > 1;
    Stretch stretch{.cell_bytes = cell_bytes_,
                    .before = run_begin - first,
                    .run = run_end - run_begin,
                    .after = last - run_end,
                    .run_source = run_begin < run_end ? map.source(run_begin) * source_step : 0,
                    .sources = nullptr,
                    .fill = fill_,
                    .elements = {nullptr, 0, is_stepped ? axes_[last_].input_stride : 1, to_c(dtype_)}};
    Buffer<std::int64_t> sources(fill_ == nullptr ? stretch.before + stretch.after : 0);
    if (fill_ == nullptr) {
      stretch.sources = sources.data();
      std::int64_t* next = sources.data();
      for (std::int64_t cell = first; cell < run_begin; ++cell) *next++ = map.source(cell) * source_step;
      for (std::int64_t cell = run_end; cell < last; ++cell) *next++ = map.source(cell) * source_step;
    }
    Buffer<std::int32_t> lanes;
    plan_permutes(stretch, ((axes_[last_].size - 1) * source_step) + cell_bytes_, lanes);

    const auto write = row_writer(cell_bytes_);
    const std::int64_t step = axes_[last_].count * cell_bytes_;
    std::array<std::int64_t, kMostRows> row_sources;
    const std::int64_t batch =
        std::clamp<std::int64_t>(kBatchBytes / ((last - first) * cell_bytes_) / 2 * 2, 4, kMostRows);
    for (; row < end; row += batch) {
      const std::int64_t rows = std::min(batch, end - row);
      find_sources(last_, row, rows, row_sources.data());
      write(stretch, {input_, row_sources.data(), rows, result_ + (row * step) + (first * cell_bytes_), step});
    }
  }

  /// The byte offsets in the input of `count` slices from number `first` on, where `rank` axes number the slices.
  // NOLINTNEXTLINE(misc-no-recursion): once for each axis
  void find_sources(int rank, std::int64_t first, std::int64_t count, std::int64_t* offsets) const {
    if (rank == 0) {
      *offsets = 0;
      return;
    }
    const MappedAxis axis = axes_[rank - 1];
    const Map map = axis.is_mapped() ? maps_[rank - 1] : Map{};
    std::int64_t position = first % axis.count;
    std::array<std::int64_t, kMostRows> outer_offsets;
    find_sources(rank - 1, first / axis.count, divide_up(position + count, axis.count), outer_offsets.data());
    const std::int64_t step = axis.input_stride * element_bytes_;
    for (const std::int64_t* outer = outer_offsets.data(); count > 0; ++outer, position = 0) {
      for (; position < axis.count && count > 0; ++position, --count) {
        const std::int64_t source = axis.is_mapped() ? map.source(position) : position;
        *offsets++ = *outer < 0 || source < 0 ? -1 : *outer + (source * step);
      }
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

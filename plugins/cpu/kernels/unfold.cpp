// `unfold`. A band of one image's rows gets its padding in the first-level cache, and each tap is one tile copy of
// that.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <opdock/args/patches.hpp>
#include <opdock/families/patches.hpp>
#include <opdock/plugin.hpp>

#include "copy/copy.hpp"
#include "copy/picker.hpp"
#include "order/buffer.hpp"
#include "tile_views.hpp"
#include "work.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

constexpr std::int64_t kBandBytes = 16 << 10;

/// The cells, padding included, that `windows` adjacent windows reach.
std::int64_t reach(const WindowAxis& axis, std::int64_t windows) { return (windows - 1) * axis.stride + axis.span(); }

/// The `rows` of an image from `top` on, in `buffer`, with zeros for padding.
OpdockTile padded_band(const OpdockTile& image, const Window& window, std::int64_t top, std::int64_t rows,
                       Buffer<std::byte>& buffer) {
  const WindowAxis& across = window[1];
  const std::int64_t width = across.before + across.size + across.after;
  const std::int64_t bytes = count_elements({rows, width, size_of(static_cast<DType>(image.dtype))});
  buffer.grow(bytes, 0);
  std::memset(buffer.data(), 0, bytes);
  const OpdockTile band{.data = buffer.data(), .row_stride = width, .column_stride = 1, .dtype = image.dtype};
  const std::int64_t first = std::max<std::int64_t>(top, 0);
  const std::int64_t end = std::min(top + rows, window[0].size);
  if (first < end) {
    const OpdockTile from = from_cell(image, first, 0);
    const OpdockTile to = from_cell(band, first - top, across.before);
    copy_tile(&from, &to, end - first, across.size, 0);
  }
  return band;
}

/// Copies one cell of each of `rows` by `columns` windows.
void copy_windows(OpdockTile from, const Window& window, const OpdockTile& to, std::int64_t rows,
                  std::int64_t columns) {
  from.row_stride *= rows > 1 ? window[0].stride : 1;
  from.column_stride *= columns > 1 ? window[1].stride : 1;
  copy_tile(&from, &to, rows, columns, 0);
}

/// One tap of a `band` of rows of windows, from an image without its padding.
void copy_clipped_tap(const OpdockTile& image, const Window& window, WindowRange band, std::int64_t tap_row,
                      std::int64_t tap_column, const OpdockTile& target) {
  WindowAxis down = window[0];
  down.before = -down.cell(band.begin);
  down.count = band.size();
  const WindowAxis& across = window[1];
  std::memset(target.data, 0, down.count * across.count * size_of(static_cast<DType>(target.dtype)));
  const WindowRange rows = down.windows_inside(tap_row);
  const WindowRange columns = across.windows_inside(tap_column);
  if (rows.size() == 0 || columns.size() == 0) return;
  copy_windows(from_cell(image, down.cell(rows.begin, tap_row), across.cell(columns.begin, tap_column)), window,
               from_cell(target, rows.begin, columns.begin), rows.size(), columns.size());
}

/// Every tap of a `band` of rows of windows. `source` starts at the band, or is the whole image if that `is_clipped`.
void copy_taps(const OpdockTile& source, bool is_clipped, const Window& window, WindowRange band,
               const OpdockTile& target) {
  const WindowAxis& down = window[0];
  const WindowAxis& across = window[1];
  for (std::int64_t tap_row = 0; tap_row < down.kernel; ++tap_row) {
    for (std::int64_t tap_column = 0; tap_column < across.kernel; ++tap_column) {
      const OpdockTile to = from_cell(target, (tap_row * across.kernel + tap_column) * down.count, 0);
      if (is_clipped) {
        copy_clipped_tap(source, window, band, tap_row, tap_column, to);
      } else {
        copy_windows(from_cell(source, tap_row * down.dilation, tap_column * across.dilation), window, to, band.size(),
                     across.count);
      }
    }
  }
}

std::byte* plane_of(const Tensor& input, std::int64_t plane) {
  const std::int64_t channels = input.size(-3);
  const std::int64_t batch_stride = input.ndim() == 4 ? input.stride(0) : 0;
  return static_cast<std::byte*>(
      run_at(input, plane / channels * batch_stride + plane % channels * input.stride(-3)).data);
}

/// Many small images go by one table. False, with nothing written, for any others.
bool unfold_by_table(const Tensor& input, const Window& window, const Tensor& result) {
  const WindowAxis& down = window[0];
  const WindowAxis& across = window[1];
  const std::int64_t size = size_of(input.dtype());
  const std::int64_t cells = window.total(&WindowAxis::kernel) * window.total(&WindowAxis::count);
  const std::int64_t planes = result.numel() / cells;
  const std::int64_t row_step = input.stride(-2) * size;
  const std::int64_t column_step = input.stride(-1) * size;
  if (across.count * size > kVectorBytes || row_step < 0 || column_step < 0) return false;
  if (!Picker::suits(planes, cells, size)) return false;
  const Buffer<std::int64_t> sources(cells);
  std::fill_n(sources.data(), cells, -1);
  for (std::int64_t tap = 0; tap < down.kernel * across.kernel; ++tap) {
    const WindowRange rows = down.windows_inside(tap / across.kernel);
    const WindowRange columns = across.windows_inside(tap % across.kernel);
    for (std::int64_t row = rows.begin; row < rows.end; ++row) {
      const std::int64_t start = down.cell(row, tap / across.kernel) * row_step;
      for (std::int64_t column = columns.begin; column < columns.end; ++column) {
        sources[(tap * down.count + row) * across.count + column] =
            start + across.cell(column, tap % across.kernel) * column_step;
      }
    }
  }
  Picker picker;
  const std::int64_t plane_bytes = (down.size - 1) * row_step + (across.size - 1) * column_step + size;
  if (!picker.plan({sources.data(), sources.data() + cells}, size, plane_bytes)) return false;
  parallel_for(planes, grain_for(4 * cells * size), [&](std::int64_t begin, std::int64_t end) {
    picker.pick(end - begin, [&](std::int64_t number) {
      const std::int64_t plane = begin + number;
      return RowEnds{static_cast<std::byte*>(run_at(result, plane * cells).data), plane_of(input, plane)};
    });
  });
  return true;
}

void unfold(const args::unfold& args, const Tensor& result) {
  const Tensor& input = args.input;
  const Window window = patches_of_image(args);
  const WindowAxis& down = window[0];
  const WindowAxis& across = window[1];
  if (unfold_by_table(input, window, result)) return;
  const std::int64_t size = size_of(input.dtype());
  const std::int64_t taps = window.total(&WindowAxis::kernel);
  const std::int64_t height = std::clamp<std::int64_t>(kBandBytes / size / across.size / down.stride, 1, down.count);
  const std::int64_t bands = divide_up(down.count, height);
  const std::int64_t tasks = input.numel() / window.total(&WindowAxis::size) * bands;
  const bool is_clipped = has_wide_padding(window);
  const bool is_buffered =
      !is_clipped && (down.before > 0 || across.before > 0 || (input.stride(-1) != 1 && across.stride < across.kernel));
  const std::int64_t task_bytes = taps * (4096 + 8 * height * across.count * size);

  parallel_for(tasks, grain_for(task_bytes), [&](std::int64_t begin, std::int64_t end) {
    Buffer<std::byte> buffer;
    for (std::int64_t task = begin; task < end; ++task) {
      const std::int64_t plane = task / bands;
      const std::int64_t first = task % bands * height;
      const std::int64_t rows = std::min(height, down.count - first);
      const OpdockTile image{plane_of(input, plane), input.stride(-2), input.stride(-1), to_c(input.dtype())};
      const OpdockTile source = is_buffered ? padded_band(image, window, down.cell(first), reach(down, rows), buffer)
                                            : from_cell(image, is_clipped ? 0 : down.cell(first), 0);
      OpdockTile target = run_at(result, (plane * taps * down.count + first) * across.count);
      target.row_stride = across.count;
      copy_taps(source, is_clipped, window, {first, first + rows}, target);
    }
  });
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  registrar.add_kernel<cpu::unfold>(dtypes::all.without(dtypes::storage_only), {.takes = kAnyInputStrides});
}

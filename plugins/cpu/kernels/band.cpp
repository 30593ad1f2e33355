// `tril`, `triu` and `matrix_band_part`. What is to be zero is never read, except in small matrices.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <opdock/families/band.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/plugin.hpp>

#include "batch.hpp"
#include "copy/copy.hpp"
#include "simd.hpp"
#include "work.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

constexpr std::int64_t kBlockBytes = 16 << 10;
constexpr std::int64_t kMaskBytes = 4096;
constexpr std::int64_t kFewestMasked = 4;
constexpr std::int64_t kMostTinyElements = 64;
constexpr std::int64_t kFewestTiny = 32;

void clear_tile(const OpdockTile& tile, std::int64_t rows, std::int64_t columns, std::uint32_t hints = 0) {
  alignas(16) std::array<std::byte, 16> zero{};
  const OpdockTile from{zero.data(), 0, 0, tile.dtype};
  copy_tile(&from, &tile, rows, columns, hints);
}

/// One matrix of the result, and the same of the input unless the result holds that already.
struct BandWriter {
  Band band;
  OpdockTile target;
  OpdockTile source;  ///< with no data if there is none
  std::int64_t size;
  std::uint32_t hints;

  /// The columns that all or none of these rows keep are done as tiles, and the triangles between them row by row.
  void write_rows(std::int64_t first, std::int64_t last) const {
    const std::int64_t rows = last - first;
    const std::int64_t begin = band.begin(first);
    const std::int64_t end = band.end(last - 1);
    clear(first, rows, 0, begin);
    if (source.data != nullptr && begin < end) {
      const OpdockTile from = tile_at(source, first, begin);
      const OpdockTile to = tile_at(target, first, begin);
      copy_tile(&from, &to, rows, end - begin, rows == 1 ? hints : 0);
    }
    clear(first, rows, end, band.columns);
    for (std::int64_t row = first; row < last && band.end(row) < end; ++row) clear(row, 1, band.end(row), end);
    for (std::int64_t row = last - 1; row > first && band.begin(row) > begin; --row) {
      clear(row, 1, begin, band.begin(row));
    }
  }

  OpdockTile tile_at(OpdockTile tile, std::int64_t row, std::int64_t column) const {
    tile.data = static_cast<std::byte*>(tile.data) + (row * tile.row_stride + column * tile.column_stride) * size;
    return tile;
  }

  OPDOCK_LANEWISE void clear(std::int64_t row, std::int64_t rows, std::int64_t begin, std::int64_t end) const {
    if (begin >= end) return;
    const OpdockTile to = tile_at(target, row, begin);
    if (rows == 1 && to.column_stride == 1 && hints == 0) {
      std::memset(to.data, 0, (end - begin) * size);
    } else {
      clear_tile(to, rows, end - begin, hints);
    }
  }
};

/// For a contiguous batch of small matrices. `input` may be `result`.
void keep_by_mask(const Band& band, const Tensor& input, const Tensor& result) {
  const std::int64_t size = size_of(result.dtype());
  const std::int64_t matrix = band.rows * band.columns * size;
  const std::int64_t bytes = result.numel() * size;
  std::array<std::uint8_t, kMaskBytes> mask;
  std::memset(mask.data(), 0xff, matrix);
  BandWriter{band, {mask.data(), band.columns, 1, to_c(result.dtype())}, {}, size, 0}.write_rows(0, band.rows);
  std::int64_t period = matrix;
  for (; 2 * period <= std::min(kMaskBytes, bytes); period *= 2) std::memcpy(mask.data() + period, mask.data(), period);

  parallel_for(divide_up(bytes, period), grain_for(2 * period), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t start = begin * period; start < end * period; start += period) {
      const auto* from = static_cast<const std::uint8_t*>(input.raw_data()) + start;
      map_row(static_cast<std::uint8_t*>(result.raw_data()) + start, std::min(period, bytes - start),
              [&](std::int64_t at, auto... count)
                  OPDOCK_INLINED { return load(from + at, count...) & load(mask.data() + at, count...); });
    }
  });
}

Batch<2> matrices_of(const Tensor& result, const Tensor& input) {
  Batch<2> batch;
  for (int dim = result.ndim() - 3; dim >= 0; --dim) {
    batch.add(result.shape()[dim], {result.strides()[dim], input.strides()[dim]});
  }
  return batch;
}

/// For a strided batch of tiny matrices. A tile holds the same row of many of them. `result` is `input`, or contiguous.
void keep_across_matrices(const Band& band, const Tensor& input, const Tensor& result) {
  Batch<2> batch = matrices_of(result, input);
  const Batch<2>::Dim run = batch.take_run(kFewestTiny);
  const std::int64_t size = size_of(result.dtype());
  const std::int64_t elements = band.rows * band.columns;
  const bool copies = input.handle() != result.handle();
  const std::int64_t height = std::min(run.size, kBlockBytes / size / (run.strides[0] == 1 ? 4 : elements));
  const std::int64_t tasks = divide_up(run.size, height) * batch.count();
  parallel_for(tasks, grain_for(height * elements * 16), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t task = begin; task < end; ++task) {
      const std::int64_t first = task / batch.count() * height;
      const std::int64_t count = std::min(height, run.size - first);
      const auto offsets = batch.offsets(task % batch.count());
      const auto tile_in = [&](const Tensor& tensor, int side, std::int64_t row, std::int64_t column) {
        const auto strides = tensor.strides().last(2);
        const std::int64_t offset = offsets[side] + first * run.strides[side] + row * strides[0] + column * strides[1];
        return OpdockTile{static_cast<std::byte*>(tensor.raw_data()) + offset * size, run.strides[side],
                          band.columns == 1 ? 1 : strides[1], to_c(tensor.dtype())};
      };
      if (copies) clear_tile(tile_in(result, 0, 0, 0), count, elements);
      for (std::int64_t row = 0; row < band.rows; ++row) {
        const std::int64_t kept = band.end(row) - band.begin(row);
        if (!copies) {
          clear_tile(tile_in(result, 0, row, 0), count, band.begin(row));
          clear_tile(tile_in(result, 0, row, band.end(row)), count, band.columns - band.end(row));
        } else if (kept > 0) {
          const OpdockTile from = tile_in(input, 1, row, band.begin(row));
          const OpdockTile to = tile_in(result, 0, row, band.begin(row));
          copy_tile(&from, &to, count, kept, 0);
        }
      }
    }
  });
}

/// `input` may be `result`.
void keep_by_rows(const Band& band, const Tensor& input, const Tensor& result) {
  const bool copies = input.handle() != result.handle();
  const OpdockTile target{result.raw_data(), result.stride(-2), result.stride(-1), to_c(result.dtype())};
  const Batch<2> batch = matrices_of(result, input);
  const std::int64_t size = size_of(result.dtype());
  const std::int64_t row_bytes = band.columns * size;
  const OpdockTile source{nullptr, input.strides().end()[-2], input.strides().back(), target.dtype};
  const bool transposes = copies && std::abs(source.row_stride) < std::abs(source.column_stride);
  const std::int64_t fewest_rows = transposes ? 128 / size : 1;
  const std::int64_t height = std::min(band.rows, row_bytes < 512 ? kBlockBytes / row_bytes : fewest_rows);
  const std::int64_t blocks = divide_up(band.rows, height);
  const std::uint32_t hints = copies ? hints_for(2 * result.numel() * size) : 0;
  // Taken from both ends in turn, the blocks of a triangle give each thread an equal share.
  const std::int64_t pairs = divide_up(blocks, 2);
  const std::int64_t work = divide_up(band.rows, pairs) * ((copies ? 2 : 1) * row_bytes + 256);
  parallel_for(batch.count() * pairs, grain_for(work), [&](std::int64_t begin, std::int64_t end) {
    for (std::int64_t task = begin; task < end;) {
      const std::int64_t matrix = task / pairs;
      const auto [to, from] = batch.offsets(matrix);
      BandWriter writer{band, target, source, size, hints};
      writer.target.data = static_cast<std::byte*>(target.data) + to * size;
      if (copies) writer.source.data = static_cast<std::byte*>(input.raw_data()) + from * size;
      const auto write = [&](std::int64_t first, std::int64_t last) {
        for (std::int64_t row = first * height; row < last * height; row += height) {
          writer.write_rows(row, std::min(row + height, band.rows));
        }
      };
      const std::int64_t first = task - matrix * pairs;
      const std::int64_t last = std::min(end - matrix * pairs, pairs);
      write(first, last);
      write(std::max(blocks - last, pairs), blocks - first);
      task += last - first;
    }
    finish_writes(hints);
  });
}

/// Whether some dimension's elements lie closer together than those of a row.
bool is_transposed(const Tensor& input) {
  const auto is_closer = [&](std::int64_t stride) {
    return stride != 0 && std::abs(stride) < std::abs(input.strides().back());
  };
  return std::ranges::any_of(input.strides(), is_closer);
}

void keep(const Band& band, const Tensor& input, const Tensor& result) {
  const std::int64_t elements = band.rows * band.columns;
  const bool masks = result.is_contiguous() && elements * size_of(result.dtype()) <= kMaskBytes &&
                     result.numel() >= kFewestMasked * elements;
  const bool are_tiny = elements <= kMostTinyElements && result.numel() >= kFewestTiny * elements;
  const bool is_in_place = input.handle() == result.handle();
  if (are_tiny && !input.is_contiguous() && (is_in_place || (masks && is_transposed(input)))) {
    keep_across_matrices(band, input, result);
  } else if (masks) {
    keep_by_mask(band, input.is_contiguous() ? input : copy_(result, input), result);
  } else {
    keep_by_rows(band, input, result);
  }
}

template <class Args>
void keep_band(const Args& args, const Tensor& result) {
  keep(band_of(args), args.input, result);
}

template <class Args>
void keep_band_in_place(const Args& args) {
  const Tensor& input = args.input;
  if (std::abs(input.stride(-2)) >= std::abs(input.stride(-1))) return keep(band_of(args), input, input);
  Dims shape(input.shape());
  Dims strides(input.strides());
  for (Dims* dims : {&shape, &strides}) std::swap(dims->back(), dims->end()[-2]);
  const Tensor transposed = input.as_strided(shape, strides);
  keep(band_of(args).transposed(), transposed, transposed);
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  const KernelOptions options{.takes = kAnyStrides};
  constexpr DTypeSet kServed = args::tril::kDTypes;
  registrar.add_kernel<cpu::keep_band<args::tril>>(kServed, options);
  registrar.add_kernel<cpu::keep_band<args::triu>>(kServed, options);
  registrar.add_kernel<cpu::keep_band<args::matrix_band_part>>(kServed, options);
  registrar.add_kernel<cpu::keep_band_in_place<args::tril_>>(kServed, options);
  registrar.add_kernel<cpu::keep_band_in_place<args::triu_>>(kServed, options);
}

// `tril`, `triu` and `matrix_band_part`. What is to be zero is never read, except in small matrices.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <opdock/band.hpp>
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
      return;
    }
    alignas(16) std::array<std::byte, 16> zero{};
    const OpdockTile from{zero.data(), 0, 0, target.dtype};
    copy_tile(&from, &to, rows, end - begin, hints);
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

/// `input` may be `result`.
void keep_by_rows(Band band, const Tensor& input, const Tensor& result) {
  const bool copies = input.handle() != result.handle();
  OpdockTile target{result.raw_data(), result.strides().end()[-2], result.strides().back(), to_c(result.dtype())};
  if (!copies && std::abs(target.row_stride) < std::abs(target.column_stride)) {
    band = band.transposed();
    std::swap(target.row_stride, target.column_stride);
  }
  Batch<2> batch;
  for (int dim = result.ndim() - 3; dim >= 0; --dim) {
    batch.add(result.shape()[dim], {result.strides()[dim], input.strides()[dim]});
  }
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

void keep(const Band& band, const Tensor& input, const Tensor& result) {
  const std::int64_t elements = band.rows * band.columns;
  const bool masks = result.is_contiguous() && elements * size_of(result.dtype()) <= kMaskBytes &&
                     result.numel() >= kFewestMasked * elements;
  if (masks) {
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
  keep(band_of(args), args.input, args.input);
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  const KernelOptions options{.takes = OPDOCK_TAKES_STRIDED_ARGS | OPDOCK_TAKES_NEGATIVE_STRIDES |
                                       OPDOCK_TAKES_STRIDED_RESULTS};
  constexpr DTypeSet kServed = args::tril::kDTypes;
  registrar.add_kernel<cpu::keep_band<args::tril>>(kServed, options);
  registrar.add_kernel<cpu::keep_band<args::triu>>(kServed, options);
  registrar.add_kernel<cpu::keep_band<args::matrix_band_part>>(kServed, options);
  registrar.add_kernel<cpu::keep_band_in_place<args::tril_>>(kServed, options);
  registrar.add_kernel<cpu::keep_band_in_place<args::triu_>>(kServed, options);
}

// `cat` and `stack`. The result is written tile by tile, so that narrow pieces meet in the cache.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <opdock/families/joining.hpp>
#include <opdock/plugin.hpp>
#include <span>

#include "copy/copy.hpp"
#include "work.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

constexpr std::size_t kGroupSize = 64;
constexpr std::int64_t kNarrowTileBytes = 16 << 10;
constexpr std::int64_t kWideTileBytes = 64 << 10;
constexpr std::int64_t kFewestTileRows = 16;
/// In a result of this many elements, it pays to make single columns contiguous first.
constexpr std::int64_t kFewestPacked = 2048;

class Group {
 public:
  Group(std::int64_t rows, const JoinedPiece& whole, std::span<const JoinedPiece> pieces, DType dtype)
      : rows_(rows),
        whole_(whole),
        pieces_(pieces),
        dtype_(dtype),
        size_(size_of(dtype)),
        first_(pieces.front().start),
        columns_(pieces.back().start + pieces.back().columns - first_) {}

  void join() const {
    const std::int64_t bytes = rows_ * columns_ * size_;
    const bool is_narrow = columns_ * size_ < kCacheLineBytes * std::ssize(pieces_);
    if (bytes <= (is_narrow ? kNarrowTileBytes : kWideTileBytes)) {
      join_tile(0, rows_, first_, first_ + columns_, 0);
      return;
    }
    const bool is_plain = has_long_runs();
    const std::int64_t height =
        std::min(rows_, std::max(is_plain ? 1 : kFewestTileRows, kNarrowTileBytes / (columns_ * size_)));
    const std::int64_t width = std::min(columns_, kWideTileBytes / size_ / height);
    const std::int64_t across = divide_up(columns_, width);
    const std::int64_t tiles = divide_up(rows_, height) * across;
    const std::uint32_t hints = hints_for(2 * rows_ * whole_.columns * size_);
    const std::int64_t work = divide_up(bytes, tiles) * (is_narrow ? 8 : 2) / (is_plain ? 2 : 1);
    parallel_for(tiles, grain_for(work), [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t tile = begin; tile < end; ++tile) {
        const std::int64_t row = tile / across * height;
        const std::int64_t column = first_ + tile % across * width;
        join_tile(row, std::min(height, rows_ - row), column, std::min(column + width, first_ + columns_), hints);
      }
      finish_writes(hints);
    });
  }

 private:
  OpdockTile tile_of(const JoinedPiece& piece, std::int64_t row, std::int64_t column) const {
    return {static_cast<std::byte*>(piece.data) + (row * piece.row_stride + column * piece.column_stride) * size_,
            piece.row_stride, piece.column_stride, to_c(dtype_)};
  }

  /// Whether the pieces' rows are best copied one after another, in the order of the result.
  bool has_long_runs() const {
    constexpr std::int64_t kShortestRun = 1024;
    return columns_ * size_ >= kShortestRun * std::ssize(pieces_) &&
           std::ranges::all_of(pieces_, [](const JoinedPiece& piece) { return piece.column_stride == 1; });
  }

  /// Whether the pieces are single columns, or a few channels, with no gap.
  bool is_interleaved() const {
    if (pieces_.size() < 2 || columns_ > std::max<std::int64_t>(std::ssize(pieces_), 4)) return false;
    std::int64_t covered = 0;
    for (const JoinedPiece& piece : pieces_) covered += piece.columns;
    return covered == columns_;
  }

  void join_tile(std::int64_t row, std::int64_t rows, std::int64_t begin, std::int64_t end, std::uint32_t hints) const {
    if (rows >= kFewestTileRows && is_interleaved()) {
      interleave(row, rows);
      return;
    }
    for (const JoinedPiece& piece : pieces_) {
      const std::int64_t start = std::max(begin, piece.start);
      const std::int64_t columns = std::min(end, piece.start + piece.columns) - start;
      if (columns <= 0) continue;
      const OpdockTile from = tile_of(piece, row, start - piece.start);
      const OpdockTile to = tile_of(whole_, row, start);
      copy_tile(&from, &to, rows, columns, hints);
    }
  }

  /// The columns become the rows of a buffer, which vectors can transpose.
  [[gnu::noinline]] void interleave(std::int64_t row, std::int64_t rows) const {
    static_assert(kGroupSize * kFewestTileRows * 16 <= kNarrowTileBytes);
    alignas(kCacheLineBytes) std::array<std::byte, kNarrowTileBytes> buffer;
    const JoinedPiece gathered{buffer.data(), 1, rows, 0, columns_};
    for (const JoinedPiece& piece : pieces_) {
      const OpdockTile from = tile_of(piece, row, 0);
      const OpdockTile to = tile_of(gathered, 0, piece.start - first_);
      copy_tile(&from, &to, rows, piece.columns, 0);
    }
    const OpdockTile from = tile_of(gathered, 0, 0);
    const OpdockTile to = tile_of(whole_, row, first_);
    copy_tile(&from, &to, rows, columns_, 0);
  }

  std::int64_t rows_;
  const JoinedPiece& whole_;
  std::span<const JoinedPiece> pieces_;
  DType dtype_;
  std::int64_t size_;
  std::int64_t first_;
  std::int64_t columns_;
};

template <class Args>
void join(const Args& args, const Tensor& result) {
  const auto join_group = [&](std::int64_t rows, const JoinedPiece& whole, std::span<const JoinedPiece> pieces) {
    Group(rows, whole, pieces, result.dtype()).join();
  };
  Joining(args, result).template for_each_group<kGroupSize>(join_group, result.numel() >= kFewestPacked ? 1 : 0);
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  const KernelOptions options{.takes = kAnyStrides};
  registrar.add_kernel<cpu::join<args::cat>>(dtypes::all, options);
  registrar.add_kernel<cpu::join<args::stack>>(dtypes::all, options);
}

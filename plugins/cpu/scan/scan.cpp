#include "scan/scan.hpp"

#include <algorithm>
#include <array>
#include <cstddef>
#include <opdock/ops/copies.hpp>
#include <opdock/parallel.hpp>

#include "scan/tracks.hpp"
#include "work.hpp"

namespace opdock::cpu {
namespace {

/// Fewer sheets than this, or fewer lines along rows, are cut into segments for threads to share.
constexpr std::int64_t kFewSheets = 4;
constexpr std::int64_t kSegmentElements = 32 << 10;
/// A thread takes this many segments at a time, which stay in its cache between their two passes.
constexpr std::int64_t kSegmentsPerThread = 4;

struct alignas(kCacheLineBytes) CarryStore {
  std::array<std::byte, kTrackLines * 16> values;
  std::array<std::byte, kTrackLines * 16> extras;

  Carries carries() { return {values.data(), extras.data()}; }
};

struct alignas(kCacheLineBytes) TileBuffer : std::array<std::byte, kTileBytes> {};

/// Slot k holds the carries before segment k of a round. The first pass leaves that segment's own in slot k + 1.
class SegmentCarries {
 public:
  SegmentCarries(const Scanner& scanner, std::int64_t segments, std::int64_t lines)
      : scanner_(scanner),
        lines_(lines),
        bytes_(divide_up(lines, kLineMultiple) * kLineMultiple * scanner.carry_bytes),
        spare_(segments + 1),
        slots_(Tensor::allocate({spare_ + 1, 2, bytes_}, DType::uint8)) {
    std::fill(slot(0), slot(spare_ + 1), std::byte{0});
  }

  Carries operator[](std::int64_t index) const { return {slot(index), slot(index) + bytes_}; }
  void copy(std::int64_t from, std::int64_t to) const { std::copy_n(slot(from), 2 * bytes_, slot(to)); }

  /// Puts the carries before each of these segments in front of its own.
  void accumulate(std::int64_t begin, std::int64_t end) const {
    for (std::int64_t index = begin; index < end; ++index) {
      copy(index + 1, spare_);
      copy(index, index + 1);
      scanner_.merge((*this)[index + 1], (*this)[spare_], lines_);
    }
  }

 private:
  std::byte* slot(std::int64_t index) const { return static_cast<std::byte*>(slots_.raw_data()) + 2 * index * bytes_; }

  const Scanner& scanner_;
  std::int64_t lines_;
  std::int64_t bytes_;
  std::int64_t spare_;
  Tensor slots_;
};

/// Some steps of a track.
struct Stretch {
  std::int64_t begin;
  std::int64_t end;
  bool resumes;
  bool writes;  ///< or else only finds the carries
  /// If not null, the input's tiles one after the other: gathered there when the carries are found, and then reused.
  std::byte* gathered = nullptr;
};

class Walk {
 public:
  Walk(const Scanner& scanner, const ScanAxes& axes, const Tensor& input, const Tensor& values, const Tensor& positions)
      : scanner_(scanner),
        tracks_(axes, size_of(scanner.element) > 8 ? kTileElements / 2 : kTileElements),
        input_(input),
        values_(values),
        positions_(positions),
        gathers_((tracks_.across ? tracks_.lines : tracks_.steps).stride != 1 || input.dtype() != scanner.element),
        in_place_(input.raw_data() == values.raw_data()),
        hints_(in_place_ ? 0
                         : hints_for(input.numel() * (2 * size_of(values.dtype()) + (positions.defined() ? 8 : 0)))) {}

  void run() {
    if (tracks_.is_one_tile()) {
      CarryStore store;
      const Track all{0, 0, tracks_.lines.size, tracks_.sheets.size * tracks_.steps.size};
      scan_tile(all, {0, all.steps, false, true}, store.carries());
      return;
    }
    if (suits_segments()) {
      for (std::int64_t number = 0; number < tracks_.count(); ++number) scan_in_segments(tracks_[number]);
      return;
    }
    if (tracks_.across && is_worth_narrowing() && input_.numel() * element_cost() >= 2 * kBytesPerThread)
      tracks_.share_among(num_threads());
    parallel_for(tracks_.count(), grain_for(input_.numel() / tracks_.count() * element_cost()),
                 [&](std::int64_t begin, std::int64_t end) {
                   CarryStore store;
                   for (std::int64_t number = begin; number < end; ++number) {
                     const Track track = tracks_[number];
                     scan_stretch(track, {0, track.steps, false, true}, store.carries());
                   }
                   finish_writes(hints_);
                 });
  }

 private:
  std::int64_t element_cost() const { return size_of(scanner_.element) * scanner_.cost; }

  /// Threads that scan parts of the same rows fight over the cache lines between them, so each part must take long.
  bool is_worth_narrowing() const {
    return tracks_.lines.size > (gathers_ && scanner_.merge == nullptr ? kTrackLines / 4 : kTrackLines);
  }

  bool suits_segments() const {
    if (scanner_.merge == nullptr || tracks_.sheets.size >= kFewSheets) return false;
    if (!tracks_.across) return tracks_.lines.size < kFewSheets && tracks_.steps.size >= 2 * kSegmentElements;
    return !is_worth_narrowing() && tracks_.lines.size * tracks_.steps.size >= 2 * kSegmentElements;
  }

  /// Each segment is first scanned by itself for its carries, which then give each the carries to start from.
  void scan_in_segments(const Track& track) const {
    const std::int64_t multiple = tracks_.across ? kBandRows : kRunElements;
    const std::int64_t length = kSegmentElements / track.lines / multiple * multiple;
    const std::int64_t segments = divide_up(track.steps, length);
    const std::int64_t round = std::min(segments, num_threads() * kSegmentsPerThread);
    const SegmentCarries carries(scanner_, round, track.lines);
    const Tensor gathered = Tensor::allocate({gathers_ ? round : 0, length, track.lines}, scanner_.element);
    const auto gathered_for = [&](std::int64_t index) {
      const std::int64_t bytes = length * track.lines * size_of(scanner_.element);
      return gathers_ ? static_cast<std::byte*>(gathered.raw_data()) + index * bytes : nullptr;
    };
    for (std::int64_t first = 0; first < segments; first += round) {
      const std::int64_t count = std::min(round, segments - first);
      const auto pass = [&](bool writes) {
        parallel_for(count, 1, [&](std::int64_t begin, std::int64_t end) {
          for (std::int64_t index = begin; index < end; ++index) {
            const std::int64_t start = (first + index) * length;
            const Stretch segment{start, std::min(start + length, track.steps), writes && start > 0, writes,
                                  gathered_for(index)};
            scan_stretch(track, segment, carries[writes ? index : index + 1]);
          }
          finish_writes(hints_);
        });
      };
      pass(false);
      carries.accumulate(first == 0 ? 1 : 0, count);
      pass(true);
      carries.copy(count, 0);
    }
  }

  void scan_stretch(const Track& track, const Stretch& stretch, Carries carries) const {
    for (Stretch piece = stretch; piece.begin < stretch.end; piece.begin = piece.end, piece.resumes = true) {
      piece.end = std::min(piece.begin + tracks_.tile_steps, stretch.end);
      for (std::int64_t line = 0; line < track.lines; line += tracks_.tile_lines) {
        const Track part{track.offset + line * tracks_.lines.stride,
                         track.result_offset + line * tracks_.lines.result_stride,
                         std::min(tracks_.tile_lines, track.lines - line), track.steps};
        const std::int64_t skipped = line * scanner_.carry_bytes;
        scan_tile(
            part, piece,
            {static_cast<std::byte*>(carries.values) + skipped, static_cast<std::byte*>(carries.extras) + skipped});
        if (piece.gathered == nullptr) continue;
        piece.gathered += part.lines * (piece.end - piece.begin) * size_of(scanner_.element);
      }
    }
  }

  [[gnu::noinline]] void scan_tile(const Track& track, const Stretch& stretch, Carries carries) const {
    const reduction::Axis& down = tracks_.across ? tracks_.steps : tracks_.lines;
    const reduction::Axis& right = tracks_.across ? tracks_.lines : tracks_.steps;
    const std::int64_t rows = tracks_.across ? stretch.end - stretch.begin : track.lines;
    const std::int64_t columns = tracks_.across ? track.lines : stretch.end - stretch.begin;
    const auto at = [](const Tensor& tensor, std::int64_t offset, std::int64_t row_stride, std::int64_t column_stride) {
      return OpdockTile{static_cast<std::byte*>(tensor.raw_data()) + offset * size_of(tensor.dtype()), row_stride,
                        column_stride, to_c(tensor.dtype())};
    };
    const auto result_in = [&](const Tensor& tensor) {
      if (!stretch.writes || !tensor.defined()) return OpdockTile{nullptr, columns, 1, 0};
      return at(tensor, track.result_offset + stretch.begin * tracks_.steps.result_stride, down.result_stride,
                right.result_stride);
    };
    std::array<TileBuffer, 3> buffers;
    const auto usable = [&](const OpdockTile& tile, DType dtype, bool stages, TileBuffer& buffer) {
      const bool as_it_is = tile.data == nullptr || (tile.dtype == to_c(dtype) && !stages);
      return as_it_is ? tile : OpdockTile{buffer.data(), columns, 1, to_c(dtype)};
    };
    const OpdockTile input = at(input_, track.offset + stretch.begin * tracks_.steps.stride, down.stride, right.stride);
    const OpdockTile values = result_in(values_);
    const OpdockTile positions = result_in(positions_);
    ScanTile tile{.input = usable(input, scanner_.element, gathers_, buffers[0]),
                  .values = usable(values, scanner_.element, in_place_ || hints_ != 0, buffers[1]),
                  .positions = usable(positions, scanner_.position, hints_ != 0, buffers[2]),
                  .rows = rows,
                  .columns = columns,
                  .period = tracks_.steps.size,
                  .position = stretch.begin,
                  .resumes = stretch.resumes,
                  .continues = stretch.end < track.steps,
                  .is_packed = false,
                  .carries = carries};
    if (stretch.gathered != nullptr) tile.input.data = stretch.gathered;
    tile.is_packed = stretch.writes && tile.input.row_stride == columns && tile.values.row_stride == columns &&
                     tile.positions.row_stride == columns;

    if (gathers_ && (stretch.gathered == nullptr || !stretch.writes))
      scanner_.copy(&input, &tile.input, rows, columns, 0);
    (tracks_.across ? scanner_.across : scanner_.along)(tile);
    if (tile.values.data != values.data) scanner_.copy(&tile.values, &values, rows, columns, hints_);
    if (tile.positions.data != positions.data) scanner_.copy(&tile.positions, &positions, rows, columns, hints_);
  }

  const Scanner& scanner_;
  Tracks tracks_;
  const Tensor& input_;
  const Tensor& values_;
  const Tensor& positions_;
  bool gathers_;
  bool in_place_;
  std::uint32_t hints_;
};

}  // namespace

void scan(const Scanner& scanner, const Tensor& input, std::int64_t dim, const Tensor& values,
          const Tensor& positions) {
  const bool has_strided_result = !values.is_contiguous();
  const std::optional<ScanAxes> axes =
      has_strided_result ? ScanAxes::in_place(values, dim) : ScanAxes::of(input.shape(), input.strides(), dim);
  if (axes) {
    Walk(scanner, *axes, input, values, positions).run();
    return;
  }
  const Tensor packed = contiguous(input);
  scan(scanner, packed, dim, has_strided_result ? packed : values, positions);
  if (has_strided_result) copy_(values, packed);
}

}  // namespace opdock::cpu

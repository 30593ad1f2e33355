// `masked_select_static` and `nonzero_static`.
#include <algorithm>
#include <array>
#include <cstdint>
#include <cstring>
#include <numeric>
#include <opdock/args/indexing.hpp>
#include <opdock/plugin.hpp>

#include "indexing/bitmap.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::indexing {
namespace {

void select_masked(const args::masked_select_static& args, const Tensor& result) {
  const std::int64_t size = size_of(result.dtype());
  const Packer pack = packer_for(result.dtype());
  Dims shape(args.input.shape());
  broadcast_into(shape, args.mask.shape());
  const std::int64_t found = for_each_stretch(args.mask, shape, args.size, 4 * size, [&](const Stretch& stretch) {
    const FlatReader reader(args.input, shape, result.dtype(), std::min(kPieceElements, stretch.end - stretch.begin));
    const std::uint64_t* words = stretch.words;
    for (std::int64_t at = stretch.begin, done = stretch.first; done < stretch.limit; at += kPieceElements) {
      const std::int64_t count = std::min(kPieceElements, stretch.end - at);
      done += pack(reader.read(at, count), words, count, advanced(result.raw_data(), done, size), stretch.limit - done);
      words += divide_up(count, kWordBits);
    }
  });
  if (found < args.size) std::memset(advanced(result.raw_data(), found, size), 0, (args.size - found) * size);
}

/// Positions are found for this many elements at a time, as distances from the first of them.
constexpr std::int64_t kBlock = 1024;
constexpr auto kDistances = [] {
  std::array<std::uint32_t, kBlock> distances{};
  std::iota(distances.begin(), distances.end(), 0);
  return distances;
}();

using Wide = Vec<std::int64_t>;

/// Adds a distance of less than kBlock to a coordinate, and finds the carry with a multiplication.
class Coordinate {
 public:
  Coordinate() = default;
  Coordinate(std::int64_t start, std::int64_t size)
      : start_(start),
        size_(size),
        // A long dimension carries at most once, just as one of kBlock would that ends at the same place.
        bias_(std::max<std::int64_t>(std::min(size, kBlock) - (size - start), 0)),
        reciprocal_((1U << kShift) / static_cast<std::uint32_t>(std::min(size, kBlock)) + 1) {}

  /// Replaces each of `distances` with its carry.
  OPDOCK_LANEWISE Wide advance(Wide& distances) const {
    const Wide sums = distances + start_;
    distances = (distances + bias_) * reciprocal_ >> kShift;
    return sums - (distances * size_);
  }

 private:
  static constexpr int kShift = 30;

  std::int64_t start_;
  std::int64_t size_;
  std::int64_t bias_;
  std::int64_t reciprocal_;
};

/// `distances` can be read up to a whole vector. The coordinates pass through a buffer, a row for each dimension.
void write_positions(const std::uint32_t* distances, std::int64_t count, std::int64_t origin, IntSpan shape,
                     std::int64_t* rows) {
  constexpr std::int64_t kPiece = 128;
  const auto distances_at = [&](std::int64_t at) OPDOCK_INLINED -> Wide {
    return hn::PromoteTo(Wide::Tag(), hn::LoadU(hn::Rebind<std::uint32_t, Wide::Tag>(), distances + at));
  };
  const int rank = shape.rank();
  if (rank == 1) {
    for_each_vector<std::int64_t>(count, [&](std::int64_t at, auto... left)
                                             OPDOCK_INLINED { store(rows + at, distances_at(at) + origin, left...); });
    return;
  }
  std::array<Coordinate, OPDOCK_MAX_RANK> coordinates;
  for (int dim = rank - 1; dim > 0; origin /= shape[dim--]) coordinates[dim] = {origin % shape[dim], shape[dim]};
  alignas(kCacheLineBytes) std::array<std::array<std::int64_t, kPiece>, OPDOCK_MAX_RANK> by_dim;
  for (std::int64_t first = 0; first < count; first += kPiece) {
    const std::int64_t length = std::min(kPiece, count - first);
    for (std::int64_t at = 0; at < length; at += Wide::kLanes) {
      Wide carries = distances_at(first + at);
      for (int dim = rank - 1; dim > 0; --dim) store(&by_dim[dim][at], coordinates[dim].advance(carries));
      store(&by_dim[0][at], carries + origin);
    }
    const OpdockTile from{by_dim.data(), 1, kPiece, OPDOCK_INT64};
    const OpdockTile to{rows + (first * rank), rank, 1, OPDOCK_INT64};
    copy_tile(&from, &to, length, rank, 0);
  }
}

void find_nonzero(const args::nonzero_static& args, const Tensor& result) {
  const IntSpan shape = args.input.shape();
  auto* const rows = result.data<std::int64_t>();
  const std::int64_t found =
      for_each_stretch(args.input, shape, args.size, 24 * shape.rank(), [&](const Stretch& stretch) {
        std::array<std::uint32_t, kBlock> distances;
        const std::uint64_t* words = stretch.words;
        for (std::int64_t at = stretch.begin, done = stretch.first; done < stretch.limit; at += kBlock) {
          const std::int64_t count = std::min(kBlock, stretch.end - at);
          const std::int64_t marked = pack_marked<sizeof(std::uint32_t)>(
              kDistances.data(), words, count, distances.data(), std::min(kBlock, stretch.limit - done));
          if (marked > 0) write_positions(distances.data(), marked, at, shape, rows + (done * shape.rank()));
          done += marked;
          words += divide_up(count, kWordBits);
        }
      });
  std::fill(rows + (found * shape.rank()), rows + result.numel(), args.fill_value);
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA::indexing

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  const KernelOptions options{.takes = kAnyInputStrides};
  registrar.add_kernel<cpu::indexing::select_masked>(dtypes::all, options);
  registrar.add_kernel<cpu::indexing::find_nonzero>(args::nonzero_static::kDTypes, options);
}

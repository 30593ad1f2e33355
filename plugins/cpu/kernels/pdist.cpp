// `pdist`. Among many rows each lane has a pair of its own; among few, the lanes share one pair's columns.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <opdock/args/linalg.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/plugin.hpp>

#include "copy/copy.hpp"
#include "simd.hpp"
#include "work.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

/// A norm adds a difference to a total, merges two totals, and finishes one. A difference of zero changes nothing.
struct Summed {
  static constexpr std::int64_t kCost = 1;
  static OPDOCK_LANEWISE auto merge(auto a, auto b) { return a + b; }
  static OPDOCK_LANEWISE auto finish(auto total) { return total; }
};
struct Hamming : Summed {
  static OPDOCK_LANEWISE auto add(auto total, auto difference) { return total + at_most(ceil(abs(difference)), 1); }
};
struct Manhattan : Summed {
  /// The multiplier adds too, and is otherwise idle.
  static OPDOCK_LANEWISE auto add(auto total, auto difference) {
    return fma(abs(difference), decltype(total)(1), total);
  }
};
struct Euclidean : Summed {
  static OPDOCK_LANEWISE auto add(auto total, auto difference) { return fma(difference, difference, total); }
  static OPDOCK_LANEWISE auto finish(auto total) { return sqrt(total); }
};
struct Chebyshev : Summed {
  static OPDOCK_LANEWISE auto add(auto total, auto difference) { return maximum(total, abs(difference)); }
  static OPDOCK_LANEWISE auto merge(auto a, auto b) { return maximum(a, b); }
};
struct Minkowski : Summed {
  static constexpr std::int64_t kCost = 16;
  double p;

  template <class V>
  [[gnu::noinline]] static V power(V base, double exponent) {
    return pow(base, V(exponent));
  }
  auto add(auto total, auto difference) const { return total + power(abs(difference), p); }
  auto finish(auto total) const { return power(total, 1 / p); }
};

/// The terms that are added one after another, before their sums are merged pairwise.
constexpr std::int64_t kRunLength = 128;
constexpr std::int64_t kFewestTiledRows = 12;

template <class T, class Norm>
class Distances {
  static constexpr std::int64_t kLanes = Vec<T>::kLanes;
  static constexpr int kRows = 4;
  static constexpr int kVectors = 2;
  static constexpr std::int64_t kPanel = kVectors * kLanes;
  using Tile = std::array<Vec<T>, std::size_t{kRows} * kVectors>;

 public:
  Distances(const Tensor& input, const Tensor& result, Norm norm)
      : input_(input.data<T>()),
        result_(result.data<T>()),
        rows_(input.size(0)),
        columns_(input.size(1)),
        norm_(norm) {}

  void compute() const { rows_ < kFewestTiledRows ? compute_pair_by_pair() : compute_by_tiles(); }

 private:
  /// All pairs are taken through one stretch of columns while it is in the cache.
  void compute_pair_by_pair() const {
    const std::int64_t pairs = rows_ * (rows_ - 1) / 2;
    const std::int64_t width = std::min(4 * kRunLength * kLanes, std::int64_t{8192 / sizeof(T)});
    const std::int64_t stretches = divide_up(columns_, width);
    const Tensor scratch = stretches > 1 ? Tensor::allocate({stretches, pairs}, dtype_of<T>) : Tensor();
    T* const totals = stretches > 1 ? scratch.data<T>() : result_;
    parallel_for(stretches, grain_for(2 * pairs * width * sizeof(T) * Norm::kCost),
                 [&](std::int64_t begin, std::int64_t end) {
                   T* total = totals + begin * pairs;
                   for (std::int64_t start = begin * width; start < end * width; start += width) {
                     for (std::int64_t first = 0; first < rows_; ++first) {
                       for (std::int64_t second = first + 1; second < rows_; ++second) {
                         *total++ = total_of(input_ + first * columns_ + start, input_ + second * columns_ + start,
                                             std::min(width, columns_ - start));
                       }
                     }
                   }
                 });
    for_each_vector<T>(pairs, [&](std::int64_t pair, auto... part) {
      const auto stretch = [&](std::int64_t index) { return load(totals + index * pairs + pair, part...); };
      for (std::int64_t step = 1; step < stretches; step *= 2) {
        for (std::int64_t index = 0; index + step < stretches; index += 2 * step) {
          store(totals + index * pairs + pair, norm_.merge(stretch(index), stretch(index + step)), part...);
        }
      }
      store(result_ + pair, norm_.finish(stretch(0)), part...);
    });
  }

  T total_of(const T* first, const T* second, std::int64_t count) const {
    std::array<Vec<T>, 4> totals{0, 0, 0, 0};
    std::int64_t done = 0;
    for (; done + 4 * kLanes <= count; done += 4 * kLanes) {
#pragma GCC unroll 4
      for (int way = 0; way < 4; ++way) {
        totals[way] = norm_.add(totals[way], load(first + done + way * kLanes) - load(second + done + way * kLanes));
      }
    }
    Vec<T> total = norm_.merge(norm_.merge(totals[0], totals[1]), norm_.merge(totals[2], totals[3]));
    for_each_vector<T>(count - done, [&](std::int64_t at, auto... part) OPDOCK_INLINED {
      total = norm_.add(total, load(first + done + at, part...) - load(second + done + at, part...));
    });
    const T sum = hn::ReduceSum(TagOf<T>(), total.raw);
    return std::is_same_v<Norm, Chebyshev> && !std::isnan(sum) ? hn::ReduceMax(TagOf<T>(), total.raw) : sum;
  }

  void compute_by_tiles() const {
    // Each panel holds some rows, transposed. The last overlaps the one before, unless it is the only one.
    const std::int64_t panels = divide_up(rows_, kPanel);
    const Tensor packed = Tensor::allocate({panels, columns_, kPanel}, dtype_of<T>);
    if (rows_ < kPanel) copy_(packed, 0);
    const auto start_of = [&](std::int64_t panel) {
      return std::max<std::int64_t>(std::min(panel * kPanel, rows_ - kPanel), 0);
    };
    const auto panel_at = [&, data = packed.data<T>()](std::int64_t panel) { return data + panel * columns_ * kPanel; };
    parallel_for(panels, grain_for(2 * columns_ * kPanel * sizeof(T)), [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t panel = begin; panel < end; ++panel) {
        const OpdockTile from{const_cast<T*>(input_ + start_of(panel) * columns_), 1, columns_, to_c(dtype_of<T>)};
        const OpdockTile to{panel_at(panel), kPanel, 1, to_c(dtype_of<T>)};
        copy_tile(&from, &to, columns_, std::min(kPanel, rows_), 0);
      }
    });

    const std::int64_t height = kRows * (columns_ < 16 ? 1 : std::clamp<std::int64_t>(rows_ / 128, 1, 8));
    const auto compute_band = [&](std::int64_t band) {
      const std::int64_t last = std::min((band + 1) * height, rows_ - 1);
      for (std::int64_t panel = (band * height + 1) / kPanel; panel < panels; ++panel) {
        const std::int64_t start = start_of(panel);
        for (std::int64_t row = band * height; row < std::min(last, start + kPanel - 1); row += kRows) {
          write(row, start,
                columns_ <= kRunLength ? run_totals(row, panel_at(panel), 0, columns_)
                                       : merged_totals(row, panel_at(panel), 0, columns_));
        }
      }
    };
    // A band from the top and one from the bottom make an equal share of the triangle.
    const std::int64_t bands = divide_up(rows_ - 1, height);
    const std::int64_t work = height * rows_ * (columns_ / 2 + 4) * sizeof(T) * Norm::kCost;
    parallel_for(divide_up(bands, 2), grain_for(work), [&](std::int64_t begin, std::int64_t end) {
      for (std::int64_t band = begin; band < end; ++band) {
        compute_band(band);
        if (bands - 1 - band != band) compute_band(bands - 1 - band);
      }
    });
  }

  OPDOCK_LANEWISE Tile run_totals(std::int64_t row, const T* panel, std::int64_t begin, std::int64_t end) const {
    Tile totals;
    std::array<const T*, kRows> own;
#pragma GCC unroll 8
    for (int index = 0; index < kRows * kVectors; ++index) {
      totals[index] = 0;
      own[index / kVectors] = input_ + std::min(row + index / kVectors, rows_ - 1) * columns_;
    }
    for (std::int64_t column = begin; column < end; ++column) {
#pragma GCC unroll 8
      for (int index = 0; index < kRows * kVectors; ++index) {
        const Vec<T> others = load(panel + column * kPanel + index % kVectors * kLanes);
        totals[index] = norm_.add(totals[index], Vec<T>(own[index / kVectors][column]) - others);
      }
    }
    return totals;
  }

  Tile merged_totals(std::int64_t row, const T* panel, std::int64_t begin, std::int64_t end) const {
    if (end - begin <= kRunLength) return run_totals(row, panel, begin, end);
    Tile totals = merged_totals(row, panel, begin, (begin + end) / 2);
    const Tile rest = merged_totals(row, panel, (begin + end) / 2, end);
    for (std::size_t index = 0; index < totals.size(); ++index) totals[index] = norm_.merge(totals[index], rest[index]);
    return totals;
  }

  /// Writes the distances of `kRows` rows from those of a panel that come after them.
  OPDOCK_LANEWISE void write(std::int64_t first_row, std::int64_t start, const Tile& totals) const {
#pragma GCC unroll 4
    for (int line = 0; line < kRows; ++line) {
      const std::int64_t row = first_row + line;
      const std::int64_t offset = row * (2 * rows_ - row - 1) / 2 + start - row - 1;
      const std::int64_t begin = std::max<std::int64_t>(row + 1 - start, 0);
      const std::int64_t end = std::min(kPanel, rows_ - start);
      std::array<T, kPanel> edge;
      T* const to = end - begin == kPanel ? result_ + offset : edge.data();
#pragma GCC unroll 2
      for (int vector = 0; vector < kVectors; ++vector) {
        store(to + vector * kLanes, norm_.finish(totals[line * kVectors + vector]));
      }
      if (to == edge.data() && begin < end) std::copy(to + begin, to + end, result_ + offset + begin);
    }
  }

  const T* input_;
  T* result_;
  std::int64_t rows_;
  std::int64_t columns_;
  Norm norm_;
};

template <class T>
void distances(const args::pdist& args, const Tensor& result) {
  const auto compute = [&]<class Norm>(Norm norm) { Distances<T, Norm>(args.input, result, norm).compute(); };
  if (args.input.numel() == 0) {
    copy_(result, 0);
  } else if (args.p == 2) {
    compute(Euclidean());
  } else if (args.p == 1) {
    compute(Manhattan());
  } else if (args.p == 0) {
    compute(Hamming());
  } else if (std::isinf(args.p)) {
    compute(Chebyshev());
  } else {
    compute(Minkowski{{}, args.p});
  }
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  for_each_dtype<args::pdist::kDTypes>([&]<class T>() { registrar.add_kernel<cpu::distances<T>>(dtype_of<T>); });
}

// `randperm` and `multinomial`.
#include <algorithm>
#include <array>
#include <cstdint>
#include <opdock/args/draws.hpp>
#include <opdock/ops/order.hpp>
#include <opdock/plugin.hpp>
#include <opdock/sampling/weighted.hpp>

#include "random/chunks.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

using Wide = Vec<std::int64_t>;
using WideDraws = sampling::Draws<std::int64_t, kDrawChunk>;
/// With room for a last whole vector.
using Numbers = std::array<std::int64_t, kDrawChunk + Wide::kLanes>;

/// Each number in turn takes a random place among those so far, and moves what was there to its own.
template <class Index>
void shuffle(RandomState state, Index* order, std::int64_t n) {
  constexpr std::int64_t kAhead = 32;
  WideDraws draws;
  Numbers places;
  for (std::int64_t first = 0; first < n; first += kDrawChunk) {
    const std::int64_t count = std::min(kDrawChunk, n - first);
    const std::int64_t* const bits = draws.make(state, first, count);
    Wide choices = Wide(hn::Iota(Wide::Tag(), 1)) + first;
    for (std::int64_t index = 0; index < count; index += Wide::kLanes, choices += Wide::kLanes) {
      store(&places[index], sampling::below(choices, load(bits + index)));
    }
    for (std::int64_t index = 0; index < count; ++index) {
      __builtin_prefetch(order + places[std::min(index + kAhead, count - 1)], 1);
      Index& taken = order[places[index]];
      order[first + index] = taken;
      taken = static_cast<Index>(first + index);
    }
  }
}

/// Narrow numbers keep more of the order in the cache.
void randperm(const args::randperm& args, const Tensor& result) {
  const bool is_narrow = result.dtype() != DType::int64 ? args.n <= INT32_MAX : args.n > 1 << 16 && args.n <= INT32_MAX;
  const DType working = is_narrow ? DType::int32 : DType::int64;
  const Tensor order = result.dtype() == working ? result : Tensor::allocate({args.n}, working);
  if (is_narrow) {
    shuffle(args.generator.state(), order.data<std::int32_t>(), args.n);
  } else {
    shuffle(args.generator.state(), order.data<std::int64_t>(), args.n);
  }
  if (result.dtype() == working) return;
  parallel_for(args.n, grain_for(2 * sizeof(std::int64_t)), [&](std::int64_t begin, std::int64_t end) {
    copy_run(run_at(order, begin), run_at(result, begin), end - begin);
  });
}

/// The running totals of a row of weights, in whole numbers. Both rows have room for a last whole vector.
void total_up(const double* weights, std::int64_t classes, std::int64_t* totals) {
  Vec<double> largest = 0;
  Mask<double> valid = largest == 0;
  for_each_vector<double>(classes, [&](std::int64_t index, auto... left) OPDOCK_INLINED {
    const Vec<double> weight = load(weights + index, left...);
    valid = valid & sampling::is_weight(weight);
    largest = at_least(largest, weight);
  });
  if (!all_lanes(valid)) fail<ValueError>(sampling::kBadWeight);
  largest = hn::MaxOfLanes(TagOf<double>(), largest.raw);
  if (first_lane(largest) == 0) fail<ValueError>(sampling::kTooFewClasses);
  const Vec<double> scale = sampling::weight_scale(classes);
  for (std::int64_t index = 0; index < classes; index += Wide::kLanes) {
    store(totals + index, Wide(hn::ConvertInRangeTo(Wide::Tag(), (load(weights + index) / largest * scale).raw)));
  }
  for (std::int64_t index = 0, total = 0; index < classes; ++index) totals[index] = total += totals[index];
}

/// Some neighbouring rows of running totals, and their samples.
struct Rows {
  const std::int64_t* totals;
  std::int64_t classes;
  std::int64_t samples;     ///< in each row
  std::int64_t first_draw;  ///< in the whole result
  std::int64_t* drawn;
};

/// Makes `count` of the rows' samples from number `first` on. All bisect in step, so that none waits for memory.
void pick(RandomState state, const Rows& rows, std::int64_t first, std::int64_t count) {
  Numbers starts;
  Numbers targets;
  for (std::int64_t index = 0, row = first / rows.samples; index < count; ++row) {
    for (const std::int64_t end = std::min(((row + 1) * rows.samples) - first, count); index < end; ++index) {
      starts[index] = row * rows.classes;
      targets[index] = rows.totals[((row + 1) * rows.classes) - 1];
    }
  }
  WideDraws draws;
  const std::int64_t* const bits = draws.make(state, rows.first_draw + first, count);
  for (std::int64_t index = 0; index < count; index += Wide::kLanes) {
    store(&targets[index], sampling::below(load(&targets[index]), load(bits + index)));
  }
  std::int64_t* const found = rows.drawn + first;
  std::copy_n(starts.data(), count, found);
  for (std::int64_t left = rows.classes; left > 1; left -= left / 2) {
    const std::int64_t half = left / 2;
    const std::int64_t* const middle = rows.totals + half - 1;
    for (std::int64_t index = 0; index < count; ++index) {
      found[index] += half & -static_cast<std::int64_t>(middle[found[index]] <= targets[index]);
    }
  }
  for (std::int64_t index = 0; index < count; ++index) found[index] -= starts[index];
}

void draw_by_totals(const args::multinomial& args, const Tensor& result) {
  constexpr std::int64_t kClassCost = 32;
  constexpr std::int64_t kSampleCost = 256;
  const std::int64_t classes = args.input.size(-1);
  const std::int64_t samples = args.num_samples;
  const std::int64_t rows = result.numel() / samples;
  const std::int64_t group = std::clamp<std::int64_t>(kDrawChunk / std::max(classes, samples), 1, rows);
  const std::int64_t grain = grain_for(group * ((classes * kClassCost) + (samples * kSampleCost)));
  parallel_for(divide_up(rows, group), grain, [&](std::int64_t begin, std::int64_t end) {
    const Tensor weights = Tensor::allocate({(group * classes) + Wide::kLanes}, DType::float64);
    const Tensor totals = Tensor::allocate(weights.shape(), DType::int64);
    for (std::int64_t row = begin * group; row < end * group; row += group) {
      const std::int64_t count = std::min(group, rows - row);
      copy_run(run_at(args.input, row * classes), run_at(weights, 0), count * classes);
      for (std::int64_t start = 0; start < count * classes; start += classes) {
        total_up(weights.data<double>() + start, classes, totals.data<std::int64_t>() + start);
      }
      const Rows some{totals.data<std::int64_t>(), classes, samples, row * samples,
                      result.data<std::int64_t>() + (row * samples)};
      parallel_for(count * samples, grain_for(kSampleCost), [&](std::int64_t first, std::int64_t last) {
        for (; first < last; first += kDrawChunk)
          pick(args.generator.state(), some, first, std::min(kDrawChunk, last - first));
      });
    }
  });
}

void draw_by_race(const args::multinomial& args, const Tensor& result) {
  const Tensor keys = Tensor::allocate(args.input.shape(), DType::float64);
  draw_for_each<double>(
      args.generator.state(), args.input, keys, 3,
      [](Twin<double> weight, Twin<std::int64_t> bits) OPDOCK_INLINED { return sampling::race_key(weight, bits); },
      [](Twin<double> weight) OPDOCK_INLINED { return sampling::is_weight(weight); }, sampling::kBadWeight);
  const Tensor largest = Tensor::allocate(result.shape(), DType::float64);
  topk_out(largest, result, keys, args.num_samples);
  for (std::int64_t last = args.num_samples - 1; last < largest.numel(); last += args.num_samples) {
    if (largest.data<double>()[last] == 0) fail<ValueError>(sampling::kTooFewClasses);
  }
}

void multinomial(const args::multinomial& args, const Tensor& result) {
  (sampling::draws_by_totals(args.num_samples, args.replacement) ? draw_by_totals : draw_by_race)(args, result);
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  registrar.add_kernel<cpu::randperm>(args::randperm::kDTypes);
  registrar.add_kernel<cpu::multinomial>(dtypes::floating);
}

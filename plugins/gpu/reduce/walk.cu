#include "reduce/walk.hpp"

#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <opdock/gpu/layout.hpp>
#include <opdock/gpu/stored.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/views.hpp>

namespace opdock::gpu::folding {
namespace {

using reduction::Axes;
using reduction::Axis;

/// A thread merges this many batches in a row at most, which bounds the rounding error.
constexpr std::int64_t kMostSteps = 32;
/// Up to this many, waiting for each is quicker than a second launch.
constexpr std::int64_t kFewSteps = 8;
/// What a team aims for when there are results enough to fill the device.
constexpr std::int64_t kUsualSteps = 4;
/// The bytes of a row that a block reads at once, where its teams lie side by side.
constexpr int kRowBytes = 256;

/// The elements of `input`, with the reduced dimensions last.
Tensor gathered(const Tensor& input, DimSet reduced, DimSet& last) {
  Dims order;
  for (const bool wanted : {false, true}) {
    last = ~DimSet{0} << order.rank();
    for (int dim = 0; dim < input.ndim(); ++dim) {
      if (contains(reduced, dim) == wanted) order.push_back(dim);
    }
  }
  return contiguous(permute(input, order));
}

/// Whether every axis from `first` on moves by whole packs.
bool keeps_alignment(const Axes& axes, int first, int width) {
  for (int index = first; index < axes.count(); ++index) {
    if (axes[index].stride % width != 0) return false;
  }
  return true;
}

Access choose_access(const reduction::Layout& layout, const void* input, const Abilities& abilities) {
  const auto whole_packs = [&](const Axes& packed, const Axes& others, int width) {
    return is_aligned(input, width * abilities.element_bytes) && packed[0].size % width == 0 &&
           keeps_alignment(packed, 1, width) && keeps_alignment(others, 0, width);
  };
  if (const int width = abilities.along_run.width; width > 1 && layout.reduced[0].stride == 1) {
    // The loose ends of a run take steps of their own, which only a long one hides.
    const bool pays = layout.reduced[0].size >= 64 * width || whole_packs(layout.reduced, layout.kept, width);
    return pays ? Access::along_run : Access::single;
  }
  const int width = abilities.across_results.width;
  const bool packs = width > 1 && layout.kept[0].stride == 1 && whole_packs(layout.kept, layout.reduced, width);
  return packs ? Access::across_results : Access::single;
}

/// Numbers the indices of the axes from `first` on, the closest of which goes `step` at a time.
template <std::size_t K>
Offsets<K, kMostAxes> offsets_of(const Axes& axes, int first, int step) {
  Dims shape;
  Dims strides;
  Dims result_strides;
  for (int index = axes.count() - 1; index >= first; --index) {
    const int scale = index == first ? step : 1;
    shape.push_back(axes[index].size / scale);
    strides.push_back(axes[index].stride * scale);
    result_strides.push_back(axes[index].result_stride * scale);
  }
  std::array<IntSpan, K> all{strides};
  if constexpr (K > 1) all[1] = result_strides;
  return Offsets<K, kMostAxes>(Layout<K>(shape, all));
}

/// `hands` would load a run in one step, and `columns` groups lie side by side in memory.
void form_teams(Walk& walk, std::int64_t resident_blocks, std::int64_t hands, std::int64_t columns, int narrowest) {
  const std::int64_t batches = walk.run_count * hands;
  const std::int64_t to_fill_device = divide_up(resident_blocks * kReductionThreads, walk.group_count);
  const std::int64_t to_fill_warp = divide_up(kMinWarpSize, columns);
  // Teams side by side exchange through shared memory, which a few more steps are worth avoiding.
  const std::int64_t steps = columns > 1 ? kFewSteps : kUsualSteps;
  const std::int64_t members = std::min(batches, std::max({to_fill_device, to_fill_warp, batches / steps}));
  walk.team = Team::fitting(members, columns, narrowest, kReductionThreads);
  walk.crew_bits = std::min<int>(walk.team.size_bits(), std::bit_width<std::uint64_t>(hands - 1));
  walk.blocks_per_split = Divider(divide_up(walk.group_count, kReductionThreads / walk.team.size()));
}

void split(Walk& walk, std::int64_t resident_blocks, std::int64_t hands, int depth) {
  const std::int64_t crew = std::int64_t{1} << walk.crew_bits;
  const std::int64_t crews = walk.team.size() / crew;
  const std::int64_t run_steps = divide_up(hands, crew);
  const std::int64_t all_steps = std::max<std::int64_t>(divide_up(walk.run_count, crews), 1) * run_steps;
  // With fewer than two waves of blocks, the last ones would leave the device half idle for long.
  const std::int64_t blocks = walk.blocks_per_split.divisor();
  const std::int64_t two_waves = 2 * resident_blocks;
  const bool splits = all_steps > (blocks < two_waves ? kFewSteps : kMostSteps);
  const std::int64_t steps =
      splits ? std::clamp<std::int64_t>(all_steps * blocks / two_waves, 2, kMostSteps) : all_steps;

  const std::int64_t pieces = divide_up(run_steps, steps);
  walk.pieces_per_run = Divider(pieces);
  walk.piece_loads = static_cast<int>(divide_up(run_steps, pieces) * crew * depth);
  walk.runs_per_split = static_cast<int>(crews * std::max<std::int64_t>(steps / run_steps, 1));
  walk.splits = pieces * std::max<std::int64_t>(divide_up(walk.run_count, walk.runs_per_split), 1);
}

}  // namespace

Pass::Pass(const Queue& queue, const Tensor& input, DimSet reduced, bool ordered, const Abilities& abilities)
    : input_(input) {
  reduction::Layout layout(input.shape(), input.strides(), reduced, ordered);
  const bool out_of_order = ordered && !std::has_single_bit(reduced) && input.ndim() > 1 && !input.is_contiguous();
  if (out_of_order || layout.kept.count() > kMostAxes || layout.reduced.count() > kMostAxes + 1) {
    DimSet last = 0;
    input_ = gathered(input, reduced, last);
    layout = reduction::Layout(input_.shape(), input_.strides(), last, ordered);
  }
  plan(queue, layout, abilities);
}

Pass::Pass(const Queue& queue, const Pass& earlier, const Abilities& abilities) : input_(earlier.partials_) {
  const std::int64_t splits = earlier.walk_.splits;
  plan(queue, reduction::Layout({earlier.results_, splits}, {splits, 1}, DimSet{1} << 1, false), abilities);
}

void Pass::keep_partials(const Queue& queue, int partial_bytes) {
  partials_ = queue.scratch({results_, walk_.splits, partial_bytes}, DType::uint8);
  walk_.partials = partials_.raw_data();
}

void Pass::plan(const Queue& queue, const reduction::Layout& layout, const Abilities& abilities) {
  const Axis& kept = layout.kept[0];
  const Axis& run = layout.reduced[0];
  const bool empty = layout.reduced_count == 0;
  results_ = layout.kept_count;
  walk_.input = data<const std::byte>(input_) + (empty ? 0 : layout.input_offset * abilities.element_bytes);
  access_ = empty ? Access::single : choose_access(layout, walk_.input, abilities);
  const Abilities::Load load =
      std::array{abilities.single, abilities.along_run, abilities.across_results}[static_cast<int>(access_)];
  const int along = access_ == Access::along_run ? load.width : 1;
  const int across = load.width / along;

  walk_.groups = offsets_of<2>(layout.kept, 0, across);
  walk_.runs = offsets_of<1>(layout.reduced, 1, 1);
  walk_.group_count = results_ / across;
  walk_.first_result = layout.result_offset;
  walk_.result_stride = kept.result_stride;
  walk_.run_length = run.size;
  walk_.run_stride = run.stride;
  walk_.partials = nullptr;
  walk_.run_count = empty ? 0 : layout.reduced_count / run.size;

  const std::int64_t resident_blocks = std::int64_t{queue.multiprocessors()} * kResidentReductionBlocks;
  const std::int64_t hands = empty ? 1 : divide_up(run.size / along, load.depth);
  form_teams(walk_, resident_blocks, hands, kept.spacing() < run.spacing() ? kept.size / across : 1,
             std::min(kMinWarpSize, kRowBytes / (across * abilities.element_bytes)));
  split(walk_, resident_blocks, hands, load.depth);
}

}  // namespace opdock::gpu::folding

// How the threads of a launch share a reduction.
#pragma once

#include <cstdint>
#include <opdock/families/reduction_layout.hpp>
#include <opdock/gpu/offsets.hpp>
#include <opdock/gpu/queue.hpp>
#include <opdock/value.hpp>

#include "reduce/team.hpp"

namespace opdock::gpu::folding {

inline constexpr int kReductionThreads = 256;
/// On each multiprocessor. That leaves a thread 64 registers.
inline constexpr int kResidentReductionBlocks = 4;
/// An input with more, of the kept or of the reduced, is first copied. More would slow every launch.
inline constexpr int kMostAxes = 4;

/// Each team makes one group of results. Their elements lie in runs along the closest reduced axis. A crew is the team
/// or part of it, and goes along one run at a time, in steps of a few loads by each hand.
struct Walk {
  const void* input;
  Offsets<2, kMostAxes> groups;  ///< into the input and the results
  Offsets<1, kMostAxes> runs;
  std::int64_t group_count;
  std::int64_t first_result;
  std::int64_t result_stride;  ///< within a group
  std::int64_t run_length;
  std::int64_t run_stride;
  std::int64_t run_count;
  Team team;
  int crew_bits;  ///< the logarithm of a crew's size

  // Too many steps for one team are split among several blocks, which each take some of the runs or a piece of one.
  Divider blocks_per_split;
  Divider pieces_per_run;
  int piece_loads;
  int runs_per_split;
  std::int64_t splits;
  void* partials;  ///< one for each result and split; null to store finished results
};

/// Which neighbours in memory one load takes.
enum class Access : std::uint8_t { single, along_run, across_results };

/// What the kernels for one reduction and element type can do. A width of 1 means that there is no such kernel.
struct Abilities {
  struct Load {
    int width;
    int depth;  ///< loads in a step
  };
  Load single;
  Load along_run;
  Load across_results;
  int element_bytes;
};

/// One launch.
class Pass {
 public:
  /// The first. With `ordered`, positions count through the reduced dimensions in row-major order.
  Pass(const Queue& queue, const Tensor& input, DimSet reduced, bool ordered, const Abilities& abilities);
  /// The one that merges the partials of an earlier pass, which its `abilities` read.
  Pass(const Queue& queue, const Pass& earlier, const Abilities& abilities);

  /// Gives the pass memory for its partials, in place of storing results.
  void keep_partials(const Queue& queue, int partial_bytes);

  const Walk& walk() const { return walk_; }
  Access access() const { return access_; }
  std::int64_t blocks() const { return walk_.blocks_per_split.divisor() * walk_.splits; }
  const Tensor& partials() const { return partials_; }

 private:
  void plan(const Queue& queue, const reduction::Layout& layout, const Abilities& abilities);

  Tensor input_;
  Tensor partials_;
  std::int64_t results_ = 0;
  Access access_ = Access::single;
  Walk walk_;
};

}  // namespace opdock::gpu::folding

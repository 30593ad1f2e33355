// `scatter`, `scatter_add`, `index_add`, `index_copy` and `index_put_static_`, in place and into a copy.
#include <algorithm>
#include <cstdint>
#include <opdock/args/indexing.hpp>
#include <opdock/families/indexing.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/plugin.hpp>

#include "indexing/sorted_writes.hpp"
#include "indexing/write.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::indexing {
namespace {

constexpr std::int64_t kBlockBytes = 32 << 10;
constexpr std::int64_t kLeastSharedCopy = 512 << 10;

/// Where elements get more writes than this on average, a running float32 total would lose too much.
constexpr std::int64_t kCrowd = 128;

/// The dtype in which the target's elements are combined.
DType working_dtype(const Tensor& target, Combine combine, std::int64_t writes) {
  const DType dtype = target.dtype();
  if (combine == Combine::assign || category(dtype) < Category::floating) return dtype;
  if (writes / kCrowd <= target.numel()) return widened(dtype);
  return category(dtype) == Category::complex ? DType::complex128 : DType::float64;
}

/// Whether the walk's first dimension cuts `target` into blocks, each of which can be copied and then written while it
/// is in the cache.
bool goes_by_blocks(const IndexedWalk& walk, const Tensor& input, const Tensor& target) {
  return walk.rank() > 1 && walk.shape[0] * walk.indexed_strides[0] == target.numel() && walk.shape[0] >= 16 &&
         input.is_contiguous() && target.is_contiguous();
}

/// The blocks are written as `dtype`, which if it is wider than the target's takes a buffer.
void write_by_blocks(const IndexedWalk& walk, const Source& source, const Tensor& input, const Tensor& target,
                     DType dtype) {
  const Tiling tiling(walk, size_of(dtype), dtype != target.dtype());
  const std::int64_t stride = walk.indexed_strides[0];
  const std::int64_t rows = divide_up(kBlockBytes, stride * size_of(dtype));
  const std::int64_t grain = grain_for((tiling.work() / walk.shape[0]) + (2 * stride * size_of(dtype)));
  parallel_for(walk.shape[0], grain, [&](std::int64_t begin, std::int64_t end) {
    const bool widens = dtype != target.dtype();
    const Tensor buffer = widens ? Tensor::allocate({std::min(rows, end - begin) * stride}, dtype) : Tensor();
    for (; begin < end; begin += rows) {
      const Part part{0, begin, std::min(end, begin + rows)};
      const std::int64_t first = begin * stride;
      const std::int64_t count = (part.end - begin) * stride;
      const OpdockTile block = widens ? run_at(buffer, 0) : run_at(target, first);
      copy_run(run_at(input, first), block, count);
      write_part(tiling, part, source, {.data = block.data, .dtype = dtype, .first = first});
      if (widens) copy_run(block, run_at(target, first), count);
    }
  });
}

/// Makes `target` what `input` is after the writes of `walk`, which is over `target`. The two may be one tensor. False,
/// with nothing done, if that takes a copy of the whole in `dtype`.
bool write_if_narrow(const IndexedWalk& walk, const Source& source, const Tensor& input, const Tensor& target,
                     DType dtype) {
  const bool widens = dtype != target.dtype();
  const bool copies = input.handle() != target.handle();
  const auto prepare = [&] {
    if (!copies) return;
    // A target that one thread will write is best copied by that thread, into its own cache.
    const bool is_short = input.is_contiguous() && input.numel() * size_of(input.dtype()) < kLeastSharedCopy &&
                          (walk.rank() == 1 || walk.count * size_of(input.dtype()) < kBytesPerThread);
    is_short ? copy_run(run_at(input, 0), run_at(target, 0), input.numel()) : static_cast<void>(copy_(target, input));
  };
  if (walk.count == 0) {
    prepare();
  } else if (widens && dtype == DType::float32 && pays_to_sort(walk, target)) {
    prepare();
    write_in_order(walk, source, target);
  } else if ((copies || widens) && goes_by_blocks(walk, input, target)) {
    write_by_blocks(walk, source, input, target, dtype);
  } else if (!widens) {
    prepare();
    write_walk(walk, source, target);
  } else {
    return false;
  }
  return true;
}

template <class Args>
void write_indexed(const Args& args, const Tensor& target) {
  IndexedWalk walk(args, target, source_of(args));
  if (!target.is_contiguous()) walk.end_with_adjacent_slices();
  const DType dtype = working_dtype(target, combine_of(args), walk.count);
  const Source source{source_of(args), writer_for(dtype, combine_of(args), alpha_of(args)), alpha_of(args)};
  if (Args::kResultCount == 0 && walk.count > 0) {
    for (const IndexedWalk::Index& index : walk.indices()) check_index(index);
  }
  if (write_if_narrow(walk, source, args.input, target, dtype)) return;
  const Tensor wide = copy_(target.allocate_like(dtype, kCpu), args.input);
  write_walk(IndexedWalk(args, wide, source.tensor), source, wide);
  copy_(target, wide);
}

template <class Args>
void write_in_place(const Args& args) {
  write_indexed(args, args.input);
}

template <class... Args>
void add_kernels(Registrar& registrar) {
  const auto add = [&]<class Each>() {
    if constexpr (Each::kResultCount == 0) {
      registrar.add_kernel<write_in_place<Each>>(Each::kDTypes,
                                                 {.takes = kAnyInputStrides | OPDOCK_TAKES_STRIDED_RESULTS});
    } else {
      registrar.add_kernel<write_indexed<Each>>(Each::kDTypes, {.takes = kAnyInputStrides});
    }
  };
  (add.template operator()<Args>(), ...);
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA::indexing

OPDOCK_REGISTER(registrar) {
  namespace args = opdock::args;
  opdock::cpu::indexing::add_kernels<args::scatter, args::scatter_, args::scatter_add, args::scatter_add_,
                                     args::index_add, args::index_add_, args::index_copy, args::index_copy_,
                                     args::index_put_static_>(registrar);
}

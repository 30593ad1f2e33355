// `repeat_interleave`: even repeats are one copy, and others are counted and then go to the op that takes their total.
#pragma once

#include <algorithm>
#include <cstdint>
#include <opdock/args/repeats.hpp>
#include <opdock/ops/binary.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/creation.hpp>
#include <opdock/ops/indexing.hpp>
#include <opdock/ops/order.hpp>
#include <opdock/ops/reductions.hpp>
#include <opdock/ops/repeats.hpp>
#include <opdock/ops/scans.hpp>
#include <opdock/ops/shapes.hpp>
#include <opdock/ops/views.hpp>
#include <opdock/plan.hpp>
#include <span>
#include <vector>

#include "composing.hpp"
#include "shapes/copied_box.hpp"

namespace opdock::rules {

inline constexpr std::int64_t kMostStacked = 8;
inline constexpr std::int64_t kLongestStackedBytes = 512;

inline std::int64_t repeated_dim(const Tensor& input, std::int64_t dim) {
  if (input.ndim() == 0) fail<IndexError>("'dim' is ", dim, ", and a 0-d tensor has no dimensions");
  return wrap_dim(dim, input.ndim());
}

inline std::int64_t as_promised(std::int64_t length, const Optional<std::int64_t>& output_size) {
  if (output_size.value_or(length) != length) {
    fail<ValueError>("'output_size' is ", *output_size, ", and the repeats add up to ", length);
  }
  return length;
}

inline Tensor repeat_evenly(const Tensor& input, std::int64_t repeats, const Optional<std::int64_t>& dim,
                            const Optional<std::int64_t>& output_size, const Tensor& out) {
  if (repeats < 0) fail<ValueError>("'repeats' cannot be negative, got ", repeats);
  const std::int64_t along = dim ? repeated_dim(input, *dim) : 0;
  Dims shape = dim ? Dims(input.shape()) : Dims{input.numel()};
  shape[along] = as_promised(count_elements({shape[along], repeats}), output_size);
  Tensor result = out_or_new(out, shape, input);
  if (result.numel() == 0) return result;

  const std::int64_t step = result.strides()[along];
  // `copy_` would take one position at a time, where `stack` takes a column of them.
  if (dim && repeats <= kMostStacked && input.numel() > 256 && along + 1 < input.ndim() &&
      input.ndim() < OPDOCK_MAX_RANK && step * size_of(input.dtype()) <= kLongestStackedBytes) {
    Dims stacked(input.shape());
    Dims steps(result.strides());
    stacked.insert(along + 1, repeats);
    steps.insert(along, repeats * step);
    stack_out(result.as_strided(stacked, steps), std::vector(repeats, contiguous(input)), along + 1);
    return result;
  }

  Dims strides = dim ? Dims(result.strides()) : contiguous_strides(input.shape());
  CopiedBox box;
  for (int each = 0; each < input.ndim(); ++each) {
    if (!dim || each == along) strides[each] *= dim ? repeats : repeats * step;
    box.along(input.shape()[each], strides[each], input.strides()[each]);
  }
  box.along(repeats, step, 0).copy(result, input);
  return result;
}

inline Tensor repeated_evenly(const args::repeat_interleave& args, const Tensor& out) {
  return repeat_evenly(args.input, args.repeats, args.dim, args.output_size, out);
}

inline void require_integer_counts(const Tensor& repeats) {
  if (repeats.dtype() != DType::int64 && repeats.dtype() != DType::int32) {
    fail<TypeError>("'repeats' must be int32 or int64, got ", repeats.dtype());
  }
}

inline void require_count_for_each(const Tensor& repeats, std::int64_t positions) {
  if (repeats.shape() != IntSpan{positions}) {
    fail<ValueError>("'repeats' must have the shape [", positions, "], got ", repeats.shape());
  }
}

/// Of a vector. Refuses a negative count, and counts so large that their sum could overflow.
inline std::int64_t total_of_counts(const Tensor& counts) {
  if (counts.numel() == 0) return 0;
  if (counts.device().is_cpu() && counts.dtype() == DType::int64 && counts.numel() <= 4096) {
    std::uint64_t bits = 0;
    std::uint64_t total = 0;
    const std::int64_t* const first = counts.data<std::int64_t>();
    const std::int64_t stride = counts.stride(0);
    for (std::int64_t position = 0; position < counts.numel(); ++position) {
      const auto count = static_cast<std::uint64_t>(first[position * stride]);
      bits |= count;
      total += count;
    }
    if (bits <= INT32_MAX) return static_cast<std::int64_t>(total);
  }
  const Tensor facts = Tensor::allocate({3}, DType::int64, counts.device());
  amin_out(select(facts, 0, 0), counts);
  amax_out(select(facts, 0, 1), counts);
  sum_out(select(facts, 0, 2), counts);
  const Tensor fetched = to(facts, kCpu);
  const std::span<const std::int64_t> read(fetched.data<std::int64_t>(), 3);
  if (read[0] < 0) fail<ValueError>("'repeats' cannot be negative, got ", read[0]);
  if (read[1] > INT64_MAX / counts.numel()) fail<ValueError>("'repeats' holds ", read[1], ", which is too large");
  return read[2];
}

inline Tensor repeat_to_total(const Tensor& input, const Tensor& counts, std::int64_t dim,
                              const Optional<std::int64_t>& output_size, const Tensor& out) {
  const bool is_unknown = counts.device().is_meta();
  if (is_unknown && !output_size) fail<ValueError>("a tensor on meta has no counts to read; give 'output_size'");
  const std::int64_t size = is_unknown ? *output_size : as_promised(total_of_counts(counts), output_size);
  return out.defined() ? repeat_interleave_static_out(out, input, counts, dim, size)
                       : repeat_interleave_static(input, counts, dim, size);
}

inline Tensor repeated_by_counts(const args::repeat_interleave_tensor& args, const Tensor& out) {
  require_integer_counts(args.repeats);
  const bool is_one_for_all = args.repeats.ndim() <= 1 && args.repeats.numel() == 1;
  if (is_one_for_all && args.repeats.device() == args.input.device() && !args.input.device().is_meta()) {
    return repeat_evenly(args.input, item(args.repeats).to<std::int64_t>(), args.dim, args.output_size, out);
  }
  const Tensor input = args.dim ? args.input : reshape(args.input, -1);
  const std::int64_t dim = repeated_dim(input, args.dim.value_or(0));
  if (is_one_for_all) {
    return repeat_to_total(input, args.repeats.as_strided({input.size(dim)}, {0}), dim, args.output_size, out);
  }
  require_count_for_each(args.repeats, input.size(dim));
  return repeat_to_total(input, args.repeats, dim, args.output_size, out);
}

inline Tensor repeated_positions(const args::repeat_interleave_indices& args, const Tensor& out) {
  const Tensor& counts = args.repeats;
  require_integer_counts(counts);
  require_count_for_each(counts, counts.numel());
  return repeat_to_total(arange(0, counts.numel(), 1, counts.dtype(), counts.device()), counts, 0, args.output_size,
                         out);
}

inline void repeats_to_size(const args::repeat_interleave_static& args, Plan& plan) {
  require_integer_counts(args.repeats);
  plan.replace(args.dim, repeated_dim(args.input, args.dim));
  Dims shape(args.input.shape());
  require_count_for_each(args.repeats, shape[args.dim]);
  if (args.size < 0) fail<ValueError>("'size' cannot be negative, got ", args.size);
  if (args.size > 0 && shape[args.dim] == 0)
    fail<ValueError>("'size' is ", args.size, ", and there is nothing to repeat");
  plan.convert(args.repeats, DType::int64);
  shape[args.dim] = args.size;
  plan.result(shape, args.input.dtype());
}

inline Tensor repeats_by_search(const args::repeat_interleave_static& args) {
  const Tensor ends = cumsum(clamp(narrow(args.repeats, 0, 0, args.repeats.numel() - 1), 0, args.size), 0);
  const Tensor positions = arange(0, args.size, 1, DType::int64, args.input.device());
  return index_select(args.input, args.dim, searchsorted(ends, positions, false, true));
}

}  // namespace opdock::rules

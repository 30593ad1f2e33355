// The reductions that several sources need, each of which one of them compiles.
#pragma once

#include <cstdint>
#include <opdock/gpu/queue.hpp>

#include "reduce/extremes.hpp"

namespace opdock::gpu::folding {

/// How many elements go into each result.
inline std::int64_t reduced_count(const Tensor& input, const Tensor& result) { return input.numel() / result.numel(); }

enum class Tally : std::uint8_t { count, any, all };
void tally_nonzero(const Queue& queue, const Tensor& input, DimSet reduced, Tally tally, const Tensor& result);

/// These take floats.
void sum_magnitudes(const Queue& queue, const Tensor& input, DimSet reduced, const Tensor& result);
void choose_magnitude(const Queue& queue, const Tensor& input, DimSet reduced, Extreme extreme, const Tensor& result);
/// The bytes of a `Moments`, or of an `Exponentials`, for each result.
Tensor find_moments(const Queue& queue, const Tensor& input, DimSet reduced);
Tensor find_exponentials(const Queue& queue, const Tensor& input, DimSet reduced);

}  // namespace opdock::gpu::folding

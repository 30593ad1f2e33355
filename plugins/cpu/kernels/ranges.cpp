// `arange` and `linspace`. They compute in int64 or double, and round once to the result's dtype.
#include <algorithm>
#include <array>
#include <cmath>
#include <cstdint>
#include <opdock/args/creation.hpp>
#include <opdock/plugin.hpp>

#include "copy/copy.hpp"
#include "simd.hpp"
#include "work.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

constexpr std::int64_t kChunk = 1024;
/// The vectors that are made side by side, so that none waits for the one before.
constexpr std::int64_t kWays = 4;

/// Has `fill(values, first, count)` make each chunk of `target`. It may write a whole chunk of `values`.
template <class T, class Fill>
void generate(const OpdockTile& target, std::int64_t length, Fill fill) {
  const std::int64_t step = target.column_stride * size_of(static_cast<DType>(target.dtype));
  parallel_for(divide_up(length, kChunk), grain_for(kChunk * sizeof(T)), [&](std::int64_t begin, std::int64_t end) {
    alignas(kCacheLineBytes) std::array<T, kChunk> values;
    for (std::int64_t first = begin * kChunk; first < end * kChunk; first += kChunk) {
      const std::int64_t count = std::min(kChunk, length - first);
      OpdockTile chunk = target;
      chunk.data = static_cast<std::byte*>(target.data) + first * step;
      const bool direct = count == kChunk && target.column_stride == 1 && target.dtype == to_c(dtype_of<T>);
      fill(direct ? static_cast<T*>(chunk.data) : values.data(), first, count);
      if (!direct) copy_run(run_at(values.data()), chunk, count);
    }
  });
}

/// Element `index` of `target` becomes `formula(index)`, where that takes and gives a Vec<double>.
template <class Formula>
void generate_reals(const OpdockTile& target, std::int64_t length, Formula formula) {
  generate<double>(target, length, [formula](double* values, std::int64_t first, std::int64_t count) {
    const Formula value_at = formula;  // a local copy stays in registers
    Vec<double> indices = Vec<double>(hn::Iota(TagOf<double>(), 0)) + first;
    constexpr std::int64_t kLanes = Vec<double>::kLanes;
    for (std::int64_t index = 0; index < count; index += kWays * kLanes, indices += kWays * kLanes) {
#pragma GCC unroll 4
      for (std::int64_t way = 0; way < kWays; ++way)
        store(values + index + way * kLanes, value_at(indices + way * kLanes));
    }
  });
}

std::int64_t truncated(const Scalar& number) {
  std::int64_t whole = number.as.integer;
  if (number.category() == Category::floating) copy_run(run_at(&number.as.real), run_at(&whole), 1);
  return whole;
}

void arange(const args::arange& args, const Tensor& result) {
  const bool whole = std::max(args.start.category(), args.step.category()) < Category::floating;
  const auto real_start = args.start.to<double>();
  const bool exact_in_double = std::abs(real_start) + std::abs(args.end.to<double>()) < 0x1p52;
  if (category(result.dtype()) == Category::floating &&
      (!whole || exact_in_double || args.end.category() == Category::floating)) {
    const Vec<double> start = real_start;
    const Vec<double> step = args.step.to<double>();
    generate_reals(run_at(result, 0), result.numel(), [=](Vec<double> index) { return fma(index, step, start); });
    return;
  }
  using Integers = Vec<std::int64_t>;
  const Integers start = truncated(args.start);
  const Integers step = truncated(args.step);
  generate<std::int64_t>(run_at(result, 0), result.numel(),
                         [&](std::int64_t* values, std::int64_t first, std::int64_t count) {
                           const Integers leap = step * Integers::kLanes;
                           Integers next = start + step * hn::Iota(Integers::Tag(), first);
                           for (std::int64_t index = 0; index < count; index += Integers::kLanes, next += leap)
                             store(values + index, next);
                         });
}

/// Each half is measured from its own end, so that both ends are exact.
void space_reals(const OpdockTile& target, std::int64_t steps, double start, double end) {
  const auto last = static_cast<double>(std::max<std::int64_t>(steps - 1, 1));
  const double step = std::isfinite(end - start) || steps < 3 ? (end - start) / last : end / last - start / last;
  const std::int64_t halfway = std::max<std::int64_t>(steps / 2, 1);
  generate_reals(target, steps, [=](Vec<double> index) {
    const Mask<double> early = index < halfway;
    const Vec<double> origin = where(early, Vec<double>(start), Vec<double>(end));
    const Vec<double> distance = where(early, index, index - last);
    return where(distance == 0, origin, fma(distance, Vec<double>(step), origin));
  });
}

/// For ends that a double cannot hold.
void space_integers(const OpdockTile& target, std::int64_t steps, std::int64_t start, std::int64_t end) {
  const __int128_t last = std::max<std::int64_t>(steps - 1, 1);
  generate<std::int64_t>(target, steps, [=](std::int64_t* values, std::int64_t first, std::int64_t count) {
    for (std::int64_t index = 0; index < count; ++index) {
      const __int128_t position = first + index;
      values[index] = static_cast<std::int64_t>((start * (last - position) + end * position) / last);
    }
  });
}

void linspace(const args::linspace& args, const Tensor& result) {
  OpdockTile target = run_at(result, 0);
  if (category(result.dtype()) == Category::integer) {
    const std::int64_t start = truncated(args.start);
    const std::int64_t end = truncated(args.end);
    constexpr std::int64_t kExact = std::int64_t{1} << 52;
    if (std::min(start, end) < -kExact || std::max(start, end) > kExact) {
      space_integers(target, args.steps, start, end);
    } else {
      space_reals(target, args.steps, static_cast<double>(start), static_cast<double>(end));
    }
    return;
  }
  const auto start = args.start.to<std::complex<double>>();
  const auto end = args.end.to<std::complex<double>>();
  if (const DType part = real_part(result.dtype()); part != result.dtype()) {
    target = {.data = target.data, .row_stride = 0, .column_stride = 2, .dtype = to_c(part)};
    OpdockTile imaginary = target;
    imaginary.data = static_cast<std::byte*>(target.data) + size_of(part);
    space_reals(imaginary, args.steps, start.imag(), end.imag());
  }
  space_reals(target, args.steps, start.real(), end.real());
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  registrar.add_kernel<cpu::arange>(dtypes::integer | dtypes::floating);
  registrar.add_kernel<cpu::linspace>(dtypes::integer | dtypes::floating | dtypes::complex);
}

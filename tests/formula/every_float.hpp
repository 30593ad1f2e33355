// Checks a unary op on all 2^32 values of float32.
//
// The reference would take many minutes an op. So the op's float64 kernel screens every input, and the reference judges
// those that look the worst so far, and one in each run of 4,096 in case both kernels are wrong alike.
#pragma once

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstdint>
#include <mutex>
#include <opdock/parallel.hpp>
#include <vector>

#include "judge.hpp"

namespace opdock::testing {

inline constexpr std::uint32_t kRun = 1 << 12;
inline constexpr std::int64_t kRunCount = (std::int64_t{1} << 32) / kRun;

/// Whether `actual` may be more than `ulps` from `screen`, beyond `slack`. It has no branch, so that loops vectorise.
inline bool looks_worse(float actual, double screen, double ulps, double slack) {
  const auto binade = std::bit_cast<double>(std::bit_cast<std::uint64_t>(screen) & 0x7FF0000000000000);
  const double allowed = std::min(std::max(binade, 0x1p-126), 0x1p127) * 0x1p-23 * ulps + slack;
  const int near = int{std::abs(actual - screen) <= allowed} & int{screen != 0};
  const int same =
      int{std::bit_cast<std::uint32_t>(static_cast<float>(screen)) == std::bit_cast<std::uint32_t>(actual)};
  return (near | same | (int{std::isnan(actual)} & int{std::isnan(screen)})) == 0;
}

/// `inputs` holds one run.
inline void check_run(const Subject& subject, const Tensor& inputs, std::uint32_t spot_check, Judge<float>& judge) {
  const Tensor narrow_results = to(subject.call({inputs}), DType::float32);
  const Tensor wide_results = to(subject.call({to(inputs, DType::float64)}), DType::float64);
  const auto* const x = inputs.data<float>();
  const auto* const actual = narrow_results.data<float>();
  const auto* const screen = wide_results.data<double>();
  judge.weigh({x[spot_check]}, actual[spot_check], screen[spot_check]);

  // A run has one sign and one exponent, so its first input has the least slack.
  const double slack = std::isfinite(x[0]) ? judge.slack(x[0]) : 0;
  const double worst = judge.worst();
  int suspects = 0;
  for (std::uint32_t row = 0; row < kRun; ++row) suspects += int{looks_worse(actual[row], screen[row], worst, slack)};
  for (std::uint32_t row = 0; row < kRun && suspects > 0; ++row) {
    if (looks_worse(actual[row], screen[row], judge.worst(), slack)) judge.weigh({x[row]}, actual[row], screen[row]);
  }
}

inline void check_every_float(const Subject& subject, Judge<float>& judge) {
  const Judge<float> before = judge;
  std::mutex merging;
  parallel_for(kRunCount, 1, [&](std::int64_t begin, std::int64_t end) {
    Judge<float> own = before;
    const Tensor inputs = tensor_of(std::vector<float>(kRun));
    auto* const x = inputs.data<float>();
    for (std::int64_t run = begin; run < end; ++run) {
      // An odd factor visits each run once, and shares the slow ranges out among the threads.
      const auto first = static_cast<std::uint32_t>(run * 0x3779B1 % kRunCount * kRun);
      for (std::uint32_t row = 0; row < kRun; ++row) x[row] = std::bit_cast<float>(first + row);
      check_run(subject, inputs, static_cast<std::uint32_t>(run / 7 % kRun), own);
    }
    const std::scoped_lock lock(merging);
    judge.merge(own);
  });
}

}  // namespace opdock::testing

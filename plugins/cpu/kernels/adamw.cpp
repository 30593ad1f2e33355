// `adamw_step_`. Threads share the elements of all parameters as if those were one tensor.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <opdock/families/adamw.hpp>
#include <opdock/plugin.hpp>

#include "lockstep.hpp"
#include "precisions.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

constexpr std::int64_t kCost = 12;
constexpr std::int64_t kTileElements = 2 << 10;

template <class T>
using Walk = Lockstep<T, 5>;

/// `largest` may be null.
template <class T>
[[gnu::noinline]] void update_run(const AdamW<T> step, T* parameters, const T* gradients, T* firsts, T* seconds,
                                  T* largest, std::int64_t length) {
  for_each_vector<T>(length, [&](std::int64_t at, auto... left) OPDOCK_INLINED {
    const Vec<T> gradient = load(gradients + at, left...);
    const Vec<T> parameter = load(parameters + at, left...);
    const Vec<T> first = step.first_moment(load(firsts + at, left...), gradient);
    Vec<T> second = step.second_moment(load(seconds + at, left...), gradient);
    store(firsts + at, first, left...);
    store(seconds + at, second, left...);
    if (largest != nullptr) {
      second = maximum(load(largest + at, left...), second);
      store(largest + at, second, left...);
    }
    store(parameters + at, step.parameter(parameter, first, second), left...);
  });
}

/// Updates the tiles of one parameter that correspond to its elements from `begin` to `end`.
template <class T>
void update_part(const args::adamw_step_& args, const AdamW<T>& step, std::size_t index, std::int64_t begin,
                 std::int64_t end) {
  const Tensor& parameter = args.params[index];
  const Walk<T> walk(parameter.shape(),
                     {{{&parameter, Use::updated},
                       {&args.grads[index]},
                       {&args.exp_avgs[index], Use::updated},
                       {&args.exp_avg_sqs[index], Use::updated},
                       {args.amsgrad ? &(*args.max_exp_avg_sqs)[index] : nullptr, Use::updated}}},
                     kTileElements);
  const auto tile_at = [&](std::int64_t element) {
    const double share = static_cast<double>(element) / static_cast<double>(parameter.numel());
    return static_cast<std::int64_t>(share * static_cast<double>(walk.tiles()));
  };
  walk.walk(tile_at(begin), tile_at(end), [&](std::int64_t /*tile*/, const auto& runs, std::int64_t length) {
    update_run(step, runs[0], runs[1], runs[2], runs[3], runs[4], length);
  });
}

template <class T>
void adamw(const args::adamw_step_& args) {
  const AdamW<T> step(args);
  std::int64_t total = 0;
  for (const Tensor& parameter : args.params) total += parameter.numel();
  parallel_for(total, grain_for(kCost * sizeof(T)), [&](std::int64_t begin, std::int64_t end) {
    for (std::size_t index = 0; end > 0; ++index) {
      const std::int64_t count = args.params[index].numel();
      if (count > 0 && begin < count)
        update_part(args, step, index, std::max<std::int64_t>(begin, 0), std::min(end, count));
      begin -= count;
      end -= count;
    }
  });
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  cpu::for_each_precision(
      [&]<class T>(DTypeSet dtypes) { registrar.add_kernel<cpu::adamw<T>>(dtypes, {.takes = kAnyStrides}); });
}

// `randperm` and `multinomial`. Neither waits for the device: bad weights are a fault.
#include <cstdint>
#include <opdock/args/draws.hpp>
#include <opdock/gpu/kernel.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/order.hpp>
#include <opdock/ops/reductions.hpp>
#include <opdock/ops/scans.hpp>
#include <opdock/sampling/lanes.hpp>
#include <opdock/sampling/weighted.hpp>

namespace opdock::gpu {
namespace {

using Integer = formula::Lane<std::int64_t>;
using Real = formula::Lane<double>;

constexpr std::int64_t kNobody = -1;

/// In the shuffle, each number in turn takes a random place among those so far, and moves what was there to its own.
struct Shuffle {
  OpdockRandomState state;
  std::int64_t n;
  std::int64_t* first_taker;  ///< of each place. The lists are in no order, and about log(n / place) long
  std::int64_t* next_taker;

  OPDOCK_GPU std::int64_t place_taken_by(std::int64_t number) const {
    return sampling::below(Integer(number + 1), sampling::draw_at<std::int64_t>(state, number)).raw;
  }
};

struct ListTakers : Shuffle {
  OPDOCK_GPU void operator()(Thread thread) const {
    if (thread.global < n)
      next_taker[thread.global] = atomic_exchange(first_taker + place_taken_by(thread.global), thread.global);
  }
};

/// A place holds the last number that took it. If none did, it holds what its own turn moved there.
struct TraceBack : Shuffle {
  std::int64_t* order;

  OPDOCK_GPU void operator()(Thread thread) const {
    if (thread.global >= n) return;
    std::int64_t held = kNobody;
    for (std::int64_t place = thread.global, before = n; held == kNobody;
         before = place, place = place_taken_by(place)) {
      for (std::int64_t taker = first_taker[place]; taker != kNobody; taker = next_taker[taker]) {
        if (taker < before && taker > held) held = taker;
      }
    }
    order[thread.global] = held;
  }
};

void randperm(Queue& queue, const args::randperm& args, const Tensor& result) {
  const Tensor first_taker = copy_(queue.scratch({args.n}, DType::int64), kNobody);
  const Tensor next_taker = queue.scratch({args.n}, DType::int64);
  const Tensor order = result.dtype() == DType::int64 ? result : queue.scratch({args.n}, DType::int64);
  const Shuffle shuffle{args.generator.state(), args.n, data<std::int64_t>(first_taker),
                        data<std::int64_t>(next_taker)};
  queue.launch_threads(args.n, ListTakers{shuffle});
  queue.launch_threads(args.n, TraceBack{shuffle, data<std::int64_t>(order)});
  if (result.dtype() != DType::int64) copy_(result, order);
}

template <class T>
struct Weights {
  const T* input;
  std::int64_t count;
  Fault bad_weight;

  /// 0 for a bad one.
  OPDOCK_GPU double at(std::int64_t index) const {
    const double weight = widen(input[index]);
    if (sampling::is_weight(Real(weight)).raw) return weight;
    bad_weight.raise();
    return 0;
  }
};

template <class T>
struct MakeWhole {
  Weights<T> weights;
  const T* largest;
  Divider classes;
  double scale;
  std::int64_t* whole;

  OPDOCK_GPU void operator()(Thread thread) const {
    if (thread.global >= weights.count) return;
    const double share = weights.at(thread.global) / widen(largest[classes.divide(thread.global).quotient]);
    whole[thread.global] = share > 0 ? static_cast<std::int64_t>(share * scale) : 0;
  }
};

struct Pick {
  OpdockRandomState state;
  const std::int64_t* totals;
  std::int64_t classes;
  Divider samples;
  std::int64_t count;
  std::int64_t* drawn;
  Fault too_few;

  OPDOCK_GPU void operator()(Thread thread) const {
    if (thread.global >= count) return;
    const std::int64_t* const row = totals + (samples.divide(thread.global).quotient * classes);
    if (row[classes - 1] == 0) too_few.raise();
    const Integer target =
        sampling::below(Integer(row[classes - 1]), sampling::draw_at<std::int64_t>(state, thread.global));
    std::int64_t found = 0;
    for (std::int64_t left = classes; left > 1; left -= left >> 1) {
      found += row[found + (left >> 1) - 1] <= target.raw ? left >> 1 : 0;
    }
    drawn[thread.global] = found;
  }
};

template <class T>
struct MakeKeys {
  Weights<T> weights;
  OpdockRandomState state;
  double* keys;

  OPDOCK_GPU void operator()(Thread thread) const {
    if (thread.global >= weights.count) return;
    const Integer bits = sampling::draw_at<std::int64_t>(state, thread.global);
    keys[thread.global] = sampling::race_key(Real(weights.at(thread.global)), bits).raw;
  }
};

struct CheckKeys {
  const double* keys;
  std::int64_t count;
  Fault too_few;

  OPDOCK_GPU void operator()(Thread thread) const {
    if (thread.global < count && keys[thread.global] == 0) too_few.raise();
  }
};

template <class T>
void draw_classes(Queue& queue, const args::multinomial& args, const Tensor& result) {
  const Weights<T> weights{data<T>(args.input), args.input.numel(),
                           queue.fault(OPDOCK_VALUE_ERROR, sampling::kBadWeight)};
  const Fault too_few = queue.fault(OPDOCK_VALUE_ERROR, sampling::kTooFewClasses);
  if (sampling::draws_by_totals(args.num_samples, args.replacement)) {
    const std::int64_t classes = args.input.size(-1);
    const Tensor largest = amax(args.input, -1);
    const Tensor whole = queue.scratch(args.input.shape(), DType::int64);
    queue.launch_threads(weights.count, MakeWhole<T>{weights, data<T>(largest), Divider(classes),
                                                     sampling::weight_scale(classes), data<std::int64_t>(whole)});
    const Tensor totals = cumsum(whole, -1);
    queue.launch_threads(result.numel(),
                         Pick{args.generator.state(), data<std::int64_t>(totals), classes, Divider(args.num_samples),
                              result.numel(), data<std::int64_t>(result), too_few});
  } else {
    const Tensor keys = queue.scratch(args.input.shape(), DType::float64);
    queue.launch_threads(weights.count, MakeKeys<T>{weights, args.generator.state(), data<double>(keys)});
    const Tensor largest = queue.scratch(result.shape(), DType::float64);
    topk_out(largest, result, keys, args.num_samples);
    queue.launch_threads(result.numel(), CheckKeys{data<double>(largest), result.numel(), too_few});
  }
}

void multinomial(Queue& queue, const args::multinomial& args, const Tensor& result) {
  visit_stored<dtypes::floating>(queue.dtype(), [&]<class T>() { draw_classes<T>(queue, args, result); });
}

}  // namespace
}  // namespace opdock::gpu

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  gpu::add_kernel<gpu::randperm>(registrar, args::randperm::kDTypes);
  gpu::add_kernel<gpu::multinomial>(registrar, dtypes::floating);
}

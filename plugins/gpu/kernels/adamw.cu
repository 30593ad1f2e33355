// `adamw_step_`, with one launch for many parameters.
#include <cstddef>
#include <cstdint>
#include <opdock/families/adamw.hpp>
#include <opdock/formula/lane.hpp>
#include <opdock/gpu/kernel.hpp>

namespace opdock::gpu {
namespace {

constexpr int kMostParameters = 64;

/// A block belongs to one parameter, and a thread updates one pack.
template <class T>
struct Step {
  using V = formula::Lane<Wide<T>>;
  static constexpr int kWidth = kPackSize<T>;

  struct Parameter {
    T* values;
    const T* gradients;
    T* firsts;
    T* seconds;
    T* largest;  ///< may be null
    std::int64_t count;
    std::int64_t first_block;
  };

  AdamW<Wide<T>> adamw;
  int count;
  Parameter parameters[kMostParameters];

  OPDOCK_GPU void operator()(Thread thread) const {
    int found = 0;
    OPDOCK_UNROLL
    for (int reach = kMostParameters / 2; reach > 0; reach /= 2) {
      if (found + reach < count && parameters[found + reach].first_block <= thread.block) found += reach;
    }
    const Parameter& own = parameters[found];
    const std::int64_t at = ((thread.block - own.first_block) * kThreadsOf<Step> + thread.index) * kWidth;
    if (at < own.count) update(own, at, pack_count<kWidth>(own.count - at));
  }

  OPDOCK_GPU void update(const Parameter& own, std::int64_t at, int length) const {
    using Loaded = Packed<T, kWidth>;
    const Loaded values = Loaded::gather(own.values + at, 1, length);
    const Loaded gradients = Loaded::gather(own.gradients + at, 1, length);
    const Loaded firsts = Loaded::gather(own.firsts + at, 1, length);
    const Loaded seconds = Loaded::gather(own.seconds + at, 1, length);
    const Loaded largest = own.largest != nullptr ? Loaded::gather(own.largest + at, 1, length) : Loaded{};
    Pack<T, kWidth> new_values;
    Pack<T, kWidth> new_firsts;
    Pack<T, kWidth> new_seconds;
    Pack<T, kWidth> new_largest;
    OPDOCK_UNROLL
    for (int item = 0; item < kWidth; ++item) {
      const V gradient = widen(gradients.at(item));
      const V first = adamw.first_moment(V(widen(firsts.at(item))), gradient);
      const V second = adamw.second_moment(V(widen(seconds.at(item))), gradient);
      const V used = own.largest != nullptr ? maximum(V(widen(largest.at(item))), second) : second;
      new_values[item] = convert<T>(adamw.parameter(V(widen(values.at(item))), first, used).raw);
      new_firsts[item] = convert<T>(first.raw);
      new_seconds[item] = convert<T>(second.raw);
      new_largest[item] = convert<T>(used.raw);
    }
    scatter_pack(own.values + at, 1, length, new_values);
    scatter_pack(own.firsts + at, 1, length, new_firsts);
    scatter_pack(own.seconds + at, 1, length, new_seconds);
    if (own.largest != nullptr) scatter_pack(own.largest + at, 1, length, new_largest);
  }
};

void adamw(Queue& queue, const args::adamw_step_& args) {
  visit_stored<dtypes::floating>(queue.dtype(), [&]<class T>() {
    Step<T> kernel{AdamW<Wide<T>>(args), 0, {}};
    std::int64_t blocks = 0;
    for (std::size_t index = 0; index < args.params.size(); ++index) {
      const std::int64_t count = args.params[index].numel();
      kernel.parameters[kernel.count++] = {data<T>(args.params[index]),
                                           data<T>(args.grads[index]),
                                           data<T>(args.exp_avgs[index]),
                                           data<T>(args.exp_avg_sqs[index]),
                                           args.amsgrad ? data<T>((*args.max_exp_avg_sqs)[index]) : nullptr,
                                           count,
                                           blocks};
      blocks += divide_up(count, kThreadsOf<Step<T>> * Step<T>::kWidth);
      if (kernel.count < kMostParameters && index + 1 < args.params.size()) continue;
      queue.launch(blocks, kernel);
      kernel.count = 0;
      blocks = 0;
    }
  });
}

}  // namespace
}  // namespace opdock::gpu

OPDOCK_REGISTER(registrar) { opdock::gpu::add_kernel<opdock::gpu::adamw>(registrar, opdock::dtypes::floating); }

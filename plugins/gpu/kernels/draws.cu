// The random ops whose elements are independent. A thread makes one block of the stream, and the elements that take it.
#include <cstdint>
#include <opdock/args/draws.hpp>
#include <opdock/gpu/kernel.hpp>
#include <opdock/gpu/lane_math.hpp>
#include <opdock/sampling/lanes.hpp>
#include <opdock/sampling/truncated_normal.hpp>

namespace opdock::gpu {
namespace {

using formula::Lane;
using sampling::BitsFor;
using sampling::Block;

/// `Maker` fills a pack of `Maker::kSize` elements from a Block of `Maker::Draw`, given where the pack starts and how
/// much of it the result has.
template <class T, class Maker>
struct Sample {
  T* output;
  std::int64_t count;
  OpdockRandomState state;
  Maker maker;

  OPDOCK_GPU void operator()(Thread thread) const {
    const std::int64_t first = thread.global * Maker::kSize;
    if (first >= count) return;
    const int size = pack_count<Maker::kSize>(count - first);
    Pack<T, Maker::kSize> pack;
    maker(Block<typename Maker::Draw>(state, thread.global), first, size, pack);
    scatter_pack(output + first, 1, size, pack);
  }
};

template <class T, class Maker>
void sample(Queue& queue, const Randomness& generator, const Tensor& result, const Maker& maker) {
  queue.launch_threads(divide_up(result.numel(), Maker::kSize),
                       Sample<T, Maker>{data<T>(result), result.numel(), generator.state(), maker});
}

template <class Drawn>
struct OnePerDraw {
  using Draw = Drawn;
  static constexpr int kSize = Block<Draw>::kDraws;
};

template <class Drawn, class Distribution>
struct Each : OnePerDraw<Drawn> {
  Distribution distribution;

  template <class T, int N>
  OPDOCK_GPU void operator()(const Block<Drawn>& block, std::int64_t /*first*/, int /*size*/, Pack<T, N>& pack) const {
    OPDOCK_UNROLL
    for (int item = 0; item < N; ++item) pack[item] = convert<T>(distribution(block[item]).raw);
  }
};

struct Verbatim {
  template <class Drawn>
  OPDOCK_GPU Drawn operator()(Drawn bits) const {
    return bits;
  }
};

template <class T>
struct NormalPairs : OnePerDraw<BitsFor<Wide<T>>> {
  sampling::Normal<Wide<T>> normal;

  template <class Drawn, int N>
  OPDOCK_GPU void operator()(const Drawn& block, std::int64_t /*first*/, int /*size*/, Pack<T, N>& pack) const {
    OPDOCK_UNROLL
    for (int item = 0; item < N; item += 2) {
      const auto values = normal(block[item], block[item + 1]);
      pack[item] = convert<T>(values.first.raw);
      pack[item + 1] = convert<T>(values.second.raw);
    }
  }
};

constexpr DTypeSet kHoldingWideRanges = DTypeSet(DType::int64) | DType::float64;

struct WideInteger {
  using Draw = std::int64_t;
  static constexpr int kSize = 1;
  sampling::Integers integers;

  template <class T>
  OPDOCK_GPU void operator()(const Block<Draw>& block, std::int64_t /*first*/, int /*size*/, Pack<T, 1>& pack) const {
    pack[0] = convert<T>(integers(block[0], block[1]).raw);
  }
};

template <class T>
struct Dropped : OnePerDraw<std::int32_t> {
  const T* input;
  sampling::Dropout<Wide<T>> drop;

  OPDOCK_GPU void operator()(const Block<Draw>& block, std::int64_t first, int size, Pack<T, kSize>& pack) const {
    pack = gather_pack<kSize>(input + first, 1, size);
    OPDOCK_UNROLL
    for (int item = 0; item < kSize; ++item) {
      const Lane<BitsFor<Wide<T>>> bits = block[item].raw;
      pack[item] = convert<T>(drop(Lane<Wide<T>>(widen(pack[item])), bits).raw);
    }
  }
};

template <class T>
struct Tossed : OnePerDraw<BitsFor<Wide<T>>> {
  const T* input;
  Fault fault;

  template <class Drawn, int N>
  OPDOCK_GPU void operator()(const Drawn& block, std::int64_t first, int size, Pack<T, N>& pack) const {
    pack = gather_pack<N>(input + first, 1, size);
    bool valid = true;
    OPDOCK_UNROLL
    for (int item = 0; item < N; ++item) {
      const Lane<Wide<T>> probability = widen(pack[item]);
      valid &= sampling::is_probability(probability).raw;
      pack[item] = convert<T>(sampling::bernoulli<Wide<T>>(probability, block[item]).raw);
    }
    if (!valid) fault.raise();
  }
};

template <class T, class Distribution>
void sample_each(Queue& queue, const Randomness& generator, const Tensor& result, const Distribution& distribution) {
  sample<T>(queue, generator, result, Each<BitsFor<Wide<T>>, Distribution>{{}, distribution});
}

void random_bits(Queue& queue, const args::random_bits& args, const Tensor& result) {
  visit_stored<args::random_bits::kDTypes>(
      result.dtype(), [&]<class T>() { sample<T>(queue, args.generator, result, Each<T, Verbatim>{}); });
}

void random_uniform(Queue& queue, const args::random_uniform& args, const Tensor& result) {
  visit_stored<dtypes::floating>(result.dtype(), [&]<class T>() {
    sample_each<T>(queue, args.generator, result,
                   sampling::Uniform<Wide<T>>(args.a, args.b, sampling::stored_dtype(args)));
  });
}

void random_normal(Queue& queue, const args::random_normal& args, const Tensor& result) {
  visit_stored<dtypes::floating>(result.dtype(), [&]<class T>() {
    sample<T>(queue, args.generator, result, NormalPairs<T>{{}, sampling::Normal<Wide<T>>(args.mean, args.std)});
  });
}

void random_trunc_normal(Queue& queue, const args::random_trunc_normal& args, const Tensor& result) {
  visit_stored<dtypes::floating>(result.dtype(), [&]<class T>() {
    sample_each<T>(
        queue, args.generator, result,
        sampling::TruncatedNormal<Wide<T>>(args.mean, args.std, args.a, args.b, sampling::stored_dtype(args)));
  });
}

void random_integers(Queue& queue, const args::random_integers& args, const Tensor& result) {
  const sampling::Integers integers(args.low, args.high);
  if (integers.is_wide()) {
    visit_stored<kHoldingWideRanges>(
        result.dtype(), [&]<class T>() { sample<T>(queue, args.generator, result, WideInteger{integers}); });
  } else {
    visit_stored<args::random_integers::kDTypes>(result.dtype(), [&]<class T>() {
      sample<T>(queue, args.generator, result, Each<std::int64_t, sampling::Integers>{{}, integers});
    });
  }
}

void random_drop(Queue& queue, const args::random_drop& args, const Tensor& result) {
  visit_stored<dtypes::floating>(result.dtype(), [&]<class T>() {
    sample<T>(queue, args.generator, result, Dropped<T>{{}, data<T>(args.input), sampling::Dropout<Wide<T>>(args.p)});
  });
}

void bernoulli(Queue& queue, const args::bernoulli& args, const Tensor& result) {
  const Fault fault = queue.fault(OPDOCK_VALUE_ERROR, sampling::kBadProbability);
  visit_stored<dtypes::floating>(result.dtype(), [&]<class T>() {
    sample<T>(queue, args.generator, result, Tossed<T>{{}, data<T>(args.input), fault});
  });
}

}  // namespace
}  // namespace opdock::gpu

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  gpu::add_kernel<gpu::random_bits>(registrar, args::random_bits::kDTypes);
  gpu::add_kernel<gpu::random_uniform>(registrar, dtypes::floating);
  gpu::add_kernel<gpu::random_normal>(registrar, dtypes::floating);
  gpu::add_kernel<gpu::random_trunc_normal>(registrar, dtypes::floating);
  gpu::add_kernel<gpu::random_integers>(registrar, args::random_integers::kDTypes);
  gpu::add_kernel<gpu::random_drop>(registrar, dtypes::floating);
  gpu::add_kernel<gpu::bernoulli>(registrar, dtypes::floating);
}

// `arange` and `linspace`. They compute in int64 or double, and round once to the result's dtype.
#include <algorithm>
#include <cmath>
#include <cstdint>
#include <opdock/args/creation.hpp>
#include <opdock/gpu/kernel.hpp>

namespace opdock::gpu {
namespace {

/// Element `index` of a contiguous tensor becomes `series(index)`.
template <class T, class Series>
struct Generate {
  static constexpr int kSize = std::min(kPackSize<T>, 8);
  T* output;
  std::int64_t count;
  Series series;

  OPDOCK_GPU void operator()(Thread thread) const {
    const std::int64_t first = thread.global * kSize;
    Pack<T, kSize> pack;
    OPDOCK_UNROLL
    for (int item = 0; item < kSize; ++item) pack[item] = convert<T>(series(first + item));
    if (first < count) scatter_pack(output + first, 1, pack_count<kSize>(count - first), pack);
  }
};

template <DTypeSet Set, class Series>
void generate(Queue& queue, const Tensor& result, const Series& series) {
  visit_stored<Set>(result.dtype(), [&]<class T>() {
    using Kernel = Generate<T, Series>;
    queue.launch_threads(divide_up(result.numel(), Kernel::kSize), Kernel{data<T>(result), result.numel(), series});
  });
}

struct WholeSteps {
  std::uint64_t start;
  std::uint64_t step;

  OPDOCK_GPU std::int64_t operator()(std::int64_t index) const {
    return static_cast<std::int64_t>(start + step * index);
  }
};

struct RealSteps {
  double start;
  double step;

  OPDOCK_GPU double operator()(std::int64_t index) const { return std::fma(static_cast<double>(index), step, start); }
};

/// Each half is measured from its own end, so that both ends are exact.
class RealSpacing {
 public:
  RealSpacing(double start, double end, std::int64_t steps)
      : start_(start), end_(end), last_(std::max<std::int64_t>(steps - 1, 1)) {
    const auto last = static_cast<double>(last_);
    step_ = std::isfinite(end - start) || steps < 3 ? (end - start) / last : end / last - start / last;
  }

  OPDOCK_GPU double operator()(std::int64_t index) const {
    const bool early = index < (last_ + 1) / 2;
    const double origin = early ? start_ : end_;
    const std::int64_t distance = early ? index : index - last_;
    return distance == 0 ? origin : std::fma(static_cast<double>(distance), step_, origin);
  }

 private:
  double start_;
  double end_;
  double step_;
  std::int64_t last_;
};

struct ComplexSpacing {
  RealSpacing real;
  RealSpacing imag;

  OPDOCK_GPU Complex<double> operator()(std::int64_t index) const { return {real(index), imag(index)}; }
};

/// `start + index * (end - start) / last` exactly, rounded towards zero, for ends that a double cannot hold.
class WholeSpacing {
 public:
  WholeSpacing(std::int64_t start, std::int64_t end, std::int64_t steps)
      : start_(start), last_(std::max<std::int64_t>(steps - 1, 1)) {
    const __int128_t span = __int128_t{end} - start;
    rest_ = static_cast<std::uint64_t>((span % last_ + last_) % last_);
    step_ = static_cast<std::uint64_t>((span - rest_) / last_);
    fraction_ = static_cast<std::uint64_t>((__uint128_t{rest_} << 64) / last_);
  }

  OPDOCK_GPU std::int64_t operator()(std::int64_t index) const {
    // The quotient of index * rest by last, which this estimate may miss by one.
    std::uint64_t carried = target::high_product(static_cast<std::uint64_t>(index), fraction_);
    std::uint64_t left = index * rest_ - carried * last_;
    if (left >= last_) {
      ++carried;
      left -= last_;
    }
    const auto below = static_cast<std::int64_t>(start_ + index * step_ + carried);
    return below < 0 && left != 0 ? below + 1 : below;
  }

 private:
  std::uint64_t start_;
  std::uint64_t last_;
  std::uint64_t step_;
  std::uint64_t rest_;
  std::uint64_t fraction_;
};

std::int64_t truncated(const Scalar& number) {
  if (number.category() != Category::floating) return number.as.integer;
  return std::abs(number.as.real) < 0x1p63 ? static_cast<std::int64_t>(number.as.real) : INT64_MIN;
}

void arange(Queue& queue, const args::arange& args, const Tensor& result) {
  const bool whole = std::max({args.start.category(), args.end.category(), args.step.category()}) < Category::floating;
  if (whole || category(result.dtype()) == Category::integer) {
    const WholeSteps series{static_cast<std::uint64_t>(truncated(args.start)),
                            static_cast<std::uint64_t>(truncated(args.step))};
    generate<dtypes::integer | dtypes::floating>(queue, result, series);
  } else {
    generate<dtypes::floating>(queue, result, RealSteps{args.start.to<double>(), args.step.to<double>()});
  }
}

void linspace(Queue& queue, const args::linspace& args, const Tensor& result) {
  constexpr DTypeSet kReal = dtypes::integer | dtypes::floating;
  if (category(result.dtype()) == Category::integer) {
    const std::int64_t start = truncated(args.start);
    const std::int64_t end = truncated(args.end);
    constexpr std::int64_t kExact = std::int64_t{1} << 52;
    if (std::min(start, end) < -kExact || std::max(start, end) > kExact) {
      generate<DTypeSet(DType::int64)>(queue, result, WholeSpacing(start, end, args.steps));
    } else {
      generate<kReal>(queue, result, RealSpacing(static_cast<double>(start), static_cast<double>(end), args.steps));
    }
    return;
  }
  const auto start = args.start.to<std::complex<double>>();
  const auto end = args.end.to<std::complex<double>>();
  const RealSpacing real(start.real(), end.real(), args.steps);
  if (category(result.dtype()) == Category::complex) {
    generate<dtypes::complex>(queue, result, ComplexSpacing{real, RealSpacing(start.imag(), end.imag(), args.steps)});
  } else {
    generate<kReal>(queue, result, real);
  }
}

}  // namespace
}  // namespace opdock::gpu

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  gpu::add_kernel<gpu::arange>(registrar, dtypes::integer | dtypes::floating);
  gpu::add_kernel<gpu::linspace>(registrar, dtypes::integer | dtypes::floating | dtypes::complex);
}

// `group_norm` and the two halves of `batch_norm`: moments if they are needed, a table of what they mean for each
// channel, and one pass that applies it.
#include <cmath>
#include <cstdint>
#include <limits>
#include <opdock/args/norms.hpp>
#include <opdock/families/dense_channels.hpp>
#include <opdock/gpu/kernel.hpp>

#include "reduce/reductions.hpp"
#include "reduce/statistics.hpp"

namespace opdock::gpu::folding {
namespace {

/// An element `x` becomes `(x - centre) * scale + shift`.
template <class Real>
struct alignas(16) Rescaling {
  Real centre;
  Real scale;
  Real shift;
};

/// One number for each channel. With no data, it is absent.
template <class Real>
struct PerChannel {
  Real* numbers = nullptr;
  std::int64_t stride = 0;

  static PerChannel of(const Optional<Tensor>& tensor) {
    return tensor ? PerChannel{data<Real>(*tensor), tensor->strides()[0]} : PerChannel{};
  }
  OPDOCK_GPU Real& operator[](std::int64_t channel) const { return numbers[channel * stride]; }
  OPDOCK_GPU Real at_or(std::int64_t channel, Real absent) const {
    return numbers != nullptr ? (*this)[channel] : absent;
  }
};

/// A thread for each channel of each sample. With `moments`, it writes any `means` and `variances`; else it reads them.
template <class Real>
struct Tabulate {
  std::int64_t count;
  Divider channels;
  Divider group_size;
  const Moments<Real>* moments;
  PerChannel<Real> means;
  PerChannel<Real> variances;
  PerChannel<Real> weight;
  PerChannel<Real> bias;
  Real eps;
  Rescaling<Real>* table;

  OPDOCK_GPU void operator()(Thread thread) const {
    if (thread.global >= count) return;
    const std::int64_t channel = channels.divide(thread.global).remainder;
    const Moments<Real> own = moments != nullptr ? moments[group_size.divide(thread.global).quotient]
                                                 : Moments<Real>{means[channel], 0, variances[channel], 1};
    // The mean is first rounded, and what that loses goes into the shift.
    const Real centre = own.pivot + own.residue;
    const Real scale = weight.at_or(channel, 1) / std::sqrt(own.squares / own.count + eps);
    Real shift = bias.at_or(channel, Real{-0.0});
    if (moments != nullptr) shift = std::fma((centre - own.pivot) - own.residue, scale, shift);
    table[thread.global] = {centre, scale, shift};
    if (moments != nullptr && means.numbers != nullptr) {
      means[channel] = centre;
      variances[channel] = own.squares / (own.count - 1);
    }
  }
};

/// A thread for each pack of elements.
template <class T>
struct Rescale {
  static constexpr int kWidth = kPackSize<T>;
  const T* input;
  T* output;
  std::int64_t count;
  Divider inner;
  Divider channels;
  Divider outer;
  const Rescaling<Wide<T>>* table;

  OPDOCK_GPU void operator()(Thread thread) const {
    const std::int64_t first = thread.global * kWidth;
    if (first >= count) return;
    const int present = pack_count<kWidth>(count - first);
    Pack<T> elements = gather_pack<kWidth>(input + first, 1, present);
    Divider::Result run = inner.divide(first);
    Divider::Result position = channels.divide(run.quotient);
    Divider::Result sample = outer.divide(position.quotient);
    const Rescaling<Wide<T>>* own = table + sample.quotient * channels.divisor();
    Rescaling<Wide<T>> by = own[position.remainder];
    OPDOCK_UNROLL
    for (int item = 0; item < kWidth; ++item) {
      elements[item] = convert<T>(std::fma(widen(elements[item]) - by.centre, by.scale, by.shift));
      if (item + 1 >= present || !wraps(run, inner)) continue;
      if (wraps(position, channels) && wraps(sample, outer)) own += channels.divisor();
      by = own[position.remainder];
    }
    scatter_pack(output + first, 1, present, elements);
  }

  /// Counts one up, and tells whether that starts afresh.
  OPDOCK_GPU static bool wraps(Divider::Result& place, const Divider& size) {
    if (++place.remainder == size.divisor()) place.remainder = 0;
    return place.remainder == 0;
  }
};

/// With `groups` of 0, `means` and `variances` are used as they are. Otherwise they may be None, and are written.
template <class Args>
void normalise_channels(const Queue& queue, const Args& args, const DenseChannels& dense, std::int64_t groups,
                        const Optional<Tensor>& means, const Optional<Tensor>& variances) {
  const std::int64_t group_size = groups > 0 ? dense.channels / groups : 1;
  const Dims shape{dense.samples, dense.outer, groups, group_size * dense.inner};
  const Tensor moments =
      groups > 0 ? find_moments(queue, dense.source.as_strided(shape, contiguous_strides(shape)), dim_set({1, 3}))
                 : Tensor();
  const std::int64_t entries = dense.samples * dense.channels;
  visit_stored<dtypes::floating>(args.input.dtype(), [&]<class T>() {
    using Real = Wide<T>;
    using Numbers = PerChannel<Real>;
    const Tensor table = queue.scratch({entries, sizeof(Rescaling<Real>)}, DType::uint8);
    queue.launch_threads(entries,
                         Tabulate<Real>{entries, Divider(dense.channels), Divider(group_size),
                                        groups > 0 ? data<Moments<Real>>(moments) : nullptr, Numbers::of(means),
                                        Numbers::of(variances), Numbers::of(args.weight), Numbers::of(args.bias),
                                        static_cast<Real>(args.eps), data<Rescaling<Real>>(table)});
    const std::int64_t count = dense.target.numel();
    queue.launch_threads(divide_up(count, kPackSize<T>),
                         Rescale<T>{data<T>(dense.source), data<T>(dense.target), count, Divider(dense.inner),
                                    Divider(dense.channels), Divider(dense.outer), data<Rescaling<Real>>(table)});
  });
  dense.finish();
}

void group_norm(Queue& queue, const args::group_norm& args, const Tensor& result) {
  normalise_channels(queue, args, {args.input, result, DenseChannels::Batch::by_sample}, args.num_groups, {}, {});
}

void batch_norm_inference(Queue& queue, const args::batch_norm_inference& args, const Tensor& result) {
  normalise_channels(queue, args, {args.input, result, DenseChannels::Batch::as_one_sample}, 0, args.running_mean,
                     args.running_var);
}

void batch_norm_training(Queue& queue, const args::batch_norm_training& args, const Tensor& result, const Tensor& means,
                         const Tensor& variances) {
  if (result.numel() == 0) {
    copy_(variances, copy_(means, std::numeric_limits<double>::quiet_NaN()));
    return;
  }
  normalise_channels(queue, args, {args.input, result, DenseChannels::Batch::as_one_sample}, means.numel(), means,
                     variances);
}

}  // namespace
}  // namespace opdock::gpu::folding

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  gpu::add_kernel<gpu::folding::group_norm>(registrar, dtypes::floating, kAnyStrides);
  gpu::add_kernel<gpu::folding::batch_norm_inference>(registrar, dtypes::floating, kAnyStrides);
  gpu::add_kernel<gpu::folding::batch_norm_training>(registrar, dtypes::floating, kAnyStrides);
}

// `layer_norm`, `rms_norm`, `group_norm` and the two halves of `batch_norm`.
#include <array>
#include <cmath>
#include <cstdint>
#include <opdock/args/norms.hpp>
#include <opdock/plugin.hpp>

#include "norm/channels.hpp"
#include "norm/rows.hpp"
#include "precisions.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

constexpr std::int64_t kCost = 5;

/// The adjacent elements of a weight, bias or statistic, which are copied if it is strided.
template <class T>
class Parameters {
 public:
  explicit Parameters(const Optional<Tensor>& given) {
    if (!given) return;
    if (!given->is_contiguous()) copy_ = contiguous(*given);
    data_ = static_cast<const T*>((copy_.defined() ? copy_ : *given).raw_data());
  }

  /// Null for None.
  const T* data() const { return data_; }

 private:
  Tensor copy_;
  const T* data_ = nullptr;
};

/// The weight and bias of a call.
template <class T>
class HeldAffine {
 public:
  explicit HeldAffine(const auto& args) : weight_(args.weight), bias_(args.bias) {}

  Affine<T> get() const { return {weight_.data(), bias_.data()}; }

 private:
  Parameters<T> weight_;
  Parameters<T> bias_;
};

template <class Args>
DimSet normalised_dims(const Args& args) {
  return ~DimSet{0} << (args.input.ndim() - args.normalized_shape.count);
}

template <class T>
void layer_norm(const args::layer_norm& args, const Tensor& result) {
  const Tensor& input = args.input;
  const HeldAffine<T> held(args);
  const Affine<T> affine = held.get();
  const std::int64_t length = count_elements(args.normalized_shape);
  const std::int64_t rows = input.numel() / length;
  if (suits_one_pass(rows, length)) {
    for_each_row_block<T>(input, result, length, LongRows::whole, kCost, [&](const RowBlock<T>& block) {
      const RowRescalings<T> by(block, static_cast<T>(args.eps));
      for (std::int64_t row = 0; row < block.rows; ++row) rescale_row(block, row, by[row], affine, 0);
    });
    return;
  }

  const Tensor statistics = Tensor::allocate({rows}, DType::complex128);
  reduce(Moments<T>::mean_and_variance(), input, normalised_dims(args), statistics);
  for_each_row_block<T>(input, result, length, LongRows::in_pieces, kCost, [&](const RowBlock<T>& block) {
    const MeanAndVariance moments = statistics.data<MeanAndVariance>()[block.first_row];
    rescale_row(block, 0, Rescaling<T>::of(moments.real(), moments.imag(), args.eps), affine, block.first_column);
  });
}

struct Square {
  OPDOCK_LANEWISE auto operator()(auto values) const { return values * values; }
};

template <class T>
void rms_norm(const args::rms_norm& args, const Tensor& result) {
  static constexpr Reducer kSquares = folding<Add<T>, T, Square>();
  const Tensor& input = args.input;
  const std::int64_t length = count_elements(args.normalized_shape);
  const std::int64_t rows = input.numel() / length;
  const bool one_pass = suits_one_pass(rows, length);
  const Tensor sums = one_pass ? Tensor() : Tensor::allocate({rows}, dtype_of<T>);
  if (!one_pass) reduce(kSquares, input, normalised_dims(args), sums);

  const Parameters<T> weight(args.weight);
  const auto normalise = [&, affine = Affine<T>{weight.data(), nullptr}, share = 1 / static_cast<T>(length),
                          eps = static_cast<T>(*args.eps)](const RowBlock<T> block) {
    std::array<T, kMostBlockRows> scales;
    if (one_pass) {
      kSquares.along(block.leaf(), scales.data());
    } else {
      scales[0] = sums.data<T>()[block.first_row];
    }
    for (std::int64_t row = 0; row < block.rows; ++row) scales[row] = 1 / std::sqrt(scales[row] * share + eps);
    for (std::int64_t row = 0, first = 0; row < block.rows; ++row, first += block.columns) {
      map_row(block.output + first, block.columns,
              [=, scale = scales[row]](std::int64_t index, auto... left) OPDOCK_INLINED {
                block.prefetch(first + index);
                return load(block.input + first + index, left...) * scale *
                       affine.weights(block.first_column + index, left...);
              });
    }
  };
  for_each_row_block<T>(input, result, length, one_pass ? LongRows::whole : LongRows::in_pieces, kCost - 1, normalise);
}

/// For groups whose elements are adjacent, and so are rows.
template <class T>
void normalise_groups_as_rows(const DenseChannels& dense, std::int64_t groups, Affine<T> affine, T eps) {
  const std::int64_t members = dense.channels / groups;
  const std::int64_t inner = dense.inner;
  const bool by_element = inner < kShortestChannelRun;
  Tensor spread_parameters;
  if (by_element && inner > 1) {
    spread_parameters = Tensor::allocate({2, dense.channels * inner}, dtype_of<T>);
    T* to = spread_parameters.data<T>();
    for (const T** parameters : {&affine.weight, &affine.bias}) {
      if (*parameters == nullptr) continue;
      spread(std::exchange(*parameters, to), dense.channels, inner, to);
      to += dense.channels * inner;
    }
  }
  const auto normalise = [&](const RowBlock<T>& block) {
    const RowRescalings<T> by(block, eps);
    for (std::int64_t row = 0, group = block.first_row % groups; row < block.rows; ++row) {
      if (by_element) rescale_row(block, row, by[row], affine, group * block.columns);
      for (std::int64_t member = 0; !by_element && member < members; ++member) {
        const std::int64_t channel = group * members + member;
        rescale_run(block, row * block.columns + member * inner, inner,
                    by[row].then(affine.weight_at(channel), affine.bias_at(channel)));
      }
      if (++group == groups) group = 0;
    }
  };
  for_each_row_block<T>(dense.source, dense.target, members * inner, LongRows::whole, kCost, normalise);
}

/// Of parts that each have as many elements.
MeanAndVariance merged(const MeanAndVariance* parts, std::int64_t count) {
  if (count == 1) return *parts;
  double mean = 0;
  for (std::int64_t part = 0; part < count; ++part) mean += parts[part].real() - parts->real();
  mean = parts->real() + mean / static_cast<double>(count);
  double variance = 0;
  for (std::int64_t part = 0; part < count; ++part) {
    const double gap = parts[part].real() - mean;
    variance += parts[part].imag() + gap * gap;
  }
  return {mean, variance / static_cast<double>(count)};
}

/// Gives the moments that it has used: with one channel in each group, one for each.
template <class T>
Tensor normalise_groups_in_passes(const DenseChannels& dense, std::int64_t groups, Affine<T> affine, double eps) {
  const std::int64_t members = dense.channels / groups;
  // Where a group's runs are short, its channels are measured side by side, and then merged.
  const std::int64_t parts = dense.outer > 1 && dense.inner < kShortestChannelRun ? members : 1;
  Tensor moments = measure_channels<T>(dense, members / parts);
  const MeanAndVariance* next = moments.data<MeanAndVariance>();
  const Rescalings<T> by(dense.samples * dense.channels);
  for (std::int64_t sample = 0; sample < dense.samples; ++sample) {
    for (std::int64_t channel = 0; channel < dense.channels; next += parts) {
      const MeanAndVariance group = merged(next, parts);
      const auto standard = Rescaling<T>::of(group.real(), group.imag(), eps);
      for (const std::int64_t end = channel + members; channel < end; ++channel) {
        by.set(sample * dense.channels + channel, standard.then(affine.weight_at(channel), affine.bias_at(channel)));
      }
    }
  }
  rescale_channels(dense, by);
  return moments;
}

template <class T>
void group_norm(const args::group_norm& args, const Tensor& result) {
  const DenseChannels dense(args.input, result, DenseChannels::Batch::by_sample);
  const HeldAffine<T> held(args);
  const Affine<T> affine = held.get();
  const std::int64_t rows = dense.samples * args.num_groups;
  if (dense.outer == 1 && suits_one_pass(rows, result.numel() / rows)) {
    normalise_groups_as_rows(dense, args.num_groups, affine, static_cast<T>(args.eps));
  } else {
    normalise_groups_in_passes(dense, args.num_groups, affine, args.eps);
  }
  dense.finish();
}

template <class T>
void batch_norm_inference(const args::batch_norm_inference& args, const Tensor& result) {
  const DenseChannels dense(args.input, result, DenseChannels::Batch::as_one_sample);
  const HeldAffine<T> held(args);
  const Affine<T> affine = held.get();
  const Parameters<T> means(args.running_mean);
  const Parameters<T> variances(args.running_var);
  const Rescalings<T> by(dense.channels);
  for_each_vector<T>(dense.channels, [&](std::int64_t channel, auto... left) OPDOCK_INLINED {
    store(by.centres + channel, load(means.data() + channel, left...), left...);
    store(by.scales + channel,
          affine.weights(channel, left...) / sqrt(load(variances.data() + channel, left...) + args.eps), left...);
    store(by.shifts + channel, affine.biases(channel, left...), left...);
  });
  rescale_channels(dense, by);
  dense.finish();
}

template <class T>
void batch_norm_training(const args::batch_norm_training& args, const Tensor& result, const Tensor& means,
                         const Tensor& variances) {
  Tensor moments;
  if (result.numel() > 0) {
    const DenseChannels dense(args.input, result, DenseChannels::Batch::as_one_sample);
    moments = normalise_groups_in_passes<T>(dense, dense.channels, HeldAffine<T>(args).get(), args.eps);
    dense.finish();
  }
  const std::int64_t count = result.numel() / means.numel();
  const double unbiased = static_cast<double>(count) / static_cast<double>(count - 1);
  for (std::int64_t channel = 0; channel < means.numel(); ++channel) {
    const MeanAndVariance own = count > 0 ? moments.data<MeanAndVariance>()[channel] : MeanAndVariance(NAN, NAN);
    means.data<T>()[channel * means.strides()[0]] = static_cast<T>(own.real());
    variances.data<T>()[channel * variances.strides()[0]] = static_cast<T>(own.imag() * unbiased);
  }
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  const KernelOptions options{.takes = kAnyStrides};
  cpu::for_each_precision([&]<class T>(DTypeSet dtypes) {
    registrar.add_kernel<cpu::layer_norm<T>>(dtypes);
    registrar.add_kernel<cpu::rms_norm<T>>(dtypes);
    registrar.add_kernel<cpu::group_norm<T>>(dtypes, options);
    registrar.add_kernel<cpu::batch_norm_inference<T>>(dtypes, options);
    registrar.add_kernel<cpu::batch_norm_training<T>>(dtypes, options);
  });
}

// Claims the convolutions of a plan, each with its epilogue. That is not left to oneDNN's post-ops, whose relu makes
// zero of NaN.
#include <algorithm>
#include <array>
#include <cstdint>
#include <memory>
#include <mutex>
#include <opdock/families/exponents.hpp>
#include <opdock/fork_gate.hpp>
#include <opdock/fusers/convolution_layer.hpp>
#include <opdock/fusers/epilogue.hpp>
#include <optional>

#include "convolution_layouts.hpp"

namespace opdock::onednn {
namespace {

/// Of the sums of the images that are convolved at a time, so that the epilogue finds them in the cache.
constexpr std::int64_t kMostBytesAtATime = 1 << 20;

/// A divisor of the batch.
std::int64_t images_at_a_time(const Tensor& result) {
  const std::int64_t batch = result.size(0);
  const std::int64_t image_bytes = result.numel() / batch * std::int64_t{sizeof(float)};
  const std::int64_t most = std::clamp<std::int64_t>(kMostBytesAtATime / image_bytes, 1, batch);
  std::int64_t images = most;
  while (batch % images != 0) --images;
  // Many small calls would cost more than the cache saves.
  return 8 * images < most ? batch : images;
}

Layout layout_of_images(const Tensor& tensor, std::int64_t images, bool channels_last) {
  Dims shape(tensor.shape());
  shape[0] = images;
  return {dims_of(shape), type_of(tensor.dtype()),
          dims_of(channels_last ? channels_last_strides(shape) : contiguous_strides(shape))};
}

class Layer {
 public:
  /// Fills in `claim`, whose one node is the convolution.
  Layer(const FusionGraph& graph, Claim& claim, const args::convolution& args, const Tensor& result)
      : conv_(args, result),
        images_(images_at_a_time(result)),
        input_read_(fusing::add_read(claim, args.input)),
        epilogue_(graph, claim, result, 1),
        bias_(args.bias ? layout_of(*args.bias) : Layout()),
        given_{layout_of_images(args.input, images_, is_channels_last(args.input)),
               layout_of_filters(conv_, args.weight), layout_of_images(result, images_, true)},
        wanted_{layout_of_images(args.input, images_, true), preferred(given_.weights), given_.target},
        program_(program_for(num_threads())) {
    if (!program_) return;
    if (args.bias) bias_read_ = fusing::add_read(claim, *args.bias);
    if (const Tensor weight = graph.constant(args.weight); weight.defined()) {
      wanted_.weights = program_.layout(DNNL_ARG_WEIGHTS);
      packed_ = reordered(weight, std::exchange(given_.weights, wanted_.weights), wanted_.weights);
      program_ =
          needs_finite_weights(conv_) && !exponents_of(weight).are_finite() ? Program() : program_for(num_threads());
      claim.state_bytes += packed_.numel();
    } else {
      weight_read_ = fusing::add_read(claim, args.weight);
      claim.may_decline = needs_finite_weights(conv_);
    }
    if (!is_channels_last(claim.writes.front())) {
      sums_at_ = fusing::add_scratch(claim, static_cast<std::int64_t>(given_.target.get_size()));
    }
    scratch_at_ = fusing::add_scratch(claim, program_.scratch_bytes());
  }

  bool is_possible() const { return static_cast<bool>(program_); }

  Outcome operator()(const FusedCall& call) const {
    const Tensor& weight = packed_.defined() ? packed_ : call.reads[weight_read_];
    if (!packed_.defined() && needs_finite_weights(conv_) && !exponents_of(weight).are_finite())
      return Outcome::declined;
    const Program& program = program_now();
    const Tensor more = program.scratch_bytes() > program_.scratch_bytes()
                            ? Tensor::allocate({program.scratch_bytes()}, DType::uint8)
                            : Tensor();
    epilogue_.prepare(call);

    const Tensor& input = call.reads[input_read_];
    const Tensor& target = call.writes.front();
    const std::int64_t columns = conv_.groups * conv_.filters;
    const std::int64_t rows = target.numel() / columns;
    const std::int64_t rows_at_a_time = rows / conv_.batch * images_;
    const auto* source = static_cast<const float*>(input.raw_data());
    for (std::int64_t row = 0; row < rows; row += rows_at_a_time, source += input.numel() / conv_.batch * images_) {
      float* const sums = sums_at_ ? fusing::scratch_at<float>(call, *sums_at_)
                                   : static_cast<float*>(target.raw_data()) + (row * columns);
      const std::array<Argument, 4> arguments{
          {{DNNL_ARG_SRC, source},
           {DNNL_ARG_WEIGHTS, weight.raw_data()},
           {DNNL_ARG_DST, sums},
           {DNNL_ARG_BIAS, bias_read_ ? call.reads[*bias_read_].raw_data() : nullptr}}};
      program.execute(std::span(arguments).first(bias_read_ ? 4 : 3),
                      more.defined() ? more.raw_data() : fusing::scratch_at<void>(call, scratch_at_));
      if (epilogue_.empty() && !sums_at_) continue;
      parallel_for(rows_at_a_time, divide_up(8192, columns), [&](std::int64_t first, std::int64_t end) {
        epilogue_.finish(call, sums + (first * columns), columns, {row + first, 0, end - first, columns});
      });
    }
    return Outcome::done;
  }

 private:
  /// The programs for other thread counts than that of the capture.
  struct Others {
    std::mutex mutex;
    std::map<int, Program> by_threads;
  };

  Program program_for(int threads) const {
    return {threads, [&] { return describe(conv_, bias_, given_, wanted_); }};
  }

  const Program& program_now() const {
    const int threads = available_threads();
    if (threads == program_.threads()) return program_;
    const ForkGate::Scope no_fork;
    const std::scoped_lock lock(others_->mutex);
    auto found = others_->by_threads.find(threads);
    if (found == others_->by_threads.end()) found = others_->by_threads.emplace(threads, other_program(threads)).first;
    return found->second ? found->second : program_;
  }

  /// It may prefer its weights in another layout, into which it then reorders them.
  Program other_program(int threads) const {
    if (Program same = program_for(threads)) return same;
    return {threads, [&] {
              return describe(conv_, bias_, given_, {wanted_.source, preferred(given_.weights), wanted_.target});
            }};
  }

  Convolution conv_;  ///< for its sizes
  std::int64_t images_;
  std::size_t input_read_;
  fusing::Epilogue<float> epilogue_;
  Layout bias_;
  ConvolutionLayouts given_;
  ConvolutionLayouts wanted_;
  Program program_;
  std::unique_ptr<Others> others_ = std::make_unique<Others>();
  Tensor packed_;
  std::size_t weight_read_ = 0;
  std::optional<std::size_t> bias_read_;
  std::optional<std::int64_t> sums_at_;  ///< in the scratch memory, unless the sums can lie in the claim's write
  std::int64_t scratch_at_ = 0;
};

void fuse(FusionGraph& graph) {
  if (!fusing::has_large_convolution(graph)) return;
  fusing::keep_channels_last(graph);
  for (NodeId id = 0; id < graph.size(); ++id) {
    const auto args = fusing::match_convolution(graph, id);
    if (!args) continue;
    const Tensor& result = graph.result(id);
    const Convolution conv(*args, result);
    if (result.numel() > kMaxElements || !can_describe(conv, *args) || !fusing::repays_packing(graph, conv, *args))
      continue;
    Claim claim{.label = "convolution", .nodes = {id}, .reads = {}, .writes = {}};
    Layer layer(graph, claim, *args, result);
    if (layer.is_possible()) graph.claim(claim, std::move(layer));
  }
}

}  // namespace
}  // namespace opdock::onednn

OPDOCK_REGISTER(registrar) { opdock::add_fuser<opdock::onednn::fuse>(registrar, {.priority = 10}); }

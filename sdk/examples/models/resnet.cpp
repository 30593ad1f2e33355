// Classifies pictures with ResNet-18 or ResNet-34, from the weights that timm publishes.
#include <functional>
#include <opdock/opdock.hpp>

#include "host.hpp"

namespace {

using opdock::Tensor;
using opdock::to_text;

class ResNet {
 public:
  explicit ResNet(const Options& options) : weights_(options) {}

  /// From normalised pictures, [batch, 3, height, width], to a logit per class.
  Tensor operator()(const Tensor& pictures) {
    // With the channels innermost, convolutions are a little faster. Every op below keeps that order.
    Tensor x = permute(contiguous(permute(pictures, {0, 2, 3, 1})), {0, 3, 1, 2});
    x = max_pool2d(relu_(convolve(x, "conv1", "bn1", 2)), 3, 2, 1);
    for (int stage = 1; stage <= 4; ++stage) {
      x = block(x, to_text("layer", stage, ".0."), stage == 1 ? 1 : 2);
      for (int next = 1; weights_.has(to_text("layer", stage, ".", next, ".conv1.weight")); ++next) {
        x = block(x, to_text("layer", stage, ".", next, "."), 1);
      }
    }
    return linear(flatten(adaptive_avg_pool2d(x, 1), 1), weights_["fc.weight"], weights_["fc.bias"]);
  }

  /// The same for pictures of the example's shape, with the weights packed and the layers fused.
  opdock::CapturedPlan<> plan_for(const Tensor& example) {
    return opdock::capture({.constants = weights_.all()}, *this, example);
  }

 private:
  Tensor block(const Tensor& x, const std::string& name, std::int64_t stride) {
    const Tensor inner = relu_(convolve(x, name + "conv1", name + "bn1", stride));
    const Tensor shortcut = stride == 1 ? x : convolve(x, name + "downsample.0", name + "downsample.1", stride);
    return relu_(add_(convolve(inner, name + "conv2", name + "bn2", 1), shortcut));
  }

  /// A convolution and its batch norm.
  Tensor convolve(const Tensor& x, const std::string& name, const std::string& norm, std::int64_t stride) {
    const Tensor& filters = weights_[name + ".weight"];
    return batch_norm(conv2d(x, filters, {}, stride, filters.size(-1) / 2), weights_[norm + ".running_mean"],
                      weights_[norm + ".running_var"], weights_[norm + ".weight"], weights_[norm + ".bias"]);
  }

  Weights weights_;
};

nlohmann::json classify(const Options& options) {
  ResNet network(options);
  std::function<Tensor(const Tensor&)> model = std::ref(network);
  // A capture costs more than it saves in a single pass.
  if (options.count > 1) model = network.plan_for(options.input);
  Tensor logits;
  std::vector<double> seconds;
  while (std::ssize(seconds) < options.count) {
    const auto start = std::chrono::steady_clock::now();
    logits = to(model(options.input), opdock::kCpu);
    seconds.push_back(seconds_since(start));
  }
  if (!options.logits_file.empty()) opdock::save_tensor(options.logits_file, logits);

  const auto [probabilities, classes] = topk(softmax(select(logits, 0, 0)), 5);
  return {{"classes", opdock::to_vector<std::int64_t>(classes)},
          {"probabilities", opdock::to_vector<float>(probabilities)},
          {"seconds", seconds}};
}

}  // namespace

int main(int argc, char** argv) {
  return run_host(argc, argv, "Gives the five likeliest classes of the first picture in a normalised batch.", classify);
}

// Continues a prompt with GPT-2, from the weights that Hugging Face publishes.
#include <algorithm>
#include <opdock/opdock.hpp>

#include "host.hpp"

namespace {

using opdock::Tensor;
using opdock::to_text;

class Gpt2 {
 public:
  /// It will be given `capacity` tokens in all.
  Gpt2(const Options& options, const nlohmann::json& config, std::int64_t capacity)
      : weights_(options),
        prefix_(weights_.has("transformer.wte.weight") ? "transformer." : ""),
        width_(config.at("n_embd")),
        heads_(config.at("n_head")),
        epsilon_(config.at("layer_norm_epsilon")) {
    const Tensor& positions = weight("wpe.weight");
    if (capacity > positions.size(0)) {
      throw std::length_error(to_text("the model takes ", positions.size(0), " tokens in all, not ", capacity));
    }
    if (heads_ < 1) throw std::invalid_argument("'n_head' must be positive");
    cache_ = opdock::empty({config.at("n_layer").get<std::int64_t>(), 2, heads_, capacity, width_ / heads_},
                           positions.dtype(), options.device);
  }

  /// The logits of the token that follows `tokens`: the prompt at first, and then one at a time.
  Tensor operator()(const Tensor& tokens) {
    Tensor x = embedding(tokens, weight("wte.weight")) + narrow(weight("wpe.weight"), 0, seen_, tokens.size(0));
    for (std::int64_t layer = 0; layer < cache_.size(0); ++layer) {
      const std::string name = to_text("h.", layer, ".");
      const Tensor attended = attend(project(normalise(x, name + "ln_1"), name + "attn.c_attn"), layer);
      add_(x, project(attended, name + "attn.c_proj"));
      const Tensor hidden = gelu(project(normalise(x, name + "ln_2"), name + "mlp.c_fc"), "tanh");
      add_(x, project(hidden, name + "mlp.c_proj"));
    }
    seen_ += tokens.size(0);
    return linear(normalise(select(x, 0, -1), "ln_f"), weight("wte.weight"));
  }

 private:
  /// Each row of `packed` holds a token's query, key and value. The last two join the cache.
  Tensor attend(const Tensor& packed, std::int64_t layer) const {
    const std::int64_t count = packed.size(0);
    const Tensor parts = permute(reshape(packed, {count, 3, heads_, -1}), {1, 2, 0, 3});
    const Tensor known = narrow(select(cache_, 0, layer), 2, 0, seen_ + count);
    copy_(narrow(known, 2, seen_, count), narrow(parts, 0, 1, 2));
    const Tensor mixed = scaled_dot_product_attention(select(parts, 0, 0), select(known, 0, 0), select(known, 0, 1), {},
                                                      0, /*is_causal=*/count > 1);
    return reshape(transpose(mixed, 0, 1), {count, width_});
  }

  Tensor project(const Tensor& x, const std::string& name) {
    return addmm(weight(name + ".bias"), x, weight(name + ".weight"));
  }
  Tensor normalise(const Tensor& x, const std::string& name) {
    return layer_norm(x, {width_}, weight(name + ".weight"), weight(name + ".bias"), epsilon_);
  }
  const Tensor& weight(const std::string& name) { return weights_[prefix_ + name]; }

  Weights weights_;
  std::string prefix_;
  std::int64_t width_;
  std::int64_t heads_;
  double epsilon_;
  Tensor cache_;  ///< [layer, key or value, head, token, feature]
  std::int64_t seen_ = 0;
};

/// Models with other settings have weights of the same names and shapes, and would run with wrong results.
void require_usual_settings(const nlohmann::json& config) {
  const nlohmann::json usual{{"activation_function", "gelu_new"},
                             {"scale_attn_weights", true},
                             {"scale_attn_by_inverse_layer_idx", false},
                             {"tie_word_embeddings", true}};
  for (const auto& [name, value] : usual.items()) {
    if (config.value(name, value) == value) continue;
    throw std::invalid_argument(to_text("'", name, "' must be ", value.dump(), ", got ", config.at(name).dump()));
  }
}

nlohmann::json generate(const Options& options) {
  Tensor next = options.input;
  if (next.ndim() != 1 || next.numel() == 0) throw std::invalid_argument("the prompt must be a list of some tokens");
  const nlohmann::json config = read_config(options);
  require_usual_settings(config);
  const nlohmann::json last_tokens = config.value("eos_token_id", nlohmann::json());  // null, one, or a list
  Gpt2 model(options, config, next.size(0) + options.count - 1);

  std::vector<std::int64_t> tokens;
  std::vector<Tensor> kept_logits;
  std::vector<double> seconds;
  do {
    const auto start = std::chrono::steady_clock::now();
    const Tensor logits = model(next);
    next = argmax(logits, 0, /*keepdim=*/true);
    tokens.push_back(item(next).to<std::int64_t>());
    seconds.push_back(seconds_since(start));
    if (!options.logits_file.empty()) kept_logits.push_back(to(logits, opdock::kCpu));
  } while (std::ssize(tokens) < options.count && std::ranges::count(last_tokens, nlohmann::json(tokens.back())) == 0);

  if (!options.logits_file.empty()) opdock::save_tensor(options.logits_file, opdock::stack(kept_logits));
  return {{"tokens", tokens}, {"seconds", seconds}};
}

}  // namespace

int main(int argc, char** argv) {
  return run_host(argc, argv, "Adds up to --count tokens to a prompt, each the likeliest.", generate);
}

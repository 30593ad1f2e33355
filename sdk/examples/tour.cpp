// A tour of opdock: one transformer block on made-up data, and which kernel served each of its ops.
#include <algorithm>
#include <cmath>
#include <iomanip>
#include <iostream>
#include <opdock/opdock.hpp>
#include <random>
#include <string_view>
#include <vector>

namespace {

using opdock::Tensor;

constexpr std::int64_t kTokens = 128;
constexpr std::int64_t kWidth = 512;

/// Seeded noise, scaled so that a product with it keeps its input's size.
Tensor noise(std::int64_t rows, std::int64_t columns) {
  static std::mt19937 engine;  // NOLINT(bugprone-random-generator-seed): every run tells the same story
  std::normal_distribution<float> normal(0, 1 / std::sqrt(static_cast<float>(columns)));
  std::vector<float> values(rows * columns);
  std::ranges::generate(values, [&] { return normal(engine); });
  return opdock::tensor(values, {rows, columns});
}

struct Block {
  Tensor projection = noise(3 * kWidth, kWidth);
  Tensor up = noise(4 * kWidth, kWidth);
  Tensor down = noise(kWidth, 4 * kWidth);

  Tensor attend(const Tensor& x) const {
    const std::vector<Tensor> parts = chunk(linear(layer_norm(x, {kWidth}), projection), 3, -1);
    const Tensor scores = matmul(parts[0], transpose(parts[1], 0, 1));
    return x + matmul(softmax(scores / std::sqrt(kWidth)), parts[2]);
  }

  Tensor feed_forward(const Tensor& x) const { return x + linear(gelu(linear(layer_norm(x, {kWidth}), up)), down); }
};

void show(const opdock::CandidateInfo& served) {
  using Route = opdock::CandidateInfo::Route;
  if (served.route == Route::composite) return;  // Views and the like need no kernel.
  std::cout << "  " << std::left << std::setw(12) << served.op << std::setw(10) << name(served.dtype) << std::setw(8)
            << served.plugin << (served.route == Route::decomposed ? "by its decomposition" : served.variant);
  if (served.rank > 0) std::cout << "  (" << explain(served.op, opdock::kCpu, served.dtype)[0].plugin << " declined)";
  std::cout << '\n';
}

/// Runs `compute` with each op's kernel shown as it is called.
template <class Compute>
Tensor watch(std::string_view title, Compute compute) {
  std::cout << '\n' << title << '\n';
  const opdock::Observer observer(show);
  return compute();
}

void tour() {
  std::cout << "\nopdock " << opdock_api->version << " holds no kernels; the plugins that it finds serve every op.\n"
            << "Each line below gives an op, its dtype, the plugin that served it, and the instruction set.\n";

  const Block block;
  const Tensor tokens = noise(kTokens, kWidth);
  const Tensor attended = watch("Attention over 128 tokens of 512 features:", [&] { return block.attend(tokens); });
  const Tensor output = watch("The feed-forward layer:", [&] { return block.feed_forward(attended); });
  std::cout << output << '\n';

  const Tensor quarter_turn = opdock::tensor({0, -1, 1, 0}, {2, 2});
  const Tensor half_turn = watch("Each dtype has its own kernels:", [&] { return matmul(quarter_turn, quarter_turn); });
  std::cout << half_turn << '\n';

  std::cout << "\nA mistake is a typed exception that names its cause:\n";
  try {
    matmul(tokens, tokens);
  } catch (const opdock::ValueError& error) {
    std::cout << "  " << error.what() << '\n';
  }
  std::cout << "\nNext, try `tools/dev exec opdock explain softmax`. This program is sdk/examples/tour.cpp.\n";
}

}  // namespace

int main() {
  try {
    tour();
  } catch (const std::exception& error) {
    std::cerr << "opdock-tour: " << error.what() << '\n';
    return 1;
  }
}

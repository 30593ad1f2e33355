#include "layers.hpp"

#include <opdock/families/channels_last.hpp>
#include <opdock/generator.hpp>
#include <opdock/ops/initializers.hpp>

#include "contest.hpp"

namespace opdock::bench {

Tensor random_operand(IntSpan shape, DType dtype, bool channels_last) {
  const Tensor flat = Tensor::allocate({count_elements(shape)}, dtype);
  return uniform_(flat, -1, 1, 0, 0, 1, Generator(flat.numel()))
      .as_strided(shape, channels_last ? channels_last_strides(shape) : contiguous_strides(shape));
}

void enter_layer(const std::string& contest, const std::string& side, const std::function<Work()>& prepare) {
  const auto run = [=](benchmark::State& state) {
    const Work work = prepare();
    if (!work) {
      state.SkipWithMessage("it has no kernel for this");
      return;
    }
    work();
    for ([[maybe_unused]] auto iteration : state) work();
  };
  benchmark::RegisterBenchmark(contest + "/" + side, run)->UseRealTime();
}

const char* enter_contests() {
  enter_convolutions();
  enter_transformers();
  return "0.02s";
}

}  // namespace opdock::bench

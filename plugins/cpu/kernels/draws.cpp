// The random ops whose elements are independent.
#include <algorithm>
#include <cstdint>
#include <opdock/args/draws.hpp>
#include <opdock/plugin.hpp>
#include <opdock/sampling/truncated_normal.hpp>

#include "random/chunks.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

using sampling::BitsFor;

template <class Body>
void in_precision_of(const Tensor& result, Body body) {
  visit_dtype<dtypes::floating.without(dtypes::half)>(widened(result.dtype()), body);
}

void random_bits(const args::random_bits& args, const Tensor& result) {
  const std::int64_t words = result.numel() * size_of(result.dtype()) / 4;
  const Tensor as_words = result.dtype() == DType::int32 ? result : result.as_strided({words}, {1}, 0, DType::int32);
  draw_chunks<std::int32_t, std::int32_t>(args.generator.state(), {}, as_words, 1,
                                          [](const auto chunk) { std::copy_n(chunk.bits, chunk.count, chunk.output); });
}

void random_uniform(const args::random_uniform& args, const Tensor& result) {
  in_precision_of(result, [&]<class T>() {
    draw_each<T>(args.generator.state(), result, 1, sampling::Uniform<T>(args.a, args.b, sampling::stored_dtype(args)));
  });
}

void random_normal(const args::random_normal& args, const Tensor& result) {
  in_precision_of(result, [&]<class T>() {
    draw_chunks<T, BitsFor<T>>(args.generator.state(), {}, result, 2, [&](const auto chunk) {
      const sampling::Normal<T> normal(args.mean, args.std);
      for (std::int64_t index = 0; index < chunk.count; index += 2 * Twin<T>::kLanes) {
        const auto [for_radius, for_angle] = load_pairs(chunk.bits + index);
        store_pairs<T>(chunk.output + index, normal(for_radius, for_angle));
      }
    });
  });
}

void random_trunc_normal(const args::random_trunc_normal& args, const Tensor& result) {
  in_precision_of(result, [&]<class T>() {
    draw_each<T>(args.generator.state(), result, 2,
                 sampling::TruncatedNormal<T>(args.mean, args.std, args.a, args.b, sampling::stored_dtype(args)));
  });
}

void random_integers(const args::random_integers& args, const Tensor& result) {
  const sampling::Integers integers(args.low, args.high);
  if (!integers.is_wide()) {
    draw_each<std::int64_t>(args.generator.state(), result, 1, integers);
    return;
  }
  draw_chunks<std::int64_t, std::int64_t, 2>(args.generator.state(), {}, result, 1, [integers](const auto chunk) {
    for (std::int64_t index = 0; index < chunk.count; index += Twin<std::int64_t>::kLanes) {
      const auto [lower, upper] = load_pairs(chunk.bits + (2 * index));
      store_twin(chunk.output + index, integers(lower, upper));
    }
  });
}

void random_drop(const args::random_drop& args, const Tensor& result) {
  in_precision_of(result, [&]<class T>() {
    draw_chunks<T, std::int32_t>(args.generator.state(), args.input, result, 1, [&](const auto chunk) {
      const sampling::Dropout<T> drop(args.p);
      for (std::int64_t index = 0; index < chunk.count; index += Twin<T>::kLanes) {
        const Twin<T> given = load_twin<T>(chunk.input + index);
        store_twin(chunk.output + index, drop(given, load_twin<BitsFor<T>>(chunk.bits + index)));
      }
    });
  });
}

void bernoulli(const args::bernoulli& args, const Tensor& result) {
  in_precision_of(result, [&]<class T>() {
    draw_for_each<T>(
        args.generator.state(), args.input, result, 1,
        [](Twin<T> p, Twin<BitsFor<T>> bits) OPDOCK_INLINED { return sampling::bernoulli<T>(p, bits); },
        [](Twin<T> p) OPDOCK_INLINED { return sampling::is_probability(p); }, sampling::kBadProbability);
  });
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  registrar.add_kernel<cpu::random_bits>(args::random_bits::kDTypes);
  registrar.add_kernel<cpu::random_uniform>(dtypes::floating);
  registrar.add_kernel<cpu::random_normal>(dtypes::floating);
  registrar.add_kernel<cpu::random_trunc_normal>(dtypes::floating);
  registrar.add_kernel<cpu::random_integers>(args::random_integers::kDTypes);
  registrar.add_kernel<cpu::random_drop>(dtypes::floating);
  registrar.add_kernel<cpu::bernoulli>(dtypes::floating);
}

#pragma once

#include <atomic>
#include <chrono>
#include <cstddef>
#include <opdock/ops/binary.hpp>
#include <opdock/ops/sampling.hpp>
#include <opdock/ops/shapes.hpp>
#include <spice/args.hpp>
#include <thread>
#include <tuple>

namespace spice::rules {

using opdock::Tensor;

inline Tensor packed(const args::pack& args) { return opdock::stack(args.tensors, args.axis); }

inline Tensor blended(const args::blend& args) {
  if (args.tensors.empty() || args.tensors.size() != args.weights.size()) {
    opdock::fail<opdock::ValueError>("it needs tensors, and a weight for each");
  }
  Tensor total = opdock::mul(args.tensors[0], args.weights[0]);
  for (std::size_t index = 1; index < args.tensors.size(); ++index) {
    const Tensor term = opdock::mul(args.tensors[index], args.weights[index]);
    total = args.mode == args::blend::Mode::sum ? opdock::add(total, term) : opdock::maximum(total, term);
  }
  return total;
}

inline std::tuple<Tensor, Tensor> sifted(const args::sift& args) {
  return {opdock::maximum(args.input, 0), opdock::minimum(args.input, 0)};
}

inline Tensor sprinkled(const args::sprinkle& args) {
  return opdock::add(args.input, opdock::rand_like(args.input, args.generator));
}

inline bool is_answered(const args::simmer& args) {
  const std::atomic_ref first(*args.input.data<float>());
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::duration<double>(args.seconds);
  first = 1;
  while (first == 1 && std::chrono::steady_clock::now() < deadline) std::this_thread::yield();
  return first != 1;
}

}  // namespace spice::rules

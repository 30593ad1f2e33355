// `to_dense`, and the sum of a sparse and a strided tensor. Each stretch of the result is filled, and gets its entries
// while it is in the cache.
#include <algorithm>
#include <array>
#include <bit>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <opdock/args/sparse_arithmetic.hpp>
#include <opdock/args/sparse_construction.hpp>
#include <opdock/plugin.hpp>

#include "copy/copy.hpp"
#include "order/buffer.hpp"
#include "sparse/positions.hpp"
#include "work.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::sparse {
namespace {

using Scatter = void (*)(const void* values, const std::int64_t* positions, std::int64_t count, void* dense);

template <std::int64_t Size>
void assign_at(const void* values, const std::int64_t* positions, std::int64_t count, void* dense) {
#pragma GCC unroll 4
  for (std::int64_t at = 0; at < count; ++at) {
    std::memcpy(static_cast<std::byte*>(dense) + (positions[at] * Size),
                static_cast<const std::byte*>(values) + (at * Size), Size);
  }
}

template <class T>
void add_at(const void* values, const std::int64_t* positions, std::int64_t count, void* dense) {
#pragma GCC unroll 4
  for (std::int64_t at = 0; at < count; ++at)
    static_cast<T*>(dense)[positions[at]] += static_cast<const T*>(values)[at];
}

/// `background` has the result's elements before the entries come, or is undefined for zeros.
void densify(const Tensor& sparse, const Tensor& background, Scatter scatter, const Tensor& result) {
  constexpr std::int64_t kBatch = 512;
  const Dims strides = contiguous_strides(result.shape());
  const Positions entries(sparse, strides);
  const std::int64_t size = size_of(result.dtype());
  const auto* const values = static_cast<const std::byte*>(sparse.values().raw_data());
  auto* const dense = static_cast<std::byte*>(result.raw_data());
  const std::int64_t element_work = size + (32 * entries.count() / result.numel());
  parallel_for(result.numel(), grain_for(2 * element_work), [&](std::int64_t filled, std::int64_t end) {
    const auto fill_up_to = [&](std::int64_t position) {
      if (position == filled) return;
      if (background.defined()) {
        copy_run(run_at(background, filled), run_at(result, filled), position - filled);
      } else {
        std::memset(dense + (filled * size), 0, (position - filled) * size);
      }
      filled = position;
    };
    const Buffer<std::int64_t> positions(kBatch);
    const std::int64_t last = entries.first_from(end, 0, entries.count());
    for (std::int64_t entry = entries.first_from(filled, 0, last); entry < last; entry += kBatch) {
      const std::int64_t count = std::min(kBatch, last - entry);
      entries.copy(entry, entry + count, positions.data());
      fill_up_to(positions[count - 1] + 1);
      scatter(values + (entry * size), positions.data(), count, dense);
    }
    fill_up_to(end);
  });
}

void to_dense(const args::to_dense_sparse& args, const Tensor& result) {
  constexpr std::array kBySize{assign_at<1>, assign_at<2>, assign_at<4>, assign_at<8>, assign_at<16>};
  densify(args.input, {}, kBySize[std::countr_zero(static_cast<std::uint64_t>(size_of(result.dtype())))], result);
}

template <class Args>
Outcome add_to_dense(const Args& args, const Tensor& result) {
  if (args.alpha.template to<double>() != 1) return Outcome::declined;
  const bool is_first = args.input.is_sparse();
  densify(is_first ? args.input : args.other, is_first ? args.other : args.input,
          result.dtype() == DType::float32 ? add_at<float> : add_at<double>, result);
  return Outcome::done;
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA::sparse

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  registrar.add_kernel<cpu::sparse::to_dense>(dtypes::all);
  registrar.add_kernel<cpu::sparse::add_to_dense<args::add_sparse_dense>>(DType::float32 | DType::float64);
  registrar.add_kernel<cpu::sparse::add_to_dense<args::add_dense_sparse>>(DType::float32 | DType::float64);
}

// What the machine allows: moving the bytes of the large `add` with no arithmetic, and oneDNN with no dispatch.
#include <cstring>
#include <oneapi/dnnl/dnnl.hpp>
#include <opdock/opdock.hpp>

#include "contest.hpp"

namespace opdock::bench {
namespace {

/// `add` reads two tensors and writes one.
constexpr std::int64_t kTrafficBytes = 3 * kLargeCount * sizeof(float);
constexpr std::int64_t kPageBytes = 4096;

/// Four streams at once, a cache line at a time, since one stream does not fill the memory's queues.
std::uint64_t read_all(const std::uint8_t* bytes, std::int64_t count) {
  std::uint64_t seen = 0;
  const std::int64_t quarter = count / 4;
  for (std::int64_t offset = 0; offset < quarter; offset += 64) {
    for (std::int64_t stream = 0; stream < 4; ++stream) seen += bytes[(stream * quarter) + offset];
  }
  return seen;
}

auto prepare_read() {
  return [source = ones({kTrafficBytes}, DType::uint8)] {
    parallel_for(kTrafficBytes / kPageBytes, 1, [&](std::int64_t begin, std::int64_t end) {
      benchmark::DoNotOptimize(
          read_all(source.data<std::uint8_t>() + (begin * kPageBytes), (end - begin) * kPageBytes));
    });
  };
}

auto prepare_copy() {
  return [source = ones({kTrafficBytes / 2}, DType::uint8), target = zeros({kTrafficBytes / 2}, DType::uint8)] {
    parallel_for(source.numel(), kPageBytes, [&](std::int64_t begin, std::int64_t end) {
      std::memcpy(target.data<std::uint8_t>() + begin, source.data<std::uint8_t>() + begin, end - begin);
    });
  };
}

auto prepare_onednn() {
  using dnnl::memory;
  const dnnl::engine engine(dnnl::engine::kind::cpu, 0);
  const memory::desc layout({kMatrixSize, kMatrixSize}, memory::data_type::f32, memory::format_tag::ab);
  const dnnl::matmul product({engine, layout, layout, layout});
  const Tensor matrices = reshape(sin(arange(3.0 * kMatrixSize * kMatrixSize)), {3, -1});
  const auto matrix = [&](int index) { return memory(layout, engine, select(matrices, 0, index).raw_data()); };
  const std::unordered_map<int, memory> operands{
      {DNNL_ARG_SRC, matrix(0)}, {DNNL_ARG_WEIGHTS, matrix(1)}, {DNNL_ARG_DST, matrix(2)}};
  return [product, operands, keep_alive = matrices, stream = dnnl::stream(engine)]() mutable {
    product.execute(stream, operands);
    stream.wait();
  };
}

}  // namespace

void enter_limits() {
  enter("add_2^24/memory_read", prepare_read);
  enter("add_2^24/memory_copy", prepare_copy);
  enter("matmul_1024/onednn", prepare_onednn);
}

}  // namespace opdock::bench

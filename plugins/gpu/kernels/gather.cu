// `gather`, `index_select`, `index_static` and `embedding`: reading through indices.
#include <cstddef>
#include <cstdint>
#include <opdock/args/indexing.hpp>
#include <opdock/args/lookups.hpp>
#include <opdock/gpu/kernel.hpp>

#include "indexing/addresses.hpp"

namespace opdock::gpu::indexing {
namespace {

constexpr int kFewDimensions = 4;

/// Each thread has all its reads under way before it stores the first.
template <class Word, class Walk, int Items>
struct ReadWords {
  static constexpr int kThreads = 256;

  Walk addresses;
  const std::byte* input;
  Word* result;
  std::int64_t count;

  OPDOCK_GPU void operator()(Thread thread) const {
    const std::int64_t first = (thread.block * kThreads * Items) + thread.index;
    Word words[Items];
    OPDOCK_UNROLL
    for (int item = 0; item < Items; ++item) {
      const std::int64_t position = std::min(first + (std::int64_t{item} * kThreads), count - 1);
      words[item] = *reinterpret_cast<const Word*>(input + addresses.at(position).indexed);
    }
    OPDOCK_UNROLL
    for (int item = 0; item < Items; ++item) {
      const std::int64_t position = first + (std::int64_t{item} * kThreads);
      if (position < count) result[position] = words[item];
    }
  }
};

Outcome read_walk(Queue& queue, const IndexedWalk& walk, const Tensor& input, const Tensor& result) {
  if (walk.indices().size() > kMostIndices) return Outcome::declined;
  const std::int64_t size = size_of(input.dtype());
  Dimensions dimensions(walk, size, [](int) { return true; });
  const std::int64_t word = dimensions.count_words(walk, input, result);
  const std::int64_t count = result.numel() * size / word;
  const auto launch = [&]<class Walk, int Items>() {
    visit_word(word, [&]<class Word>() {
      queue.launch_threads(divide_up(count, Items),
                           ReadWords<Word, Walk, Items>{Walk(queue, walk, dimensions, size), data<std::byte>(input),
                                                        data<Word>(result), count});
    });
  };
  if (walk.indices().size() == 1 && dimensions.shape.rank() <= kFewDimensions) {
    launch.operator()<Addresses<1, kFewDimensions>, 4>();
  } else {
    launch.operator()<Addresses<kMostIndices>, 1>();
  }
  return Outcome::done;
}

template <class Args>
Outcome read_indexed(Queue& queue, const Args& args, const Tensor& result) {
  return read_walk(queue, IndexedWalk(args, args.input, result), args.input, result);
}

void embed(Queue& queue, const args::embedding& args, const Tensor& result) {
  read_walk(queue, IndexedWalk(args, args.weight, result), args.weight, result);
}

}  // namespace
}  // namespace opdock::gpu::indexing

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  using gpu::indexing::read_indexed;
  gpu::add_kernel<read_indexed<args::gather>>(registrar, dtypes::all, kAnyInputStrides);
  gpu::add_kernel<read_indexed<args::index_select>>(registrar, dtypes::all, kAnyInputStrides);
  gpu::add_kernel<read_indexed<args::index_static>>(registrar, dtypes::all, kAnyInputStrides);
  gpu::add_kernel<gpu::indexing::embed>(registrar, dtypes::all, kAnyInputStrides);
}

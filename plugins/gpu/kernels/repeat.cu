// `repeat_interleave_static`. Each word of the result searches the running totals of the counts for its source.
#include <cstdint>
#include <opdock/args/repeats.hpp>
#include <opdock/gpu/kernel.hpp>
#include <opdock/ops/binary.hpp>
#include <opdock/ops/scans.hpp>

namespace opdock::gpu {
namespace {

/// A slice is all that one position holds in the later dimensions.
struct Repeats {
  const void* input;
  void* result;
  const std::int64_t* ends;
  std::int64_t positions;
  std::int64_t words;
  Divider slice_words;
  Divider size;
};

template <class Word>
struct Repeat : Repeats {
  OPDOCK_GPU void operator()(Thread thread) const {
    if (thread.global >= words) return;
    const Divider::Result slice = slice_words.divide(thread.global);
    const Divider::Result row = size.divide(slice.quotient);
    std::int64_t low = 0;
    for (std::int64_t high = positions - 1; low < high;) {
      const std::int64_t middle = low + ((high - low) >> 1);
      const bool is_later = ends[middle] <= row.remainder;
      low = is_later ? middle + 1 : low;
      high = is_later ? high : middle;
    }
    const std::int64_t source = (row.quotient * positions + low) * slice_words.divisor() + slice.remainder;
    store_pack(static_cast<Word*>(result) + thread.global, load_pack<1>(static_cast<const Word*>(input) + source));
  }
};

void repeat(Queue& queue, const args::repeat_interleave_static& args, const Tensor& result) {
  const Tensor ends = cumsum(clamp(args.repeats, 0, args.size), 0);
  const std::int64_t slice_bytes = count_elements(result.shape().subspan(args.dim + 1)) * size_of(result.dtype());
  const std::uintptr_t bits = reinterpret_cast<std::uintptr_t>(args.input.raw_data()) |
                              reinterpret_cast<std::uintptr_t>(result.raw_data()) | slice_bytes | kPackBytes;
  const auto word_bytes = static_cast<std::int64_t>(bits & -bits);
  const Repeats kernel{args.input.raw_data(),
                       result.raw_data(),
                       data<std::int64_t>(ends),
                       ends.numel(),
                       result.numel() * size_of(result.dtype()) / word_bytes,
                       Divider(slice_bytes / word_bytes),
                       Divider(args.size)};
  visit_size(word_bytes, [&]<class Word>() { queue.launch_threads(kernel.words, Repeat<Word>{kernel}); });
}

}  // namespace
}  // namespace opdock::gpu

OPDOCK_REGISTER(registrar) { opdock::gpu::add_kernel<opdock::gpu::repeat>(registrar, opdock::dtypes::all); }

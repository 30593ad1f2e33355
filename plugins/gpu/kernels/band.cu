// `tril`, `triu` and `matrix_band_part`. A pack that keeps nothing is not read, and one that loses nothing stays in
// place.
#include <algorithm>
#include <cstdint>
#include <opdock/families/band.hpp>
#include <opdock/gpu/kernel.hpp>

namespace opdock::gpu {
namespace {

/// A word is an element, or one part of a complex one.
struct BandWords {
  const void* input;
  void* result;
  std::int64_t count;
  Divider row_words;
  Divider rows;
  std::int64_t lowest;
  std::int64_t highest;
  int part_bits;
  bool aligned;
};

template <class Word>
struct KeepBand : BandWords {
  static constexpr int kPack = kPackSize<Word>;

  OPDOCK_GPU void operator()(Thread thread) const {
    const std::int64_t first = thread.global * kPack;
    if (first >= count) return;
    const Word* const from = static_cast<const Word*>(input) + first;
    Word* const to = static_cast<Word*>(result) + first;
    const unsigned kept = kept_from(first);
    if (from == to && kept == (1U << kPack) - 1) return;
    if (!aligned || count - first < kPack) {
      OPDOCK_NO_UNROLL
      for (int each = 0; each < kPack && each < count - first; ++each)
        to[each] = (kept >> each & 1) != 0 ? from[each] : 0;
      return;
    }
    Pack<Word> words{};
    if (kept != 0) words = load_pack<kPack>(from);
    OPDOCK_UNROLL
    for (int each = 0; each < kPack; ++each) words[each] = (kept >> each & 1) != 0 ? words[each] : 0;
    store_pack(to, words);
  }

  /// A bit for each word of a pack, which may span several rows.
  OPDOCK_GPU unsigned kept_from(std::int64_t first) const {
    const Divider::Result place = row_words.divide(first);
    const std::int64_t width = row_words.divisor();
    std::int64_t row = rows.divide(place.quotient).remainder;
    const auto below = [](std::int64_t word) {
      return (1U << std::min(std::max(word, std::int64_t{0}), std::int64_t{kPack})) - 1;
    };
    unsigned kept = 0;
    OPDOCK_NO_UNROLL
    for (std::int64_t start = -place.remainder; start < kPack; start += width) {
      const std::int64_t begin = start + (row + lowest) * (1 << part_bits);
      const std::int64_t end = start + (row + highest + 1) * (1 << part_bits);
      kept |= below(end) & below(start + width) & ~below(begin) & ~below(start);
      row = row + 1 == rows.divisor() ? 0 : row + 1;
    }
    return kept;
  }
};

void keep(const Queue& queue, const Band& band, const Tensor& input, const Tensor& result) {
  const int part_bits = category(result.dtype()) == Category::complex ? 1 : 0;
  const BandWords kernel{input.raw_data(),
                         result.raw_data(),
                         result.numel() << part_bits,
                         Divider(band.columns << part_bits),
                         Divider(band.rows),
                         band.lowest,
                         band.highest,
                         part_bits,
                         is_aligned(input.raw_data(), kPackBytes) && is_aligned(result.raw_data(), kPackBytes)};
  visit_size(size_of(real_part(result.dtype())), [&]<class Word>() {
    if constexpr (sizeof(Word) <= 8)
      queue.launch_threads(divide_up(kernel.count, kPackSize<Word>), KeepBand<Word>{kernel});
  });
}

template <class Args>
void keep_band(Queue& queue, const Args& args, const Tensor& result) {
  keep(queue, band_of(args), args.input, result);
}

template <class Args>
void keep_band_in_place(Queue& queue, const Args& args) {
  keep(queue, band_of(args), args.input, args.input);
}

}  // namespace
}  // namespace opdock::gpu

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  constexpr DTypeSet kServed = args::tril::kDTypes;
  gpu::add_kernel<gpu::keep_band<args::tril>>(registrar, kServed);
  gpu::add_kernel<gpu::keep_band<args::triu>>(registrar, kServed);
  gpu::add_kernel<gpu::keep_band<args::matrix_band_part>>(registrar, kServed);
  gpu::add_kernel<gpu::keep_band_in_place<args::tril_>>(registrar, kServed);
  gpu::add_kernel<gpu::keep_band_in_place<args::triu_>>(registrar, kServed);
}

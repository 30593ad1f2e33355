// `cat` and `stack`, with one launch for many pieces. Neighbouring threads write neighbouring words of the result.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <opdock/families/joining.hpp>
#include <opdock/gpu/kernel.hpp>
#include <span>

namespace opdock::gpu {
namespace {

constexpr std::size_t kFewPieces = 8;
constexpr std::size_t kMostPieces = 64;
constexpr int kWordsEach = 4;

/// Strides and columns count words, and columns start at the first piece.
template <std::size_t Capacity>
struct Pieces {
  JoinedPiece whole;
  Divider columns;
  std::int64_t words;
  int count;
  JoinedPiece pieces[Capacity];
};

template <class Word, std::size_t Capacity>
struct Join : Pieces<Capacity> {
  OPDOCK_GPU void operator()(Thread thread) const {
    constexpr int kStep = kThreadsOf<Join>;
    Pack<Word, 1> held[kWordsEach];
    Word* targets[kWordsEach];
    OPDOCK_UNROLL
    for (int each = 0; each < kWordsEach; ++each) {
      targets[each] = nullptr;
      const std::int64_t word = (thread.block * kWordsEach + each) * kStep + thread.index;
      if (word >= this->words) continue;
      const auto [row, column] = this->columns.divide(word);
      int found = 0;
      OPDOCK_UNROLL
      for (int reach = Capacity / 2; reach > 0; reach /= 2) {
        if (found + reach < this->count && this->pieces[found + reach].start <= column) found += reach;
      }
      const JoinedPiece& piece = this->pieces[found];
      // A gap belongs to a tensor that was copied by itself.
      if (column - piece.start >= piece.columns) continue;
      held[each] = load_pack<1>(word_of(piece, row, column - piece.start));
      targets[each] = word_of(this->whole, row, column);
    }
    OPDOCK_UNROLL
    for (int each = 0; each < kWordsEach; ++each) {
      if (targets[each] != nullptr) store_pack(targets[each], held[each]);
    }
  }

  OPDOCK_GPU static Word* word_of(const JoinedPiece& piece, std::int64_t row, std::int64_t column) {
    return static_cast<Word*>(piece.data) + row * piece.row_stride + column * piece.column_stride;
  }
};

/// How many elements can move as one word.
std::int64_t elements_in_word(std::int64_t size, const JoinedPiece& whole, std::span<const JoinedPiece> pieces) {
  std::uint64_t bytes = kPackBytes;
  const auto include = [&](const JoinedPiece& piece) {
    bytes |= reinterpret_cast<std::uintptr_t>(piece.data) | (piece.row_stride | piece.start | piece.columns) * size;
    if (piece.column_stride != 1) bytes |= size;
  };
  include(whole);
  for (const JoinedPiece& piece : pieces) include(piece);
  return static_cast<std::int64_t>(bytes & -bytes) / size;
}

template <std::size_t Capacity>
void join_group(const Queue& queue, std::int64_t rows, const JoinedPiece& whole, std::span<const JoinedPiece> pieces) {
  const std::int64_t size = size_of(queue.dtype());
  const std::int64_t per_word = elements_in_word(size, whole, pieces);
  const std::int64_t first = pieces.front().start;
  const std::int64_t columns = (pieces.back().start + pieces.back().columns - first) / per_word;
  Pieces<Capacity> kernel{whole, Divider(columns), rows * columns, static_cast<int>(pieces.size()), {}};
  kernel.whole.data = static_cast<std::byte*>(whole.data) + first * whole.column_stride * size;
  kernel.whole.row_stride /= per_word;
  std::transform(pieces.begin(), pieces.end(), kernel.pieces, [&](const JoinedPiece& piece) {
    return JoinedPiece{piece.data, piece.row_stride / per_word, piece.column_stride, (piece.start - first) / per_word,
                       piece.columns / per_word};
  });
  visit_size(size * per_word, [&]<class Word>() {
    queue.launch(divide_up(kernel.words, std::int64_t{kWordsEach} * kThreadsOf<Join<Word, Capacity>>),
                 entry_of<Join<Word, Capacity>>(), &kernel);
  });
}

template <class Args>
void join(Queue& queue, const Args& args, const Tensor& result) {
  const Joining joining(args, result);
  const auto is_whole = [&](const Tensor& tensor) { return is_aligned(tensor.raw_data(), size_of(queue.dtype())); };
  if (!is_whole(result) || !std::all_of(args.tensors.begin(), args.tensors.end(), is_whole)) {
    joining.copy_each();
    return;
  }
  joining.for_each_group<kMostPieces>(
      [&](std::int64_t rows, const JoinedPiece& whole, std::span<const JoinedPiece> pieces) {
        (pieces.size() <= kFewPieces ? join_group<kFewPieces> : join_group<kMostPieces>)(queue, rows, whole, pieces);
      });
}

}  // namespace
}  // namespace opdock::gpu

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  gpu::add_kernel<gpu::join<args::cat>>(registrar, dtypes::all, kAnyStrides);
  gpu::add_kernel<gpu::join<args::stack>>(registrar, dtypes::all, kAnyStrides);
}

#include "reductions.hpp"

#include <algorithm>

#include "world.hpp"

namespace opdock::mpi {
namespace {

using Parts = boost::container::small_vector<const std::byte*, 8>;

/// What a rank receives in one step is folded while it is still in the cache.
constexpr std::int64_t kStepBytes = 2 << 20;
constexpr std::int64_t kLeastSliceBytes = 16 << 10;
/// Two ranks swap this much whole where halves would need handshakes too, which saves a step.
constexpr std::int64_t kSwappedBytes = 32 << 10;
/// A multiple of every element's size.
constexpr std::int64_t kCacheLine = 64;

std::int64_t slice_bytes(std::int64_t total, int size) {
  const std::int64_t wanted = std::min(total, std::max(kLeastSliceBytes, kStepBytes / std::max(size - 1, 1)));
  return (wanted + kCacheLine - 1) / kCacheLine * kCacheLine;
}

/// Has each rank reduce one slice, of at most `slice` bytes, of what all ranks hold.
class SliceReducer {
 public:
  SliceReducer(const Group& group, std::int64_t slice, Fold fold)
      : group_(group), fold_(fold), slice_(slice), inbox_(Tensor::allocate({group.size(), slice}, DType::uint8)) {}

  /// `slice_for(rank)` is the Run of this rank's elements that `rank` reduces.
  template <class SliceFor>
  void reduce(SliceFor slice_for, std::byte* result) const {
    const Run own = slice_for(group_.rank());
    const auto inbox_for = [&](int peer) { return Run{start_of(inbox_) + (peer * slice_), own.bytes}; };
    group_.exchange(slice_for, inbox_for);
    Parts parts;
    for (int rank = 0; rank < group_.size(); ++rank) {
      parts.push_back(rank == group_.rank() ? own.start : inbox_for(rank).start);
    }
    fold_({parts.data(), parts.size()}, result, own.bytes);
  }

 private:
  const Group& group_;
  Fold fold_;
  std::int64_t slice_;
  Tensor inbox_;
};

void reduce_in_slices(const Group& group, Run all, Fold fold) {
  if (group.size() == 2 && all.bytes > 2 * kEagerBytes && all.bytes <= kSwappedBytes) {
    SliceReducer(group, all.bytes, fold).reduce([&](int /*rank*/) { return all; }, all.start);
    return;
  }
  const std::int64_t slice = slice_bytes((all.bytes + group.size() - 1) / group.size(), group.size());
  const SliceReducer reducer(group, slice, fold);
  for (std::int64_t done = 0; done < all.bytes; done += slice * group.size()) {
    const auto slice_for = [&](int rank) {
      const std::int64_t start = std::min(all.bytes, done + (rank * slice));
      return Run{all.start + start, std::min(slice, all.bytes - start)};
    };
    const Run own = slice_for(group.rank());
    reducer.reduce(slice_for, own.start);
    group.exchange([&](int /*peer*/) { return own; }, slice_for);
  }
}

}  // namespace

void reduce_for_all(const args::all_reduce& args, Fold fold) {
  const Turn group(args.group);
  const Tensor& tensor = args.tensor;
  const Meeting& meeting = group->meet(
      {.call = Call::on(Kind::all_reduce, tensor.dtype(), tensor.shape(), args.reduce), .data = contents_of(tensor)});
  if (group->size() == 1) return;
  if (meeting.carries(bytes_of(tensor))) {
    fold(meeting.data(), start_of(tensor), bytes_of(tensor));
  } else {
    reduce_in_slices(*group, {start_of(tensor), bytes_of(tensor)}, fold);
  }
}

void reduce_and_scatter(const args::reduce_scatter& args, Fold fold) {
  const Turn group(args.group);
  group->checked([&] { require_parts(args.input, args.output, group->size()); });
  const Tensor& output = args.output;
  const Meeting& meeting = group->meet(
      {.call = Call::on(Kind::reduce_scatter, output.dtype(), output.shape(), static_cast<Reduce>(args.reduce)),
       .data = contents_of(args.input)});
  const std::int64_t bytes = bytes_of(output);
  if (meeting.carries(bytes_of(args.input))) {
    Parts parts;
    for (const std::byte* input : meeting.data()) parts.push_back(input + (group->rank() * bytes));
    fold({parts.data(), parts.size()}, start_of(output), bytes);
    return;
  }
  const std::int64_t slice = slice_bytes(bytes, group->size());
  const SliceReducer reducer(*group, slice, fold);
  for (std::int64_t done = 0; done < bytes; done += slice) {
    const auto slice_for = [&](int rank) {
      return Run{start_of(args.input) + (rank * bytes) + done, std::min(slice, bytes - done)};
    };
    reducer.reduce(slice_for, start_of(output) + done);
  }
}

}  // namespace opdock::mpi

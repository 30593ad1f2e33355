// `scatter`, `scatter_add`, `index_add`, `index_copy` and `index_put_static_`, in place and into a copy.
#include <algorithm>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <opdock/args/indexing.hpp>
#include <opdock/gpu/kernel.hpp>
#include <opdock/ops/copies.hpp>

#include "indexing/writes.hpp"
#include "library/sort_pairs.hpp"

namespace opdock::gpu::indexing {
namespace {

/// Whether `dim` is one of the slices that are written whole.
bool is_within_slice(const IndexedWalk& walk, int dim) {
  return walk.indexed_strides[dim] != 0 && walk.repeats_indices(dim);
}

/// Holds the memory of a SortedWrites.
class WriteList {
 public:
  WriteList(Queue& queue, const IndexedWalk& walk, const Tensor& target, const Tensor& source) {
    const std::int64_t size = size_of(target.dtype());
    const Dimensions across(walk, size, [&](int dim) { return !is_within_slice(walk, dim); });
    const std::int64_t count = count_elements(across.shape);
    std::int64_t lowest = 0;
    std::uint64_t highest_key = 1;
    for (int dim = 0; dim < target.ndim(); ++dim) {
      const std::int64_t reach = (target.shape()[dim] - 1) * target.strides()[dim];
      lowest += std::min<std::int64_t>(reach, 0) * size;
      highest_key += std::abs(reach);
    }
    const int bits = 64 - std::countl_zero(highest_key);
    keys_ = queue.scratch({2, count}, bits <= 32 ? DType::uint32 : DType::uint64);
    sources_ = queue.scratch({2, count}, DType::int64);

    const ListWrites listing{Addresses<kMostIndices>(queue, walk, across, size),
                             {keys_.raw_data(), bits <= 32, std::countr_zero(static_cast<std::uint64_t>(size)), lowest},
                             data<std::int64_t>(sources_),
                             count};
    queue.launch_threads(count, listing);
    writes.keys = listing.keys;
    writes.count = count;
    writes.target = data<std::byte>(target);
    writes.source = data<std::byte>(source);
    writes.fault = listing.addresses.fault();
    bits <= 32 ? sort<std::uint32_t>(queue, bits) : sort<std::uint64_t>(queue, bits);
  }

  /// Gives the number of threads that the writes take.
  std::int64_t set_slices(const Dimensions& within) {
    const Layout<2> layout(within.shape, {within.indexed, within.dense});
    writes.slice = Offsets<2>(layout);
    writes.length = Divider(layout.numel());
    return writes.count * layout.numel();
  }

  SortedWrites writes;

 private:
  template <class Key>
  void sort(Queue& queue, int bits) {
    DoubleBuffer<Key> keys{data<Key>(keys_), data<Key>(keys_) + writes.count};
    DoubleBuffer<std::int64_t> sources{data<std::int64_t>(sources_), data<std::int64_t>(sources_) + writes.count};
    if (writes.count > 1) sort_pairs(queue, keys, sources, writes.count, bits);
    writes.keys.data = keys.current;
    writes.sources = sources.current;
  }

  Tensor keys_;
  Tensor sources_;
};

template <class T>
Wide<T> factor_from(const Scalar& alpha) {
  if constexpr (kIsComplex<T>) {
    const auto parts = alpha.to<std::complex<typename T::value_type>>();
    return {parts.real(), parts.imag()};
  } else {
    return alpha.to<Wide<T>>();
  }
}

/// Integers wrap, so their sign does not matter.
DType without_sign(DType dtype) {
  switch (dtype) {
    case DType::int8: return DType::uint8;
    case DType::int16: return DType::uint16;
    case DType::int32: return DType::uint32;
    case DType::int64: return DType::uint64;
    default: return dtype;
  }
}

void write_walk(Queue& queue, const IndexedWalk& walk, const Tensor& target, const Tensor& source, Combine combine,
                const Scalar& alpha) {
  WriteList list(queue, walk, target, source);
  Dimensions within(walk, size_of(target.dtype()), [&](int dim) { return is_within_slice(walk, dim); });
  if (combine == Combine::assign) {
    const std::int64_t word = within.count_words(walk, target, source);
    const std::int64_t threads = list.set_slices(within);
    visit_word(word, [&]<class Word>() { queue.launch_threads(threads, AssignLast<Word>{list.writes}); });
    return;
  }
  const std::int64_t threads = list.set_slices(within);
  const Tensor groups =
      queue.scratch({list.writes.count / kGroup, list.writes.length.divisor()}, widened(target.dtype()));
  constexpr DTypeSet kCombined = dtypes::all.without(dtypes::integer) | DType::uint8;
  visit_stored<kCombined>(without_sign(target.dtype()), [&]<class T>() {
    CombineRuns<T> kernel{list.writes,    data<Wide<T>>(groups),        factor_from<T>(alpha),
                          !is_one(alpha), combine == Combine::multiply, true};
    queue.launch_threads(groups.numel(), kernel);
    kernel.of_groups = false;
    queue.launch_threads(threads, kernel);
  });
}

template <class Args>
Outcome write_indexed(Queue& queue, const Args& args, const Tensor& target) {
  const IndexedWalk walk(args, target, source_of(args));
  if (walk.indices().size() > kMostIndices) return Outcome::declined;
  if (Args::kResultCount > 0) copy_(target, args.input);
  if (walk.count > 0) write_walk(queue, walk, target, source_of(args), combine_of(args), alpha_of(args));
  return Outcome::done;
}

template <class Args>
Outcome write_in_place(Queue& queue, const Args& args) {
  return write_indexed(queue, args, args.input);
}

template <class Args>
void add_writer(Registrar& registrar) {
  if constexpr (Args::kResultCount == 0) {
    add_kernel<write_in_place<Args>>(registrar, Args::kDTypes, kAnyStrides);
  } else {
    add_kernel<write_indexed<Args>>(registrar, Args::kDTypes, kAnyStrides);
  }
}

template <class... Args>
void add_writers(Registrar& registrar) {
  (add_writer<Args>(registrar), ...);
}

}  // namespace
}  // namespace opdock::gpu::indexing

OPDOCK_REGISTER(registrar) {
  namespace args = opdock::args;
  opdock::gpu::indexing::add_writers<args::scatter, args::scatter_, args::scatter_add, args::scatter_add_,
                                     args::index_add, args::index_add_, args::index_copy, args::index_copy_,
                                     args::index_put_static_>(registrar);
}

// A walk through indices as part of a kernel.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <opdock/families/indexing.hpp>
#include <opdock/gpu/kernel.hpp>
#include <string_view>

namespace opdock::gpu::indexing {

/// A call with more is left to the op's decomposition.
inline constexpr std::size_t kMostIndices = 4;

/// Some of the dimensions of a walk, with the strides of both tensors in bytes.
struct Dimensions {
  /// Those for which `is_wanted(dim)` holds.
  template <class Predicate>
  Dimensions(const IndexedWalk& walk, std::int64_t element_size, Predicate is_wanted) {
    for (int dim = 0; dim < walk.rank(); ++dim) {
      if (!is_wanted(dim)) continue;
      shape.push_back(walk.shape[dim]);
      indexed.push_back(walk.indexed_strides[dim] * element_size);
      dense.push_back(walk.dense_strides[dim] * element_size);
      for (std::size_t each = 0; each < walk.indices().size(); ++each) {
        indices[each].push_back(walk.indices()[each].strides[dim]);
      }
    }
  }

  /// Makes the last dimension count words in place of elements, so that contiguous slices move in wide ones. Gives the
  /// size of a word: the largest to which all of the walk is aligned.
  std::int64_t count_words(const IndexedWalk& walk, const Tensor& indexed_tensor, const Tensor& dense_tensor) {
    const std::int64_t size = size_of(indexed_tensor.dtype());
    const int last = walk.rank() - 1;
    const bool joins = walk.indexed_strides[last] == 1 && walk.dense_strides[last] == 1 && walk.repeats_indices(last);
    const std::int64_t run = joins ? walk.shape[last] * size : size;
    std::uint64_t bits = kPackBytes | run | reinterpret_cast<std::uintptr_t>(indexed_tensor.raw_data()) |
                         reinterpret_cast<std::uintptr_t>(dense_tensor.raw_data());
    for (int dim = 0; dim < (joins ? last : walk.rank()); ++dim) {
      bits |= (walk.indexed_strides[dim] | walk.dense_strides[dim]) * size;
    }
    for (const IndexedWalk::Index& index : walk.indices()) bits |= index.step * size;
    const auto word = static_cast<std::int64_t>(bits & -bits);
    if (!joins) {
      for (Dims* list : {&shape, &indexed, &dense}) list->push_back(0);
      for (std::size_t each = 0; each < walk.indices().size(); ++each) indices[each].push_back(0);
    }
    shape.back() = run / word;
    indexed.back() = dense.back() = word;
    return word;
  }

  Dims shape;
  Dims indexed;
  Dims dense;
  std::array<Dims, kMostIndices> indices;
};

/// As `visit_size`, but 16 bytes are aligned, and so move at once.
template <class Visit>
void visit_word(std::int64_t bytes, Visit visit) {
  visit_size(bytes, [&]<class Word>() {
    visit.template operator()<std::conditional_t<sizeof(Word) == kPackBytes, __uint128_t, Word>>();
  });
}

/// Where a position lies in both tensors, in bytes.
struct Address {
  std::int64_t indexed;
  std::int64_t dense;
};

/// For up to `Count` indices. Fewer of them and of dimensions make a launch quicker.
template <std::size_t Count, int MaxRank = OPDOCK_MAX_RANK>
class Addresses {
 public:
  Addresses(const Queue& queue, const IndexedWalk& walk, const Dimensions& dimensions, std::int64_t element_size)
      : count_(static_cast<int>(walk.indices().size())) {
    std::array<IntSpan, 2 + Count> strides{dimensions.indexed, dimensions.dense};
    for (int each = 0; each < count_; ++each) {
      const IndexedWalk::Index& index = walk.indices()[each];
      strides[2 + each] = dimensions.indices[each];
      indices_[each] = {index.tensor->raw_data(), index.range.lowest(), index.range.size, index.step * element_size,
                        index.tensor->dtype() == DType::int32};
    }
    offsets_ = Offsets<2 + Count, MaxRank>(Layout<2 + Count>(dimensions.shape, strides));
    fault_ = queue.fault(OPDOCK_INDEX_ERROR, message_for(walk.indices()[0].range.name));
  }

  const Fault& fault() const { return fault_; }

  /// An index out of range raises the fault, and counts as 0.
  OPDOCK_GPU Address at(std::int64_t position) const {
    const auto offsets = offsets_.at(position);
    Address address{offsets[0], offsets[1]};
    OPDOCK_UNROLL
    for (int each = 0; each < int{Count}; ++each) {
      if (each > 0 && each >= count_) break;
      const Index& index = indices_[each];
      const std::int64_t value = index.is_narrow ? static_cast<const std::int32_t*>(index.data)[offsets[2 + each]]
                                                 : static_cast<const std::int64_t*>(index.data)[offsets[2 + each]];
      if (value >= index.lowest && value < index.size) {
        address.indexed += (value < 0 ? value + index.size : value) * index.step;
      } else {
        fault_.raise(index.lowest, index.size - 1, value);
      }
    }
    return address;
  }

 private:
  /// A fault's message must be a literal.
  static const char* message_for(std::string_view argument) {
    if (argument == "indices") return "'indices' must be in [{}, {}], got {}";
    return argument == "input" ? "'input' must be in [{}, {}], got {}" : "'index' must be in [{}, {}], got {}";
  }

  struct Index {
    const void* data;
    std::int64_t lowest;
    std::int64_t size;
    std::int64_t step;
    bool is_narrow;
  };

  Offsets<2 + Count, MaxRank> offsets_;
  Index indices_[Count];
  int count_;
  Fault fault_;
};

}  // namespace opdock::gpu::indexing

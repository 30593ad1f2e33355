// The entries of either layout as one rising sequence of numbers.
#pragma once

#include <algorithm>
#include <cstdint>
#include <opdock/sparse.hpp>

#include "sparse/steps.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::sparse {

/// An entry's position is the sum of its indices times `strides`, which must rise as row-major ones do and end in 1.
class Positions {
 public:
  Positions(const Tensor& sparse, IntSpan strides)
      : starts_(sparse.layout() == TensorLayout::csr ? sparse.crow_indices().raw_data() : nullptr),
        indices_(indices_of(sparse).raw_data()),
        is_wide_(indices_of(sparse).dtype() == DType::int64),
        rows_(sparse.size(0)),
        nnz_(sparse.nnz()),
        strides_(strides) {}

  std::int64_t count() const { return nnz_; }

  std::int64_t operator[](std::int64_t entry) const {
    if (starts_ != nullptr) return (row_of(entry) * strides_[0]) + read(indices_, entry);
    std::int64_t position = 0;
    for (int dim = 0; dim < strides_.rank(); ++dim) position += read(indices_, (dim * nnz_) + entry) * strides_[dim];
    return position;
  }

  /// The first entry that is at `position` or later. It is known to be in [begin, end].
  std::int64_t first_from(std::int64_t position, std::int64_t begin, std::int64_t end) const {
    if (starts_ == nullptr) return first_where(begin, end, [&](std::int64_t at) { return (*this)[at] >= position; });
    const std::int64_t row = position / strides_[0];
    if (row >= rows_) return nnz_;
    return first_where(read(starts_, row), read(starts_, row + 1),
                       [&](std::int64_t at) { return read(indices_, at) >= position - (row * strides_[0]); });
  }

  /// Writes the positions of the entries in [begin, end), and garbage for up to a vector more.
  void copy(std::int64_t begin, std::int64_t end, std::int64_t* positions) const {
    if (begin == end) return;
    is_wide_ ? copy_typed<std::int64_t>(begin, end, positions) : copy_typed<std::int32_t>(begin, end, positions);
  }

 private:
  using Wide = Vec<std::int64_t>;

  std::int64_t read(const void* part, std::int64_t at) const {
    return is_wide_ ? static_cast<const std::int64_t*>(part)[at] : static_cast<const std::int32_t*>(part)[at];
  }

  std::int64_t row_of(std::int64_t entry) const {
    return first_where(0, rows_, [&](std::int64_t row) { return read(starts_, row + 1) > entry; });
  }

  template <class I, class Combine>
  static void fold(const I* indices, std::int64_t count, std::int64_t* positions, Combine combine) {
    for_each_vector<std::int64_t>(count, [&](std::int64_t at, auto... left) OPDOCK_INLINED {
      const auto some = packing::read<hn::Rebind<I, Wide::Tag>>(indices + at, left...);
      if constexpr (sizeof(I) == 8) {
        store(positions + at, combine(Wide(some), at));
      } else {
        store(positions + at, combine(Wide(hn::PromoteTo(Wide::Tag(), some)), at));
      }
    });
  }

  template <class I>
  void copy_typed(std::int64_t begin, std::int64_t end, std::int64_t* positions) const {
    const I* const indices = static_cast<const I*>(indices_) + begin;
    const std::int64_t count = end - begin;
    if (starts_ != nullptr) {
      const std::int64_t first = row_of(begin);
      const std::int64_t last = row_of(end - 1);
      const I* const ends = static_cast<const I*>(starts_) + 1;
      const std::int64_t stride = strides_[0];
      Staircase<std::int64_t> rows(positions, count);
      for (std::int64_t row = first; row < last; ++row) rows.step(ends[row] - begin, row * stride);
      rows.finish(last * stride);
      fold(indices, count, positions, [=](Wide some, std::int64_t at) { return load(positions + at) + some; });
      return;
    }
    const int last = strides_.rank() - 1;
    fold(indices + (last * nnz_), count, positions, [](Wide some, std::int64_t) { return some; });
    for (int dim = 0; dim < last; ++dim) {
      const Wide stride = strides_[dim];
      fold(indices + (dim * nnz_), count, positions,
           [=](Wide some, std::int64_t at) { return load(positions + at) + (some * stride); });
    }
  }

  const void* starts_;
  const void* indices_;
  bool is_wide_;
  std::int64_t rows_;
  std::int64_t nnz_;
  IntSpan strides_;
};

}  // namespace opdock::cpu::inline OPDOCK_ISA::sparse

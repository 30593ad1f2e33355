// The arguments of `cat` and `stack` as matrices that lie side by side in the result, for the kernels of any device.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <opdock/args/shapes.hpp>
#include <opdock/ops/copies.hpp>
#include <span>
#include <vector>

namespace opdock {

/// A tensor whose dimensions outside the joined one make its rows, and the others its columns.
struct JoinedPiece {
  void* data;
  std::int64_t row_stride;
  std::int64_t column_stride;
  std::int64_t start;  ///< the result's column at which it begins
  std::int64_t columns;
};

/// The result is not empty, and has the dtype of the tensors.
class Joining {
 public:
  Joining(const args::cat& args, const Tensor& result) : Joining(args.tensors, args.dim, false, result) {}
  Joining(const args::stack& args, const Tensor& result) : Joining(args.tensors, args.dim, true, result) {}

  /// Does the whole work with one `copy_` for each tensor.
  void copy_each() const {
    for_each_tensor([&](const Tensor& tensor, std::int64_t start) { copy(tensor, start); });
  }

  /// Calls `join(rows, whole, pieces)` for up to `Count` pieces at a time, in order, where `whole` is the result. A
  /// tensor whose strides make no matrix is copied here instead, or is made contiguous if it has no more than
  /// `packed_columns`, since writing so few of each row is slow.
  template <std::size_t Count, class Join>
  void for_each_group(const Join& join, std::int64_t packed_columns = 0) const {
    JoinedPiece whole{};
    if (!describe(result_, whole)) {
      copy_each();
      return;
    }
    std::array<JoinedPiece, Count> pieces;
    std::vector<Tensor> packed;
    std::size_t count = 0;
    const auto flush = [&] {
      if (count > 0) join(rows_, whole, std::span<const JoinedPiece>(pieces.data(), count));
      count = 0;
      packed.clear();
    };
    for_each_tensor([&](const Tensor& tensor, std::int64_t start) {
      JoinedPiece& piece = pieces[count];
      if (describe(tensor, piece) || (piece.columns <= packed_columns && result_.is_contiguous() &&
                                      describe(packed.emplace_back(contiguous(tensor)), piece))) {
        pieces[count++].start = start * inner_;
      } else {
        copy(tensor, start);
      }
      if (count == Count) flush();
    });
    flush();
  }

 private:
  Joining(const Tensors& tensors, std::int64_t dim, bool stacks, const Tensor& result)
      : tensors_(tensors), result_(result), dim_(dim), stacks_(stacks) {
    for (int each = result.ndim() - 1; each >= 0; --each) order_.push_back(each);
    if (!result.is_contiguous()) {
      std::ranges::sort(order_, {}, [&](std::int64_t each) { return std::abs(result.strides()[each]); });
    }
    std::int64_t* product = &inner_;
    for (const std::int64_t each : order_) {
      if (each == dim) {
        product = &rows_;
      } else {
        *product *= result.shape()[each];
      }
    }
  }

  template <class Visit>
  void for_each_tensor(const Visit& visit) const {
    std::int64_t start = 0;
    for (const Tensor& tensor : tensors_) {
      if (tensor.numel() == 0) continue;
      visit(tensor, start);
      start += stacks_ ? 1 : tensor.shape()[dim_];
    }
  }

  void copy(const Tensor& tensor, std::int64_t start) const {
    Dims strides(result_.strides());
    if (stacks_) strides.erase(dim_);
    copy_(result_.as_strided(tensor.shape(), strides, start * result_.strides()[dim_]), tensor);
  }

  /// False unless the rows step evenly through memory, and the columns too.
  bool describe(const Tensor& tensor, JoinedPiece& piece) const {
    const bool lacks_dim = tensor.ndim() < result_.ndim();
    piece.data = tensor.raw_data();
    piece.columns = inner_ * (lacks_dim ? 1 : tensor.shape()[dim_]);
    piece.row_stride = piece.columns;
    piece.column_stride = 1;
    if (tensor.is_contiguous() && result_.is_contiguous()) return true;

    std::int64_t* stride = &piece.column_stride;
    std::int64_t merged = 1;
    for (const std::int64_t each : order_) {
      const std::int64_t own = lacks_dim && each > dim_ ? each - 1 : each;
      if (!(lacks_dim && each == dim_) && tensor.shape()[own] > 1) {
        if (merged == 1) *stride = tensor.strides()[own];
        if (tensor.strides()[own] != *stride * merged) return false;
        merged *= tensor.shape()[own];
      }
      if (each == dim_) {
        stride = &piece.row_stride;
        merged = 1;
      }
    }
    return true;
  }

  const Tensors& tensors_;
  const Tensor& result_;
  std::int64_t dim_;
  bool stacks_;
  Dims order_;  ///< of the result's dimensions in memory, from the innermost
  std::int64_t rows_ = 1;
  std::int64_t inner_ = 1;  ///< the columns for each position along `dim_`
};

}  // namespace opdock

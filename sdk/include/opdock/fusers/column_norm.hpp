// A batch norm by running statistics, as a step of an Epilogue.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <opdock/args/norms.hpp>
#include <opdock/fusers/claims.hpp>
#include <opdock/fusers/row_layout.hpp>
#include <opdock/fusion.hpp>
#include <vector>

namespace opdock::fusing::inline OPDOCK_ISA {

/// It is not folded into the weights, which could then overflow or vanish, and would lose the centring.
template <class T>
class ColumnNorm {
 public:
  static bool takes(const args::batch_norm_inference& norm) {
    return std::ranges::all_of(parts_of(norm),
                               [](const Tensor& part) { return !part.defined() || part.dtype() == dtype_of<T>; });
  }

  ColumnNorm(const FusionGraph& graph, Claim& claim, const args::batch_norm_inference& norm)
      : columns_(norm.input.size(1)), eps_(static_cast<T>(norm.eps)) {
    const Parts parts = parts_of(norm);
    Parts constants;
    bool is_constant = true;
    for (std::size_t part = 0; part < parts.size(); ++part) {
      if (parts[part].defined()) is_constant &= (constants[part] = graph.constant(parts[part])).defined();
    }
    const std::int64_t bytes = 3 * columns_ * std::int64_t{sizeof(T)};
    if (is_constant) {
      table_.resize(3 * columns_);
      tabulate(constants, table_.data());
      claim.state_bytes += bytes;
      return;
    }
    scratch_ = add_scratch(claim, bytes);
    for (std::size_t part = 0; part < parts.size(); ++part) {
      if (parts[part].defined()) reads_[part] = add_read(claim, parts[part]);
    }
  }

  void prepare(const FusedCall& call) const {
    if (!table_.empty()) return;
    Parts parts;
    for (std::size_t part = 0; part < parts.size(); ++part) {
      if (reads_[part]) parts[part] = call.reads[*reads_[part]];
    }
    tabulate(parts, scratch_at<T>(call, scratch_));
  }

  /// `from` and `to` hold the tile row after row, and may be the same.
  void apply(const FusedCall& call, const T* from, const RowTile& tile, T* to) const {
    constexpr std::int64_t kGroup = 16;  // A loop of a fixed length is vectorised at -O2 too.
    const T* const centres = (table_.empty() ? scratch_at<T>(call, scratch_) : table_.data()) + tile.column;
    const T* const scales = centres + columns_;
    const T* const shifts = scales + columns_;
    const std::int64_t columns = tile.columns;
    for (std::int64_t row = 0; row < tile.rows; ++row, from += columns, to += columns) {
      const auto rescale = [&](std::int64_t at) {
#ifdef FP_FAST_FMA
        to[at] = std::fma(from[at] - centres[at], scales[at], shifts[at]);
#else
        to[at] = ((from[at] - centres[at]) * scales[at]) + shifts[at];
#endif
      };
      std::int64_t first = 0;
      for (; first + kGroup <= columns; first += kGroup) {
#ifndef __clang__
#pragma GCC ivdep
#endif
        for (std::int64_t at = 0; at < kGroup; ++at) rescale(first + at);
      }
      for (; first < columns; ++first) rescale(first);
    }
  }

 private:
  /// The mean, variance, weight and bias. The last two may be undefined.
  using Parts = std::array<Tensor, 4>;

  static Parts parts_of(const args::batch_norm_inference& norm) {
    return {norm.running_mean, norm.running_var, norm.weight ? *norm.weight : Tensor(),
            norm.bias ? *norm.bias : Tensor()};
  }

  /// Writes the centres, then the scales, then the shifts.
  void tabulate(const Parts& parts, T* table) const {
    const auto element = [&](std::size_t part, std::int64_t column, T otherwise) {
      const Tensor& tensor = parts[part];
      return tensor.defined() ? static_cast<const T*>(tensor.raw_data())[column * tensor.strides()[0]] : otherwise;
    };
    for (std::int64_t column = 0; column < columns_; ++column) {
      table[column] = element(0, column, 0);
      table[columns_ + column] = element(2, column, 1) / std::sqrt(element(1, column, 1) + eps_);
      table[(2 * columns_) + column] = element(3, column, 0);
    }
  }

  std::int64_t columns_;
  T eps_;
  std::vector<T> table_;  ///< empty unless all parts are constants
  std::int64_t scratch_ = 0;
  std::array<std::optional<std::size_t>, 4> reads_;
};

}  // namespace opdock::fusing::inline OPDOCK_ISA

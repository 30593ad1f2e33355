// Attention for a few queries, as in decoding. Keys and values are read once, as they are stored.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>

#include "attention/head.hpp"
#include "gemm/dots.hpp"
#include "gemm/flat_tiles.hpp"
#include "reduce/fold.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

inline constexpr std::int64_t kMostRowQueries = 4;

inline bool suits_rows(const AttentionHead& head) {
  return head.queries <= kMostRowQueries && (head.depth <= 1 || head.column_strides[AttentionHead::kKey] == 1) &&
         (head.width == 1 || head.column_strides[AttentionHead::kValue] == 1);
}

/// One thread's scratch memory and loops, for keys and values of type T.
template <class T>
class RowAttention {
  using S = Computed<T>;

 public:
  RowAttention(const AttentionHead& head, double scale)
      : head_(head),
        scale_(static_cast<S>(scale)),
        scratch_(Tensor::allocate({head.queries * (kKeys + head.depth + head.width)}, dtype_of<S>)),
        scores_{scratch_.data<S>(), kKeys, 1},
        queries_{scores_.at(head.queries, 0), head.depth, 1},
        sums_{queries_.at(head.queries, 0), head.width, 1} {}

  void attend(const HeadTiles& tiles) {
    const std::int64_t rows = head_.queries;
    copy_block(tiles.query, tile_of(queries_), rows, head_.depth);
    if (head_.depth > 0) scale_all<S>(queries_.data, rows * head_.depth, scale_);
    std::fill_n(sums_.data, rows * head_.width, S{0});
    peaks_.fill(kNoPeak<S>);
    totals_.fill(0);
    for (std::int64_t key = 0; key < head_.keys; key += kKeys) add(tiles, key, std::min(kKeys, head_.keys - key));
    for (std::int64_t row = 0; row < rows; ++row) scale_all(sums_.at(row, 0), head_.width, share_of<S>(totals_[row]));
    copy_block(tile_of(sums_), tiles.result, rows, head_.width);
  }

 private:
  static constexpr std::int64_t kKeys = 256;
  static constexpr std::int64_t kLanes = Vec<S>::kLanes;

  void add(const HeadTiles& tiles, std::int64_t first, std::int64_t keys) {
    const std::int64_t rows = head_.queries;
    const bool masked = tiles.mask.data != nullptr;
    if (masked && !start_from_mask(from_cell(tiles.mask, 0, first), keys)) return;
    gemm::multiply_dots<T>({rows, keys, head_.depth, queries_.read_only(),
                            matrix_of<T>(tiles.key).from(first, 0).transposed(),
                            masked ? scores_.read_only() : Matrix<const S>{}, scores_});
    for (std::int64_t row = 0; row < rows; ++row) weigh(row, head_.is_causal ? std::min(row + 1, keys) : keys, keys);
    gemm::multiply_flat_tiles<T>({rows, head_.width, keys, scores_.read_only(),
                                  matrix_of<T>(tiles.value).from(first, 0), sums_.read_only(), sums_});
  }

  /// False if the mask hides every key.
  bool start_from_mask(const OpdockTile& mask, std::int64_t keys) const {
    copy_block(mask, tile_of(scores_), head_.queries, keys);
    bool shows_any = false;
    for (std::int64_t row = 0; row < head_.queries; ++row) {
      shows_any |= make_additive(scores_.at(row, 0), keys, mask.dtype == to_c(DType::boolean));
    }
    return shows_any;
  }

  /// Turns a query's scores into weights, relative to its new peak, as its sums then are too.
  void weigh(std::int64_t row, std::int64_t visible, std::int64_t keys) {
    S* const scores = scores_.at(row, 0);
    const std::int64_t vectors = divide_up(keys, kLanes);
    std::fill(scores + visible, scores + vectors * kLanes, kHidden<S>);
    const Vec<S> before = peaks_[row];
    const Vec<S> peak = fold_lanes<Max<S>>(Max<S>::combine(
        before, fold_chained<Max<S>>(
                    vectors, [=](std::int64_t index) OPDOCK_INLINED { return load(scores + index * kLanes); })));
    Vec<S> total = 0;
    for (S* score = scores; score < scores + keys; score += kLanes) {
      const Vec<S> weight = attention_weight(load(score) - peak);
      store(score, weight);
      total += weight;
    }
    const Vec<S> decay = attention_weight(before - peak);
    if (totals_[row] != 0) scale_all(sums_.at(row, 0), head_.width, decay);
    peaks_[row] = first_lane(peak);
    totals_[row] = first_lane(fma(Vec<S>(totals_[row]), decay, fold_lanes<Add<S>>(total)));
  }

  const AttentionHead& head_;
  S scale_;
  Tensor scratch_;
  Matrix<S> scores_;
  Matrix<S> queries_;  ///< scaled
  Matrix<S> sums_;     ///< of the values so far, weighted relative to the peak
  std::array<S, kMostRowQueries> peaks_;
  std::array<S, kMostRowQueries> totals_;  ///< of those weights
};

}  // namespace opdock::cpu::inline OPDOCK_ISA

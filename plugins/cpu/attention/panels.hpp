// Attention for many queries. Each has a lane, so the scores and the weighted values are computed transposed: the
// softmax then never combines lanes, and keys and values are the left factors of the tile kernel, which takes any
// strides.
#pragma once

#include <algorithm>
#include <array>
#include <cstdint>
#include <cstdlib>

#include "attention/head.hpp"
#include "gemm/flat_tiles.hpp"
#include "gemm/tiles.hpp"
#include "reduce/fold.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {

/// One thread's scratch memory and loops. A query's result does not depend on which block of queries it is in.
template <class S>
class PanelAttention {
 public:
  /// The queries side by side in a panel.
  static constexpr std::int64_t kPanel = gemm::kTileColumns<S>;
  static constexpr std::int64_t kMostQueries = 256;

  /// It will be given up to `queries` at a time.
  PanelAttention(const AttentionHead& head, double scale, std::int64_t queries)
      : head_(head), scale_(static_cast<S>(scale)), panel_size_((head.depth + head.width + 2) * kPanel) {
    const std::int64_t keys = std::min(head.keys, kKeys);
    const std::int64_t panels = divide_up(queries, kPanel);
    scratch_ = Tensor::allocate({panels * panel_size_ + keys * (kPanel + head.depth + head.width)}, dtype_of<S>);
    scores_ = scratch_.data<S>() + panels * panel_size_;
    packed_keys_ = scores_ + keys * kPanel;
    packed_values_ = packed_keys_ + keys * head.depth;
  }

  /// Computes the queries from `first`, a multiple of kPanel, to `end`.
  void attend(const HeadTiles& tiles, std::int64_t first, std::int64_t end) const {
    const auto for_each_panel = [&](auto visit) {
      S* memory = static_cast<S*>(scratch_.raw_data());
      for (std::int64_t query = first; query < end; query += kPanel, memory += panel_size_) {
        S* const sums = memory + head_.depth * kPanel;
        S* const peaks = sums + head_.width * kPanel;
        visit(Panel{query, std::min(kPanel, end - query), memory, sums, peaks, peaks + kPanel});
      }
    };
    for_each_panel([&](const Panel& panel) { start(panel, tiles); });
    const std::int64_t keys = head_.is_causal ? std::min(head_.keys, end) : head_.keys;
    const bool reused = end - first > 2 * kPanel;
    for (std::int64_t key = 0; key < keys; key += kKeys) {
      const std::int64_t count = std::min(kKeys, keys - key);
      const Block block{key, count, as_factor(from_cell(tiles.key, key, 0), count, head_.depth, reused, packed_keys_),
                        as_factor(from_cell(tiles.value, key, 0), count, head_.width, reused, packed_values_)};
      for_each_panel([&](const Panel& panel) { add(panel, block, tiles.mask); });
    }
    for_each_panel([&](const Panel& panel) { finish(panel, tiles); });
  }

 private:
  /// The keys of a block: whole tiles, and whole panels, so that a causal diagonal starts with a block.
  static constexpr std::int64_t kKeys = kPanel <= 32 ? 96 : 192;
  static constexpr std::int64_t kLanes = Vec<S>::kLanes;

  /// Each array has rows of kPanel.
  struct Panel {
    std::int64_t first;
    std::int64_t count;
    S* queries;  ///< scaled
    S* sums;     ///< of the values so far, weighted relative to the peak
    S* peaks;
    S* totals;  ///< of those weights

    /// Whole vectors are computed. The lanes past the last query hold zeros, which are never slow.
    std::int64_t lanes() const { return divide_up(count, kLanes) * kLanes; }
  };

  struct Block {
    std::int64_t first;
    std::int64_t count;
    Matrix<const S> keys;
    Matrix<const S> values;
  };

  static OpdockTile panel_at(const S* rows) { return tile_of(Matrix<const S>{rows, kPanel, 1}); }

  /// Rows that lie far apart compete for a few sets of the cache, so they are packed if they are `reused`.
  static Matrix<const S> as_factor(const OpdockTile& tile, std::int64_t rows, std::int64_t columns, bool reused,
                                   S* buffer) {
    if (tile.dtype == to_c(dtype_of<S>) && !(reused && std::abs(tile.row_stride) != columns)) return matrix_of<S>(tile);
    const Matrix<const S> packed{buffer, columns, 1};
    copy_block(tile, tile_of(packed), rows, columns);
    return packed;
  }

  void start(const Panel& panel, const HeadTiles& tiles) const {
    if (panel.count < kPanel) std::fill_n(panel.queries, head_.depth * kPanel, S{0});
    copy_block(transposed(from_cell(tiles.query, panel.first, 0)), panel_at(panel.queries), head_.depth, panel.count);
    if (head_.depth > 0) scale_all<S>(panel.queries, head_.depth * kPanel, scale_);
    std::fill_n(panel.sums, head_.width * kPanel, S{0});
    std::fill_n(panel.peaks, kPanel, kNoPeak<S>);
    std::fill_n(panel.totals, kPanel, S{0});
  }

  [[gnu::noinline]] void add(const Panel& panel, const Block& block, const OpdockTile& mask) const {
    const std::int64_t visible = panel.first + panel.count - block.first;
    const std::int64_t keys = head_.is_causal ? std::min(block.count, visible) : block.count;
    const bool masked = mask.data != nullptr;
    if (keys <= 0 || (masked && !start_from_mask(from_cell(mask, panel.first, block.first), panel.count, keys))) return;
    const Matrix<S> scores{scores_, kPanel, 1};
    multiply({keys,
              panel.lanes(),
              head_.depth,
              block.keys,
              {panel.queries, kPanel, 1},
              masked ? scores.read_only() : Matrix<const S>{},
              scores});
    for (std::int64_t key = std::max(panel.first + 1, block.first); head_.is_causal && key < block.first + keys;
         ++key) {
      hide_first(scores.at(key - block.first, 0), key - panel.first);
    }
    for (std::int64_t lane = 0; lane < panel.count; lane += kLanes) weigh(panel, lane, keys);
    const Matrix<S> sums{panel.sums, kPanel, 1};
    multiply({head_.width, panel.lanes(), keys, block.values.transposed(), scores.read_only(), sums.read_only(), sums});
  }

  /// A panel that is not full gets taller tiles, of one vector.
  static void multiply(const MatrixProduct<S>& product) {
    if (product.columns == kPanel) return gemm::multiply_tiles(product);
    const auto& [rows, columns, depth, left, right, bias, result] = product;
    gemm::multiply_flat_columns<S, 8, 1>({rows, columns, depth, left, right, bias, result}, 0);
  }

  static void hide_first(S* scores, std::int64_t count) {
    for (std::int64_t lane = 0; lane < count; lane += kLanes) {
      store(scores + lane, where(first_lanes<S>(count - lane), Vec<S>(kHidden<S>), load(scores + lane)));
    }
  }

  /// False if the mask hides every key.
  bool start_from_mask(const OpdockTile& mask, std::int64_t queries, std::int64_t keys) const {
    const bool is_bool = mask.dtype == to_c(DType::boolean);
    if (mask.row_stride == 0) {
      std::array<S, kKeys> terms;
      copy_run(mask, run_at(terms.data()), keys);
      if (!make_additive(terms.data(), keys, is_bool)) return false;
      for (std::int64_t key = 0; key < keys; ++key) {
        for (std::int64_t lane = 0; lane < kPanel; lane += kLanes)
          store(scores_ + key * kPanel + lane, Vec<S>(terms[key]));
      }
      return true;
    }
    if (queries < kPanel) std::fill_n(scores_, keys * kPanel, is_bool ? S{0} : kHidden<S>);
    copy_block(transposed(mask), panel_at(scores_), keys, queries);
    return make_additive(scores_, keys * kPanel, is_bool);
  }

  struct Peak {
    using Lane = S;
    /// A NaN may be lost here, as its weight keeps it.
    static OPDOCK_LANEWISE Vec<S> combine(Vec<S> a, Vec<S> b) { return at_least(a, b); }
  };

  /// Turns the scores of one vector of queries into weights, relative to the new peaks, as the sums then are too.
  OPDOCK_LANEWISE void weigh(const Panel& panel, std::int64_t lane, std::int64_t keys) const {
    S* const scores = scores_ + lane;
    const Vec<S> before = load(panel.peaks + lane);
    const Vec<S> peak = Peak::combine(
        before, fold_chained<Peak>(keys, [=](std::int64_t key) OPDOCK_INLINED { return load(scores + key * kPanel); }));
    Vec<S> total = 0;
#pragma GCC unroll 2
    for (S* score = scores; score < scores + keys * kPanel; score += kPanel) {
      const Vec<S> weight = attention_weight(load(score) - peak);
      store(score, weight);
      total += weight;
    }
    const Vec<S> decay = attention_weight(before - peak);
    store(panel.peaks + lane, peak);
    const Vec<S> earlier = load(panel.totals + lane);
    store(panel.totals + lane, fma(earlier, decay, total));
    if (any_lane((before != peak) & (earlier != 0))) scale_sums(panel, lane, decay);
  }

  void scale_sums(const Panel& panel, std::int64_t lane, Vec<S> factor) const {
    S* const end = panel.sums + head_.width * kPanel;
    for (S* sums = panel.sums + lane; sums < end; sums += kPanel) store(sums, load(sums) * factor);
  }

  void finish(const Panel& panel, const HeadTiles& tiles) const {
    for (std::int64_t lane = 0; lane < panel.count; lane += kLanes) {
      scale_sums(panel, lane, share_of(load(panel.totals + lane)));
    }
    copy_block(transposed(panel_at(panel.sums)), from_cell(tiles.result, panel.first, 0), panel.count, head_.width);
  }

  const AttentionHead& head_;
  S scale_;
  std::int64_t panel_size_;
  Tensor scratch_;
  S* scores_;
  S* packed_keys_;
  S* packed_values_;
};

}  // namespace opdock::cpu::inline OPDOCK_ISA

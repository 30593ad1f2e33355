// The arguments of `attention` as a batch of strided matrices, for the kernels of any device.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <opdock/args/attention.hpp>
#include <span>

namespace opdock {

template <class Args>
double scale_of(const Args& args) {
  if (args.scale) return *args.scale;
  return 1 / std::sqrt(static_cast<double>(std::max<std::int64_t>(args.query.size(-1), 1)));
}

/// One head. Strides are in elements, and are zero along a size of one.
struct AttentionHead {
  enum Part : std::uint8_t { kQuery, kKey, kValue, kMask, kResult };
  static constexpr std::size_t kParts = 5;
  using Strides = std::array<std::int64_t, kParts>;

  std::int64_t queries;
  std::int64_t keys;   ///< may be zero; leaves out those that no query can see
  std::int64_t depth;  ///< of a query or key; may be zero
  std::int64_t width;  ///< of a value
  bool is_causal;
  Strides row_strides{};
  Strides column_strides{};
};

/// Heads that have one query each, and share their keys and values, become the queries of one head.
class BatchedAttention {
 public:
  struct Dim {
    std::int64_t size;
    AttentionHead::Strides strides;
  };

  AttentionHead head;

  BatchedAttention(const args::attention& args, const Tensor& result)
      : head{result.size(-2), args.key.size(-2), args.key.size(-1), result.size(-1), args.is_causal} {
    if (head.is_causal) head.keys = std::min(head.keys, head.queries);
    if (head.keys <= 1) head.is_causal = false;
    const std::array<const Tensor*, AttentionHead::kParts> parts{&args.query, &args.key, &args.value,
                                                                 args.attn_mask ? &*args.attn_mask : nullptr, &result};
    const auto strides_at = [&](int from_end) {
      AttentionHead::Strides strides{};
      for (std::size_t part = 0; part < parts.size(); ++part) {
        const Tensor* const tensor = parts[part];
        if (tensor == nullptr || from_end > tensor->ndim() || tensor->shape().end()[-from_end] == 1) continue;
        strides[part] = tensor->strides().end()[-from_end];
      }
      return strides;
    };
    head.column_strides = strides_at(1);
    head.row_strides = strides_at(2);
    for (int from_end = 3; from_end <= result.ndim(); ++from_end) {
      Dim dim{result.shape().end()[-from_end], strides_at(from_end)};
      if (from_end == 3 && args.enable_gqa) split_off_groups(dim, args.key.size(-3));
      add(dim);
    }
  }

  /// The innermost comes first, and none has a size of one.
  std::span<const Dim> dims() const { return {dims_.data(), rank_}; }

 private:
  /// Adds the heads of one group, and leaves `heads` to step from group to group.
  void split_off_groups(Dim& heads, std::int64_t groups) {
    Dim within{heads.size / groups, heads.strides};
    within.strides[AttentionHead::kKey] = within.strides[AttentionHead::kValue] = 0;
    add(within);
    heads.size = groups;
    for (const auto part : {AttentionHead::kQuery, AttentionHead::kMask, AttentionHead::kResult}) {
      heads.strides[part] *= within.size;
    }
  }

  void add(const Dim& dim) {
    if (dim.size == 1) return;
    if (head.queries > 1 || dim.strides[AttentionHead::kKey] != 0 || dim.strides[AttentionHead::kValue] != 0) {
      dims_[rank_++] = dim;
      return;
    }
    head.queries = dim.size;
    for (const auto part : {AttentionHead::kQuery, AttentionHead::kMask, AttentionHead::kResult}) {
      head.row_strides[part] = dim.strides[part];
    }
  }

  std::size_t rank_ = 0;
  std::array<Dim, OPDOCK_MAX_RANK> dims_;
};

}  // namespace opdock

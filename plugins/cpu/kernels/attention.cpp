// `attention`, a block of keys at a time.
#include <algorithm>
#include <cstdint>
#include <opdock/families/attention.hpp>
#include <opdock/plugin.hpp>

#include "attention/panels.hpp"
#include "attention/rows.hpp"
#include "batch.hpp"
#include "work.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

class Heads {
 public:
  Heads(const args::attention& args, const BatchedAttention& batch, const Tensor& result) {
    for (const BatchedAttention::Dim& dim : batch.dims()) batch_.add(dim.size, dim.strides);
    const auto tile = [&](const Tensor& tensor, AttentionHead::Part part) {
      return OpdockTile{tensor.raw_data(), batch.head.row_strides[part], batch.head.column_strides[part],
                        to_c(tensor.dtype())};
    };
    first_ = {tile(args.query, AttentionHead::kQuery), tile(args.key, AttentionHead::kKey),
              tile(args.value, AttentionHead::kValue),
              args.attn_mask ? tile(*args.attn_mask, AttentionHead::kMask) : OpdockTile{},
              tile(result, AttentionHead::kResult)};
  }

  std::int64_t count() const { return batch_.count(); }

  HeadTiles operator[](std::int64_t index) const {
    const AttentionHead::Strides offsets = batch_.offsets(index);
    return {advanced(first_.query, offsets[AttentionHead::kQuery]), advanced(first_.key, offsets[AttentionHead::kKey]),
            advanced(first_.value, offsets[AttentionHead::kValue]),
            advanced(first_.mask, offsets[AttentionHead::kMask]),
            advanced(first_.result, offsets[AttentionHead::kResult])};
  }

 private:
  Batch<AttentionHead::kParts> batch_;
  HeadTiles first_;
};

/// The work of one head for `queries`, as `grain_for` counts it.
template <class S>
std::int64_t work_of(const AttentionHead& head, std::int64_t queries) {
  const std::int64_t keys = std::min(head.keys, kBytesPerThread);
  return 4096 + (queries + 2) * (keys + 8) * (head.depth + head.width + 16) * std::int64_t{sizeof(S)};
}

template <class T>
void attend_by_rows(const AttentionHead& head, const Heads& heads, double scale) {
  parallel_for(heads.count(), grain_for(work_of<Computed<T>>(head, head.queries)),
               [&](std::int64_t begin, std::int64_t end) {
                 RowAttention<T> worker(head, scale);
                 for (std::int64_t index = begin; index < end; ++index) worker.attend(heads[index]);
               });
}

template <class S>
void attend_by_panels(const AttentionHead& head, const Heads& heads, double scale) {
  constexpr std::int64_t kPanel = PanelAttention<S>::kPanel;
  const std::int64_t panels = divide_up(head.queries, kPanel);
  std::int64_t blocks = divide_up(head.queries, PanelAttention<S>::kMostQueries);
  // Few heads are cut finer, until each thread has several blocks.
  if (const int threads = num_threads(); heads.count() % threads != 0) {
    blocks = std::clamp(divide_up(8 * std::int64_t{threads}, heads.count()), blocks, panels);
  }
  const std::int64_t most = std::min(divide_up(panels, blocks) * kPanel, head.queries);
  parallel_for(heads.count() * blocks, grain_for(work_of<S>(head, most)), [&](std::int64_t begin, std::int64_t end) {
    const PanelAttention<S> worker(head, scale, most);
    for (std::int64_t task = begin; task < end; ++task) {
      // Early and late blocks take turns, as causal ones differ in their work.
      const std::int64_t turn = task % blocks;
      const std::int64_t block = turn % 2 == 0 ? turn / 2 : blocks - 1 - turn / 2;
      worker.attend(heads[task / blocks], panels * block / blocks * kPanel,
                    std::min(panels * (block + 1) / blocks * kPanel, head.queries));
    }
  });
}

template <class T>
void attention(const args::attention& args, const Tensor& result) {
  const BatchedAttention batch(args, result);
  const Heads heads(args, batch, result);
  if (suits_rows(batch.head)) {
    attend_by_rows<T>(batch.head, heads, scale_of(args));
  } else {
    attend_by_panels<Computed<T>>(batch.head, heads, scale_of(args));
  }
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  for_each_dtype<dtypes::floating>(
      [&]<class T>() { registrar.add_kernel<cpu::attention<T>>(dtype_of<T>, {.takes = kAnyStrides}); });
}

// The one kernel of all elementwise work, and its launch. Each thread takes one pack of one row, so a function is
// compiled once for contiguous, broadcast and strided operands alike.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <cstring>
#include <opdock/gpu/elements.hpp>
#include <opdock/gpu/offsets.hpp>
#include <opdock/gpu/pack.hpp>
#include <opdock/gpu/queue.hpp>
#include <opdock/op.hpp>
#include <utility>

namespace opdock::gpu {

/// The dimensions, a row's among them, that a sweep takes once they are merged. More would slow every launch.
inline constexpr int kSweepRank = 5;

/// A number of any wide type, as part of a kernel.
struct AnyNumber {
  alignas(8) unsigned char bytes[16];

  template <class T>
  OPDOCK_ANYWHERE T as() const {
    T number;
    __builtin_memcpy(static_cast<void*>(&number), bytes, sizeof(T));
    return number;
  }
};

/// Where `K` operands and a result lie. In `strides` and `rows`, the result comes last.
template <std::size_t K>
struct Sweep {
  const void* operands[K];  ///< null for a number
  void* result;
  std::int64_t threads;
  std::int64_t row_length;
  std::int64_t strides[K + 1];
  Divider packs_per_row;
  AnyNumber numbers[K];
  Offsets<K + 1, kSweepRank - 1> rows;
};

/// As many as fill 16 bytes in the widest of the types.
template <class... Ts>
inline constexpr int kSweepPack = kPackBytes / std::max({sizeof(Ts)...});

namespace detail {

/// Whether a number is spread over a pack. A half type's is a float. For a pack of one, clang would choose between the
/// addresses of element and number, and so copy the whole kernel to the stack.
template <class T, int N>
inline constexpr bool kSpreadsNumber = !kIsHalf<T> && N > 1;

template <class T, int N, std::size_t K>
OPDOCK_GPU Packed<T, N> fetch(const Sweep<K>& plan, std::size_t k, std::int64_t offset, int count) {
  const auto* const data = static_cast<const T*>(plan.operands[k]);
  if (data != nullptr) return Packed<T, N>::gather(data + offset, plan.strides[k], count);
  Pack<T, N> pack{};
  if constexpr (kSpreadsNumber<T, N>) {
    OPDOCK_UNROLL
    for (int item = 0; item < N; ++item) pack[item] = plan.numbers[k].template as<T>();
  }
  return Packed<T, N>::of(pack);
}

template <class T, int N, std::size_t K>
OPDOCK_GPU Wide<T> operand_at(const Sweep<K>& plan, std::size_t k, const Packed<T, N>& packed, int item) {
  if constexpr (!kSpreadsNumber<T, N>) {
    const Wide<T> element = widen(packed.at(item));
    const Wide<T> number = widen(plan.numbers[k].template as<std::conditional_t<kIsHalf<T>, float, T>>());
    return plan.operands[k] != nullptr ? element : number;
  } else {
    return widen(packed.at(item));
  }
}

}  // namespace detail

/// Stores `function(Wide<In>...)`, converted to `Out`.
template <class Out, class... In, std::size_t... Index, class Function>
OPDOCK_GPU void sweep(const Sweep<sizeof...(In)>& plan, Thread thread, std::index_sequence<Index...>,
                      Function function) {
  constexpr std::size_t kResult = sizeof...(In);
  constexpr int kSize = kSweepPack<Out, In...>;
  if (thread.global >= plan.threads) return;
  std::int64_t first = thread.global * kSize;
  std::array<std::int64_t, kResult + 1> offsets{};
  if (plan.rows.rank() > 0) {
    const Divider::Result place = plan.packs_per_row.divide(thread.global);
    first = place.remainder * kSize;
    offsets = plan.rows.at(place.quotient);
  }
  const int count = pack_count<kSize>(plan.row_length - first);

  const auto finish = [&](const Packed<In, kSize>&... packed) {
    Pack<Out, kSize> results;
    OPDOCK_UNROLL
    for (int item = 0; item < kSize; ++item) {
      results[item] = convert<Out>(function(detail::operand_at(plan, Index, packed, item)...));
    }
    Out* const to = static_cast<Out*>(plan.result) + offsets[kResult] + first * plan.strides[kResult];
    scatter_pack(to, plan.strides[kResult], count, results);
  };
  finish(detail::fetch<In, kSize>(plan, Index, offsets[Index] + first * plan.strides[Index], count)...);
}

namespace detail {

inline void copy_on_device(const Tensor& target, const Tensor& source) {
  static constinit Op copy("copy_");
  copy.call({target, source});
}

/// The dimension of `layout` along which tensor `k` is contiguous, if the last is another and both are long. Else -1.
template <std::size_t K>
int transposed_dim(const Layout<K>& layout, std::size_t k) {
  constexpr std::int64_t kShortest = 16;
  const int last = layout.rank() - 1;
  if (last < 1 || layout[last].size < kShortest || std::abs(layout[last].strides[k]) <= 1) return -1;
  for (int dim = 0; dim < last; ++dim) {
    if (std::abs(layout[dim].strides[k]) == 1 && layout[dim].size >= kShortest) return dim;
  }
  return -1;
}

template <std::size_t K>
bool is_broadcast(const Layout<K>& layout, std::size_t k) {
  for (int dim = 0; dim < layout.rank(); ++dim) {
    if (layout[dim].strides[k] == 0) return true;
  }
  return false;
}

}  // namespace detail

template <std::size_t K>
using Operands = std::array<const Tensor*, K>;

/// In the result's order. An operand has the result's shape, or is a number in a 0-d tensor on the CPU.
template <std::size_t K>
Layout<K + 1> layout_of(const Operands<K>& operands, const Tensor& result) {
  std::array<IntSpan, K + 1> strides;
  for (std::size_t k = 0; k < K; ++k) strides[k] = operands[k]->strides();
  strides[K] = result.strides();
  Layout<K + 1> layout(result.shape(), strides);
  layout.sort_by(K);
  return layout;
}

/// Launches `entry`, a kernel that sweeps packs of `pack_size` and has the members of `kernel`, `plan` among them.
template <std::size_t K, class Members>
void launch_sweep(const Queue& queue, Entry entry, int pack_size, Members& kernel, const Operands<K>& operands,
                  const Tensor& result, bool may_copy = true) {
  // From this size on, it pays to turn a transposed operand round first, tile by tile.
  constexpr std::int64_t kLarge = std::int64_t{1} << 18;
  Layout<K + 1> layout = layout_of(operands, result);
  const bool too_deep = layout.rank() > kSweepRank;
  const auto needs_copy = [&](std::size_t k) {
    if (operands[k]->device().is_cpu()) return false;
    return too_deep ||
           (result.numel() >= kLarge && detail::transposed_dim(layout, k) >= 0 && !detail::is_broadcast(layout, k));
  };
  bool copies = too_deep;
  for (std::size_t k = 0; k < K; ++k) copies |= needs_copy(k);
  if (copies && may_copy) [[unlikely]] {
    const Tensor target = too_deep && !result.is_contiguous() ? queue.scratch(result.shape(), result.dtype()) : result;
    std::array<Tensor, K> aligned;
    Operands<K> chosen = operands;
    for (std::size_t k = 0; k < K; ++k) {
      if (!needs_copy(k)) continue;
      aligned[k] = target.allocate_like(operands[k]->dtype(), queue.device());
      detail::copy_on_device(aligned[k], *operands[k]);
      chosen[k] = &aligned[k];
    }
    launch_sweep(queue, entry, pack_size, kernel, chosen, target, false);
    if (target.handle() != result.handle()) detail::copy_on_device(result, target);
    return;
  }

  Sweep<K>& plan = kernel.plan;
  for (std::size_t k = 0; k < K; ++k) {
    const Tensor& operand = *operands[k];
    plan.operands[k] = operand.device().is_cpu() ? nullptr : operand.raw_data();
    if (operand.device().is_cpu()) std::memcpy(plan.numbers[k].bytes, operand.raw_data(), size_of(operand.dtype()));
  }
  plan.result = result.raw_data();
  const auto row = layout.take_last();
  plan.row_length = row.size;
  std::copy(row.strides.begin(), row.strides.end(), plan.strides);
  const std::int64_t packs = divide_up(row.size, pack_size);
  plan.threads = packs * layout.numel();
  if (layout.rank() > 0) plan.packs_per_row = Divider(packs);
  plan.rows = Offsets<K + 1, kSweepRank - 1>(layout);
  queue.launch(divide_up(plan.threads, entry.threads), entry, &kernel);
}

}  // namespace opdock::gpu

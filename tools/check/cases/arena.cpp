#include "cases/arena.hpp"

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <numeric>
#include <opdock/families/channels_last.hpp>

#include "cases/elements.hpp"

namespace opdock::cases {
namespace {

/// More than the widest vector, on each side of a tensor.
constexpr std::int64_t kGuardBytes = 128;

Dims strides_for(IntSpan shape, Layout layout, Random& random) {
  if (layout == Layout::channels_last) return channels_last_strides(shape);
  const int rank = shape.rank();
  Dims order(rank, 0);
  std::iota(order.begin(), order.end(), 0);
  if (layout == Layout::transposed && rank > 1) std::swap(order.back(), order[random.below(rank - 1)]);

  Dims strides(rank, 0);
  std::int64_t step = layout == Layout::stepped ? 2 + random.below(2) : 1;
  for (int position = rank - 1; position >= 0; --position) {
    strides[order[position]] = step;
    step *= std::max<std::int64_t>(shape[order[position]], 1) + (layout == Layout::padded ? 1 : 0);
  }
  if (rank > 0 && layout == Layout::broadcast) strides[random.below(rank)] = 0;
  if (rank > 0 && layout == Layout::reversed) {
    const std::int64_t chosen = 1 + random.below((std::int64_t{1} << rank) - 1);
    for (int dim = 0; dim < rank; ++dim) strides[dim] *= contains(chosen, dim) ? -1 : 1;
  }
  return strides;
}

Tensor view_at(const Tensor& block, std::int64_t byte, const Tensor& model, IntSpan strides) {
  return block.as_strided(model.shape(), strides, byte / size_of(model.dtype()), model.dtype());
}

Tensor copy_of_bytes(const Tensor& block) {
  Tensor copy = Tensor::allocate(block.shape(), DType::uint8);
  std::memcpy(copy.raw_data(), block.raw_data(), block.numel());
  return copy;
}

}  // namespace

const Tensor& Arena::allocate(std::int64_t bytes) {
  const Tensor& block = blocks_.emplace_back(Tensor::allocate({bytes + 2 * kGuardBytes}, DType::uint8)).live;
  std::memset(block.raw_data(), kGuardPattern, block.numel());
  return block;
}

Tensor Arena::place(const Tensor& model, Layout layout, Random& random) {
  const Dims strides = strides_for(model.shape(), layout, random);
  std::int64_t before = layout == Layout::shifted ? 1 : 0;
  std::int64_t after = 1;
  for (int dim = 0; dim < model.ndim(); ++dim) {
    (strides[dim] < 0 ? before : after) += std::abs(strides[dim]) * std::max<std::int64_t>(model.size(dim) - 1, 0);
  }
  const std::int64_t size = size_of(model.dtype());
  return view_at(allocate((before + after) * size), kGuardBytes + before * size, model, strides);
}

std::pair<Tensor, Tensor> Arena::place_overlapping(const Tensor& first, const Tensor& second, std::int64_t shift) {
  const auto bytes_of = [](const Tensor& tensor) { return tensor.numel() * size_of(tensor.dtype()); };
  const Tensor& block = allocate(std::max(bytes_of(first), bytes_of(second)) + std::abs(shift));
  const std::int64_t start = kGuardBytes + std::max<std::int64_t>(-shift, 0);
  return {view_at(block, start, first, contiguous_strides(first.shape())),
          view_at(block, start + shift, second, contiguous_strides(second.shape()))};
}

std::optional<std::int64_t> Arena::Block::offset_of(const Tensor& tensor) const {
  const auto offset =
      reinterpret_cast<std::intptr_t>(tensor.raw_data()) - reinterpret_cast<std::intptr_t>(live.raw_data());
  return offset >= 0 && offset < live.numel() ? std::optional(offset) : std::nullopt;
}

std::vector<Tensor> Arena::memory() const {
  std::vector<Tensor> runs(blocks_.size());
  std::ranges::transform(blocks_, runs.begin(), &Block::live);
  return runs;
}

void Arena::seal() {
  for (Block& block : blocks_) block.sealed = copy_of_bytes(block.live);
}

Tensor Arena::original(const Tensor& tensor) const {
  for (const Block& block : blocks_) {
    if (const auto offset = block.offset_of(tensor)) return view_at(block.sealed, *offset, tensor, tensor.strides());
  }
  return tensor;
}

std::optional<std::string> Arena::find_stray_write(std::span<const Tensor> written) const {
  for (const Block& block : blocks_) {
    const Tensor expected = copy_of_bytes(block.sealed);
    auto* const bytes = static_cast<std::byte*>(expected.raw_data());
    const auto* const live = static_cast<const std::byte*>(block.live.raw_data());
    bool holds_output = false;
    for (const Tensor& tensor : written) {
      if (!block.offset_of(tensor)) continue;
      holds_output = true;
      Cursor cursor(tensor);
      for (std::int64_t index = 0; index < tensor.numel(); ++index, cursor.advance()) {
        std::memcpy(bytes + (cursor.address() - live), cursor.address(), size_of(tensor.dtype()));
      }
    }
    if (std::memcmp(bytes, live, expected.numel()) == 0) continue;
    const auto offset = std::mismatch(bytes, bytes + expected.numel(), live).first - bytes - kGuardBytes;
    return to_text(holds_output ? "it wrote outside the elements of its output" : "it changed an input", ", at byte ",
                   offset, " of that tensor's memory");
  }
  return std::nullopt;
}

}  // namespace opdock::cases

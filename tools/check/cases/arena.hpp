// The memory of one case: its tensors in any layout, between guard bytes.
#pragma once

#include <cstdint>
#include <opdock/tensor.hpp>
#include <optional>
#include <span>
#include <string>
#include <vector>

#include "cases/random.hpp"

namespace opdock::cases {

enum class Layout : std::uint8_t {
  contiguous,
  shifted,     ///< contiguous, but not aligned for a vector
  transposed,  ///< dense, with the dimensions in another order
  padded,      ///< with gaps between the rows
  stepped,     ///< with gaps between the elements
  reversed,    ///< with negative strides
  broadcast,   ///< with a stride of zero; never written
  channels_last,
};

/// The value of each byte that nothing has written.
inline constexpr std::uint8_t kGuardPattern = 0xe5;

class Arena {
 public:
  /// A CPU tensor with the shape and dtype of `model`. It and its surroundings hold a pattern that no result does.
  Tensor place(const Tensor& model, Layout layout, Random& random);
  /// Contiguous tensors like the models, in the same memory. The second starts `shift` bytes after the first.
  std::pair<Tensor, Tensor> place_overlapping(const Tensor& first, const Tensor& second, std::int64_t shift);

  /// The runs of bytes in which the tensors lie, guards and all.
  std::vector<Tensor> memory() const;

  /// Records all memory as it is now.
  void seal();
  /// `tensor` as it was when sealed, with the same strides.
  Tensor original(const Tensor& tensor) const;
  /// Tells of a byte that has changed since, and is no element of `written`.
  std::optional<std::string> find_stray_write(std::span<const Tensor> written) const;

 private:
  struct Block {
    /// How many bytes into the block `tensor` starts, if it lies there.
    std::optional<std::int64_t> offset_of(const Tensor& tensor) const;

    Tensor live;
    Tensor sealed{};
  };

  const Tensor& allocate(std::int64_t bytes);

  std::vector<Block> blocks_;
};

}  // namespace opdock::cases

// A call's arguments, kept past the call, with gaps where its tensors were.
#pragma once

#include <array>
#include <cstddef>
#include <memory>
#include <opdock/generator.hpp>
#include <opdock/value.hpp>
#include <span>
#include <vector>

namespace opdock::core {

class HeldArgs {
 public:
  HeldArgs() = default;
  /// Copies lists and strings, and keeps generators alive. Of a tensor it keeps only how a sparse one is put together.
  explicit HeldArgs(std::span<const OpdockValue> values);

  /// Those of kind TENSOR and TENSORS point to nothing.
  std::span<const OpdockValue> values() const { return values_; }
  /// How many strided tensors the arguments had, counting each part of a sparse one.
  std::size_t tensor_count() const { return tensor_count_; }
  bool has_sparse() const { return !sparse_.empty(); }

 private:
  friend class BoundArgs;

  struct SparseForm {
    std::size_t first_part;
    TensorLayout layout;
    std::vector<std::int64_t> shape;
  };
  struct Owned;

  std::vector<OpdockValue> values_;
  std::size_t tensor_count_ = 0;
  std::vector<SparseForm> sparse_;
  std::shared_ptr<Owned> owned_;
};

/// The arguments again, with `tensors` in the gaps. It borrows from both.
class BoundArgs {
 public:
  BoundArgs(const HeldArgs& held, std::span<const Tensor> tensors);

  OpdockValue* data() { return values_.data(); }
  OpdockValue& operator[](std::size_t index) { return values_[index]; }

 private:
  void assemble(const HeldArgs& held, std::span<const Tensor> parts);

  std::array<OpdockValue, OPDOCK_MAX_ARGS> values_;
  std::vector<Tensor> whole_;  ///< if any is sparse: the tensors, with each sparse one in place of its parts
};

}  // namespace opdock::core

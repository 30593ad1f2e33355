// Steps on small CPU tensors, which a replay runs on bare addresses.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <optional>
#include <vector>

#include "capture/graph.hpp"

namespace opdock::core {

class DirectStep {
 public:
  /// Nothing if `step` needs the loop. It must outlive the result, and so must `repeated`, which gains its numbers.
  static std::optional<DirectStep> of(const Step& step, std::vector<Tensor>& repeated);

  /// `bases` has the start of each storage, and a zero before the first.
  OpdockStatus run(const std::intptr_t* bases) const {
    if (block_ == nullptr) {
      if (copy_ == nullptr) return run_chain(bases);
      const OpdockTile from{inputs_[0].in(bases), 0, source_stride_, source_dtype_};
      const OpdockTile to{output_.in(bases), 0, 1, target_dtype_};
      copy_(&from, &to, 1, count_, 0);
      return OPDOCK_OK;
    }
    std::array<const void*, kMaxInputs> inputs;
    for (std::size_t index = 0; index < kMaxInputs; ++index) inputs[index] = inputs_[index].in(bases);
    if (!gathers_.empty()) return gather_and_run(inputs, output_.in(bases));
    return guard([&] { return block_(inputs.data(), output_.in(bases), count_, args_.data(), 0); });
  }

 private:
  static constexpr std::size_t kMaxInputs = 3;

  struct Address {
    void* in(const std::intptr_t* bases) const {
      return reinterpret_cast<void*>(bases[storage] + offset);  // NOLINT(performance-no-int-to-ptr)
    }

    StorageId storage = -1;
    std::intptr_t offset = 0;
  };

  /// How an input that is broadcast, strided or of another dtype becomes a run.
  struct Gather {
    std::size_t input;
    OpdockTile from;  ///< without its address
    std::int64_t rows;
    std::int64_t columns;
    DType dtype;
    OpdockTileCopyFn copy;
  };

  OpdockStatus gather_and_run(std::array<const void*, kMaxInputs>& inputs, void* output) const;
  bool prepare_gather(std::size_t input, const Tensor& view, IntSpan shape, DType dtype);
  /// Throws its errors, which name their ops.
  OpdockStatus run_chain(const std::intptr_t* bases) const;
  bool prepare_chain(const Step& step);
  bool prepare_copy(const Step& step);
  bool prepare_block(const Step& step, std::vector<Tensor>& repeated);

  OpdockBlockFn block_ = nullptr;
  std::int64_t count_ = 0;
  std::vector<OpdockValue> args_;
  Address output_;
  std::array<Address, kMaxInputs> inputs_{};
  std::vector<Gather> gathers_;
  OpdockTileCopyFn copy_ = nullptr;
  const StripProgram* chain_ = nullptr;
  std::vector<Address> chain_operands_;
  std::int32_t source_stride_ = 1;
  std::int16_t source_dtype_ = 0;
  std::int16_t target_dtype_ = 0;
};

}  // namespace opdock::core

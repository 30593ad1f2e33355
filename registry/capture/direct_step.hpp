// Steps on small contiguous CPU tensors, which a replay runs on bare addresses.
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
    const auto at = [&](const Address& address) {
      return reinterpret_cast<void*>(bases[address.storage] + address.offset);  // NOLINT(performance-no-int-to-ptr)
    };
    if (block_ == nullptr) {
      const OpdockTile from{at(inputs_[0]), 0, source_stride_, source_dtype_};
      const OpdockTile to{at(output_), 0, 1, target_dtype_};
      copy_(&from, &to, 1, count_, 0);
      return OPDOCK_OK;
    }
    std::array<const void*, kMaxInputs> inputs;
    for (std::size_t index = 0; index < kMaxInputs; ++index) inputs[index] = at(inputs_[index]);
    return block_(inputs.data(), at(output_), count_, args_.data(), 0);
  }

 private:
  static constexpr std::size_t kMaxInputs = 3;

  struct Address {
    StorageId storage = -1;
    std::intptr_t offset = 0;
  };

  bool prepare_copy(const Step& step);
  bool prepare_block(const Step& step, std::vector<Tensor>& repeated);

  OpdockBlockFn block_ = nullptr;
  std::int64_t count_ = 0;
  std::vector<OpdockValue> args_;
  Address output_;
  std::array<Address, kMaxInputs> inputs_{};
  OpdockTileCopyFn copy_ = nullptr;
  std::int32_t source_stride_ = 1;
  std::int16_t source_dtype_ = 0;
  std::int16_t target_dtype_ = 0;
};

}  // namespace opdock::core

// Swapping the tensors of a call, for the length of that call.
#pragma once

#include <algorithm>
#include <list>
#include <opdock/value.hpp>
#include <utility>
#include <vector>

#include "tensor/record.hpp"

namespace opdock::core {

/// Values with other tensors in place of their own. Malformed ones stay as they are, for the call to refuse.
class StandIns {
 public:
  explicit StandIns(Tensor (*make)(const Tensor&)) : make_(make) {}

  void replace(OpdockValue& value) {
    if (value.kind == OPDOCK_VALUE_TENSOR) value.as.tensor = replaced(value.as.tensor);
    if (value.kind != OPDOCK_VALUE_TENSORS || value.count <= 0 || value.as.tensors == nullptr) return;
    auto& list = lists_.emplace_back(value.as.tensors, value.as.tensors + value.count);
    for (OpdockTensor*& item : list) item = replaced(item);
    value.as.tensors = list.data();
  }

  /// An in-place op returns the very tensor that it was given.
  void restore(OpdockTensor*& result) const {
    const auto found = std::ranges::find(swaps_, result, [](const Swap& swap) { return swap.stand_in.handle(); });
    if (found == swaps_.end()) return;
    retain(found->original);
    release(std::exchange(result, found->original));
  }

 private:
  struct Swap {
    OpdockTensor* original;
    Tensor stand_in;
  };

  OpdockTensor* replaced(OpdockTensor* tensor) {
    if (tensor == nullptr) return nullptr;
    return swaps_.emplace_back(tensor, make_(Tensor::borrow(tensor))).stand_in.handle();
  }

  Tensor (*make_)(const Tensor&);
  std::vector<Swap> swaps_;
  std::list<std::vector<OpdockTensor*>> lists_;
};

}  // namespace opdock::core

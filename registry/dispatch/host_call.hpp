// A call on an accelerator, made again on the CPU with copies of its tensors.
#pragma once

#include <list>
#include <vector>

#include "dispatch/call.hpp"
#include "dispatch/owned_values.hpp"

namespace opdock::core {

class HostCall {
 public:
  /// Takes the copies, so it must come before anything writes to the call's tensors.
  explicit HostCall(Call& call);

  void run();

  const OpdockValue* args() { return args_.data(); }

  /// After run, calls `visit(on_device, on_cpu)` for each result and each written argument.
  template <class Visit>
  void for_each_output(Visit visit) {
    for (const auto& [original, copy] : written_) visit(original, copy);
    for (int index = 0; index < call_.op.new_results; ++index) {
      visit(call_.result(index), read<Tensor>(results_[index]));
    }
  }

 private:
  Call& call_;
  Arguments args_;
  std::list<std::vector<Tensor>> copies_;  ///< per tensor argument
  std::vector<std::pair<Tensor, Tensor>> written_;
  OwnedValues results_;
};

}  // namespace opdock::core

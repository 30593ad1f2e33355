// Calling an op with the arguments of a case, on the CPU or on a device.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "cases/case.hpp"
#include "checker/survey.hpp"

namespace opdock::checker {

struct Outcome {
  bool succeeded() const { return status == OPDOCK_OK; }

  OpdockStatus status = OPDOCK_OK;
  std::string error{};
  /// The arguments that the op writes, or else its results. A number is a 0-d tensor, and a sparse result its parts.
  std::vector<Tensor> outputs{};
  std::vector<Tensor> whole_outputs{};  ///< likewise, with sparse results as they are
};

/// OpdockApi::call, or OpdockApi::call_decomposition.
using Entry = decltype(OpdockApi::call);

Outcome invoke(const OpdockOp* op, const cases::Arguments& arguments, std::span<const Tensor> outs = {},
               Entry entry = opdock_api->call);

/// Also sets `reached`: whether the plugin's code served the call, with no help from the CPU fallback.
Outcome invoke_watched(const Share& share, const cases::Arguments& arguments, std::span<const Tensor> outs,
                       bool& reached);

/// Has an op that takes a device make its result on this one.
void choose_device(const OpdockOp* op, cases::Arguments& arguments, Device device);

/// `copy_`.
void transfer(const Tensor& to, const Tensor& from);
/// The tensor itself if it is on `device`, and else a contiguous copy there.
Tensor moved_to(Device device, const Tensor& tensor);

/// A case's memory on a device, byte for byte, so that its layouts, overlaps and guards are there too.
class Placement {
 public:
  Placement(const cases::Case& placed, Device device);

  const cases::Arguments& arguments() const { return arguments_; }
  const std::vector<Tensor>& outs() const { return outs_; }

  /// Copies that memory back into the case, and gives `outputs` as CPU tensors.
  std::vector<Tensor> fetch(const std::vector<Tensor>& outputs) const;

 private:
  std::vector<Tensor> on_host_;
  std::vector<Tensor> on_device_;
  cases::Arguments arguments_;
  std::vector<Tensor> outs_;
};

}  // namespace opdock::checker

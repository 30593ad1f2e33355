// Copies that stand in for arguments which a kernel or decomposition cannot take as they are.
#pragma once

#include <array>
#include <cstdint>
#include <list>
#include <utility>
#include <vector>

#include "dispatch/call.hpp"

namespace opdock::core {

/// Whether a kernel with these OPDOCK_TAKES_* flags can use `tensor`. `strided` is the flag for its role.
bool takes_layout(std::uint32_t takes, std::uint32_t strided, const Tensor& tensor);

/// A number, or a 0-d tensor on the CPU. See OPDOCK_TAKES_HOST_SCALARS.
inline bool is_host_scalar(const OpdockValue& value) {
  return value.kind != OPDOCK_VALUE_TENSOR ||
         (value.as.tensor->ndim == 0 && value.as.tensor->device.type == OPDOCK_DEVICE_CPU);
}

inline bool takes_host_scalars(const Candidate& candidate) {
  return candidate.kernel != nullptr && (candidate.kernel->takes & OPDOCK_TAKES_HOST_SCALARS) != 0;
}

/// `value`, which is a host scalar, as a 0-d CPU tensor of `dtype`.
Tensor host_scalar(const OpdockValue& value, DType dtype);

/// Replaces each operand of an elementwise call that is not of the call's dtype with a copy that is.
void round_operands(Call& call);

/// The dtype in which `candidate` produces result `index`.
DType produced_dtype(const Call& call, const Candidate& candidate, int index);

/// Whether writing `out` could change what the call has yet to read, or spoil an input before failing.
bool endangers_arguments(const Call& call, const Tensor& out);

/// Whether StagedArguments would differ from the call's own.
bool needs_staging(const Call& call, const Candidate& candidate);

class StagedArguments {
 public:
  StagedArguments(const Call& call, const Candidate& candidate);

  const OpdockValue* data() const { return values_.data(); }
  /// Copies the stand-ins of written arguments back.
  void write_back() const;

 private:
  Tensor stage_operand(int index) const;
  Tensor stage_tensor(int index, const Tensor& tensor);

  const Call& call_;
  const Candidate& candidate_;
  std::array<OpdockValue, OPDOCK_MAX_ARGS> values_{};
  std::array<Tensor, OPDOCK_MAX_ARGS> tensors_;
  std::list<std::vector<Tensor>> lists_;
  std::vector<std::pair<Tensor, Tensor>> originals_and_stand_ins_;
};

}  // namespace opdock::core

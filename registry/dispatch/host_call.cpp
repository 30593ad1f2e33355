#include "dispatch/host_call.hpp"

#include "dispatch/entry.hpp"
#include "hooks/trace.hpp"
#include "tensor/transfer.hpp"

namespace opdock::core {
namespace {

Tensor on_cpu(const Tensor& tensor) {
  if (tensor.device().is_cpu()) return tensor;
  return tensor.is_sparse() ? with_each_part(tensor, download) : download(tensor);
}

}  // namespace

// It starts from the caller's arguments, since a shape rule need not accept its own rewriting of them.
HostCall::HostCall(Call& call)
    : call_(call), args_(call.op, call.given, call.given_count), results_(call.op.def.result_count) {
  const OpdockOp& op = call.op;
  for_each_bit(op.tensor_args, [&](int index) {
    std::vector<Tensor>& copies = copies_.emplace_back();
    OpdockValue& value = args_[index];
    for_each_tensor(value, [&](const Tensor& tensor) {
      copies.push_back(on_cpu(tensor));
      if ((op.written_args >> index & 1) != 0) written_.emplace_back(tensor, copies.back());
    });
    if (value.kind == OPDOCK_VALUE_TENSOR) value = Value(copies.front());
    if (value.kind == OPDOCK_VALUE_TENSORS) value = Tensors(copies);
  });
  if (op.device_arg >= 0) args_[op.device_arg] = Value(kCpu);
  if (op.generator_arg >= 0) args_[op.generator_arg] = call.args[op.generator_arg];  // Its step has been taken.
}

void HostCall::run() {
  results_.receive([&](OpdockValue* slots) {
    return call_traced(call_in_full, &call_.op, args_.data(), call_.op.def.arg_count, slots);
  });
}

}  // namespace opdock::core

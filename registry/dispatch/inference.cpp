// What a call will give, and whether it may: for ops with a shape rule, and the checks that all ops share.
#include "dispatch/inference.hpp"

#include "dispatch/call.hpp"
#include "dispatch/outs.hpp"
#include "dispatch/written_memory.hpp"

namespace opdock::core {

void refuse_dtype(const OpdockOp& op, DType dtype) { fail<TypeError>("it takes ", op.dtypes(), "; got ", dtype); }

void DeviceAgreement::refuse(const Tensor& tensor, const char* name) const {
  fail<DeviceError>("'", name, "' is on ", tensor.device(), ", but '", source_, "' is on ", device_);
}

void infer_by_rule(Call& call) {
  const OpdockOp& op = call.op;
  DeviceAgreement devices;
  int written_count = 0;
  for_each_bit(op.tensor_args, [&](int index) {
    call.convert_to[index] = Call::kUnchanged;
    for_each_tensor(call.args[index], [&](const Tensor& tensor) {
      if (!devices.known()) call.dtype = tensor.dtype();
      // A copy is how data gets from one device to another.
      if (!devices.known() || !op.is_copy) devices.add(tensor, op.args[index].name);
      if ((op.written_args >> index & 1) == 0) return;
      check_writable(tensor, op.args[index].name);
      ++written_count;
    });
  });
  const bool device_given = op.device_arg >= 0 && call.args[op.device_arg].kind == OPDOCK_VALUE_DEVICE;
  call.device = device_given && !devices.known() ? Device(call.args[op.device_arg].as.device) : devices.device();
  if (!device_given && !devices.known() && call.slots->kind == OPDOCK_VALUE_TENSOR &&
      call.slots->as.tensor != nullptr) {
    call.device = call.slots->as.tensor->device;
  }

  for (int index = 0; index < op.new_results; ++index) call.specs[index].ndim = -1;
  OpdockInference inference{.struct_size = sizeof(OpdockInference),
                            .dtype = to_c(call.dtype),
                            .op = &op,
                            .args = call.args.data(),
                            .convert_to = call.convert_to.data(),
                            .results = call.specs.data(),
                            .spare_integers = call.spare_integers.data()};
  check(op.def.shape(&inference));
  for (int index = 0; index < op.new_results; ++index) {
    const OpdockResultSpec& spec = call.specs[index];
    if (spec.ndim < 0) fail<PluginError>("its shape rule did not declare result ", index);
    if (spec.ndim > OPDOCK_MAX_RANK || spec.dtype < 0 || spec.dtype >= kDTypeCount) {
      fail<PluginError>("its shape rule gave result ", index, " the rank ", spec.ndim, " and the dtype ", spec.dtype);
    }
  }
  call.dtype = checked_dtype(inference.dtype);
  if (!op.dtypes().contains(call.dtype)) refuse_dtype(op, call.dtype);
  if (written_count > 1) call.may_read_written = survey_written_memory(call);
}

}  // namespace opdock::core

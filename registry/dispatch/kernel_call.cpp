#include "dispatch/kernel_call.hpp"

#include "device/types.hpp"
#include "dispatch/arguments.hpp"
#include "tensor/record.hpp"

namespace opdock::core {

OpdockStatus run_on_accelerator(const OpdockOp& op, const Kernel& kernel, Device device, OpdockKernelCall& call) {
  const DeviceMemory::Access access(accelerator_of(device).memory);
  for_each_bit(op.tensor_args, [&](int index) {
    for_each_strided(call.args[index], [&](const Tensor& tensor) {
      if ((op.written_args >> index & 1) != 0) {
        access.write(device_buffer_of(tensor));
      } else {
        access.read(device_buffer_of(tensor));
      }
    });
  });
  for (int index = 0; index < op.new_results; ++index) {
    access.write(device_buffer_of(Tensor::borrow(call.results[index])));
  }
  call.stream = &access.stream();
  return kernel.run(&call);
}

}  // namespace opdock::core

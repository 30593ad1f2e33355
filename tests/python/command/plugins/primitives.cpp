// The device `primitives`, which has a kernel for each primitive op and no other. So every decomposition runs on it,
// and `opdock check` judges them all. Its memory is the host's, and its kernels hand their calls to the CPU.
#include <cstdlib>
#include <cstring>
#include <deque>
#include <opdock/op.hpp>
#include <opdock/plugin.hpp>
#include <vector>

/// From the built-in definitions, which are linked in because an initialiser may not look up ops.
OpdockStatus opdock_register_opdock(OpdockRegistrar* registrar) noexcept;

namespace {

using opdock::Tensor;
using opdock::Value;

constexpr const char* kDevice = "primitives";

/// Values of a call on the device, as the CPU sees them.
class HostValues {
 public:
  void add(const OpdockValue& value) {
    if (value.kind == OPDOCK_VALUE_TENSOR) {
      values_.push_back(Value(tensors_.emplace_back(on_host(opdock::read<Tensor>(value)))));
    } else if (value.kind == OPDOCK_VALUE_TENSORS) {
      std::vector<Tensor>& list = lists_.emplace_back();
      for (const Tensor& tensor : opdock::read<opdock::Tensors>(value)) list.push_back(on_host(tensor));
      values_.push_back(opdock::Tensors(list));
    } else {
      values_.push_back(value.kind == OPDOCK_VALUE_DEVICE ? Value(opdock::kCpu) : value);
    }
  }
  OpdockValue* data() { return values_.data(); }

 private:
  static Tensor on_host(const Tensor& tensor) {
    OpdockTensor view = *tensor.handle();
    view.device = opdock::kCpu;
    OpdockTensor* wrapped = nullptr;
    opdock::check(opdock_api->tensor_wrap(&view, nullptr, nullptr, &wrapped));
    return Tensor::adopt(wrapped);
  }

  std::deque<Tensor> tensors_;
  std::deque<std::vector<Tensor>> lists_;
  std::vector<OpdockValue> values_;
};

OpdockStatus run_on_cpu(const OpdockKernelCall* call) noexcept {
  return opdock::guard([&] {
    const auto& def = *static_cast<const OpdockOpDef*>(call->context);
    const bool has_outs = (def.flags & OPDOCK_OP_HAS_OUT) != 0;
    HostValues args;
    HostValues results;
    for (int index = 0; index < def.arg_count; ++index) args.add(call->args[index]);
    for (int index = 0; index < def.result_count; ++index) {
      results.add(has_outs ? Value(Tensor::borrow(call->results[index])) : OpdockValue{});
    }
    opdock::check(opdock_api->call(opdock::Op(def.name).handle(), args.data(), def.arg_count, results.data()));
    if (!has_outs) opdock_api->value_release(results.data());
  });
}

/// Takes the built-in definitions, and gives `target` a kernel for each primitive among them.
struct PrimitiveFilter : OpdockRegistrar {
  OpdockRegistrar* target;
};

OpdockStatus add_kernel_if_primitive(OpdockRegistrar* filter, const OpdockOpDef* op) {
  if (op->decompose != nullptr) return OPDOCK_OK;
  OpdockKernelDef kernel{};
  kernel.struct_size = sizeof kernel;
  kernel.schema = op->schema;
  kernel.device = kDevice;
  kernel.dtypes = op->dtypes;
  kernel.takes = opdock::kAnyStrides;
  kernel.run = run_on_cpu;
  kernel.context = const_cast<OpdockOpDef*>(op);
  OpdockRegistrar* target = static_cast<PrimitiveFilter*>(filter)->target;
  return target->add_kernel(target, &kernel);
}

OpdockStatus initialise(OpdockRegistrar* registrar) {
  OpdockDeviceDef device{};
  device.struct_size = sizeof device;
  device.count = 1;
  device.name = kDevice;
  device.allocate = [](const OpdockStream*, std::size_t bytes, void** memory) -> OpdockStatus {
    *memory = std::malloc(bytes);
    return *memory != nullptr ? OPDOCK_OK : opdock_api->fail(OPDOCK_MEMORY_ERROR, "the device is full");
  };
  device.free = [](const OpdockStream*, void* memory, std::size_t) { std::free(memory); };
  device.copy = [](const OpdockStream*, void* to, const void* from, std::size_t bytes, std::int32_t) -> OpdockStatus {
    std::memcpy(to, from, bytes);
    return OPDOCK_OK;
  };
  PrimitiveFilter filter{{sizeof(OpdockRegistrar), add_kernel_if_primitive, nullptr, nullptr, nullptr, nullptr},
                         registrar};
  const OpdockStatus status = registrar->add_device(registrar, &device);
  return status == OPDOCK_OK ? opdock_register_opdock(&filter) : status;
}

}  // namespace

OPDOCK_PLUGIN("primitives", "1", OPDOCK_SERVES_DEVICES("primitives"), initialise)

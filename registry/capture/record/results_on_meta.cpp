#include "capture/record/results_on_meta.hpp"

#include <algorithm>
#include <bit>
#include <opdock/sparse.hpp>
#include <vector>

#include "capture/record/stand_ins.hpp"
#include "dispatch/arguments.hpp"
#include "dispatch/owned_values.hpp"

namespace opdock::core {
namespace {

Tensor on_meta(const Tensor& tensor) {
  if (tensor.is_sparse()) return with_each_part(tensor, on_meta);
  return allocate_memory(tensor.shape(), tensor.dtype(), kMeta, tensor.handle());
}

/// How many entries a sparse result has, meta can only guess.
bool is_foreseeable(const OpdockValue& result) {
  return result.kind == OPDOCK_VALUE_TENSOR && !read<Tensor>(result).is_sparse() &&
         read<Tensor>(result).device().is_meta();
}

}  // namespace

std::optional<Device> predict_results(CallFn entry, const OpdockOp& op, std::span<const OpdockValue> args,
                                      std::span<OpdockValue> slots) {
  if (op.is(OPDOCK_OP_VIEW)) return std::nullopt;
  Device device = kCpu;
  StandIns twins(on_meta);
  std::vector<OpdockValue> values(args.begin(), args.end());
  values.insert(values.end(), slots.begin(), slots.end());
  for (const OpdockValue& value : values) {
    for_each_tensor(value, [&](const Tensor& tensor) { device = device.is_cpu() ? tensor.device() : device; });
  }
  if (slots.size() == 1 && (op.results.front().flags & OPDOCK_ARG_WRITTEN) != 0) {
    slots.front() = share_value(args[std::countr_zero(op.written_args)]);
    return device;
  }
  for (OpdockValue& value : values) twins.replace(value);
  const std::span results = std::span(values).last(slots.size());
  if (entry(&op, values.data(), static_cast<std::int32_t>(args.size()), results.data()) != OPDOCK_OK)
    return std::nullopt;

  OwnedValues predicted(op.def.result_count);
  predicted.receive([&](OpdockValue* owned) {
    for (std::size_t index = 0; index < slots.size(); ++index) {
      if (slots[index].kind == OPDOCK_VALUE_DEFAULT) owned[index] = results[index];
    }
    return OPDOCK_OK;
  });
  if (!std::ranges::all_of(results, is_foreseeable)) return std::nullopt;
  for (int index = 0; index < op.def.result_count; ++index) {
    if (slots[index].kind != OPDOCK_VALUE_DEFAULT) continue;
    const Tensor& model = read<Tensor>(predicted[index]);
    slots[index] = share_value(Value(model.allocate_like(model.dtype(), device)));
  }
  return device;
}

}  // namespace opdock::core

// The short cut for `copy_` on the CPU, where nothing is broadcast and nothing overlaps. Every other case, and every
// error but the kernel's, is left to call_in_full.
#include <opdock/limits.hpp>

#include "dispatch/entry.hpp"
#include "dispatch/plain_operands.hpp"
#include "loop/loop.hpp"
#include "table/routes.hpp"
#include "tensor/layout.hpp"
#include "tensor/record.hpp"

namespace opdock::core {
namespace {

bool has_elements_on_cpu(const OpdockValue& value) {
  if (value.kind != OPDOCK_VALUE_TENSOR || value.as.tensor == nullptr) return false;
  const auto& tensor = read<Tensor>(value);
  return tensor.device().is_cpu() && !tensor.is_sparse() && !tensor.is_placeholder();
}

bool is_simple_copy(const OpdockOp& op, const Tensor& target, const OpdockValue& source) {
  const Routes* routes = published_routes(op, OPDOCK_DEVICE_CPU);
  if (routes == nullptr || !routes->by_dtype[to_c(target.dtype())].is_direct) return false;
  if (!is_writable(*target.handle()) || repeats_elements(target)) return false;
  if (source.kind == OPDOCK_VALUE_INT || source.kind == OPDOCK_VALUE_FLOAT) {
    return in_range(read<Scalar>(source), target.dtype());
  }
  if (!has_elements_on_cpu(source)) return false;
  const auto& tensor = read<Tensor>(source);
  if (tensor.shape() != target.shape()) return false;
  return tensor.is_contiguous() && target.is_contiguous() ? lie_apart(*tensor.handle(), *target.handle())
                                                          : !may_overlap(tensor, target);
}

}  // namespace

OpdockStatus copy_directly(const OpdockOp* op, const OpdockValue* args, std::int32_t count,
                           OpdockValue* slots) noexcept {
  if (count != 2 || slots->kind != OPDOCK_VALUE_DEFAULT || !has_elements_on_cpu(args[0]) ||
      !is_simple_copy(*op, read<Tensor>(args[0]), args[1])) {
    return call_in_full(op, args, count, slots);
  }
  return in_name_of(*op, [&] {
    run_copy(read<Tensor>(args[0]), args[1]);
    retain(args[0].as.tensor);
    slots->kind = OPDOCK_VALUE_TENSOR;
    slots->as.tensor = args[0].as.tensor;
  });
}

}  // namespace opdock::core

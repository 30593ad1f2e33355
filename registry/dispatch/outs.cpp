#include "dispatch/outs.hpp"

#include <opdock/promotion.hpp>

#include "tensor/layout.hpp"
#include "tensor/record.hpp"
#include "tensor/sparse.hpp"

namespace opdock::core {
namespace {

[[noreturn, gnu::cold]] void refuse_writing(const Tensor& tensor, std::string_view name) {
  require_strided(*tensor.handle(), "take a dense result");
  if (owner_of(*tensor.handle()).index_holds == 0) fail<ValueError>("'", name, "' is read-only");
  fail<ValueError>("'", name, "' is read-only while a sparse tensor has its indices in that memory; clone it");
}

[[gnu::noinline]] void check_outs_lie_apart(const OpdockOp& op, const OpdockValue* slots) {
  for (int index = 1; index < op.def.result_count; ++index) {
    for (int earlier = 0; earlier < index; ++earlier) {
      if (slots[index].kind == OPDOCK_VALUE_DEFAULT || slots[earlier].kind == OPDOCK_VALUE_DEFAULT) continue;
      if (surely_overlap(checked_out(slots[earlier]), checked_out(slots[index]))) {
        fail<ValueError>("two 'out' tensors share their memory");
      }
    }
  }
}

}  // namespace

void check_writable(const Tensor& tensor, std::string_view name) {
  if (!is_writable(*tensor.handle())) refuse_writing(tensor, name);
  if (repeats_elements(tensor)) {
    fail<ValueError>("'", name, "' is a broadcast view, whose elements share memory and so cannot be written");
  }
}

const Tensor& checked_out(const OpdockValue& slot) {
  if (slot.kind != OPDOCK_VALUE_TENSOR || slot.as.tensor == nullptr) fail<TypeError>("'out' must be a tensor");
  check_writable(read<Tensor>(slot), "out");
  return read<Tensor>(slot);
}

void check_out(const OpdockValue& slot, IntSpan shape, DType dtype, Device device) {
  const Tensor& out = checked_out(slot);
  if (out.shape() != shape) fail<ValueError>("'out' must have the result's shape ", shape, ", got ", out.shape());
  if (!can_cast(dtype, out.dtype())) fail<TypeError>("the result is ", dtype, ", and 'out' is ", out.dtype());
  if (out.device() != device) fail<DeviceError>("the result is on ", device, ", and 'out' is on ", out.device());
}

bool has_any_out(const OpdockOp& op, const OpdockValue* slots) {
  bool any = false;
  for (int index = 0; index < op.def.result_count; ++index) any |= slots[index].kind != OPDOCK_VALUE_DEFAULT;
  if (any && !op.is(OPDOCK_OP_HAS_OUT)) fail<TypeError>("it has no 'out' form");
  if (any && op.def.result_count > 1) check_outs_lie_apart(op, slots);
  return any;
}

}  // namespace opdock::core

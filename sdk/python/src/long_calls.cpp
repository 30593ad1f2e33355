#include "long_calls.hpp"

#include <algorithm>
#include <cmath>
#include <cstring>
#include <opdock/ops/copies.hpp>
#include <span>

#include "sparse.hpp"

namespace opdock::python {
namespace {

using Values = std::span<const OpdockValue>;

/// A matrix product does about this many multiplications while `add` does one element.
constexpr double kProductsPerElement = 8;

double size_of_broadcast(Values args) {
  double size = 1;
  for (int back = 1;; ++back) {
    std::int64_t length = -1;
    for (const OpdockValue& value : args) {
      if (value.kind != OPDOCK_VALUE_TENSOR || value.as.tensor->ndim < back) continue;
      length = std::max(length, value.as.tensor->shape[value.as.tensor->ndim - back]);
    }
    if (length < 0) return size;
    size *= static_cast<double>(length);
  }
}

double elementwise_work(const OpdockOpDef& def, Values args) {
  double bound = def.cost;
  for (const OpdockValue& value : args) {
    if (value.kind == OPDOCK_VALUE_TENSOR) bound *= static_cast<double>(value.as.tensor->numel);
  }
  return bound < kLongWork ? bound : def.cost * size_of_broadcast(args);
}

/// For an op that is given only numbers: a count may be the side of a square, and a fraction the step of a range.
double size_from_numbers(const OpdockOpDef& def, Values args) {
  double size = 1;
  for (int index = 0; index < def.arg_count; ++index) {
    if (args[index].kind != OPDOCK_VALUE_INT && args[index].kind != OPDOCK_VALUE_FLOAT) continue;
    const double magnitude = std::abs(read<Scalar>(args[index]).to<double>());
    const bool is_side = index == 0 && def.args[0].type == OPDOCK_TYPE_INT;
    if (magnitude > 0) size *= is_side ? magnitude * magnitude : std::max(magnitude, 1 / magnitude);
  }
  return size;
}

/// Two tensors may be multiplied along the last dimension of the first.
double product_work(const OpdockTensor& left, const OpdockTensor& right) {
  const std::int64_t inner = left.ndim > 0 ? left.shape[left.ndim - 1] : 1;
  const double products = static_cast<double>(left.numel) * static_cast<double>(right.numel);
  return products / (kProductsPerElement * static_cast<double>(std::max<std::int64_t>(inner, 1)));
}

double general_work(const OpdockOpDef& def, Values args) {
  double work = 0;
  bool sized = false;
  for (const OpdockValue& value : args) {
    if (value.kind == OPDOCK_VALUE_TENSOR) {
      work += static_cast<double>(value.as.tensor->numel);
    } else if (value.kind == OPDOCK_VALUE_TENSORS) {
      for (const Tensor& tensor : read<Tensors>(value)) work += static_cast<double>(tensor.numel());
    } else if (value.kind == OPDOCK_VALUE_INTS) {
      double size = 1;
      for (const std::int64_t length : read<Ints>(value)) size *= static_cast<double>(length);
      work += std::max(size, 0.0);
    } else if (value.kind == OPDOCK_VALUE_INT && def.args[&value - args.data()].type == OPDOCK_TYPE_INTS) {
      work += static_cast<double>(value.as.integer);
    } else {
      continue;
    }
    sized = true;
  }
  if (!sized) return size_from_numbers(def, args);
  if (args.size() < 2 || args[0].kind != OPDOCK_VALUE_TENSOR || args[1].kind != OPDOCK_VALUE_TENSOR) return work;
  return work + product_work(*args[0].as.tensor, *args[1].as.tensor);
}

/// Whether a view is asked only for the dtype and the device that its input has, as `to` often is.
bool asks_for_no_change(Values args) {
  if (args.size() < 2 || args[0].kind != OPDOCK_VALUE_TENSOR) return false;
  const auto& input = read<Tensor>(args[0]);
  return std::ranges::all_of(args.subspan(1), [&](const OpdockValue& value) {
    switch (value.kind) {
      case OPDOCK_VALUE_DTYPE: return read<DType>(value) == input.dtype();
      case OPDOCK_VALUE_DEVICE: return read<Device>(value) == input.device();
      case OPDOCK_VALUE_TENSOR:
        return read<Tensor>(value).dtype() == input.dtype() && read<Tensor>(value).device() == input.device();
      case OPDOCK_VALUE_BOOL: return !read<bool>(value);
      default: return value.kind == OPDOCK_VALUE_NONE;
    }
  });
}

/// For a copy between `tensor` and the device `other`.
template <class Copy>
Tensor run_copy(const Tensor& tensor, Device other, Copy copy) {
  const bool is_long = tensor.numel() >= kLongWork || is_accelerator(tensor.device()) || is_accelerator(other);
  Tensor target = is_long ? without_gil(copy) : copy();
  issue_warnings();
  return target;
}

}  // namespace

bool only_allocates(const OpdockOpDef& def) {
  return (def.flags & OPDOCK_OP_COMPOSITE) != 0 && (def.uses == nullptr || *def.uses == nullptr) &&
         std::strchr(def.name, ':') == nullptr;
}

double most_work_per_bulk(const OpdockOpDef& def) {
  if ((def.flags & OPDOCK_OP_COLLECTIVE) != 0) return kLongWork;
  return (def.flags & OPDOCK_OP_ELEMENTWISE) != 0 ? def.cost : 2;
}

double estimate_work(const OpdockOpDef& def, const OpdockValue* args) {
  const Values values(args, def.arg_count);
  if ((def.flags & OPDOCK_OP_ELEMENTWISE) != 0) return elementwise_work(def, values);
  if ((def.flags & OPDOCK_OP_COLLECTIVE) != 0) return kLongWork;  // It waits for other processes.
  if ((def.flags & OPDOCK_OP_VIEW) != 0 && (is_sure_to_share(values) || asks_for_no_change(values))) return 0;
  const double work = general_work(def, values);
  return work >= kLongWork && only_allocates(def) ? 0 : work;
}

void copy_into(const Tensor& target, const Operand& source) {
  const Device other = source.is_tensor() ? source.tensor().device() : kCpu;
  run_copy(target, other, [&] { return copy_(target, source); });
}

Scalar read_item(const Tensor& tensor) {
  const Scalar number = run_for(tensor.device(), [&] { return item(tensor); });
  issue_warnings();
  return number;
}

Tensor owned_copy(const Tensor& source, DType dtype, Device device) {
  if (!source.is_sparse()) return contiguous_copy(source, dtype, device);
  return run_copy(source, device, [&] { return to(source, device, dtype, /*copy=*/true); });
}

Tensor contiguous_copy(const Tensor& source, DType dtype, Device device) {
  require_dense(source, "be read as an array");
  return run_copy(source, device, [&] { return copy_(Tensor::allocate(source.shape(), dtype, device), source); });
}

}  // namespace opdock::python

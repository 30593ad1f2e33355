// Copies of sparse tensors, part by part.
#pragma once

#include <opdock/args/sparse_copies.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/sparse.hpp>

namespace opdock::rules {

inline Tensor sparse_clone(const args::clone_sparse& args) {
  return with_each_part(args.input, [](const Tensor& part) { return clone(part); });
}

/// Without `copy`, whatever needs no change is shared.
inline Tensor converted_sparse(const Tensor& input, DType dtype, Device device, bool copy) {
  if (!copy && dtype == input.dtype() && device == input.device()) return input;
  return with_each_part(input, [&](const Tensor& part) {
    return to(part, device, &part == &input.values() ? dtype : part.dtype(), copy);
  });
}

inline Tensor sparse_to_dtype(const args::to_sparse& args) {
  return converted_sparse(args.input, args.dtype, args.input.device(), args.copy);
}

inline Tensor sparse_to_device(const args::to_sparse_device& args) {
  const Tensor& input = args.input;
  return converted_sparse(input, args.dtype.value_or(input.dtype()), args.device.value_or(input.device()), args.copy);
}

inline Tensor sparse_to_match(const args::to_sparse_like& args) {
  return converted_sparse(args.input, args.other.dtype(), args.other.device(), args.copy);
}

}  // namespace opdock::rules

// The copying ops, all over `copy_`.
#pragma once

#include <opdock/args/copies.hpp>
#include <opdock/limits.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/plan.hpp>
#include <opdock/rules.hpp>
#include <opdock/sparse.hpp>

namespace opdock::rules {

inline void copy_fits(const args::copy_& args, Plan& /*plan*/) {
  if (args.src.is_tensor()) {
    broadcast_strides(args.src.tensor(), args.input.shape());
  } else if (!in_range(args.src.number(), args.input.dtype())) {
    fail<ValueError>(args.input.dtype(), " cannot hold ", args.src.number());
  }
}

inline Tensor filled_in_place(const args::fill_& args) {
  if (args.value.is_tensor() && args.value.tensor().ndim() != 0) {
    fail<ValueError>("'value' must be a number or a 0-d tensor, got the shape ", args.value.tensor().shape());
  }
  return copy_(args.input, args.value);
}

/// Without `copy`, whatever needs no change is shared.
inline Tensor converted(const Tensor& input, DType dtype, Device device, bool copy) {
  if (!copy && dtype == input.dtype() && device == input.device()) return input;
  if (!input.is_sparse()) return copy_(input.allocate_like(dtype, device), input);
  return with_each_part(input, [&](const Tensor& part) {
    return to(part, device, &part == &input.values() ? dtype : part.dtype(), copy);
  });
}

inline Tensor cloned(const args::clone& args, const Tensor& out) {
  const Tensor& input = args.input;
  return copy_(out_or_like(out, input, input.dtype(), input.device()), input);
}

inline Tensor made_contiguous(const args::contiguous& args) {
  const Tensor& input = args.input;
  return input.is_contiguous() ? input : copy_(Tensor::allocate(input.shape(), input.dtype(), input.device()), input);
}

// These three serve the sparse overloads too.
template <class Args>
Tensor to_dtype(const Args& args) {
  return converted(args.input, args.dtype, args.input.device(), args.copy);
}

template <class Args>
Tensor to_device(const Args& args) {
  const Tensor& input = args.input;
  return converted(input, args.dtype.value_or(input.dtype()), args.device.value_or(input.device()), args.copy);
}

template <class Args>
Tensor to_match(const Args& args) {
  return converted(args.input, args.other.dtype(), args.other.device(), args.copy);
}

inline Scalar only_element(const args::item& args) {
  if (args.input.numel() != 1) fail<ValueError>("it needs a tensor of one element, got the shape ", args.input.shape());
  const Tensor readable = converted(args.input, widened(args.input.dtype()), kCpu, false);
  Scalar number = 0;
  visit_dtype<dtypes::all.without(dtypes::half)>(readable.dtype(), [&]<class T>() { number = *readable.data<T>(); });
  return number;
}

}  // namespace opdock::rules

// Shape rules and decompositions of `cat` and `stack`.
#pragma once

#include <algorithm>
#include <cstdint>
#include <opdock/args/shapes.hpp>
#include <opdock/families/joining.hpp>
#include <opdock/plan.hpp>
#include <opdock/promotion.hpp>

namespace opdock::rules {

/// Has the tensors converted to their common dtype, and gives that.
inline DType join_dtypes(const Tensors& tensors, Plan& plan) {
  if (tensors.empty()) fail<ValueError>("'tensors' cannot be empty");
  DType dtype = tensors[0].dtype();
  for (const Tensor& tensor : tensors) dtype = promote_types(dtype, tensor.dtype());
  plan.convert(tensors, dtype);
  plan.dispatch_on(dtype);
  return dtype;
}

inline bool is_passed_over(const Tensor& tensor) { return tensor.ndim() == 1 && tensor.numel() == 0; }

/// The tensor whose shape the others must fit.
inline const Tensor& first_joined(const Tensors& tensors) {
  const auto* first = std::ranges::find_if_not(tensors, is_passed_over);
  return first != tensors.end() ? *first : tensors[0];
}

inline Dims concatenated_shape(const args::cat& args) {
  const IntSpan first = first_joined(args.tensors).shape();
  Dims shape(first);
  std::int64_t length = 0;
  for (const Tensor& tensor : args.tensors) {
    if (is_passed_over(tensor)) continue;
    if (tensor.ndim() == shape.rank()) shape[args.dim] = tensor.shape()[args.dim];
    if (tensor.shape() != shape) {
      fail<ValueError>("'tensors' must have one shape except in dimension ", args.dim, ", got ", first,
                       " and, at position ", &tensor - args.tensors.begin(), ", ", tensor.shape());
    }
    if (__builtin_add_overflow(length, shape[args.dim], &length)) fail<ValueError>("the result has over 2^63 elements");
  }
  shape[args.dim] = length;
  return shape;
}

inline void concatenation(const args::cat& args, Plan& plan) {
  const DType dtype = join_dtypes(args.tensors, plan);
  const Tensor& first = first_joined(args.tensors);
  if (first.ndim() == 0) fail<ValueError>("'tensors' cannot hold a 0-d tensor; `stack` joins those");
  if (is_passed_over(first)) plan.replace(args.dim, 0);
  plan.normalise_dim(args.dim, first.ndim());
  const bool channels_last = std::ranges::all_of(args.tensors, [](const Tensor& tensor) {
    return (tensor.ndim() == 4 || tensor.ndim() == 5) && tensor.strides()[1] == 1 && !tensor.is_contiguous();
  });
  plan.result(concatenated_shape(args), dtype, channels_last ? first : Tensor());
}

inline Dims stacked_shape(const args::stack& args) {
  Dims shape(args.tensors[0].shape());
  shape.insert(args.dim, args.tensors.count);
  return shape;
}

inline void stacking(const args::stack& args, Plan& plan) {
  const DType dtype = join_dtypes(args.tensors, plan);
  const IntSpan first = args.tensors[0].shape();
  for (const Tensor& tensor : args.tensors) {
    if (tensor.shape() != first) {
      fail<ValueError>("'tensors' must have one shape, got ", first, " and, at position ",
                       &tensor - args.tensors.begin(), ", ", tensor.shape());
    }
  }
  plan.normalise_dim(args.dim, first.rank() + 1);
  plan.result(stacked_shape(args), dtype);
}

template <class Args>
Tensor joined_by_copies(const Args& args, IntSpan shape, const Tensor& out) {
  Tensor result = out.defined() ? out : Tensor::allocate(shape, args.tensors[0].dtype(), args.tensors[0].device());
  Joining(args, result).copy_each();
  return result;
}

inline Tensor cat_by_copies(const args::cat& args, const Tensor& out) {
  return joined_by_copies(args, concatenated_shape(args), out);
}

inline Tensor stack_by_copies(const args::stack& args, const Tensor& out) {
  return joined_by_copies(args, stacked_shape(args), out);
}

}  // namespace opdock::rules

// Ops with one index, along `dim`: by elements (`gather`, `scatter`) or by slices (`index_select`, `index_add`).
#pragma once

#include <algorithm>
#include <cstdint>
#include <opdock/args/indexing.hpp>
#include <opdock/limits.hpp>
#include <opdock/ops/binary.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/creation.hpp>
#include <opdock/ops/indexing.hpp>
#include <opdock/plan.hpp>

#include "shared.hpp"

namespace opdock::rules {

/// A 0-d tensor counts as a vector of one element.
inline int rank_from_one(const Tensor& tensor) { return std::max(tensor.ndim(), 1); }

/// Each position of `index` must exist in `tensor`, except along `free_dim`.
inline void check_covers(const Tensor& tensor, std::string_view name, const Tensor& index, std::int64_t free_dim = -1) {
  if (index.numel() == 0) return;
  bool covers = rank_from_one(tensor) == rank_from_one(index);
  for (int dim = 0; covers && dim < index.ndim(); ++dim) {
    covers = dim == free_dim || index.shape()[dim] <= tensor.size(dim);
  }
  if (!covers) {
    fail<ValueError>("'index' must have the rank of '", name, "' and be no larger",
                     free_dim < 0 ? "" : " but along 'dim'", ", got the shapes ", index.shape(), " and ",
                     tensor.shape());
  }
}

/// Gives the non-negative form of `dim`.
template <class Args>
std::int64_t plan_index(const Args& args, Plan& plan) {
  const std::int64_t dim = plan.normalise_dim(args.dim, args.input.ndim());
  check_index(args.index, "index", args.input.size(dim));
  return dim;
}

inline void gathered(const args::gather& args, Plan& plan) {
  check_covers(args.input, "input", args.index, plan_index(args, plan));
  plan.result(args.index.shape(), args.input.dtype());
}

template <class Args>
void scattered(const Args& args, Plan& plan) {
  check_covers(args.input, "input", args.index, plan_index(args, plan));
  check_covers(args.src, "src", args.index);
  check_source(args.src, "src", args.input, combine_of(args));
  if constexpr (Args::kResultCount > 0) plan.result(args.input.shape(), args.input.dtype());
}

/// The shape of the slices that the vector `index` names.
template <class Args>
Dims plan_slices(const Args& args, Plan& plan) {
  const std::int64_t dim = plan_index(args, plan);
  if (args.index.ndim() > 1) fail<ValueError>("'index' must be a vector, got the shape ", args.index.shape());
  Dims shape(args.input.shape());
  if (!shape.empty()) {
    shape[dim] = args.index.numel();
  } else if (args.index.numel() != 1) {
    fail<ValueError>("a 0-d tensor takes one index, got ", args.index.numel());
  }
  return shape;
}

inline void slices_selected(const args::index_select& args, Plan& plan) {
  plan.result(plan_slices(args, plan), args.input.dtype());
}

inline void check_alpha(const Scalar& alpha, DType dtype) {
  if (alpha.category() > std::max(category(dtype), Category::integer)) {
    fail<TypeError>("'alpha' is ", alpha, ", which cannot scale ", dtype);
  }
  if (!in_range(alpha, dtype)) fail<ValueError>("'alpha' is ", alpha, ", which ", dtype, " cannot hold");
}

template <class Args>
void slices_written(const Args& args, Plan& plan) {
  const Dims shape = plan_slices(args, plan);
  const bool is_one_element = shape.rank() + args.source.ndim() == 1 && args.source.numel() == count_elements(shape);
  if (args.source.shape() != shape && !(is_one_element && args.index.numel() == 1)) {
    fail<ValueError>("'source' must have the shape ", IntSpan(shape), ", got ", args.source.shape());
  }
  check_source(args.source, "source", args.input, combine_of(args));
  if constexpr (requires { args.alpha; }) check_alpha(args.alpha, args.input.dtype());
  if constexpr (Args::kResultCount > 0) plan.result(args.input.shape(), args.input.dtype());
}

/// What a decomposition writes: `input` for an in-place op, and else a copy.
template <class Args>
Tensor target_of(const Args& args) {
  return Args::kResultCount == 0 ? args.input : clone(args.input);
}

inline Tensor scatter_into_copy(const args::scatter& args) {
  return scatter_(target_of(args), args.dim, args.index, args.src, reduce_of(args));
}

template <class Args>
Tensor add_by_scatter(const Args& args) {
  return scatter_(target_of(args), args.dim, args.index, args.src, "add");
}

template <class Args>
Tensor value_everywhere(const Args& args) {
  const Tensor value = full(Ints(), args.value, args.input.dtype(), args.input.device());
  return value.as_strided(args.index.shape(), Dims(args.index.ndim(), 0));
}

inline Tensor scatter_value(const args::scatter_value& args, const Tensor& out) {
  if (!out.defined()) return scatter(args.input, args.dim, args.index, value_everywhere(args), reduce_of(args));
  return scatter_out(out, args.input, args.dim, args.index, value_everywhere(args), reduce_of(args));
}

inline Tensor scatter_value_in_place(const args::scatter__value& args) {
  return scatter_(args.input, args.dim, args.index, value_everywhere(args), reduce_of(args));
}

/// The vector `index`, repeated for each element of a slice.
template <class Args>
Tensor index_per_element(const Args& args) {
  Dims shape(args.input.shape());
  Dims strides(shape.rank(), 0);
  if (!shape.empty()) {
    shape[args.dim] = args.index.numel();
    strides[args.dim] = args.index.stride(0);
  }
  return args.index.as_strided(shape, strides);
}

inline Tensor select_by_gather(const args::index_select& args) {
  return gather(args.input, args.dim, index_per_element(args));
}

template <class Args>
Tensor add_slices_by_scatter(const Args& args) {
  const Tensor terms = is_one(args.alpha) ? args.source : to(mul(args.source, args.alpha), args.source.dtype());
  return scatter_(target_of(args), args.dim, index_per_element(args), terms, "add");
}

template <class Args>
Tensor copy_slices_by_scatter(const Args& args) {
  return scatter_(target_of(args), args.dim, index_per_element(args), args.source);
}

}  // namespace opdock::rules

// What a shape rule says about a call, before any memory is touched.
#pragma once

#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <opdock/value.hpp>
#include <string_view>

namespace opdock {

/// Its functions take an argument as the field of the generated `args::NAME` struct itself, never a copy: they tell
/// which one is meant by its address.
class Plan {
 public:
  explicit Plan(OpdockInference& inference) : inference_(inference) {}

  /// Declares the next result. It is contiguous, or keeps the order of the strides of the argument `order_like`.
  void result(IntSpan shape, DType dtype, const Tensor& order_like = {}) {
    check_rank(shape.rank());
    OpdockResultSpec& spec = inference_.results[result_count_++];
    spec.dtype = to_c(dtype);
    spec.ndim = shape.rank();
    spec.order_like = order_like.handle();
    for (int dim = 0; dim < shape.rank(); ++dim) spec.shape[dim] = shape[dim];
  }

  /// Selects the kernel by `dtype`, instead of by the dtype of the first tensor.
  void dispatch_on(DType dtype) { inference_.dtype = to_c(dtype); }

  /// Has kernels and decompositions receive the tensor, or list of tensors, `argument` in `dtype`.
  template <class Argument>
  void convert(const Argument& argument, DType dtype) {
    inference_.convert_to[position_of(argument)] = to_c(dtype);
  }

  /// Has them receive `value` in place of `argument`.
  template <class Argument>
  void replace(const Argument& argument, const Value& value) {
    inference_.args[position_of(argument)] = value;
  }

  /// Checks a dimension, and replaces it with its non-negative form.
  std::int64_t normalise_dim(const std::int64_t& argument, int rank) {
    const bool canonical = argument >= 0 && argument < rank;
    if (!canonical) replace(argument, wrap_dim(argument, rank, name_of(argument)));
    return argument;
  }

  /// Checks a list of dimensions, where None or an empty list means all, and replaces it with the rising list of their
  /// non-negative forms. That list is empty for a 0-d tensor.
  DimSet normalise_dims(const Optional<Ints>& argument, int rank) {
    const DimSet all = (DimSet{1} << rank) - 1;
    const DimSet set = !argument || argument->empty() ? all : all & wrap_dims(*argument, rank, name_of(argument));
    std::int64_t* const first = inference_.spare_integers;
    for (int dim = 0; dim < rank; ++dim) {
      if (contains(set, dim)) *inference_.spare_integers++ = dim;
    }
    replace(argument, IntSpan(first, inference_.spare_integers));
    return set;
  }

  template <class Argument>
  std::string_view name_of(const Argument& argument) const {
    const OpdockArgDef* first = opdock_api->op_def(inference_.op)->args;
    const std::byte* bytes = reinterpret_cast<const std::byte*>(first) + (position_of(argument) * first->struct_size);
    return reinterpret_cast<const OpdockArgDef*>(bytes)->name;
  }

 private:
  template <class Argument>
  std::size_t position_of(const Argument& argument) const {
    const auto distance =
        reinterpret_cast<std::uintptr_t>(&argument) - reinterpret_cast<std::uintptr_t>(inference_.args);
    if (distance >= OPDOCK_MAX_ARGS * sizeof(OpdockValue)) {
      fail<PluginError>("the shape rule gave its Plan a copy of an argument; it takes the field of `args` itself");
    }
    return distance / sizeof(OpdockValue);
  }

  OpdockInference& inference_;
  int result_count_ = 0;
};

}  // namespace opdock

// Turns the typed C++ functions that op definitions name into the C functions of an OpdockOpDef. For generated code.
#pragma once

#include <opdock/plan.hpp>
#include <opdock/plugin.hpp>
#include <opdock/value.hpp>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace opdock::detail {

inline void store_results(Tensor tensor, OpdockValue* slot) {
  *slot = Value(tensor);
  tensor.release();
}
inline void store_results(const std::vector<Tensor>& tensors, OpdockValue* slot) {
  const Tensors list(tensors);
  check(opdock_api->tensor_list(list.as.tensors, list.count, slot));
}
inline void store_results(const Scalar& number, OpdockValue* slot) { *slot = number; }

template <class... Results>
void store_results(std::tuple<Results...> results, OpdockValue* slots) {
  std::apply([&](auto&... result) { (store_results(std::move(result), slots++), ...); }, results);
}

template <class Args, void (*Rule)(const Args&, Plan&)>
OpdockStatus shape_function(OpdockInference* inference) noexcept {
  return guard([&] {
    Plan plan(*inference);
    Rule(Args::unpack(inference->args), plan);
  });
}

template <class Args, void (*Check)(const Args&, DType)>
OpdockStatus check_function(const OpdockValue* values, OpdockDType dtype) noexcept {
  return guard([&] { Check(Args::unpack(values), static_cast<DType>(dtype)); });
}

template <class Args, class Result, Result (*Compose)(const Args&)>
OpdockStatus compose_function(const OpdockValue* values, OpdockValue* results) noexcept {
  return guard([&] { store_results(Compose(Args::unpack(values)), results); });
}

/// A function with a second parameter is offered the caller's `out=` tensor, if there is one. By writing to it and
/// returning it, it saves the core a copy.
template <class Args, class Result, Result (*Compose)(const Args&, const Tensor&)>
OpdockStatus compose_function(const OpdockValue* values, OpdockValue* results) noexcept {
  return guard([&] { store_results(Compose(Args::unpack(values), read<Tensor>(*results)), results); });
}

}  // namespace opdock::detail

#include "results.hpp"

#include <cmath>
#include <deque>
#include <filesystem>
#include <iostream>
#include <opdock/files.hpp>
#include <opdock/ops/creation.hpp>
#include <opdock/print.hpp>
#include <set>

#include "report.hpp"
#include "staged_file.hpp"
#include "stored.hpp"

namespace opdock::cli {
namespace {

/// A number becomes a 0-d tensor that loses nothing of it.
Tensor tensor_of(const Result& result) {
  if (const auto* tensor = std::get_if<Tensor>(&result.value)) return *tensor;
  constexpr std::array kWidest{DType::boolean, DType::int64, DType::float64, DType::complex128};
  const auto& number = std::get<Scalar>(result.value);
  return full({}, number,
              number.kind == OPDOCK_VALUE_UINT ? DType::uint64 : kWidest[static_cast<int>(number.category())]);
}

/// JSON has no NaN, infinity or complex number.
template <class T>
Json element_as_json(T element) {
  if constexpr (ComplexNumber<T>) {
    return Json::array({element_as_json(element.real()), element_as_json(element.imag())});
  } else {
    if (std::isnan(element)) return "nan";
    return std::isinf(element) ? Json(to_text(element)) : Json(element);
  }
}

template <class T>
Json nested_lists(const T*& next, IntSpan shape) {
  if (shape.empty()) return element_as_json(*next++);
  Json list = Json::array();
  for (std::int64_t item = 0; item < shape[0]; ++item) list.push_back(nested_lists(next, shape.subspan(1)));
  return list;
}

Json values_as_json(const Tensor& tensor) {
  if (tensor.layout() == TensorLayout::coo) {
    return {{"indices", values_as_json(tensor.indices())}, {"values", values_as_json(tensor.values())}};
  }
  if (tensor.layout() == TensorLayout::csr) {
    return {{"crow_indices", values_as_json(tensor.crow_indices())},
            {"col_indices", values_as_json(tensor.col_indices())},
            {"values", values_as_json(tensor.values())}};
  }
  const Tensor plain = contiguous(to(tensor, kCpu, widened(tensor.dtype())));
  Json values;
  visit_dtype<dtypes::all.without(dtypes::half)>(plain.dtype(), [&]<class T>() {
    const T* next = plain.data<T>();
    values = nested_lists(next, plain.shape());
  });
  return values;
}

}  // namespace

void print_results(const std::vector<Result>& results) {
  for (const auto& [name, value] : results) {
    if (results.size() > 1) std::cout << name << ":\n";
    const auto* tensor = std::get_if<Tensor>(&value);
    std::cout << (tensor != nullptr ? to_string(*tensor) : to_text(std::get<Scalar>(value))) << '\n';
  }
}

void print_results_as_json(const std::vector<Result>& results, bool with_values) {
  Json report = Json::array();
  for (const Result& result : results) {
    const Tensor tensor = tensor_of(result);
    report.push_back({{"name", result.name},
                      {"dtype", name(tensor.dtype())},
                      {"shape", std::vector(tensor.shape().begin(), tensor.shape().end())}});
    if (with_values && !tensor.device().is_meta()) report.back()["values"] = values_as_json(tensor);
  }
  print_json(report);
}

void save_results(const std::vector<Result>& results, const Words& paths) {
  if (paths.size() == 1) {
    NamedTensors tensors;
    for (const Result& result : results) tensors.merge(stored_form(result.name, tensor_of(result)));
    save_tensors(paths.front(), tensors);
    return;
  }
  if (paths.size() != results.size()) {
    fail<ValueError>("there are ", paths.size(), " output files for ", results.size(),
                     results.size() == 1 ? " result" : " results");
  }
  std::deque<StagedFile> files;
  std::set<std::filesystem::path> targets;
  for (std::size_t index = 0; index < paths.size(); ++index) {
    const StagedFile& file = files.emplace_back(paths[index]);
    if (!targets.insert(file.target()).second) fail<ValueError>("two results would go to '", paths[index], "'");
    file.write(stored_form(results[index].name, tensor_of(results[index])));
  }
  for (const StagedFile& file : files) file.commit();
}

}  // namespace opdock::cli

#include "sparse.hpp"

#include <algorithm>
#include <opdock/runtime.hpp>
#include <opdock/sparse.hpp>
#include <optional>
#include <span>
#include <string_view>
#include <vector>

#include "call.hpp"
#include "dtypes.hpp"
#include "nested.hpp"
#include "numbers.hpp"
#include "tensor_object.hpp"

namespace opdock::python {
namespace {

bool is_list(PyObject* object) { return is_list_or_tuple(object); }

/// Null if the call has no such argument.
const OpdockArgDef* parameter_for(const OpdockOpDef& def, std::size_t position, std::size_t positional_count,
                                  PyObject* keywords) {
  const std::span args(def.args, def.arg_count);
  if (position < positional_count) return position < args.size() ? &args[position] : nullptr;
  const std::string_view keyword = to_c_string(PyTuple_GET_ITEM(keywords, position - positional_count));
  const auto named = std::ranges::find(args, keyword, &OpdockArgDef::name);
  return named != args.end() ? &*named : nullptr;
}

/// An empty list does not tell its dtype.
Tensor tensor_from_list(const OpdockArgDef& arg, nb::handle list, std::optional<DType> values_dtype) {
  if (std::string_view(arg.name) == "values") return as_tensor(list, values_dtype);
  const Tensor indices = as_tensor(list, std::nullopt);
  return indices.numel() == 0 ? Tensor::allocate(indices.shape(), DType::int64) : indices;
}

void define_converter(const char* name, const char* doc) {
  define_method(name, [name](nb::handle self) { return sparse_function(name)(self); }, doc);
}

}  // namespace

nb::object sparse_function(const char* name) { return nb::module_::import_("opdock._sparse").attr(name); }

Tensor import_sparse(nb::handle object) { return nb::cast<Tensor>(sparse_function("from_sparse")(object)); }

void refuse_sparse(const Tensor& tensor, const char* action) {
  fail<TypeError>("a ", tensor.layout(), " tensor cannot ", action, "; use its indices and values(), or to_dense");
}

TensorLayout to_layout(nb::handle name) {
  if (!PyUnicode_Check(name.ptr())) fail<TypeError>("'layout' must be the name of one, got ", name_of_type(name));
  return parse_layout(to_c_string(name));
}

PyObject* call_constructor(const Callee& callee, PyObject* const* objects, std::size_t positional_count,
                           PyObject* keywords) noexcept {
  const std::span given(objects, positional_count + (keywords != nullptr ? PyTuple_GET_SIZE(keywords) : 0));
  return as_slot([&] {
    const auto parameter = [&](std::size_t position) {
      return parameter_for(*callee.def, position, positional_count, keywords);
    };
    nb::handle dtype;
    std::vector<std::size_t> lists;
    for (std::size_t position = 0; position < given.size(); ++position) {
      const OpdockArgDef* arg = parameter(position);
      if (arg == nullptr || given[position] == Py_None) continue;
      if (arg->type == OPDOCK_TYPE_DTYPE) dtype = given[position];
      if (arg->type == OPDOCK_TYPE_TENSOR && is_list(given[position])) lists.push_back(position);
    }
    if (lists.empty()) return checked(call(callee, objects, positional_count, keywords));

    std::vector<PyObject*> arguments(given.begin(), given.end());
    const std::optional<DType> values_dtype = dtype.is_valid() ? std::optional(to_dtype(dtype)) : std::nullopt;
    nb::list made;
    for (const std::size_t position : lists) {
      const nb::object tensor = wrap(tensor_from_list(*parameter(position), given[position], values_dtype));
      made.append(tensor);
      arguments[position] = tensor.ptr();
    }
    return checked(call(callee, arguments.data(), positional_count, keywords));
  });
}

void define_sparse(nb::module_& module) {
  for (const TensorLayout layout : {TensorLayout::strided, TensorLayout::csr, TensorLayout::coo}) {
    nb::setattr(module, decode(name_of(layout)), decode(name_of(layout)));
  }
  define_method(
      "values", [](const Tensor& self) { return self.values(); }, "The stored values of a sparse tensor, shared.");
  define_method(
      "crow_indices", [](const Tensor& self) { return self.crow_indices(); },
      "Where each row of a CSR tensor starts among its entries, and then their number. Read-only.");
  define_method(
      "col_indices", [](const Tensor& self) { return self.col_indices(); },
      "The column of each entry of a CSR tensor. Read-only.");
  define_method(
      "indices", [](const Tensor& self) { return self.indices(); },
      "The position of each entry of a COO tensor, as [ndim, nnz]. Read-only.");
  define_converter("to_scipy", "A SciPy csr_array or coo_array that shares this sparse tensor's memory.");
  define_converter("to_torch", "A sparse PyTorch tensor that shares this one's memory, where PyTorch can.");
  module.def("from_sparse", import_sparse, nb::arg("source").none(),
             "A sparse tensor from one of SciPy or PyTorch, which shares its memory where that is in canonical form.");
}

}  // namespace opdock::python

#include "converter.hpp"

#include <algorithm>
#include <limits>

#include "dtypes.hpp"
#include "generators.hpp"
#include "importing.hpp"
#include "long_calls.hpp"

namespace opdock::python {
namespace {

bool is_of_kind(std::span<const Value> values, std::int32_t kind) {
  return std::ranges::all_of(values, [&](const Value& value) { return value.kind == kind; });
}

}  // namespace

template <class Item>
Item* Converter::claim(std::size_t count) {
  if (count > std::numeric_limits<std::int32_t>::max()) fail<ValueError>("a list has 2^31 items or more");
  const std::size_t bytes = count * sizeof(Word);
  if (bytes > words_.size() - used_bytes_) return reinterpret_cast<Item*>(long_lists_.emplace_back(bytes).data());
  return reinterpret_cast<Item*>(words_.data() + std::exchange(used_bytes_, used_bytes_ + bytes));
}

bool Converter::convert_other(PyObject* object, OpdockValue& value) {
  if (object == Py_None) {
    value.kind = OPDOCK_VALUE_NONE;
  } else if (PyBool_Check(object)) {
    value = Value(object == Py_True);
  } else if (is_list_or_tuple(object)) {
    convert_list(items_of(object), value);
  } else if (PyUnicode_Check(object)) {
    value = Value(to_c_string(object));
  } else if (PyNumber_Check(object) != 0) {
    // An array has a number's methods too.
    const bool is_array = PyMapping_Check(object) != 0 && PySequence_Check(object) != 0;
    return (!is_array && read_number(object, value)) || convert_array(object, value);
  } else if (PyRange_Check(object)) {
    convert_list(items_of(checked(PySequence_Tuple(object)).ptr()), value);
  } else if (is_generator(object)) {
    value = generator_in(object);
  } else if (const std::optional<DType> dtype = as_dtype(object)) {
    value = Value(*dtype);
  } else if (const std::optional<Device> device = as_device(object)) {
    value = Value(*device);
  } else {
    return convert_array(object, value);
  }
  return true;
}

bool Converter::convert_array(PyObject* object, OpdockValue& value) {
  Tensor tensor = import_array(object);
  if (!tensor.defined()) return false;
  hold(std::move(tensor), value);
  return true;
}

void Converter::convert_list(std::span<PyObject* const> items, OpdockValue& value) {
  if (!items.empty() && std::ranges::all_of(items, [](PyObject* item) { return is_tensor(item); })) {
    convert_tensors(items, value);
    return;
  }
  auto* integers = claim<std::int64_t>(items.size());
  for (std::size_t index = 0; index < items.size(); ++index) {
    if (!read_plain_number(items[index], value) || value.kind != OPDOCK_VALUE_INT) {
      convert_mixed_list(items, value);
      return;
    }
    integers[index] = value.as.integer;
  }
  value = Value(IntSpan(integers, items.size()));
}

/// Another thread may change the list during the call. Holding the objects is cheaper than holding their tensors.
void Converter::convert_tensors(std::span<PyObject* const> items, OpdockValue& value) {
  auto* handles = claim<OpdockTensor*>(items.size());
  for (std::size_t index = 0; index < items.size(); ++index) {
    handles[index] = tensor_of(listed_.emplace_back(nb::borrow(items[index]))).handle();
  }
  value = Value(std::span(&Tensor::borrow(*handles), items.size()));
}

void Converter::convert_mixed_list(std::span<PyObject* const> items, OpdockValue& value) {
  // Converting an item can run Python code, and any Python code can change a list.
  boost::container::small_vector<nb::object, 8> objects;
  for (PyObject* object : items) objects.push_back(nb::borrow(object));

  boost::container::small_vector<Value, 8> converted;
  for (const nb::object& object : objects) {
    Value& entry = converted.emplace_back();
    const bool nested = is_list_or_tuple(object);
    if (nested || !convert(object.ptr(), entry) ||
        !(entry.is_tensor() || entry.kind == OPDOCK_VALUE_INT || entry.kind == OPDOCK_VALUE_FLOAT)) {
      fail<TypeError>("a list must hold ints, floats or tensors, got ", name_of_type(object),
                      "; opdock.tensor() makes a tensor of nested lists");
    }
    if (is_tensor(object)) hold(tensor_of(object), entry);
  }

  const std::span<Value> values(converted.data(), converted.size());
  const auto gather = [&]<class Item>(auto item_of) {
    Item* list = claim<Item>(values.size());
    std::ranges::transform(values, list, item_of);
    return std::span<const Item>(list, values.size());
  };
  if (is_of_kind(values, OPDOCK_VALUE_TENSOR)) {
    const auto handles = gather.operator()<OpdockTensor*>([](const Value& entry) { return entry.as.tensor; });
    value = Value(std::span(&Tensor::borrow(handles.front()), handles.size()));
    return;
  }
  for (Value& entry : values) {
    if (!entry.is_tensor()) continue;
    if (read<Tensor>(entry).ndim() > 0) fail<TypeError>("a list mixes tensors and numbers");
    entry = read_item(read<Tensor>(entry));
  }
  if (is_of_kind(values, OPDOCK_VALUE_INT)) {
    value = Value(IntSpan(gather.operator()<std::int64_t>([](const Value& entry) { return entry.as.integer; })));
  } else {
    value = Value(gather.operator()<double>([](const Value& entry) { return Scalar(entry).to<double>(); }));
  }
}

}  // namespace opdock::python

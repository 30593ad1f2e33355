#include "given_arguments.hpp"

#include <algorithm>
#include <cstring>
#include <string>
#include <vector>

#include "generators.hpp"
#include "importing.hpp"
#include "long_calls.hpp"
#include "peers.hpp"

namespace opdock::python {
namespace {

bool is_pair(PyObject* object) { return is_list_or_tuple(object) && items_of(object).size() == 2; }

/// The one of that name or, with no `keyword`, at that position. Null if there is none.
const OpdockArgDef* find_argument(const OpdockOpDef& def, int position, const char* keyword) {
  if (keyword == nullptr) return position < def.arg_count ? &def.args[position] : nullptr;
  for (const OpdockArgDef& arg : std::span(def.args, def.arg_count)) {
    if (std::strcmp(arg.name, keyword) == 0) return &arg;
  }
  return nullptr;
}

}  // namespace

template <class Body>
auto GivenArguments::in_name_of_op(Body body) const -> decltype(body()) {
  try {
    return body();
  } catch (const Error& error) {
    throw_error(error.status(), to_text(without_label(callee_.def->name), ": ", error.what()));
  }
}

void GivenArguments::take(PyObject* const* objects, std::size_t positional_count, PyObject* keywords) {
  take_positional({objects, positional_count});
  if (keywords != nullptr) take_keywords(keywords, objects + positional_count);
}

void GivenArguments::take_positional(std::span<PyObject* const> objects) {
  const bool packs = callee_.variadic_position >= 0 && std::ssize(objects) > callee_.variadic_position + 1;
  for (PyObject* object : packs ? objects.first(callee_.variadic_position) : objects) take_one(object, nullptr);
  if (packs) {
    objects_[count_] = nullptr;
    in_name_of_op([&] { converter_.convert_list(objects.subspan(count_), values_[count_]); });
    ++count_;
  }
  positional_count_ = count_;
}

void GivenArguments::take_keywords(PyObject* names, PyObject* const* objects) {
  for (Py_ssize_t index = 0; index < PyTuple_GET_SIZE(names); ++index) {
    const char* name = to_c_string(PyTuple_GET_ITEM(names, index));
    if (std::strcmp(name, "out") != 0) {
      take_one(objects[index], name);
      keywords_[count_ - 1 - positional_count_] = name;
    } else if (objects[index] != Py_None) {
      out_ = objects[index];
    }
  }
}

void GivenArguments::take_one(PyObject* object, const char* keyword) {
  if (count_ == OPDOCK_MAX_ARGS) refuse("too many arguments");
  const auto argument = [&] { return find_argument(*callee_.def, count_, keyword); };
  const bool converted = in_name_of_op([&] {
    if (!is_list_or_tuple(object)) return converter_.convert(object, values_[count_]);
    convert_list(object, argument(), values_[count_]);
    return true;
  });
  if (!converted) {
    const char* const name = keyword == nullptr && argument() != nullptr ? argument()->name : keyword;
    refuse(name != nullptr ? to_text("'", name, "'") : "an argument", " cannot be of type ", name_of_type(object));
  }
  objects_[count_++] = object;
}

/// A list may be a generator's state, whose numbers need not fit a list of ints; an `int[2]` as several pairs; or an
/// `int?[]`, in which None stands for -1.
void GivenArguments::convert_list(PyObject* list, const OpdockArgDef* arg, OpdockValue& value) {
  const std::span items = items_of(list);
  const int type = arg != nullptr ? arg->type : OPDOCK_TYPE_NONE;
  if (type == OPDOCK_TYPE_GENERATOR) {
    value = Randomness(to_random_state(list));
  } else if (type == OPDOCK_TYPE_INTS && arg->repeat == 2 && !items.empty() && std::ranges::all_of(items, is_pair)) {
    std::vector<PyObject*> joined;
    for (PyObject* pair : items) joined.insert(joined.end(), items_of(pair).begin(), items_of(pair).end());
    converter_.convert_list(joined, value);
  } else if (type == OPDOCK_TYPE_INTS && std::ranges::count(items, Py_None) > 0 &&
             has_optional_items(*callee_.def, *arg)) {
    const nb::object minus_one = nb::int_(-1);
    std::vector<PyObject*> filled(items.begin(), items.end());
    std::ranges::replace(filled, Py_None, minus_one.ptr());
    converter_.convert_list(filled, value);
  } else {
    converter_.convert_list(items, value);
  }
}

bool GivenArguments::take_operand(PyObject* object) {
  if (!is_tensor(object) && (is_list_or_tuple(object) || PyUnicode_Check(object))) return false;
  OpdockValue& value = values_[count_];
  if (!converter_.convert(object, value) || value.kind < OPDOCK_VALUE_BOOL || value.kind > OPDOCK_VALUE_TENSOR) {
    return false;
  }
  objects_[count_] = object;
  positional_count_ = ++count_;
  return true;
}

const OpdockOp* GivenArguments::bind(OpdockValue* args) {
  const OpdockOp* overload = nullptr;
  const OpdockStatus status = opdock_api->bind(callee_.op, values_.data(), positional_count_, keywords_.data(),
                                               count_ - positional_count_, &overload, args);
  if (status == OPDOCK_OK) return overload;
  const std::string mismatch = opdock_api->error_message();
  overload = in_name_of_op([&] { return bind_adapted(args); });
  if (overload == nullptr) throw_error(status, mismatch);
  return overload;
}

/// A second reading, for each overload in turn. Null if none takes even that.
[[gnu::cold]] const OpdockOp* GivenArguments::bind_adapted(OpdockValue* args) {
  for (const OpdockOp* op = callee_.op; op != nullptr; op = opdock_api->next_overload(op)) {
    std::vector<OpdockValue> values(values_.begin(), values_.begin() + count_);
    for (int position = 0; position < count_; ++position) {
      const char* keyword = position < positional_count_ ? nullptr : keywords_[position - positional_count_];
      const OpdockArgDef* arg = find_argument(*opdock_api->op_def(op), position, keyword);
      if (arg != nullptr) adapt(*arg, objects_[position], values[position]);
    }
    const OpdockOp* overload = nullptr;
    if (opdock_api->bind(op, values.data(), positional_count_, keywords_.data(), count_ - positional_count_, &overload,
                         args) == OPDOCK_OK) {
      std::ranges::copy(values, values_.begin());
      return overload;
    }
  }
  return nullptr;
}

/// Reads a 0-d tensor as a number, or a scalar of NumPy as a 0-d tensor, if `arg` asks for that.
void GivenArguments::adapt(const OpdockArgDef& arg, PyObject* object, OpdockValue& value) {
  const bool wants_tensor = arg.type == OPDOCK_TYPE_TENSOR || arg.type == OPDOCK_TYPE_CONDITION;
  const bool wants_number = arg.type >= OPDOCK_TYPE_SCALAR && arg.type <= OPDOCK_TYPE_INTS;
  if (wants_tensor && object != nullptr && numpy_scalar.has_instance(object)) {
    converter_.hold(import_numpy_scalar(object), value);
  } else if (wants_number && value.kind == OPDOCK_VALUE_TENSOR && value.as.tensor->ndim == 0) {
    value = read_item(read<Tensor>(value));
  }
}

void GivenArguments::convert_out(PyObject* object, OpdockValue& slot) {
  if (!in_name_of_op([&] { return converter_.convert(object, slot); }) || slot.kind != OPDOCK_VALUE_TENSOR) {
    refuse("'out' must be a tensor, got ", name_of_type(object));
  }
}

PyObject* GivenArguments::object_given_as(const OpdockTensor* tensor) const {
  for (int index = 0; index < count_; ++index) {
    if (values_[index].kind == OPDOCK_VALUE_TENSOR && values_[index].as.tensor == tensor) return objects_[index];
  }
  return nullptr;
}

}  // namespace opdock::python

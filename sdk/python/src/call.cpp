// Most calls are direct: they give our own tensors, dtypes and devices, small numbers, names and short lists, each
// of which is read straight into its place. Any other call, and any that no overload takes, goes to general_call.cpp.
#include "call.hpp"

#include <algorithm>
#include <array>
#include <span>

#include "dtypes.hpp"
#include "general_call.hpp"
#include "generators.hpp"
#include "long_calls.hpp"
#include "numbers.hpp"
#include "results.hpp"
#include "tensor_object.hpp"

namespace opdock::python {
namespace {

using Objects = std::span<PyObject* const>;

bool is_out(PyObject* keyword) {
  static PyObject* const out = PyUnicode_InternFromString("out");
  return keyword == out;
}

/// One try at one overload. Taking arguments runs no Python code and changes nothing.
class DirectCall {
 public:
  DirectCall(const Callee& callee, const Overload& overload)
      : callee_(callee), overload_(overload), def_(*overload.def) {}

  bool take(Objects positional, PyObject* keywords) {
    const int list_at = callee_.variadic_position;
    const bool packs = list_at >= 0 && std::ssize(positional) > list_at + 1;
    const int single_count = packs ? list_at : static_cast<int>(positional.size());
    const int count = packs ? list_at + 1 : single_count;
    if (count > overload_.positional_limit) return false;
    for (int index = 0; index < single_count; ++index) {
      if (!take_argument(index, positional[index])) return false;
    }
    if (packs && !(read_list(positional.subspan(list_at), args_[list_at]) && suits(list_at))) return false;
    for (int index = count; index < def_.arg_count; ++index) args_[index] = def_.args[index].default_value;

    missing_ = overload_.required >> count << count;
    if (count > 0) first_ = positional[0];
    if (keywords != nullptr && !take_keywords(keywords, positional.data() + positional.size(), count)) return false;
    if (missing_ != 0) return false;
    return !callee_.in_place || ((def_.flags & OPDOCK_OP_HAS_IN_PLACE) != 0 ? aim_at(first_) : give_up());
  }

  /// After `take` has failed: whether it met something that it cannot judge, so that no later overload may be tried.
  bool gave_up() const { return gave_up_; }

  nb::object run() {
    if (is_surely_short()) {
      check(opdock_api->call(overload_.op, args_.data(), def_.arg_count, &result_));
    } else {
      call_sized(overload_.op, def_, args_.data(), &result_);
    }
    nb::object returned = target_ != nullptr ? nb::borrow(target_) : take_new_result();
    issue_warnings();
    return returned;
  }

 private:
  bool give_up() {
    gave_up_ = true;
    return false;
  }

  /// It spares most calls the estimate, which reads all arguments again.
  bool is_surely_short() const {
    if (may_leave_cpu_) return false;
    if (overload_.only_allocates) return true;
    if (overload_.may_share && is_sure_to_share({args_.data(), static_cast<std::size_t>(def_.arg_count)})) return true;
    return is_sized_ && bulk_ * overload_.work_per_bulk < kLongWork;
  }

  void note_size(std::int64_t size) {
    is_sized_ = true;
    bulk_ *= static_cast<double>(std::max<std::int64_t>(size, 1));
  }

  void take_tensor(PyObject* object, OpdockValue& value) {
    value.kind = OPDOCK_VALUE_TENSOR;
    value.as.tensor = tensor_of(object).handle();
    may_leave_cpu_ |= is_accelerator(value.as.tensor->device);
  }

  bool suits(int index) const { return (overload_.kinds[index] >> args_[index].kind & 1) != 0; }

  bool take_argument(int index, PyObject* object) {
    OpdockValue& value = args_[index];
    if (is_tensor(object)) {
      take_tensor(object, value);
      note_size(value.as.tensor->numel);
      return suits(index);
    }
    // As a list, it needs no converting by the library.
    if (def_.args[index].repeat == 1 && PyLong_CheckExact(object)) return read_list({&object, 1}, value);
    return (read_small_number(object, value) || read_other(def_.args[index], object, value)) && suits(index);
  }

  bool read_other(const OpdockArgDef& arg, PyObject* object, OpdockValue& value) {
    if (is_list_or_tuple(object)) {
      return arg.type == OPDOCK_TYPE_GENERATOR ? give_up() : read_list(items_of(object), value);
    }
    if (object == Py_None) {
      value.kind = OPDOCK_VALUE_NONE;
    } else if (PyBool_Check(object)) {
      value = Value(object == Py_True);
    } else if (is_dtype(object)) {
      value = Value(dtype_in(object));
    } else if (is_device(object)) {
      value = Value(device_in(object));
      may_leave_cpu_ |= is_accelerator(value.as.device);
    } else if (is_generator(object)) {
      value = generator_in(object);
    } else {
      return read_name(arg, object, value);
    }
    return true;
  }

  bool read_name(const OpdockArgDef& arg, PyObject* object, OpdockValue& value) {
    if (!PyUnicode_CheckExact(object) || !PyUnicode_IS_COMPACT_ASCII(object)) return give_up();
    const std::string_view name = static_cast<const char*>(PyUnicode_DATA(object));
    if (std::ssize(name) != PyUnicode_GET_LENGTH(object)) return give_up();
    may_leave_cpu_ |= arg.type == OPDOCK_TYPE_DEVICE;
    const std::optional<DType> dtype = arg.type == OPDOCK_TYPE_DTYPE ? parse_dtype(name) : std::nullopt;
    value = dtype ? Value(*dtype) : Value(static_cast<const char*>(PyUnicode_DATA(object)));
    return true;
  }

  /// An empty list may be one of tensors.
  bool read_list(Objects items, OpdockValue& value) {
    if (items.empty() || items.size() > lists_.size() - listed_) return give_up();
    std::int64_t* const list = &lists_[std::exchange(listed_, listed_ + items.size())];
    for (std::size_t index = 0; index < items.size(); ++index) {
      if (!read_small_integer(items[index], list[index])) return give_up();
      note_size(list[index]);
    }
    value = Value(IntSpan(list, items.size()));
    return true;
  }

  bool take_keywords(PyObject* keywords, PyObject* const* objects, int first_free) {
    for (Py_ssize_t position = 0; position < PyTuple_GET_SIZE(keywords); ++position) {
      PyObject* const keyword = PyTuple_GET_ITEM(keywords, position);
      if (is_out(keyword)) {
        if (objects[position] != Py_None && !aim_at(objects[position])) return false;
        continue;
      }
      int index = first_free;
      while (index < def_.arg_count && overload_.names[index] != keyword) ++index;
      // Keywords in source code are interned; others may match by their text.
      if (index == def_.arg_count) return PyUnicode_CHECK_INTERNED(keyword) == 0 && give_up();
      if (!take_argument(index, objects[position])) return false;
      if (index == 0) first_ = objects[position];
      missing_ &= ~(1U << index);
    }
    return true;
  }

  bool aim_at(PyObject* object) {
    if (target_ != nullptr || !is_tensor(object)) return give_up();
    target_ = object;
    take_tensor(object, result_);
    return true;
  }

  nb::object take_new_result() {
    if (result_.kind != OPDOCK_VALUE_TENSOR) return take_result(*def_.results, result_);
    Tensor tensor = Tensor::adopt(result_.as.tensor);
    return is_tensor(first_) ? wrap_unless_same(std::move(tensor), first_) : wrap(std::move(tensor));
  }

  const Callee& callee_;
  const Overload& overload_;
  const OpdockOpDef& def_;
  PyObject* first_ = Py_None;
  PyObject* target_ = nullptr;  ///< what the result is written into
  std::uint32_t missing_ = 0;
  bool gave_up_ = false;
  bool may_leave_cpu_ = false;
  bool is_sized_ = false;  ///< whether any tensor or list was given
  double bulk_ = 1;        ///< the product of their element counts and items
  std::size_t listed_ = 0;
  OpdockValue result_{};
  std::array<OpdockValue, OPDOCK_MAX_ARGS> args_;
  std::array<std::int64_t, OPDOCK_MAX_RANK> lists_;
};

template <class Otherwise>
PyObject* call_directly(const Callee& callee, Objects positional, PyObject* keywords, Otherwise otherwise) {
  for (const Overload* overload = callee.direct; overload != nullptr; overload = overload->next) {
    DirectCall direct(callee, *overload);
    if (direct.take(positional, keywords)) return as_slot([&] { return direct.run(); });
    if (direct.gave_up()) break;
  }
  return otherwise();
}

}  // namespace

[[gnu::flatten]] PyObject* call(const Callee& callee, PyObject* const* objects, std::size_t positional_count,
                                PyObject* keywords) noexcept {
  return call_directly(callee, {objects, positional_count}, keywords,
                       [&] { return call_in_general(callee, objects, positional_count, keywords); });
}

[[gnu::flatten]] PyObject* call_operator(const Callee& callee, PyObject* left, PyObject* right) noexcept {
  return call_directly(callee, std::array{left, right}, nullptr,
                       [&] { return call_operator_in_general(callee, left, right); });
}

}  // namespace opdock::python

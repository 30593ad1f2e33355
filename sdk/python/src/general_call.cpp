#include "general_call.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <opdock/runtime.hpp>
#include <span>
#include <string>
#include <vector>

#include "adaptation.hpp"
#include "converter.hpp"
#include "generators.hpp"
#include "long_calls.hpp"
#include "results.hpp"
#include "schemas.hpp"

namespace opdock::python {
namespace {

bool is_operand(const OpdockValue& value) {
  return value.kind >= OPDOCK_VALUE_BOOL && value.kind <= OPDOCK_VALUE_TENSOR;
}

bool is_list_of_pairs(PyObject* object) {
  const auto is_list = [](PyObject* each) { return PyList_Check(each) || PyTuple_Check(each); };
  const auto is_pair = [&](PyObject* each) { return is_list(each) && items_of(each).size() == 2; };
  return is_list(object) && !items_of(object).empty() && std::ranges::all_of(items_of(object), is_pair);
}

bool is_list_with_none(PyObject* object) {
  return (PyList_Check(object) || PyTuple_Check(object)) && std::ranges::count(items_of(object), Py_None) > 0;
}

std::vector<PyObject*> items_of_pairs(PyObject* pairs) {
  std::vector<PyObject*> items;
  for (PyObject* pair : items_of(pairs)) items.insert(items.end(), items_of(pair).begin(), items_of(pair).end());
  return items;
}

class Call {
 public:
  explicit Call(const Callee& callee) : callee_(callee), op_(callee.op), def_(callee.def) {}

  void take_positional(std::span<PyObject* const> objects) {
    const bool packs = callee_.variadic_position >= 0 && std::ssize(objects) > callee_.variadic_position + 1;
    for (PyObject* object : packs ? objects.first(callee_.variadic_position) : objects) take(object, nullptr);
    if (packs) {
      objects_[count_] = nullptr;
      in_name_of_op([&] { converter_.convert_list(objects.subspan(count_), given_[count_]); });
      ++count_;
    }
    positional_count_ = count_;
  }

  void take_keywords(PyObject* names, PyObject* const* objects) {
    for (Py_ssize_t index = 0; index < PyTuple_GET_SIZE(names); ++index) {
      const char* name = to_c_string(PyTuple_GET_ITEM(names, index));
      if (std::strcmp(name, "out") != 0) {
        take(objects[index], name);
        keywords_[count_ - 1 - positional_count_] = name;
      } else if (objects[index] != Py_None) {
        out_ = objects[index];
      }
    }
  }

  /// False for an object that is no tensor, array or number.
  bool take_operand(PyObject* object) {
    if (!is_tensor(object) && (PyList_Check(object) || PyTuple_Check(object) || PyUnicode_Check(object))) return false;
    if (!converter_.convert(object, given_[count_]) || !is_operand(given_[count_])) return false;
    objects_[count_] = object;
    positional_count_ = ++count_;
    return true;
  }

  nb::object run() {
    bind();
    if (def_->result_count > 1) return run_for_tuple();
    OpdockValue result{};
    if (callee_.in_place || out_ != nullptr) {
      PyObject* target = callee_.in_place ? aim_at_first(result) : aim_at(out_, result);
      invoke(&result);
      issue_warnings();
      return nb::borrow(target);
    }
    invoke(&result);
    nb::object returned =
        result.kind == OPDOCK_VALUE_TENSOR ? take_tensor(result) : take_result(*def_->results, result);
    issue_warnings();
    return returned;
  }

 private:
  template <class Failure, class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail<Failure>(without_label(callee_.def->name), ": ", parts...);
  }

  template <class Body>
  auto in_name_of_op(Body body) const -> decltype(body()) {
    try {
      return body();
    } catch (const Error& error) {
      throw_error(error.status(), to_text(without_label(callee_.def->name), ": ", error.what()));
    }
  }

  void take(PyObject* object, const char* keyword) {
    if (count_ == OPDOCK_MAX_ARGS) refuse<TypeError>("too many arguments");
    const auto convert = [&] {
      if ((PyTuple_Check(object) || PyList_Check(object)) && takes_generator(keyword)) {
        given_[count_] = Randomness(to_random_state(object));
        return true;
      }
      if (is_list_with_none(object) && takes_none_items(keyword)) {
        const nb::object minus_one = nb::int_(-1);
        std::vector<PyObject*> items(items_of(object).begin(), items_of(object).end());
        std::ranges::replace(items, Py_None, minus_one.ptr());
        converter_.convert_list(items, given_[count_]);
        return true;
      }
      if (!is_list_of_pairs(object) || !takes_pairs(keyword)) return converter_.convert(object, given_[count_]);
      converter_.convert_list(items_of_pairs(object), given_[count_]);
      return true;
    };
    if (!in_name_of_op(convert)) refuse_type(object, keyword);
    objects_[count_++] = object;
  }

  /// Whether the argument that is now being taken is such a one.
  template <class Predicate>
  bool is_for(const char* keyword, Predicate is_such) const {
    return std::ranges::any_of(std::span(def_->args, def_->arg_count), [&](const OpdockArgDef& arg) {
      return is_such(arg) && (keyword != nullptr ? std::strcmp(arg.name, keyword) == 0 : &arg - def_->args == count_);
    });
  }

  [[gnu::cold]] bool takes_none_items(const char* keyword) const {
    return is_for(keyword, [&](const OpdockArgDef& arg) { return has_optional_items(*def_, arg); });
  }

  /// An `int[2]` may be given as several pairs.
  [[gnu::cold]] bool takes_pairs(const char* keyword) const {
    return is_for(keyword, [](const OpdockArgDef& arg) { return arg.type == OPDOCK_TYPE_INTS && arg.repeat == 2; });
  }

  /// A generator may be given as its state, whose numbers need not fit a list of ints.
  bool takes_generator(const char* keyword) const {
    return is_for(keyword, [](const OpdockArgDef& arg) { return arg.type == OPDOCK_TYPE_GENERATOR; });
  }

  [[noreturn, gnu::cold]] void refuse_type(PyObject* object, const char* name) const {
    if (name == nullptr && count_ < def_->arg_count) name = def_->args[count_].name;
    refuse<TypeError>(name != nullptr ? to_text("'", name, "'") : "an argument", " cannot be of type ",
                      name_of_type(object));
  }

  void bind() {
    const OpdockStatus status = opdock_api->bind(callee_.op, given_.data(), positional_count_, keywords_.data(),
                                                 count_ - positional_count_, &op_, args_.data());
    if (status != OPDOCK_OK) bind_again(status);
    if (op_ != callee_.op) def_ = opdock_api->op_def(op_);
  }

  [[gnu::cold, gnu::noinline]] void bind_again(OpdockStatus status) {
    const std::string mismatch = opdock_api->error_message();
    const Given given{.objects = std::span(objects_).first(count_),
                      .values = std::span(given_).first(count_),
                      .keywords = std::span(keywords_).first(count_ - positional_count_)};
    op_ = in_name_of_op([&] { return bind_adapted(callee_.op, given, converter_, args_.data()); });
    if (op_ == nullptr) throw_error(status, mismatch);
  }

  /// Null if the tensor was not itself an argument.
  PyObject* object_given_as(const OpdockTensor* tensor) const {
    for (int index = 0; index < count_; ++index) {
      if (given_[index].kind == OPDOCK_VALUE_TENSOR && given_[index].as.tensor == tensor) return objects_[index];
    }
    return nullptr;
  }

  PyObject* aim_at_first(OpdockValue& slot) {
    if (out_ != nullptr) refuse<TypeError>("an in-place form takes no 'out'");
    if ((def_->flags & OPDOCK_OP_HAS_IN_PLACE) == 0 && !is_overload_by_layout(*def_)) {
      refuse<TypeError>("these arguments have no in-place form");
    }
    if (args_[0].kind != OPDOCK_VALUE_TENSOR) refuse<TypeError>("'", def_->args[0].name, "' must be a tensor to write");
    slot.kind = OPDOCK_VALUE_TENSOR;
    slot.as.tensor = args_[0].as.tensor;
    PyObject* const target = object_given_as(slot.as.tensor);
    // Its tensor may be a sorted copy.
    if (read<Tensor>(slot).is_sparse() && !is_tensor(target))
      refuse<TypeError>("convert '", def_->args[0].name, "' with from_sparse to write it");
    return target;
  }

  PyObject* aim_at(PyObject* out, OpdockValue& slot) {
    if (!in_name_of_op([&] { return converter_.convert(out, slot); }) || slot.kind != OPDOCK_VALUE_TENSOR) {
      refuse<TypeError>("'out' must be a tensor, got ", name_of_type(out));
    }
    return out;
  }

  void invoke(OpdockValue* results) { call_sized(op_, *def_, args_.data(), results); }

  /// An op that returns its argument returns the very object. Only a written one may be of another library.
  nb::object take_tensor(const OpdockValue& result) const {
    Tensor tensor = Tensor::adopt(result.as.tensor);
    PyObject* same = (def_->flags & OPDOCK_OP_ELEMENTWISE) == 0 ? object_given_as(tensor.handle()) : nullptr;
    if (same != nullptr && (is_tensor(same) || (def_->results[0].flags & OPDOCK_ARG_WRITTEN) != 0)) {
      return nb::borrow(same);
    }
    return wrap(std::move(tensor));
  }

  [[gnu::noinline]] nb::object run_for_tuple() {
    std::array<OpdockValue, OPDOCK_MAX_RESULTS> results{};
    std::array<PyObject*, OPDOCK_MAX_RESULTS> targets{};
    nb::object outs;
    if (out_ != nullptr) {
      if (!(PyTuple_Check(out_) || PyList_Check(out_)) || PySequence_Fast_GET_SIZE(out_) != def_->result_count) {
        refuse<TypeError>("'out' must be a tuple of ", def_->result_count, " tensors");
      }
      outs = checked(PySequence_Tuple(out_));
      for (int index = 0; index < def_->result_count; ++index) {
        targets[index] = aim_at(PyTuple_GET_ITEM(outs.ptr(), index), results[index]);
      }
    }
    invoke(results.data());
    nb::object returned = take_results(*def_, results.data(), targets.data());
    issue_warnings();
    return returned;
  }

  const Callee callee_;  ///< a copy: another thread may load a plugin meanwhile
  const OpdockOp* op_;   ///< the overload chosen
  const OpdockOpDef* def_;
  Converter converter_;
  PyObject* out_ = nullptr;
  int positional_count_ = 0;
  int count_ = 0;
  std::array<PyObject*, OPDOCK_MAX_ARGS> objects_;
  std::array<OpdockValue, OPDOCK_MAX_ARGS> given_;
  std::array<const char*, OPDOCK_MAX_ARGS> keywords_;
  std::array<OpdockValue, OPDOCK_MAX_ARGS> args_;
};

}  // namespace

[[gnu::flatten]] PyObject* call_in_general(const Callee& callee, PyObject* const* objects, std::size_t positional_count,
                                           PyObject* keywords) noexcept {
  return as_slot([&] {
    Call call(callee);
    call.take_positional({objects, positional_count});
    if (keywords != nullptr) call.take_keywords(keywords, objects + positional_count);
    return call.run();
  });
}

[[gnu::flatten]] PyObject* call_operator_in_general(const Callee& callee, PyObject* left, PyObject* right) noexcept {
  return as_slot([&] {
    Call call(callee);
    return call.take_operand(left) && call.take_operand(right) ? call.run() : nb::not_implemented();
  });
}

}  // namespace opdock::python

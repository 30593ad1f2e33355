#include "general_call.hpp"

#include <array>
#include <opdock/runtime.hpp>

#include "given_arguments.hpp"
#include "long_calls.hpp"
#include "results.hpp"

namespace opdock::python {
namespace {

/// The call of the overload that takes the given arguments.
class BoundCall {
 public:
  explicit BoundCall(GivenArguments& given)
      : given_(given), op_(given.bind(args_.data())), def_(*opdock_api->op_def(op_)) {}

  nb::object run() {
    nb::object returned = def_.result_count > 1 ? run_for_tuple() : run_for_one();
    issue_warnings();
    return returned;
  }

 private:
  void invoke(OpdockValue* results) { call_sized(op_, def_, args_.data(), results); }

  nb::object run_for_one() {
    OpdockValue result{};
    PyObject* target = given_.out();
    if (given_.callee().in_place) {
      target = aim_at_first(result);
    } else if (target != nullptr) {
      given_.convert_out(target, result);
    }
    invoke(&result);
    if (target != nullptr) return nb::borrow(target);
    return result.kind == OPDOCK_VALUE_TENSOR ? take_tensor(result) : take_result(*def_.results, result);
  }

  PyObject* aim_at_first(OpdockValue& slot) {
    if (given_.out() != nullptr) given_.refuse("an in-place form takes no 'out'");
    if ((def_.flags & OPDOCK_OP_HAS_IN_PLACE) == 0 && !is_overload_by_layout(def_)) {
      given_.refuse("these arguments have no in-place form");
    }
    if (args_[0].kind != OPDOCK_VALUE_TENSOR) given_.refuse("'", def_.args[0].name, "' must be a tensor to write");
    slot.kind = OPDOCK_VALUE_TENSOR;
    slot.as.tensor = args_[0].as.tensor;
    PyObject* const target = given_.object_given_as(slot.as.tensor);
    // Its tensor may be a sorted copy.
    if (read<Tensor>(slot).is_sparse() && !is_tensor(target)) {
      given_.refuse("convert '", def_.args[0].name, "' with from_sparse to write it");
    }
    return target;
  }

  /// An op that returns its argument returns the very object. Only a written one may be of another library.
  nb::object take_tensor(const OpdockValue& result) const {
    Tensor tensor = Tensor::adopt(result.as.tensor);
    PyObject* same = (def_.flags & OPDOCK_OP_ELEMENTWISE) == 0 ? given_.object_given_as(tensor.handle()) : nullptr;
    if (same != nullptr && (is_tensor(same) || (def_.results[0].flags & OPDOCK_ARG_WRITTEN) != 0)) {
      return nb::borrow(same);
    }
    return wrap(std::move(tensor));
  }

  nb::object run_for_tuple() {
    std::array<OpdockValue, OPDOCK_MAX_RESULTS> results{};
    std::array<PyObject*, OPDOCK_MAX_RESULTS> targets{};
    nb::object outs;
    if (PyObject* const out = given_.out()) {
      if (!is_list_or_tuple(out) || PySequence_Fast_GET_SIZE(out) != def_.result_count) {
        given_.refuse("'out' must be a tuple of ", def_.result_count, " tensors");
      }
      outs = checked(PySequence_Tuple(out));
      for (int index = 0; index < def_.result_count; ++index) {
        targets[index] = PyTuple_GET_ITEM(outs.ptr(), index);
        given_.convert_out(targets[index], results[index]);
      }
    }
    invoke(results.data());
    return take_results(def_, results.data(), targets.data());
  }

  GivenArguments& given_;
  std::array<OpdockValue, OPDOCK_MAX_ARGS> args_;
  const OpdockOp* op_;
  const OpdockOpDef& def_;
};

}  // namespace

PyObject* call_in_general(const Callee& callee, PyObject* const* objects, std::size_t positional_count,
                          PyObject* keywords) noexcept {
  return as_slot([&] {
    GivenArguments given(callee);
    given.take(objects, positional_count, keywords);
    return BoundCall(given).run();
  });
}

PyObject* call_operator_in_general(const Callee& callee, PyObject* left, PyObject* right) noexcept {
  return as_slot([&] {
    GivenArguments given(callee);
    return given.take_operand(left) && given.take_operand(right) ? BoundCall(given).run() : nb::not_implemented();
  });
}

}  // namespace opdock::python

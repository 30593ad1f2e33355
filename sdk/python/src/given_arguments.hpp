// Reading the objects of a call that is not direct, and matching them to an overload.
#pragma once

#include <array>
#include <span>

#include "callee.hpp"
#include "converter.hpp"
#include "schemas.hpp"

namespace opdock::python {

/// Owns whatever its values point to. Its errors name the op.
class GivenArguments {
 public:
  explicit GivenArguments(const Callee& callee) : callee_(callee) {}

  /// As vectorcall gives them. `out=` is set aside.
  void take(PyObject* const* objects, std::size_t positional_count, PyObject* keywords);
  /// Adds a positional one. False for an object that is no tensor, array or number.
  bool take_operand(PyObject* object);

  /// Fills `args`, and returns the first overload that takes what was given.
  const OpdockOp* bind(OpdockValue* args);

  const Callee& callee() const { return callee_; }
  /// Null if there is none.
  PyObject* out() const { return out_; }
  /// Reads `out=`, or one item of it.
  void convert_out(PyObject* object, OpdockValue& slot);
  /// Null if the tensor was not itself an argument.
  PyObject* object_given_as(const OpdockTensor* tensor) const;

  template <class... Parts>
  [[noreturn]] void refuse(const Parts&... parts) const {
    fail<TypeError>(without_label(callee_.def->name), ": ", parts...);
  }

 private:
  template <class Body>
  auto in_name_of_op(Body body) const -> decltype(body());

  void take_positional(std::span<PyObject* const> objects);
  void take_keywords(PyObject* names, PyObject* const* objects);
  void take_one(PyObject* object, const char* keyword);
  void convert_list(PyObject* list, const OpdockArgDef* arg, OpdockValue& value);
  const OpdockOp* bind_adapted(OpdockValue* args);
  void adapt(const OpdockArgDef& arg, PyObject* object, OpdockValue& value);

  const Callee callee_;  ///< a copy: another thread may load a plugin meanwhile
  Converter converter_;
  PyObject* out_ = nullptr;
  int positional_count_ = 0;
  int count_ = 0;
  std::array<PyObject*, OPDOCK_MAX_ARGS> objects_;  ///< null for a list that was given item by item
  std::array<OpdockValue, OPDOCK_MAX_ARGS> values_;
  std::array<const char*, OPDOCK_MAX_ARGS> keywords_;  ///< of the values after the positional ones
};

}  // namespace opdock::python

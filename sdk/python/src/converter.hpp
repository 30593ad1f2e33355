// Turning Python objects into the values that ops take.
#pragma once

#include <array>
#include <boost/container/small_vector.hpp>
#include <opdock/value.hpp>
#include <span>
#include <vector>

#include "gil.hpp"
#include "numbers.hpp"
#include "tensor_object.hpp"

namespace opdock::python {

/// Owns what its values point to, except for the objects that they were read from.
class Converter {
 public:
  Converter() {}  // NOLINT(modernize-use-equals-default): the default would let `Converter{}` zero all of words_
  Converter(const Converter&) = delete;
  Converter& operator=(const Converter&) = delete;
  ~Converter() {
    for (Tensor& tensor : held_) drop(tensor.release());
  }

  /// False if no op takes an object of this type.
  bool convert(PyObject* object, OpdockValue& value) {
    if (!is_tensor(object)) return read_plain_number(object, value) || convert_other(object, value);
    value.kind = OPDOCK_VALUE_TENSOR;
    value.as.tensor = tensor_of(object).handle();
    return true;
  }

  /// A list of integers, of real numbers or of tensors.
  void convert_list(std::span<PyObject* const> items, OpdockValue& value);

  /// Keeps `tensor` alive, and makes `value` refer to it.
  void hold(Tensor tensor, OpdockValue& value) { value = Value(held_.emplace_back(std::move(tensor))); }

 private:
  bool convert_other(PyObject* object, OpdockValue& value);
  bool convert_array(PyObject* object, OpdockValue& value);
  void convert_tensors(std::span<PyObject* const> items, OpdockValue& value);
  void convert_mixed_list(std::span<PyObject* const> items, OpdockValue& value);

  /// Room for the items of a list. Integers, reals and pointers are all one word long.
  template <class Item>
  Item* claim(std::size_t count);

  using Word = std::int64_t;
  alignas(Word) std::array<std::byte, 2 * OPDOCK_MAX_RANK * sizeof(Word)> words_;
  std::size_t used_bytes_ = 0;
  std::vector<std::vector<std::byte>> long_lists_;
  boost::container::small_vector<Tensor, 4> held_;
  boost::container::small_vector<nb::object, 4> listed_;
};

}  // namespace opdock::python

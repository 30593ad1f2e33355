// How the inputs or results of a captured function nest, apart from their tensors.
#pragma once

#include <boost/container/small_vector.hpp>
#include <cstdint>
#include <opdock/tensor.hpp>
#include <string>
#include <vector>

#include "errors.hpp"

namespace opdock::python {

using TensorObjects = boost::container::small_vector<nb::object, 8>;

/// A tensor or an array; a value that cannot change, such as a number; or a tuple, list or dict of structures.
class Structure {
 public:
  Structure() = default;
  /// Appends an opdock.Tensor to `tensors` for each tensor or array. Errors call `object` by `path`.
  Structure(nb::handle object, const std::string& path, TensorObjects& tensors, int depth = 0);

  /// Likewise appends the tensors of `object`. Throws unless all else in it is as it was.
  void take(nb::handle object, TensorObjects& tensors) const;
  /// A new object of this structure, into which it moves tensors from `next` on.
  nb::object build(nb::object*& next) const;

 private:
  enum class Kind : std::uint8_t { tensor, fixed, sequence, mapping };

  void take_items(nb::handle container, TensorObjects& tensors) const;
  [[noreturn, gnu::cold]] void refuse(const std::string& captured, const std::string& given) const;

  Kind kind_ = Kind::fixed;
  nb::object held_ = nb::none();  ///< a fixed value, or the type of a container
  nb::object make_;               ///< makes such a container from a tuple or dict; null if it is just that
  nb::object keys_;               ///< of a mapping, as a list
  std::string path_;
  std::vector<Structure> items_;
};

/// `object` itself if it is an opdock.Tensor, one over its memory if it is an array, and else null.
nb::object as_tensor_object(nb::handle object);

}  // namespace opdock::python

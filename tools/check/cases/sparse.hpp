// Sparse tensors for cases, and their parts, in plain C++.
#pragma once

#include <opdock/schema.h>

#include <cstdint>
#include <map>
#include <opdock/sparse.hpp>
#include <optional>
#include <utility>
#include <vector>

#include "cases/random.hpp"
#include "cases/sample.hpp"

namespace opdock::cases {

inline bool is_sparse(const OpdockArgDef& arg) { return (arg.flags & (OPDOCK_ARG_CSR | OPDOCK_ARG_COO)) != 0; }

/// `change(tensor)`, or for a sparse tensor the one whose parts are changed so.
template <class Change>
Tensor map_parts(const Tensor& tensor, Change change) {
  return tensor.is_sparse() ? with_each_part(tensor, change) : change(tensor);
}

/// The tensor itself, or its parts, with the values last.
std::vector<Tensor> parts_of(const Tensor& tensor);

/// For a CPU tensor: itself if it is strided, and else one with zeros where it stores nothing.
Tensor densified(const Tensor& tensor);

/// The elements of a CPU tensor that are not zero, as the sparse tensor that `arg` takes.
Tensor sparsified(const Tensor& dense, const OpdockArgDef& arg);

/// The positions of the entries of one case's sparse tensors. All that are left open get one layout, and one index
/// dtype.
class Structures {
 public:
  Structures(Random& random, std::optional<TensorLayout> layout) : random_(random) {
    if (layout) prefers_csr_ = layout == TensorLayout::csr;
  }

  /// What `pattern` asks for, where `model` has the whole shape. It is on the CPU, and its values are not set.
  Tensor draw(const TensorPattern& pattern, const Tensor& model, const OpdockArgDef& arg);

 private:
  /// Each entry's place in row-major order.
  using Keys = std::vector<std::int64_t>;

  Keys draw_keys(IntSpan shape, double density);
  void disorder(Keys& keys, std::int64_t run);
  bool choice(std::optional<bool>& made);

  Random& random_;
  std::optional<bool> prefers_csr_;
  std::optional<bool> prefers_int32_;
  std::map<std::pair<std::vector<std::int64_t>, int>, Keys> shared_;  ///< of parts, by their shape and `which`
};

}  // namespace opdock::cases

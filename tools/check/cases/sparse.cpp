#include "cases/sparse.hpp"

#include <algorithm>
#include <array>
#include <cstring>
#include <span>

#include "cases/elements.hpp"

namespace opdock::cases {
namespace {

constexpr double kUsualDensity = 0.3;

Tensor integers(std::span<const std::int64_t> numbers, IntSpan shape, DType dtype) {
  Tensor tensor = Tensor::allocate(shape, dtype);
  Cursor cursor(tensor);
  for (const std::int64_t number : numbers) {
    cursor.set(number);
    cursor.advance();
  }
  return tensor;
}

std::vector<std::int64_t> numbers_in(const Tensor& indices) {
  const Tensor wide = converted(indices, DType::int64);
  return {wide.data<std::int64_t>(), wide.data<std::int64_t>() + wide.numel()};
}

/// An index part of the tensor whose entries are at `keys`.
Tensor index_part(Part part, std::span<const std::int64_t> keys, IntSpan shape, DType dtype) {
  if (part != Part::indices && shape.rank() != 2) fail<ValueError>("a CSR tensor has 2 dimensions, got ", shape);
  const std::int64_t count = std::ssize(keys);
  if (part == Part::crow_indices) {
    std::vector<std::int64_t> starts(shape[0] + 1);
    for (const std::int64_t key : keys) ++starts[(key / shape[1]) + 1];
    for (std::int64_t row = 0; row < shape[0]; ++row) starts[row + 1] += starts[row];
    return integers(starts, {shape[0] + 1}, dtype);
  }
  const Dims strides = contiguous_strides(shape);
  std::vector<std::int64_t> coordinates;
  for (int dim = part == Part::indices ? 0 : 1; dim < shape.rank(); ++dim) {
    for (const std::int64_t key : keys) coordinates.push_back(key / strides[dim] % shape[dim]);
  }
  return part == Part::indices ? integers(coordinates, {shape.rank(), count}, dtype)
                               : integers(coordinates, {count}, dtype);
}

Tensor tensor_at(std::span<const std::int64_t> keys, bool as_csr, const Tensor& model, DType index_dtype) {
  const auto part = [&](Part wanted) { return index_part(wanted, keys, model.shape(), index_dtype); };
  const Tensor values = Tensor::allocate({std::ssize(keys)}, model.dtype());
  return as_csr ? assemble_csr(part(Part::crow_indices), part(Part::col_indices), values, model.shape())
                : assemble_coo(part(Part::indices), values, model.shape());
}

std::vector<std::int64_t> keys_of(const Tensor& sparse) {
  std::vector<std::int64_t> indices = numbers_in(indices_of(sparse));
  if (sparse.layout() == TensorLayout::csr) {
    const std::vector<std::int64_t> starts = numbers_in(sparse.crow_indices());
    for (std::int64_t row = 0; row < sparse.size(0); ++row) {
      for (std::int64_t entry = starts[row]; entry < starts[row + 1]; ++entry)
        indices.at(entry) += row * sparse.size(1);
    }
    return indices;
  }
  std::vector<std::int64_t> keys(sparse.nnz());
  for (std::int64_t at = 0; at < std::ssize(indices); ++at) {
    std::int64_t& key = keys[at % sparse.nnz()];
    key = (key * sparse.size(at / sparse.nnz())) + indices[at];
  }
  return keys;
}

void copy_element(const Tensor& to, std::int64_t to_index, const Tensor& from, std::int64_t from_index) {
  const std::int64_t size = size_of(to.dtype());
  std::memcpy(static_cast<std::byte*>(to.raw_data()) + (to_index * size),
              static_cast<const std::byte*>(from.raw_data()) + (from_index * size), size);
}

bool may_be_csr(const OpdockArgDef& arg, IntSpan shape) {
  return (arg.flags & OPDOCK_ARG_COO) == 0 || ((arg.flags & OPDOCK_ARG_CSR) != 0 && shape.rank() == 2);
}

}  // namespace

std::vector<Tensor> parts_of(const Tensor& tensor) {
  if (!tensor.is_sparse()) return {tensor};
  if (tensor.layout() == TensorLayout::coo) return {tensor.indices(), tensor.values()};
  return {tensor.crow_indices(), tensor.col_indices(), tensor.values()};
}

Tensor densified(const Tensor& tensor) {
  if (!tensor.is_sparse()) return tensor;
  Tensor dense = Tensor::allocate(tensor.shape(), tensor.dtype());
  std::memset(dense.raw_data(), 0, dense.numel() * size_of(dense.dtype()));
  std::int64_t entry = 0;
  for (const std::int64_t key : keys_of(tensor)) {
    if (key < 0 || key >= dense.numel()) fail<IndexError>("entry ", entry, " lies outside the shape ", dense.shape());
    copy_element(dense, key, tensor.values(), entry++);
  }
  return dense;
}

Tensor sparsified(const Tensor& dense, const OpdockArgDef& arg) {
  const Tensor elements = dense_copy(dense);
  std::vector<std::int64_t> keys;
  Cursor cursor(elements);
  for (std::int64_t key = 0; key < elements.numel(); ++key, cursor.advance()) {
    if (cursor.get().to<Complex>() != 0.0) keys.push_back(key);
  }
  Tensor sparse = tensor_at(keys, may_be_csr(arg, dense.shape()), dense, DType::int64);
  for (std::int64_t entry = 0; entry < std::ssize(keys); ++entry)
    copy_element(sparse.values(), entry, elements, keys[entry]);
  return sparse;
}

Tensor Structures::draw(const TensorPattern& pattern, const Tensor& model, const OpdockArgDef& arg) {
  const IntSpan shape = model.shape();
  const double density = pattern.density < 1 ? pattern.density : kUsualDensity;
  DType index_dtype = pattern.index.value_or(DType::int64);
  if (!pattern.index && choice(prefers_int32_)) index_dtype = DType::int32;
  if (pattern.part == Part::whole) {
    const bool may_be_coo = (arg.flags & OPDOCK_ARG_COO) != 0;
    const bool as_csr = pattern.layout ? pattern.layout == TensorLayout::csr
                                       : may_be_csr(arg, shape) && (!may_be_coo || choice(prefers_csr_));
    return tensor_at(draw_keys(shape, density), as_csr, model, index_dtype);
  }
  const auto [known, is_new] = shared_.try_emplace({{shape.begin(), shape.end()}, pattern.which});
  Keys& keys = known->second;
  if (is_new) keys = draw_keys(shape, density);
  // A sample gives the rows of a CSR tensor before its columns, and those stay in their rows.
  if (is_new && pattern.shuffled) disorder(keys, pattern.part == Part::indices ? model.numel() : shape.back());
  if (pattern.part == Part::values) return Tensor::allocate({std::ssize(keys)}, model.dtype());
  return index_part(pattern.part, keys, shape, index_dtype);
}

/// Rows differ: some are empty, and some several times as full as the rest.
Structures::Keys Structures::draw_keys(IntSpan shape, double density) {
  Keys keys;
  const std::int64_t numel = count_elements(shape);
  const std::int64_t row_length = shape.rank() > 1 ? shape.back() : 1;
  double chance = 0;
  for (std::int64_t key = 0; key < numel; ++key) {
    if (key % row_length == 0) chance = density * random_.pick(std::array{0.0, 0.25, 0.75, 1.0, 3.0});
    if (random_.between(0, 1) < chance) keys.push_back(key);
  }
  return keys;
}

/// Repeats some keys, and then shuffles those that lie in each `run` of positions.
void Structures::disorder(Keys& keys, std::int64_t run) {
  for (std::size_t at = 0, count = keys.size(); at < count; ++at) {
    while (random_.one_in(4)) keys.push_back(Keys::value_type{keys[at]});
  }
  for (std::int64_t at = 1; at < std::ssize(keys); ++at) std::swap(keys[at], keys[random_.below(at + 1)]);
  std::ranges::stable_sort(keys, {}, [run](std::int64_t key) { return key / run; });
}

bool Structures::choice(std::optional<bool>& made) {
  if (!made) made = random_.one_in(2);
  return *made;
}

}  // namespace opdock::cases

#include "stored.hpp"

#include <algorithm>
#include <opdock/ops/sparse_construction.hpp>
#include <opdock/sparse.hpp>
#include <string_view>

#include "command.hpp"

namespace opdock::cli {
namespace {

Words part_names(const std::string& name, TensorLayout layout) {
  if (layout == TensorLayout::coo) return {name + ".indices", name + ".values", name + ".size"};
  return {name + ".crow_indices", name + ".col_indices", name + ".values", name + ".size"};
}

/// Nothing unless all the parts of one layout are among `names`.
std::optional<TensorLayout> stored_layout(const std::string& name, const Words& names) {
  const auto is_there = [&](const std::string& part) { return std::ranges::count(names, part) > 0; };
  for (const TensorLayout layout : {TensorLayout::csr, TensorLayout::coo}) {
    if (std::ranges::all_of(part_names(name, layout), is_there)) return layout;
  }
  return std::nullopt;
}

Tensor load_sparse(const std::string& path, const std::string& name, TensorLayout layout) {
  std::vector<Tensor> parts;
  for (const std::string& part : part_names(name, layout)) parts.push_back(load_tensor(path, part));
  try {
    const Tensor& size = parts.back();
    if (size.ndim() != 1 || size.dtype() != DType::int64) fail<ValueError>("its size must be a vector of int64");
    const IntSpan shape(size.data<std::int64_t>(), size.numel());
    return layout == TensorLayout::coo ? sparse_coo_tensor(parts[0], parts[1], shape)
                                       : sparse_csr_tensor(parts[0], parts[1], parts[2], shape);
  } catch (const MemoryError&) {
    throw;
  } catch (const Error& error) {
    fail<FileError>("cannot read the sparse tensor '", name, "' of '", path, "': ", error.what());
  }
}

Tensor load_only(const std::string& path, const Words& names) {
  // In both layouts, this part's name sorts last.
  constexpr std::string_view kValues = ".values";
  if (!names.empty() && names.back().ends_with(kValues)) {
    const std::string name = names.back().substr(0, names.back().size() - kValues.size());
    const std::optional<TensorLayout> layout = stored_layout(name, names);
    if (layout && part_names(name, *layout).size() == names.size()) return load_sparse(path, name, *layout);
  }
  try {
    return load_tensor(path);
  } catch (const FileError& error) {
    fail<FileError>(error.what(), names.size() > 1 ? "; write FILE:NAME" : "");
  }
}

}  // namespace

NamedTensors stored_form(const std::string& name, const Tensor& tensor) {
  if (!tensor.is_sparse()) return {{name, tensor}};
  const Tensor size = Tensor::allocate({tensor.ndim()}, DType::int64);
  std::ranges::copy(tensor.shape(), size.data<std::int64_t>());
  std::vector parts{indices_of(tensor), tensor.values(), size};
  if (tensor.layout() == TensorLayout::csr) parts.insert(parts.begin(), tensor.crow_indices());
  NamedTensors stored;
  for (const std::string& part : part_names(name, tensor.layout())) stored.emplace(part, parts[stored.size()]);
  return stored;
}

Tensor load_stored(const std::string& path, const std::optional<std::string>& name) {
  const Words names = list_tensors(path);
  if (!name) return load_only(path, names);
  const auto layout = std::ranges::count(names, *name) == 0 ? stored_layout(*name, names) : std::nullopt;
  return layout ? load_sparse(path, *name, *layout) : load_tensor(path, *name);
}

}  // namespace opdock::cli

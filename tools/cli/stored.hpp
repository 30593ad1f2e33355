// How the command's tensors lie in files. A sparse one is stored as the arguments of its constructor: NAME.values,
// NAME.size, and either NAME.indices or NAME.crow_indices and NAME.col_indices.
#pragma once

#include <opdock/files.hpp>
#include <optional>
#include <string>

namespace opdock::cli {

/// The tensor under its name or, if it is sparse, its parts under theirs.
NamedTensors stored_form(const std::string& name, const Tensor& tensor);

/// With no name, the file's only tensor. The indices of a sparse one are checked, and may be in any order.
Tensor load_stored(const std::string& path, const std::optional<std::string>& name);

}  // namespace opdock::cli

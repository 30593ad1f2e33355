// Tensor files of either format. See load_tensor, map_tensor, list_tensors and save_tensors in opdock.h.
#pragma once

#include <opdock/tensor.hpp>
#include <span>
#include <string>
#include <vector>

#include "files/input_file.hpp"

namespace opdock::core {

struct NamedTensor {
  const char* name;  ///< may be null
  Tensor tensor;
};

Tensor load_tensor_file(const char* path, const char* name, Access access);
std::vector<std::string> list_tensor_file(const char* path);
void save_tensor_file(const char* path, std::span<const NamedTensor> tensors);

}  // namespace opdock::core

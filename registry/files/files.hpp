// Tensor files of either format. See load_tensor, list_tensors and save_tensors in opdock.h.
#pragma once

#include <opdock/tensor.hpp>
#include <span>
#include <string>
#include <vector>

namespace opdock::core {

struct NamedTensor {
  const char* name;  ///< may be null
  Tensor tensor;
};

Tensor load_tensor_file(const char* path, const char* name);
std::vector<std::string> list_tensor_file(const char* path);
void save_tensor_file(const char* path, std::span<const NamedTensor> tensors);

}  // namespace opdock::core

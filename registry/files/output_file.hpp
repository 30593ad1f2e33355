// A file that appears whole or not at all.
#pragma once

#include <filesystem>
#include <opdock/tensor.hpp>
#include <string_view>

#include "files/descriptor.hpp"

namespace opdock::core {

/// Writes a hidden file beside the target, which `commit` renames. Errors give only the cause; the caller adds the
/// path.
class OutputFile {
 public:
  explicit OutputFile(const char* path);
  OutputFile(const OutputFile&) = delete;
  OutputFile& operator=(const OutputFile&) = delete;
  ~OutputFile();

  void write(std::string_view bytes);
  /// Its elements in row-major order, from any device and strides.
  void write(const Tensor& tensor);
  void commit();

 private:
  std::filesystem::path target_;
  std::filesystem::path draft_;
  Descriptor descriptor_;
  bool committed_ = false;
};

}  // namespace opdock::core

// One of several output files that are to change together or not at all.
#pragma once

#include <filesystem>
#include <opdock/files.hpp>
#include <string>
#include <string_view>

namespace opdock::cli {

/// Is written in a hidden folder beside its target, and moved there by `commit`.
class StagedFile {
 public:
  explicit StagedFile(const std::string& path);
  StagedFile(const StagedFile&) = delete;
  StagedFile& operator=(const StagedFile&) = delete;
  ~StagedFile();

  /// With links resolved.
  const std::filesystem::path& target() const { return target_; }

  void write(const NamedTensors& tensors) const;
  void commit() const;

 private:
  [[noreturn]] void refuse(std::string_view cause) const;

  std::string path_;
  std::filesystem::path target_;
  std::filesystem::path draft_;
};

}  // namespace opdock::cli

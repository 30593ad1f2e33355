// Reading a shared library's file, with every part checked against the file's length.
#pragma once

#include <elf.h>

#include <cstdint>
#include <cstring>
#include <filesystem>
#include <fstream>
#include <string>
#include <vector>

namespace opdock::core {

/// Its functions throw PluginError, with a reason that calls the file "it".
class ElfFile {
 public:
  explicit ElfFile(const std::filesystem::path& path);

  /// Throws for anything but a shared library for this machine.
  Elf64_Ehdr header();
  /// Throws if the file ends before one of them does. The system loader would map it, and then die of SIGBUS.
  std::vector<Elf64_Phdr> segments(const Elf64_Ehdr& header);

  void require(std::uint64_t offset, std::uint64_t bytes) const;
  std::string text(std::uint64_t offset, std::uint64_t bytes);
  std::string text_up_to_zero(std::uint64_t offset);

  template <class Record>
  Record record(std::uint64_t offset) {
    Record result{};
    std::memcpy(&result, text(offset, sizeof result).data(), sizeof result);
    return result;
  }

 private:
  std::ifstream stream_;
  std::uint64_t size_ = 0;
};

}  // namespace opdock::core

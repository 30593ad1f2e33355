// A file that tensors are read from.
#pragma once

#include <cstdint>
#include <opdock/tensor.hpp>
#include <string>

#include "files/descriptor.hpp"

namespace opdock::core {

/// Which file it is, and which version of it.
struct FileStamp {
  std::uint64_t device;
  std::uint64_t inode;
  std::int64_t size;
  std::int64_t changed_ns;

  auto operator<=>(const FileStamp&) const = default;
};

/// How a tensor gets its elements. A mapping changes, or faults, when another program rewrites the file.
enum class Access : std::uint8_t { copy, map };

/// Errors give only the cause; the caller adds the path.
class InputFile {
 public:
  explicit InputFile(const char* path, Access access = Access::copy);

  std::int64_t size() const { return stamp_.size; }
  const FileStamp& stamp() const { return stamp_; }
  /// False if it had changed so lately, when opened, that one more change might leave the same stamp.
  bool is_settled() const { return is_settled_; }

  /// Says that the file is truncated unless it has these bytes, which hold `what`.
  void require(std::int64_t offset, std::int64_t count, std::string_view what) const;

  std::string read_bytes(std::int64_t offset, std::int64_t count, std::string_view what) const;
  /// A little-endian unsigned number of up to 8 bytes.
  std::uint64_t read_number(std::int64_t offset, std::int64_t count, std::string_view what) const;
  /// Contiguous, and private to the process. Bools and misaligned elements are copied whatever the access.
  Tensor read_tensor(std::int64_t offset, IntSpan shape, DType dtype) const;

 private:
  Tensor map_tensor(std::int64_t offset, IntSpan shape, DType dtype) const;
  void read_into(void* target, std::int64_t offset, std::int64_t count) const;

  Descriptor descriptor_;
  Access access_;
  FileStamp stamp_{};
  bool is_settled_ = false;
};

/// Throws if that overflows.
std::int64_t count_bytes(IntSpan shape, DType dtype);

}  // namespace opdock::core

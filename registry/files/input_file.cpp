#include "files/input_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <chrono>
#include <span>

#include "tensor/record.hpp"

namespace opdock::core {
namespace {

/// Kernels take a bool to be 0 or 1, but NumPy saves whatever bytes it was given.
void make_zero_or_one(const Tensor& flags) {
  for (std::uint8_t& flag : std::span(static_cast<std::uint8_t*>(flags.raw_data()), flags.numel())) {
    flag = std::min<std::uint8_t>(flag, 1);
  }
}

}  // namespace

std::int64_t count_bytes(IntSpan shape, DType dtype) {
  std::int64_t bytes = 0;
  if (__builtin_mul_overflow(count_elements(shape), size_of(dtype), &bytes)) {
    fail<FileError>("the shape ", shape, " needs more than 2^63 bytes");
  }
  return bytes;
}

// O_NONBLOCK: opening a named pipe would otherwise wait for a writer.
InputFile::InputFile(const char* path)
    : descriptor_(system_call([&] { return ::open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); })) {
  using namespace std::chrono;
  const auto now = system_clock::now().time_since_epoch();
  struct stat status{};
  system_call([&] { return ::fstat(descriptor_.get(), &status); });
  if (!S_ISREG(status.st_mode)) fail<FileError>(S_ISDIR(status.st_mode) ? "it is a folder" : "it is no regular file");

  const nanoseconds changed = seconds(status.st_ctim.tv_sec) + nanoseconds(status.st_ctim.tv_nsec);
  stamp_ = {.device = status.st_dev, .inode = status.st_ino, .size = status.st_size, .changed_ns = changed.count()};
  // File times advance with the kernel's timer, or on old file systems by whole seconds.
  const milliseconds tick(status.st_ctim.tv_nsec != 0 ? 25 : 2000);
  is_settled_ = abs(now - changed) > tick;
}

void InputFile::require(std::int64_t offset, std::int64_t count, std::string_view what) const {
  if (count <= size() - offset) return;
  fail<FileError>("it is truncated: ", what, " needs ", count, " bytes, and only ",
                  std::max<std::int64_t>(size() - offset, 0), " are there");
}

std::string InputFile::read_bytes(std::int64_t offset, std::int64_t count, std::string_view what) const {
  require(offset, count, what);
  std::string bytes(count, '\0');
  read_into(bytes.data(), offset, count);
  return bytes;
}

std::uint64_t InputFile::read_number(std::int64_t offset, std::int64_t count, std::string_view what) const {
  require(offset, count, what);
  std::uint64_t number = 0;
  read_into(&number, offset, count);
  return number;
}

Tensor InputFile::read_tensor(std::int64_t offset, IntSpan shape, DType dtype) const {
  const std::int64_t bytes = count_bytes(shape, dtype);
  require(offset, bytes, "the data");
  Tensor tensor = allocate_tensor(shape, dtype, kCpu);
  read_into(tensor.raw_data(), offset, bytes);
  if (dtype == DType::boolean) make_zero_or_one(tensor);
  return tensor;
}

void InputFile::read_into(void* target, std::int64_t offset, std::int64_t count) const {
  for (std::int64_t done = 0; done < count;) {
    const std::int64_t got = system_call([&] {
      return ::pread(descriptor_.get(), static_cast<std::byte*>(target) + done, count - done, offset + done);
    });
    if (got == 0) fail<FileError>("it was truncated while it was being read");
    done += got;
  }
}

}  // namespace opdock::core

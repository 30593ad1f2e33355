#include "files/input_file.hpp"

#include <fcntl.h>
#include <sys/mman.h>
#include <sys/stat.h>
#include <unistd.h>

#include <algorithm>
#include <chrono>
#include <memory>
#include <opdock/parallel.hpp>
#include <span>
#include <tuple>

#include "tensor/record.hpp"

namespace opdock::core {
namespace {

constexpr std::int64_t kBytesPerThread = std::int64_t{1} << 20;

/// Kernels take a bool to be 0 or 1, but NumPy saves whatever bytes it was given.
void make_zero_or_one(const Tensor& flags) {
  for (std::uint8_t& flag : std::span(static_cast<std::uint8_t*>(flags.raw_data()), flags.numel())) {
    flag = std::min<std::uint8_t>(flag, 1);
  }
}

/// Pages of a file, which a write copies first.
class Mapping {
 public:
  Mapping(int descriptor, std::int64_t offset, std::size_t bytes) : bytes_(bytes) {
    system_call([&] {
      start_ = ::mmap(nullptr, bytes, PROT_READ | PROT_WRITE, MAP_PRIVATE | MAP_NORESERVE, descriptor, offset);
      return start_ == MAP_FAILED ? -1 : 0;
    });
  }
  Mapping(const Mapping&) = delete;
  Mapping& operator=(const Mapping&) = delete;
  ~Mapping() { ::munmap(start_, bytes_); }

  std::byte* start() const { return static_cast<std::byte*>(start_); }

 private:
  void* start_ = nullptr;
  std::size_t bytes_;
};

}  // namespace

std::int64_t count_bytes(IntSpan shape, DType dtype) {
  std::int64_t bytes = 0;
  if (__builtin_mul_overflow(count_elements(shape), size_of(dtype), &bytes)) {
    fail<FileError>("the shape ", shape, " needs more than 2^63 bytes");
  }
  return bytes;
}

// O_NONBLOCK: opening a named pipe would otherwise wait for a writer.
InputFile::InputFile(const char* path, Access access)
    : descriptor_(system_call([&] { return ::open(path, O_RDONLY | O_CLOEXEC | O_NONBLOCK); })), access_(access) {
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
  const bool is_usable_in_place = bytes > 0 && dtype != DType::boolean && offset % size_of(real_part(dtype)) == 0;
  if (access_ == Access::map && is_usable_in_place) return map_tensor(offset, shape, dtype);
  Tensor tensor = allocate_tensor(shape, dtype, kCpu);
  // The system copies out of its cache, and clears fresh pages, on the thread that reads.
  parallel_for(bytes, kBytesPerThread, [&](std::int64_t begin, std::int64_t end) {
    read_into(static_cast<std::byte*>(tensor.raw_data()) + begin, offset + begin, end - begin);
  });
  if (dtype == DType::boolean) make_zero_or_one(tensor);
  return tensor;
}

Tensor InputFile::map_tensor(std::int64_t offset, IntSpan shape, DType dtype) const {
  const std::int64_t lead = offset % ::getpagesize();
  auto mapping = std::make_unique<Mapping>(descriptor_.get(), offset - lead, lead + count_bytes(shape, dtype));
  OpdockTensor view{};
  view.data = mapping->start() + lead;
  view.shape = shape.data();
  view.ndim = shape.rank();
  view.dtype = to_c(dtype);
  Tensor tensor = wrap_memory(view, [](void* owned) { delete static_cast<Mapping*>(owned); }, mapping.get());
  std::ignore = mapping.release();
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

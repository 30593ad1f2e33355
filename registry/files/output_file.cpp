#include "files/output_file.hpp"

#include <fcntl.h>
#include <sys/stat.h>

#include <algorithm>
#include <cstdio>
#include <opdock/op.hpp>
#include <random>

#include "tensor/record.hpp"

namespace opdock::core {
namespace {

namespace fs = std::filesystem;

constexpr std::size_t kBytesPerWrite = std::size_t{4} << 20;

constinit const Op kCopy("copy_");

/// The file that writing to `path` would change, which for a link is the one that it leads to.
fs::path replaceable_target(const char* path) {
  std::error_code absent;
  fs::path target = fs::canonical(path, absent);
  if (absent) {
    if (fs::is_symlink(path, absent)) fail<FileError>("it is a link to nothing");
    return path;
  }
  if (!fs::is_regular_file(target, absent)) fail<FileError>("it exists, and is no regular file");
  system_call([&] { return ::access(target.c_str(), W_OK); });
  return target;
}

}  // namespace

OutputFile::OutputFile(const char* path)
    : target_(replaceable_target(path)),
      draft_(target_.parent_path() / to_text(".opdock-", ::getpid(), "-", std::random_device()(), ".part")),
      descriptor_(system_call([&] { return ::open(draft_.c_str(), O_WRONLY | O_CREAT | O_EXCL | O_CLOEXEC, 0666); })) {
  struct stat earlier{};
  if (::stat(target_.c_str(), &earlier) == 0) ::fchmod(descriptor_.get(), earlier.st_mode & ACCESSPERMS);
}

OutputFile::~OutputFile() {
  if (!committed_) ::unlink(draft_.c_str());
}

void OutputFile::write(std::string_view bytes) {
  while (!bytes.empty()) {
    const std::size_t count = std::min(bytes.size(), kBytesPerWrite);
    bytes.remove_prefix(system_call([&] { return ::write(descriptor_.get(), bytes.data(), count); }));
    // The disk can take this piece while the next is copied. `commit` waits for it, and meets any error.
    if (count == kBytesPerWrite) ::sync_file_range(descriptor_.get(), 0, 0, SYNC_FILE_RANGE_WRITE);
  }
}

void OutputFile::write(const Tensor& tensor) {
  const bool is_plain = tensor.is_contiguous() && tensor.device().is_cpu();
  const Tensor plain = is_plain ? tensor : kCopy.call({allocate_tensor(tensor.shape(), tensor.dtype(), kCpu), tensor});
  write(std::string_view(static_cast<const char*>(plain.raw_data()), plain.numel() * size_of(plain.dtype())));
}

void OutputFile::commit() {
  // Some file systems report a full disk only now.
  system_call([&] { return ::fdatasync(descriptor_.get()); });
  system_call([&] { return std::rename(draft_.c_str(), target_.c_str()); });
  committed_ = true;
}

}  // namespace opdock::core

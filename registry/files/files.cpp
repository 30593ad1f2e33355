#include "files/files.hpp"

#include <algorithm>
#include <string_view>

#include "files/npy.hpp"
#include "files/safetensors.hpp"
#include "support/printable.hpp"
#include "tensor/sparse.hpp"

namespace opdock::core {
namespace {

enum class Format : std::uint8_t { npy, safetensors };

/// By the first bytes, whatever the file is called.
Format format_of(const InputFile& file) {
  if (file.size() == 0) fail<FileError>("it is empty");
  const std::string start = file.read_bytes(0, std::min<std::int64_t>(file.size(), 24), "the start");
  if (start.starts_with(kNpyMagic) || kNpyMagic.starts_with(start)) return Format::npy;
  if (starts_as_safetensors(start)) return Format::safetensors;
  if (start.starts_with("version https://git-lfs")) {
    fail<FileError>("it is a Git LFS pointer, not the data; fetch that with `git lfs pull`");
  }
  if (start.starts_with("PK")) {
    fail<FileError>("it is a zip archive, such as .npz or a PyTorch checkpoint; unzip a .npz into its .npy files, ",
                    "or save the tensors as .safetensors");
  }
  fail<FileError>("it is neither .npy nor safetensors: it starts with ", in_quotes(start));
}

/// Puts the path before the cause of any error. A size or shape that the rest of the core refuses is the file's fault.
template <class Action>
auto naming_the_file(std::string_view verb, std::string_view path, Action action) {
  try {
    return action();
  } catch (const Error& error) {
    throw_error(error.status() == OPDOCK_VALUE_ERROR ? OPDOCK_FILE_ERROR : error.status(),
                to_text("cannot ", verb, " '", path, "': ", error.what()));
  }
}

}  // namespace

Tensor load_tensor_file(const char* path, const char* name, Access access) {
  return naming_the_file("read", path, [&] {
    const InputFile file(path, access);
    if (format_of(file) == Format::safetensors) return load_safetensor(file, name);
    if (name != nullptr && *name != '\0') {
      fail<FileError>("a .npy file holds one tensor with no name, so none is named ", in_quotes(name));
    }
    return load_npy(file);
  });
}

std::vector<std::string> list_tensor_file(const char* path) {
  return naming_the_file("read", path, [&] {
    const InputFile file(path);
    if (format_of(file) == Format::safetensors) return list_safetensors(file);
    check_npy(file);
    return std::vector<std::string>(1);
  });
}

void save_tensor_file(const char* path, std::span<const NamedTensor> tensors) {
  naming_the_file("write", path, [&] {
    for (const NamedTensor& named : tensors) require_strided(*named.tensor.handle(), "be saved");
    if (std::ranges::any_of(tensors, [](const NamedTensor& named) { return named.tensor.device().is_meta(); })) {
      fail<FileError>("a tensor on the meta device has no elements to save");
    }
    if (std::string_view(path).ends_with(".safetensors")) {
      save_safetensors(path, tensors);
    } else if (!std::string_view(path).ends_with(".npy")) {
      fail<FileError>("its name must end in .npy or .safetensors");
    } else if (tensors.size() != 1) {
      fail<FileError>("a .npy file holds one tensor, not ", tensors.size(), "; use .safetensors");
    } else {
      save_npy(path, tensors.front().tensor);
    }
  });
}

}  // namespace opdock::core

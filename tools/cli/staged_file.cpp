#include "staged_file.hpp"

#include <unistd.h>

#include <cerrno>
#include <cstdlib>

namespace opdock::cli {

namespace fs = std::filesystem;

StagedFile::StagedFile(const std::string& path) : path_(path), target_(fs::weakly_canonical(fs::absolute(path))) {
  if (fs::is_symlink(target_)) refuse("it is a link to nothing");
  if (fs::exists(target_) && !fs::is_regular_file(target_)) refuse("it exists, and is no regular file");
  if (fs::exists(target_) && ::access(path.c_str(), W_OK) != 0) refuse(std::generic_category().message(errno));
  std::string folder = target_.parent_path() / ".opdock-XXXXXX";
  if (::mkdtemp(folder.data()) == nullptr) refuse(std::generic_category().message(errno));
  draft_ = folder / fs::path(path).filename();
}

StagedFile::~StagedFile() {
  ::unlink(draft_.c_str());
  ::rmdir(draft_.parent_path().c_str());
}

void StagedFile::write(const NamedTensors& tensors) const {
  try {
    save_tensors(draft_, tensors);
  } catch (const FileError& error) {
    std::string message = error.what();
    const std::size_t named = message.find(draft_);
    throw FileError(named == std::string::npos ? message : message.replace(named, draft_.native().size(), path_));
  }
  if (fs::exists(target_)) fs::permissions(draft_, fs::status(target_).permissions());
}

void StagedFile::commit() const { fs::rename(draft_, target_); }

void StagedFile::refuse(std::string_view cause) const { fail<FileError>("cannot write '", path_, "': ", cause); }

}  // namespace opdock::cli

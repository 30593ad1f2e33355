#include "loader/library.hpp"

#include <dlfcn.h>
#include <sys/mman.h>
#include <sys/stat.h>

#include <algorithm>
#include <map>
#include <opdock/error.hpp>
#include <string>
#include <vector>

#include "loader/dependencies.hpp"
#include "support/messages.hpp"

namespace opdock::core {
namespace {

constexpr const char* kEntryName = "opdock_plugin_entry";

/// The system loader has the same words for a mapping that is forbidden as for one that does not fit.
bool lacked_memory(std::string_view complaint) {
  if (complaint.ends_with("Cannot allocate memory") || complaint.ends_with("out of memory")) return true;
  if (!complaint.ends_with("failed to map segment from shared object") && !complaint.ends_with("zero-fill pages")) {
    return false;
  }
  constexpr std::size_t kLargeLibrary = std::size_t{1} << 30;
  void* const room = ::mmap(nullptr, kLargeLibrary, PROT_WRITE, MAP_PRIVATE | MAP_ANONYMOUS | MAP_NORESERVE, -1, 0);
  if (room != MAP_FAILED) ::munmap(room, kLargeLibrary);
  return room == MAP_FAILED;
}

[[noreturn]] void fail_to_open() {
  const char* const given = dlerror();  // NOLINT(concurrency-mt-unsafe): per thread
  const std::string_view complaint = given != nullptr ? given : "out of memory";
  throw_error(lacked_memory(complaint) ? OPDOCK_MEMORY_ERROR : OPDOCK_PLUGIN_ERROR,
              to_text("the system cannot load it: ", complaint));
}

/// The system loader hands back the old code for a path that it has seen. So build N of a file is opened through a
/// spelling of its folder that encodes N in "./" and ".//", under which $ORIGIN still resolves.
std::string spelling_for_build(const std::filesystem::path& file, std::size_t number) {
  std::string path = (file.parent_path() / "").string();
  for (; number != 0; number >>= 1) path += (number & 1) != 0 ? "./" : ".//";
  return path + file.filename().string();
}

void* map_library(const std::string& path) {
  // The system would hand such a library back as if it were whole.
  static auto& half_constructed = *new std::map<std::string, std::string>;
  // dlopen is declared not to throw, so a direct call would have no handler for a static constructor's exception.
  void* (*const volatile open)(const char*, int) = dlopen;
  void* library = nullptr;
  if (!half_constructed.contains(path) &&
      guard([&] { library = open(path.c_str(), RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE); }) != OPDOCK_OK) {
    half_constructed.emplace(path, error_message());
  }
  if (const auto thrown = half_constructed.find(path); thrown != half_constructed.end()) {
    fail<PluginError>("a static constructor threw, so restart the process without it: ", thrown->second);
  }
  if (library == nullptr) fail_to_open();
  return library;
}

}  // namespace

FileVersion version_of(const std::filesystem::path& file) {
  struct stat status{};
  return ::stat(file.c_str(), &status) == 0 ? FileVersion::of(status, status.st_mtim) : FileVersion{};
}

PluginEntry open_library(const std::filesystem::path& file, const FileVersion& version) {
  static auto& mapped = *new std::map<std::filesystem::path, std::vector<FileVersion>>;
  std::vector<FileVersion>& builds = mapped[file];
  builds.reserve(builds.size() + 1);  // Once a build is mapped, it must not go unnoted.
  const auto build =
      std::ranges::find_if(builds, [&](const FileVersion& earlier) { return earlier.is_same_file(version); });
  if (build != builds.end() && *build != version) {
    fail<PluginError>("it was changed in place while its code was mapped; put a new build there as a new file, as ",
                      "linkers, `install` and `mv` do and `cp` does not");
  }

  if (build == builds.end()) require_whole_dependencies(file);
  void* const library = map_library(spelling_for_build(file, build - builds.begin()));
  if (build == builds.end()) builds.push_back(version);
  void* const entry = dlsym(library, kEntryName);
  if (entry == nullptr) fail<PluginError>("it has a manifest but does not export ", kEntryName);
  return reinterpret_cast<PluginEntry>(entry);
}

}  // namespace opdock::core

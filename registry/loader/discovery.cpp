#include "loader/discovery.hpp"

#include <dirent.h>

#include <algorithm>
#include <boost/dll/runtime_symbol_info.hpp>
#include <memory>
#include <opdock/error.hpp>
#include <string>
#include <system_error>

#include "support/environment.hpp"
#include "support/messages.hpp"
#include "support/system_errors.hpp"

namespace opdock::core {
namespace {

namespace fs = std::filesystem;

/// Null if the library cannot find itself.
const fs::path* locate_bundled_folder() noexcept {
  try {
    return new fs::path(fs::canonical(boost::dll::this_line_location()).parent_path() / "opdock");
  } catch (const std::exception&) {
    return nullptr;
  }
}

/// Worked out as the library loads: the system may know it by a relative path, and the host may change directory.
const fs::path* const bundled_folder = locate_bundled_folder();

/// Null if the working directory has been deleted.
const fs::path* locate_working_directory() noexcept {
  try {
    return new fs::path(fs::current_path());
  } catch (const std::exception&) {
    return nullptr;
  }
}

/// Discovery waits for the first op, and by then the host may have moved into a folder that nobody named.
const fs::path* const first_working_directory = locate_working_directory();

fs::path anchored(const fs::path& place) {
  if (place.is_absolute()) return place;
  if (first_working_directory == nullptr) {
    fail<PluginError>("cannot look for plugins in '", place.string(), "': the working directory has been deleted");
  }
  return *first_working_directory / place;
}

}  // namespace

std::vector<fs::path> plugin_files_at(const fs::path& place) {
  std::error_code error;
  if (fs::is_regular_file(place, error)) return {place};
  std::vector<fs::path> files;
  // Not directory_iterator, which allocates in a noexcept function.
  const std::unique_ptr<DIR, int (*)(DIR*)> folder(::opendir(place.c_str()), ::closedir);
  while (folder != nullptr) {
    errno = 0;
    const dirent* const entry = ::readdir(folder.get());  // NOLINT(concurrency-mt-unsafe): the stream is ours alone
    if (entry == nullptr) break;
    if (fs::path(entry->d_name).extension() == ".so") files.push_back(place / entry->d_name);
  }
  if (const int code = errno; code != 0) {
    fail_with_errno<PluginError>(code, "cannot look for plugins in '", place.string(), "': ");
  }
  std::ranges::sort(files);
  return files;
}

std::vector<fs::path> find_plugin_files() {
  std::vector<fs::path> files;
  std::error_code absent;
  const auto add = [&](const fs::path& place, const char* source) {
    const OpdockStatus status =
        guard([&] { std::ranges::move(plugin_files_at(anchored(place)), std::back_inserter(files)); });
    if (status == OPDOCK_MEMORY_ERROR) check(status);
    if (status != OPDOCK_OK) warn(to_text(source, error_message()));
  };
  if (bundled_folder != nullptr && fs::exists(*bundled_folder, absent)) add(*bundled_folder, "");

  for (const std::string_view entry : path_entries(environment_variable("OPDOCK_PLUGIN_PATH"))) {
    add(entry, "OPDOCK_PLUGIN_PATH: ");
  }
  return files;
}

fs::path resolved(const fs::path& file) {
  std::error_code error;
  const fs::path path = fs::weakly_canonical(file, error);
  if (error == std::errc::not_enough_memory) throw std::bad_alloc();
  return error ? file : path;
}

}  // namespace opdock::core

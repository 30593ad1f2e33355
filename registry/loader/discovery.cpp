#include "loader/discovery.hpp"

#include <algorithm>
#include <boost/dll/runtime_symbol_info.hpp>
#include <cstdlib>
#include <opdock/error.hpp>
#include <sstream>
#include <string>
#include <system_error>

#include "support/messages.hpp"

namespace opdock::core {
namespace {

namespace fs = std::filesystem;

/// Worked out as the library loads: the system may know it by a relative path, and the host may change directory.
const fs::path* const bundled_folder = [] {
  std::error_code ignored;
  return new fs::path(fs::canonical(boost::dll::this_line_location(ignored), ignored).parent_path() / "opdock");
}();

std::error_code add_libraries_in(const fs::path& folder, std::vector<fs::path>& files) {
  const auto known = std::ssize(files);
  std::error_code error;
  for (fs::directory_iterator entry(folder, error); !error && entry != fs::directory_iterator();
       entry.increment(error)) {
    if (entry->path().extension() == ".so") files.push_back(entry->path());
  }
  std::sort(files.begin() + known, files.end());
  return error;
}

void add_named(const std::string& entry, std::vector<fs::path>& files) {
  std::error_code error;
  const fs::path place = fs::absolute(entry, error);
  if (!error && fs::is_regular_file(place, error)) files.push_back(place);
  if (!error && fs::is_directory(place, error)) error = add_libraries_in(place, files);
  if (error) warn(to_text("OPDOCK_PLUGIN_PATH names '", entry, "', which cannot be read: ", error.message()));
}

}  // namespace

std::vector<fs::path> find_plugin_files() {
  std::vector<fs::path> files;
  if (bundled_folder->is_absolute()) add_libraries_in(*bundled_folder, files);

  const char* search_path = secure_getenv("OPDOCK_PLUGIN_PATH");
  std::istringstream entries(search_path != nullptr ? search_path : "");
  for (std::string entry; std::getline(entries, entry, ':');) {
    // To a shell an empty entry means the working directory, and it is usually an accident.
    if (!entry.empty()) add_named(entry, files);
  }
  return files;
}

}  // namespace opdock::core

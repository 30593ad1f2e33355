// The generator: from YAML op definitions to C++, C and Markdown.
#pragma once

#include <stdexcept>
#include <string>
#include <string_view>
#include <vector>

namespace opgen {

/// A family of ops that is held in memory.
struct FamilyText {
  std::string_view file;
  std::string_view yaml;
  std::string_view formulas;  ///< FAMILY_formulas.hpp, if there is one
};

struct Options {
  std::string pack;                          ///< the ops' namespace; "opdock" for the built-in ops
  std::string out;                           ///< the folder to write to
  std::vector<std::string> files;            ///< one YAML file per family
  std::vector<std::string> imports;          ///< the built-in YAML files, for an outside pack
  std::vector<FamilyText> imported_texts{};  ///< or their content
};

/// Its message has one line, `FILE:LINE:COLUMN: cause`, for each mistake.
class Error : public std::runtime_error {
 public:
  using runtime_error::runtime_error;
};

/// Writes the files whose content has changed, each atomically, and none if the definitions have a mistake.
/// Throws Error, or std::system_error if a file cannot be written.
void generate(const Options& options);

/// Each throws Error unless `name` can name that thing.
void check_plugin_name(std::string_view name);
void check_outside_pack_name(std::string_view name);

}  // namespace opgen

// A folder of its own for each test, and opgen run in it.
#pragma once

#include <gmock/gmock.h>
#include <unistd.h>

#include <filesystem>
#include <fstream>
#include <map>
#include <sstream>
#include <string>
#include <vector>

#include "opgen.hpp"

namespace opgen {

/// One line of YAML for a primitive formula op. `more` is further keys, each after a comma.
inline std::string primitive(const std::string& name, const std::string& more = "",
                             const std::string& signature = "(Tensor input) -> Tensor") {
  return "- {op: " + name + ", doc: Text., signature: \"" + signature +
         "\", dtypes: [float32], primitive: true, formula: input" + more + "}\n";
}

/// Likewise for a composite op.
inline std::string composite(const std::string& name, const std::string& more = "",
                             const std::string& signature = "(Tensor input) -> Tensor") {
  return "- {op: " + name + ", doc: Text., signature: \"" + signature + "\", compose: rule" + more + "}\n";
}

/// Likewise for an op that is decomposed by its formula.
inline std::string formula(const std::string& name, const std::string& code,
                           const std::string& signature = "(Tensor input) -> Tensor") {
  return "- {op: " + name + ", doc: Text., signature: \"" + signature + "\", dtypes: [float32], formula: \"" + code +
         "\"}\n";
}

class Workspace : public testing::Test {
 protected:
  Workspace() {
    std::filesystem::create_directories(folder_);
    std::filesystem::current_path(folder_);
  }
  ~Workspace() override {
    std::filesystem::current_path(original_folder_);
    std::filesystem::remove_all(folder_);
  }

  static void write(const std::string& path, const std::string& text) { std::ofstream(path, std::ios::binary) << text; }

  static std::string output(const std::string& path) {
    std::ostringstream text;
    text << std::ifstream("out/" + path, std::ios::binary).rdbuf();
    return text.str();
  }

  /// Every generated file, by its path.
  static std::map<std::string, std::string> outputs() {
    std::map<std::string, std::string> files;
    for (const auto& entry : std::filesystem::recursive_directory_iterator("out")) {
      const std::string path = entry.path().lexically_relative("out");
      if (entry.is_regular_file()) files[path] = output(path);
    }
    return files;
  }

  /// The mistakes that opgen reports; empty if there are none.
  static std::string mistakes(const Options& options) {
    try {
      generate(options);
      return "";
    } catch (const Error& error) {
      return error.what();
    }
  }

  /// Likewise for the built-in pack whose one file, a.yaml, holds `yaml`.
  static std::string mistakes(const std::string& yaml) {
    write("a.yaml", yaml);
    return mistakes(Options{"opdock", "out", {"a.yaml"}, {}});
  }

  /// The file at `path` that opgen makes of `yaml`.
  static std::string generated(const std::string& yaml, const std::string& path) {
    EXPECT_EQ(mistakes(yaml), "");
    return output(path);
  }

 private:
  std::filesystem::path original_folder_ = std::filesystem::current_path();
  std::filesystem::path folder_ = std::filesystem::temp_directory_path() / ("opgen 测试 " + std::to_string(getpid()));
};

}  // namespace opgen

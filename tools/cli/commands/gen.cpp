// `opdock gen`: opgen for an outside pack, with the built-in ops as its imports.
#include <filesystem>
#include <opdock/error.hpp>

#include "command.hpp"
#include "embedded.hpp"
#include "opgen.hpp"

namespace opdock::cli {
namespace {

std::vector<opgen::FamilyText> built_in_families() {
  const auto files = embedded_files();
  std::vector<opgen::FamilyText> families;
  for (const auto& [path, yaml] : files) {
    if (!path.starts_with("opdefs/") || !path.ends_with(".yaml")) continue;
    const auto formulas = files.find(to_text(path.substr(0, path.rfind('.')), "_formulas.hpp"));
    families.push_back({.file = path, .yaml = yaml, .formulas = formulas != files.end() ? formulas->second : ""});
  }
  return families;
}

class GenCommand final : public Command {
 public:
  Syntax syntax() override {
    return {.name = "gen",
            .summary = "Generate C++ stubs, kernel arguments, definitions and a reference from op definitions",
            .options = {{"FILE", &options_.files, "YAML files; by default ops.yaml"},
                        {"--pack", &options_.pack, "The ops' namespace; by default the first file's folder", "NAME"},
                        {"-o,--out", &options_.out, "The folder to write to", "FOLDER"}},
            .footer = "opdock_add_plugin() does this by itself."};
  }

  int run() override {
    if (options_.files.empty()) options_.files = {"ops.yaml"};
    choose_pack();
    options_.imported_texts = built_in_families();
    try {
      opgen::generate(options_);
    } catch (const opgen::Error& mistakes) {
      fail<ValueError>("nothing was generated:\n", mistakes.what());
    }
    return 0;
  }

 private:
  void choose_pack() {
    if (options_.pack.empty()) {
      options_.pack = std::filesystem::absolute(options_.files[0]).lexically_normal().parent_path().filename();
    }
    try {
      opgen::check_outside_pack_name(options_.pack);
    } catch (const opgen::Error& mistake) {
      fail<ValueError>(mistake.what(), "; give another with --pack");
    }
  }

  opgen::Options options_{.pack = "", .out = "generated", .files = {}, .imports = {}};
};

const Registration<GenCommand> kGenCommand;

}  // namespace
}  // namespace opdock::cli

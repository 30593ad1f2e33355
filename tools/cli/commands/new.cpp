// `opdock new`: a CMake project for a plugin, copied from sdk/templates.
#include <opdock/opdock.h>

#include <algorithm>
#include <array>
#include <boost/algorithm/string/replace.hpp>
#include <boost/scope/scope_fail.hpp>
#include <cerrno>
#include <filesystem>
#include <fstream>
#include <iostream>
#include <opdock/error.hpp>
#include <system_error>

#include "command.hpp"
#include "embedded.hpp"
#include "opgen.hpp"

namespace opdock::cli {
namespace {

class NewCommand final : public Command {
 public:
  Syntax syntax() override {
    return {.name = "new",
            .summary = "Start a plugin: make the folder NAME, a CMake project that builds libopdock_NAME.so",
            .options = {{"KIND", &kind_, "op, kernel or device", "", true},
                        {"NAME", &name_, "Of the plugin, and of its ops' namespace or its device", "", true}}};
  }

  int run() override {
    if (kind_ != "op" && kind_ != "kernel" && kind_ != "device") {
      throw UsageError(to_text("KIND is op, kernel or device, not '", kind_, "'"));
    }
    check_name();
    write_project();
    std::cout << "Made the folder " << name_ << ". To build and check the plugin:\n\n  cd " << name_
              << "\n  cmake -B build\n  cmake --build build --parallel\n  opdock check build/libopdock_" << name_
              << ".so\n";
    return 0;
  }

 private:
  /// The name that the templates have.
  static constexpr std::string_view kPlaceholder = "acme";

  void check_name() const {
    constexpr std::array<std::string_view, 5> kTaken{"opdock", "cpu", "meta", "mpi", "onednn"};
    if (std::ranges::count(kTaken, name_) > 0) fail<ValueError>("the name '", name_, "' is taken by opdock itself");
    opgen::check_plugin_name(name_);
    if (kind_ == "op") check_namespace();
    if (kind_ == "device" && std::ranges::any_of(name_, [](char letter) { return letter >= 'A' && letter <= 'Z'; })) {
      fail<ValueError>("'", name_, "' cannot name a device: its letters must be lower-case");
    }
  }

  void check_namespace() const {
    opgen::check_outside_pack_name(name_);
    const OpdockOp* op = nullptr;
    if (opdock_api->find_op(name_.c_str(), &op) == OPDOCK_OK &&
        (opdock_api->op_def(op)->flags & OPDOCK_OP_ELEMENTWISE) != 0) {
      fail<ValueError>("'", name_, "' cannot name the ops' namespace: formulas call the built-in op by that name");
    }
  }

  void write_project() const {
    std::error_code error;
    if (!std::filesystem::create_directory(name_, error)) {
      if (error && error != std::errc::file_exists) fail<FileError>("cannot make '", name_, "': ", error.message());
      fail<FileError>("'", name_, "' exists already; choose another name, or another working directory");
    }
    const boost::scope::scope_fail undo([&] { std::filesystem::remove_all(name_, error); });

    const auto files = embedded_files();
    const std::string folder = to_text("sdk/templates/", kind_, "/");
    for (const auto& [path, text] : files) {
      if (!path.starts_with(folder)) continue;
      write(path.substr(folder.size()), boost::replace_all_copy(std::string(text), kPlaceholder, name_));
    }
    if (kind_ == "op") write("ops.schema.json", files.at("sdk/ops.schema.json"));
  }

  void write(std::string_view file, std::string_view text) const {
    const std::string path = to_text(name_, "/", file);
    std::ofstream stream(path, std::ios::binary);
    stream << text;
    stream.close();
    if (!stream) fail<FileError>("cannot write '", path, "': ", std::generic_category().message(errno));
  }

  std::string kind_;
  std::string name_;
};

const Registration<NewCommand> kNewCommand;

}  // namespace
}  // namespace opdock::cli

// What a subcommand is. It describes its options as data, so that only main.cpp has to compile CLI11.
#pragma once

#include <memory>
#include <stdexcept>
#include <string>
#include <variant>
#include <vector>

namespace opdock::cli {

using Words = std::vector<std::string>;

struct Option {
  std::string names;  ///< "--device" or "-o,--output"; a positional argument has no dashes
  std::variant<bool*, std::string*, Words*> target;  ///< a flag, a value that holds its default, or a repeatable value
  std::string help;                                  ///< empty for an option that the help leaves out
  std::string placeholder{};
  bool required = false;
};

struct Syntax {
  std::string name;
  std::string summary;
  std::vector<Option> options;
  Words* other_words = nullptr;  ///< if set, gets the words that no option took, in order and untouched
  std::string usage{};           ///< replaces the generated line
  std::string footer{};
};

class Command {
 public:
  virtual ~Command() = default;

  /// Its options point into this object.
  virtual Syntax syntax() = 0;
  /// Takes the plugins given with --plugin, before `run`. Unless overridden, a refused one is an error.
  virtual void load_plugins(const Words& paths);
  /// Returns the exit status. An exception is reported on standard error, with status 1.
  virtual int run() = 0;
};

inline Option json_option(bool& target) { return {"--json", &target, "Report as JSON"}; }

/// A command line that breaks the syntax. It ends the program with status 2.
struct UsageError : std::runtime_error {
  using std::runtime_error::runtime_error;
};

inline std::vector<std::unique_ptr<Command>>& commands() {
  static std::vector<std::unique_ptr<Command>> registered;
  return registered;
}

/// A constant of this type, in a file of commands/, is all that adds a subcommand.
template <class Subcommand>
struct Registration {
  Registration() noexcept { commands().push_back(std::make_unique<Subcommand>()); }
};

}  // namespace opdock::cli

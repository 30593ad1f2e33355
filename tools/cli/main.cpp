// The `opdock` command: reads the command line, and hands over to a subcommand.
#include <opdock/opdock.h>

#include <CLI/CLI.hpp>
#include <algorithm>
#include <exception>
#include <iostream>
#include <opdock/runtime.hpp>
#include <opdock/spelling.hpp>

#include "command.hpp"

namespace opdock::cli {

void Command::load_plugins(const Words& paths) {
  for (const std::string& path : paths) load_plugin(path);
}

namespace {

constexpr int kUsageStatus = 2;

void add_option(CLI::App& app, const Option& option) {
  CLI::Option* added = nullptr;
  if (const auto* flag = std::get_if<bool*>(&option.target)) {
    app.add_flag(option.names, **flag, option.help);
    return;
  }
  if (const auto* value = std::get_if<std::string*>(&option.target)) {
    added = app.add_option(option.names, **value, option.help)->capture_default_str();
  } else {
    added = app.add_option(option.names, option.help)
                ->take_all()
                ->each([&list = *std::get<Words*>(option.target)](const auto& word) { list.push_back(word); });
  }
  added->type_name(option.placeholder)->required(option.required);
  if (option.help.empty()) added->group("");
}

/// Names the word at fault, where CLI11 would only say that a subcommand is required.
std::string describe_usage_error(const CLI::App& app, const CLI::ParseError& error) {
  const bool has_subcommand = !app.get_subcommands().empty();
  const bool is_surplus = dynamic_cast<const CLI::ExtrasError*>(&error) != nullptr;
  const Words unknown = app.remaining(/*recurse=*/true);
  if (unknown.empty() || (has_subcommand && !is_surplus)) return error.what();
  const std::string& word = unknown.front();
  if (word.starts_with('-')) return to_text("there is no option ", word);
  if (has_subcommand) return to_text("'", word, "' is one argument too many");
  std::vector<std::string_view> names;
  for (const CLI::App* known : app.get_subcommands({})) names.emplace_back(known->get_name());
  return to_text("there is no subcommand '", word, "'", suggest(word, names));
}

int parse_and_run(int argc, char** argv) {
  CLI::App app("Inspect opdock's plugins and ops, and run ops on tensor files.", "opdock");
  app.set_version_flag("--version", to_text("opdock ", opdock_api->version, " (ABI ", opdock_api->abi_version, ")"));
  app.require_subcommand(1);
  app.footer("`opdock SUBCOMMAND --help` describes each.");

  Words plugin_paths;
  const Option plugin_option{"--plugin", &plugin_paths, "Load this plugin too; may be repeated", "PATH"};
  add_option(app, plugin_option);

  Command* chosen = nullptr;
  std::ranges::sort(commands(), {}, [](const auto& command) { return command->syntax().name; });
  for (const auto& command : commands()) {
    const Syntax syntax = command->syntax();
    CLI::App* parser = app.add_subcommand(syntax.name, syntax.summary)->usage(syntax.usage)->footer(syntax.footer);
    for (const Option& option : syntax.options) add_option(*parser, option);
    add_option(*parser, plugin_option);
    parser->allow_extras(syntax.other_words != nullptr);
    parser->callback([&, parser, other_words = syntax.other_words] {
      chosen = command.get();
      if (other_words != nullptr) *other_words = parser->remaining();
    });
  }

  if (argc <= 1) {
    std::cerr << app.help();
    return kUsageStatus;
  }
  try {
    app.parse(argc, argv);
  } catch (const CLI::Success& request) {
    return app.exit(request);
  } catch (const CLI::ParseError& error) {
    throw UsageError(describe_usage_error(app, error));
  }
  chosen->load_plugins(plugin_paths);
  const int status = chosen->run();
  if (!std::cout.flush()) throw FileError("cannot write to standard output");
  return status;
}

}  // namespace
}  // namespace opdock::cli

int main(int argc, char** argv) {
  try {
    return opdock::cli::parse_and_run(argc, argv);
  } catch (const opdock::cli::UsageError& error) {
    std::cerr << "opdock: " << error.what() << "\nRun with --help for more information.\n";
    return opdock::cli::kUsageStatus;
  } catch (const std::exception& error) {
    std::cerr << "opdock: " << error.what() << '\n';
    return 1;
  }
}

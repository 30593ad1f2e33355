// `opdock plugins`: each plugin that was found, and whether it loads.
#include <algorithm>
#include <iostream>

#include "command.hpp"
#include "report.hpp"

namespace opdock::cli {
namespace {

std::string state_name(PluginInfo::State state) {
  if (state == PluginInfo::State::loaded) return "loaded";
  if (state == PluginInfo::State::unloaded) return "unloaded";
  if (state == PluginInfo::State::unavailable) return "unavailable";
  return state == PluginInfo::State::refused ? "refused" : "found";
}

class PluginsCommand final : public Command {
 public:
  Syntax syntax() override {
    return {.name = "plugins",
            .summary = "List the plugins, and say why any was refused",
            .options = {{"--no-load", &only_manifests_, "Read only the manifests of discovered plugins"},
                        json_option(json_)}};
  }

  void load_plugins(const Words& paths) override {
    opdock_api->set_log(nullptr, nullptr);  // The list gives every reason.
    for (const std::string& path : paths) {
      if (opdock_api->load_plugin(path.c_str()) == OPDOCK_OK) continue;
      std::cerr << "opdock: " << opdock_api->error_message() << '\n';
      status_ = 1;
    }
  }

  int run() override {
    const std::vector<PluginInfo> list = plugins(!only_manifests_);
    if (json_) {
      report_as_json(list);
    } else if (list.empty()) {
      std::cout << "No plugin was found beside the library or in OPDOCK_PLUGIN_PATH.\n";
    } else {
      report_as_table(list);
    }
    return status_;
  }

 private:
  static void report_as_json(const std::vector<PluginInfo>& list) {
    Json report = Json::array();
    for (const PluginInfo& plugin : list) {
      report.push_back({{"name", plugin.name},
                        {"version", plugin.version},
                        {"state", state_name(plugin.state)},
                        {"ops", plugin.op_count},
                        {"kernels", plugin.kernel_count},
                        {"path", plugin.path},
                        {"reason", plugin.reason}});
    }
    print_json(report);
  }

  static void report_as_table(const std::vector<PluginInfo>& list) {
    std::vector<Words> rows{{"PLUGIN", "VERSION", "STATE", "OPS", "KERNELS", "PATH"}};
    for (const PluginInfo& plugin : list) {
      const auto count = [&](int number) { return plugin.state == PluginInfo::State::loaded ? to_text(number) : "-"; };
      rows.push_back({plugin.name, plugin.version.empty() ? "-" : plugin.version, state_name(plugin.state),
                      count(plugin.op_count), count(plugin.kernel_count), plugin.path});
      if (!plugin.reason.empty()) rows.push_back({plugin.reason});
    }
    print_table(rows);
  }

  bool only_manifests_ = false;
  bool json_ = false;
  int status_ = 0;
};

const Registration<PluginsCommand> kPluginsCommand;

}  // namespace
}  // namespace opdock::cli

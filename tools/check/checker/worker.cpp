#include "checker/worker.hpp"

#include <fcntl.h>
#include <sys/prctl.h>
#include <sys/resource.h>

#include <algorithm>
#include <csignal>
#include <cstdio>
#include <cstdlib>
#include <nlohmann/json.hpp>
#include <opdock/accelerators.hpp>

#include "checker/case_trials.hpp"
#include "checker/example_trials.hpp"
#include "checker/reference.hpp"
#include "checker/survey.hpp"
#include "checker/transfer_trials.hpp"

namespace opdock::checker {
namespace {

constexpr std::int64_t kMostSmallElements = 5000;

void send(const nlohmann::ordered_json& message) {
  const std::string line = message.dump(-1, ' ', false, nlohmann::ordered_json::error_handler_t::replace);
  ::dprintf(kMessageDescriptor, "%s\n", line.c_str());
}

/// Ends the process at once, since its memory may be damaged.
[[noreturn]] void give_up(std::string_view kind, const char* message) {
  send({{"fault", kind}, {"message", message}});
  std::fflush(nullptr);
  std::_Exit(EXIT_SUCCESS);
}

void list_targets_of(const PluginInfo& plugin, const Request& request) {
  const auto offer = [&](Device device, std::string_view op) {
    if (!matches(request.op, std::string(op))) return;
    send({{"target", {{"plugin", plugin.name}, {"device", to_text(device)}, {"op", op}}}});
  };
  if (!plugin.reason.empty()) send({{"complaint", {{"plugin", plugin.name}, {"reason", plugin.reason}}}});
  const Survey survey(plugin);
  for (const Device device : devices_named(request.device)) {
    if (std::ranges::count(survey.devices(), device) > 0) offer(device, kTransfers);
    if (device.index > 0 && request.device.empty()) continue;
    for (const Share& share : survey.shares_on(device)) offer(device, share.def().name);
  }
}

void list_targets(const Request& request) {
  for (const PluginInfo& plugin : plugins_named(request.plugin)) {
    if (plugin.state == PluginInfo::State::loaded) {
      list_targets_of(plugin, request);
    } else if (const bool lacks_hardware = plugin.state == PluginInfo::State::unavailable;
               !lacks_hardware || request.device.empty() || !request.plugin.empty()) {
      const char* verdict = lacks_hardware ? "it is unavailable: " : "it was refused: ";
      send({{"skipped", {{"plugin", plugin.name}, {"reason", verdict + plugin.reason}}}});
    }
  }
}

std::vector<Trial> trials_for(const Request& request) {
  const Survey survey(open_plugin(request.plugin));
  const Device device(request.device.c_str());
  if (request.op == kTransfers) return transfer_trials(device, request.seed);

  const Share share = survey.share_in(Op(request.op.c_str()).handle(), device).value();
  if (!share.unserved.empty()) {
    if (share.unserved.bits == share.def().dtypes) give_up(faults::kUnserved, "no device has a way to compute it");
    send({{"note", to_text("nothing serves ", share.unserved)}});
  }
  if (!share.obstacle.empty()) send({{"note", "its kernel is never called: " + share.obstacle}});
  if (share.dtypes.empty()) return {};

  std::vector<Trial> examples = example_trials(share);
  if (!has_samples(share.def())) {
    send({{"note", examples.empty() ? "it has neither samples nor examples" : "only its examples: it has no samples"}});
    return examples;
  }
  if (share.defines_op && authority_for(share) == Authority::itself) {
    send({{"note", examples.empty() ? "compared only with itself: it has neither a decomposition nor examples"
                                    : "compared only with its examples and itself: it has no decomposition"}});
  }
  // The cases come first, since their tensors lie between guards.
  std::vector<Trial> trials = case_trials(share, request.seed);
  trials.insert(trials.end(), examples.begin(), examples.end());
  return trials;
}

bool is_wanted(const Trial& trial, const Request& request) {
  if (!request.trial.empty()) return trial.name == request.trial;
  if (request.small) return trial.elements <= kMostSmallElements && !trial.name.starts_with("leak/");
  return request.large || !trial.name.starts_with("large/");
}

void run_trials(const Request& request) {
  set_fallback(Fallback::any);  // A call that falls back is observed, and not counted.
  for (const Trial& trial : trials_for(request)) {
    if (!is_wanted(trial, request)) continue;
    const std::int64_t elements = request.elements != 0 ? request.elements : trial.elements;
    send({{"trial", trial.name}, {"elements", elements}});
    try {
      send({{"judged", trial.run(elements, [](const std::string& call) { send({{"call", call}}); })}});
    } catch (const Fault& fault) {
      give_up(fault.kind, fault.what());
    } catch (const std::exception& error) {
      give_up(faults::kError, error.what());
    }
  }
}

}  // namespace

void work(std::string_view job, const Request& request) {
  ::prctl(PR_SET_PDEATHSIG, SIGKILL);
  ::fcntl(kMessageDescriptor, F_SETFD, FD_CLOEXEC);
  const rlimit no_core_file{};
  ::setrlimit(RLIMIT_CORE, &no_core_file);
  opdock_api->set_log(nullptr, nullptr);  // The report gives every reason.
  try {
    for (const std::string& path : request.other_plugins) load_plugin(path);
    job == kListJob ? list_targets(request) : run_trials(request);
  } catch (const std::exception& error) {
    give_up(job == kListJob ? faults::kRefused : faults::kError, error.what());
  }
  send({{"done", true}});
}

}  // namespace opdock::checker

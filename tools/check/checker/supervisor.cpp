#include "checker/supervisor.hpp"

#include <algorithm>
#include <chrono>
#include <nlohmann/json.hpp>

#include "checker/child.hpp"
#include "checker/survey.hpp"
#include "checker/worker.hpp"

namespace opdock::checker {
namespace {

using Message = nlohmann::ordered_json;

struct Run {
  std::optional<Failure> failure;
  std::int64_t elements = 0;  ///< of the trial that failed
};

Run run_worker(std::string_view job, const Request& request, const std::function<void(const Message&)>& hear) {
  std::vector<std::string> words = request.words();
  words.insert(words.end(), {"--worker", std::string(job)});
  Child child(words, std::chrono::seconds(request.timeout_seconds));
  Run run;
  Failure failure;
  bool done = false;
  try {
    while (const std::optional<std::string> line = child.read_line()) {
      const Message message = Message::parse(*line, nullptr, /*allow_exceptions=*/false);
      if (!message.is_object()) throw Fault(faults::kCrash, "the process wrote to a descriptor that is not its own");
      hear(message);
      done |= message.contains("done");
      if (message.contains("judged")) failure = {};
      failure.trial = message.value("trial", failure.trial);
      failure.call = message.value("call", failure.call);
      run.elements = message.value("elements", run.elements);
      if (!message.contains("fault")) continue;
      failure.kind = message["fault"];
      failure.message = message["message"];
      break;
    }
    if (done) return run;
    if (failure.kind.empty()) throw Fault(faults::kCrash, "the process exited in the middle of its work");
  } catch (const Fault& fault) {
    failure.kind = fault.kind;
    failure.message = to_text(fault.what(), done ? ", at its exit" : "");
  }
  Request again = request;
  if (!failure.trial.empty()) again.trial = failure.trial;
  failure.command = again.command();
  run.failure = failure;
  return run;
}

/// The same fault in a case of as few elements as will show it.
Failure shrink(Request request, const Failure& failure, std::int64_t elements) {
  if (failure.trial.empty() || failure.kind == faults::kHang || failure.kind == faults::kUnsynchronised) return failure;
  request.trial = failure.trial;
  for (request.elements = 2; request.elements < elements; request.elements = 2 * request.elements - 1) {
    const Run smaller = run_worker(kRunJob, request, [](const Message&) {});
    if (smaller.failure && smaller.failure->kind == failure.kind) return *smaller.failure;
  }
  return failure;
}

/// Findings that name an op are yet to be checked.
std::vector<Finding> list_findings(const Request& request) {
  std::vector<Finding> findings;
  const Run run = run_worker(kListJob, request, [&](const Message& message) {
    const Message& about = message.front();
    if (message.contains("target")) findings.push_back({about["plugin"], about["device"], about["op"]});
    if (message.contains("skipped")) findings.push_back({.plugin = about["plugin"], .note = about["reason"]});
    if (message.contains("complaint")) {
      findings.push_back(
          {.plugin = about["plugin"],
           .failure = Failure{std::string(faults::kRefused), about["reason"], "", "", request.command()}});
    }
  });
  const std::string& asked = request.plugin.empty() ? request.device : request.plugin;
  if (run.failure) return {{.plugin = asked, .failure = run.failure}};
  return findings;
}

void check_op(Request request, Finding& finding, const std::function<void(const std::string&)>& on_trial) {
  if (request.plugin.empty()) request.plugin = finding.plugin;
  request.device = finding.device;
  request.op = finding.op;
  const auto start = std::chrono::steady_clock::now();
  bool began = false;
  const Run run = run_worker(kRunJob, request, [&](const Message& message) {
    if (message.contains("trial")) on_trial(message["trial"]);
    began |= message.contains("trial");
    finding.judged += message.value("judged", false) ? 1 : 0;
    if (message.contains("note")) finding.note += (finding.note.empty() ? "" : "; ") + message.value("note", "");
  });
  if (run.failure) {
    finding.failure = request.elements == 0 ? shrink(request, *run.failure, run.elements) : run.failure;
  } else if (began && request.trial.starts_with("leak/")) {
    finding.judged = 1;
  } else if (finding.judged == 0 && finding.note.empty()) {
    finding.note = began ? "every call was declined or refused, or had no reference" : "it has no such case";
  }
  finding.seconds = std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
}

}  // namespace

std::string describe(const Failure& failure, const std::string& indent) {
  return to_text(failure.call.empty() ? "" : indent + failure.call + "\n", indent, failure.message, "\n", indent,
                 "repeat: ", failure.command, "\n");
}

std::vector<Finding> supervise(const Request& request, const Listener& listener) {
  std::vector<Finding> findings = list_findings(request);
  for (std::size_t position = 0; position < findings.size(); ++position) {
    Finding& finding = findings[position];
    const bool is_cut_off = std::ranges::any_of(findings, [&](const Finding& earlier) {
      return earlier.op == kTransfers && earlier.device == finding.device && earlier.failure &&
             earlier.failure->kind != faults::kLeak;
    });
    if (is_cut_off) {
      finding.note = "the device's transfers failed";
    } else if (!finding.op.empty()) {
      check_op(request, finding,
               [&](const std::string& trial) { listener.on_trial(finding, trial, position, findings.size()); });
    }
    listener.on_finding(finding);
  }
  if (std::ranges::none_of(findings, [](const Finding& each) { return each.failure || each.passed(); })) {
    const char* cause = findings.empty() ? "no kernel, op or device matches the request" : "every op was skipped";
    findings.push_back({.plugin = request.plugin.empty() ? request.device : request.plugin,
                        .failure = Failure{std::string(faults::kUnchecked), cause, "", "", request.command()}});
    listener.on_finding(findings.back());
  }
  return findings;
}

}  // namespace opdock::checker

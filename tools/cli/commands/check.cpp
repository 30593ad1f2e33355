// `opdock check`: judges a plugin's kernels, ops and devices.
#include <algorithm>
#include <fstream>
#include <iostream>

#include "checker/junit.hpp"
#include "checker/supervisor.hpp"
#include "checker/worker.hpp"
#include "command.hpp"
#include "lookup.hpp"
#include "progress_line.hpp"
#include "report.hpp"

namespace opdock::cli {
namespace {

using checker::Finding;

std::string status_of(const Finding& finding) {
  if (finding.failure) return "failed";
  return finding.passed() ? "passed" : "skipped";
}

std::string title_of(const Finding& finding) {
  return finding.op.empty() ? finding.plugin : to_text(finding.plugin, ": ", finding.op, " on ", finding.device);
}

void print_finding(const Finding& finding) {
  if (finding.failure) {
    std::cout << "FAILED   " << title_of(finding) << ": " << finding.failure->kind << '\n'
              << describe(*finding.failure, "    ");
  } else if (finding.passed()) {
    std::cout << "passed   " << title_of(finding) << ", " << finding.judged
              << (finding.judged == 1 ? " case" : " cases") << (finding.note.empty() ? "" : "; ") << finding.note
              << '\n';
  } else {
    std::cout << "skipped  " << title_of(finding) << ": " << finding.note << '\n';
  }
  std::cout.flush();
}

Json finding_as_json(const Finding& finding) {
  Json failure;
  if (const auto& found = finding.failure) {
    failure = {{"kind", found->kind},
               {"message", found->message},
               {"case", found->trial},
               {"call", found->call},
               {"repeat", found->command}};
  }
  return {{"plugin", finding.plugin},     {"device", finding.device}, {"op", finding.op},
          {"status", status_of(finding)}, {"cases", finding.judged},  {"seconds", finding.seconds},
          {"note", finding.note},         {"failure", failure}};
}

class CheckCommand final : public Command {
 public:
  Syntax syntax() override {
    return {.name = "check",
            .summary = "Judge a plugin's kernels, ops and devices against the CPU in float64",
            .options = {{"PLUGIN", &request_.plugin, "A plugin's file or name; without it, every plugin"},
                        {"--device", &request_.device, "Only on this device", "D"},
                        {"--op", &request_.op, "Only this op, or those that a pattern with * and ? matches", "OP"},
                        {"--case", &request_.trial, "Only this case, as a failure names it", "NAME"},
                        {"--elements", &elements_, "Run that case with at most this many elements", "N"},
                        {"--large", &request_.large, "Add the slow cases whose tensors outgrow the cache"},
                        {"--small", &request_.small, "Only the cases of up to 5,000 elements, and none for leaks"},
                        {"--seed", &seed_, "Gives the shapes and values", "N"},
                        {"--timeout", &timeout_, "The time after which a case counts as hung", "SECONDS"},
                        {"--junit", &junit_, "Also write the results as JUnit XML", "FILE"},
                        json_option(json_),
                        {"--worker", &job_, ""}}};
  }

  void load_plugins(const Words& paths) override { request_.other_plugins = paths; }

  int run() override {
    if (!elements_.empty() && request_.trial.empty()) throw UsageError("--elements needs --case");
    if (request_.small && request_.large) throw UsageError("--small and --large exclude each other");
    if (!elements_.empty()) request_.elements = number_in("--elements", elements_, 1, 1 << 24);
    request_.seed = number_in("--seed", seed_, 0, INT64_MAX);
    request_.timeout_seconds = number_in("--timeout", timeout_, 1, 86400);
    if (job_.empty()) return report();
    checker::work(job_, request_);
    return 0;
  }

 private:
  int report() const {
    // Found out before the work, and with an earlier report left as it is.
    if (!junit_.empty() && !std::ofstream(junit_, std::ios::app)) fail<FileError>("cannot write '", junit_, "'");
    ProgressLine progress;
    const checker::Listener listener{
        .on_trial = [&](const Finding& begun, const std::string& trial, std::size_t done,
                        std::size_t count) { progress.show(done, count, title_of(begun) + ", " + trial); },
        .on_finding =
            [&](const Finding& finding) {
              progress.clear();
              if (!json_) print_finding(finding);
            }};
    const std::vector<Finding> findings = supervise(request_, listener);

    const auto count = [&](const char* status) { return std::ranges::count(findings, status, status_of); };
    if (json_) {
      Json results = Json::array();
      for (const Finding& finding : findings) results.push_back(finding_as_json(finding));
      print_json({{"passed", count("passed")},
                  {"failed", count("failed")},
                  {"skipped", count("skipped")},
                  {"seed", request_.seed},
                  {"results", results}});
    } else {
      std::cout << count("passed") << " passed, " << count("failed") << " failed, " << count("skipped") << " skipped\n";
    }
    if (!junit_.empty() && !(std::ofstream(junit_) << to_junit(findings) << std::flush)) {
      fail<FileError>("cannot write '", junit_, "'");
    }
    return count("failed") == 0 ? 0 : 1;
  }

  checker::Request request_;
  std::string elements_;
  std::string seed_ = "0";
  std::string timeout_ = to_text(checker::Request::kUsualTimeoutSeconds);
  std::string junit_;
  std::string job_;
  bool json_ = false;
};

const Registration<CheckCommand> kCheckCommand;

}  // namespace
}  // namespace opdock::cli

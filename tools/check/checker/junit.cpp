#include "checker/junit.hpp"

#include <algorithm>
#include <nlohmann/json.hpp>
#include <opdock/error.hpp>

namespace opdock::checker {
namespace {

/// Paths and messages need not be UTF-8, and XML has no way to spell most control characters.
std::string xml_text(const std::string& text) {
  using Text = nlohmann::ordered_json;
  const std::string valid = Text::parse(Text(text).dump(-1, ' ', false, Text::error_handler_t::replace));
  std::string escaped;
  for (const char letter : valid) {
    if (std::string_view("<>&\"\t\n\r").find(letter) != std::string_view::npos) {
      escaped += to_text("&#", static_cast<int>(letter), ";");
    } else {
      escaped += static_cast<unsigned char>(letter) < ' ' ? "\uFFFD" : std::string(1, letter);
    }
  }
  return escaped;
}

std::string attribute(const char* name, const std::string& value) {
  return to_text(" ", name, "=\"", xml_text(value), "\"");
}

std::string test_case(const Finding& finding) {
  std::string inner;
  if (const auto& failure = finding.failure) {
    inner = to_text("<failure", attribute("type", failure->kind), attribute("message", failure->message), ">",
                    xml_text(describe(*failure, "")), "</failure>");
  } else if (!finding.passed()) {
    inner = to_text("<skipped", attribute("message", finding.note), "/>");
  }
  return to_text("    <testcase",
                 attribute("classname", finding.plugin + (finding.device.empty() ? "" : ".") + finding.device),
                 attribute("name", finding.op.empty() ? "plugin" : finding.op),
                 attribute("time", std::to_string(finding.seconds)), ">", inner, "</testcase>\n");
}

}  // namespace

std::string to_junit(const std::vector<Finding>& findings) {
  const auto failed = std::ranges::count_if(findings, [](const Finding& each) { return each.failure.has_value(); });
  const auto skipped = std::ssize(findings) - failed - std::ranges::count_if(findings, &Finding::passed);
  std::string xml =
      to_text("<?xml version=\"1.0\" encoding=\"UTF-8\"?>\n<testsuites>\n  <testsuite name=\"opdock check\" tests=\"",
              findings.size(), "\" failures=\"", failed, "\" skipped=\"", skipped, "\">\n");
  for (const Finding& finding : findings) xml += test_case(finding);
  return xml + "  </testsuite>\n</testsuites>\n";
}

}  // namespace opdock::checker

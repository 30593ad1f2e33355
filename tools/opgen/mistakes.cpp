// Reporting mistakes, and finding the nearest right spelling.
#include "mistakes.hpp"

#include <algorithm>
#include <opdock/spelling.hpp>

#include "opgen.hpp"
#include "text.hpp"

namespace opgen {
namespace {

/// A cause quotes the YAML, where a value may have megabytes. Its start and its end say what is wrong.
std::string without_long_middle(const std::string& cause) {
  constexpr std::size_t kBytesAtEachEnd = 500;
  if (cause.size() <= 3 * kBytesAtEachEnd) return cause;
  const auto start_of_letter = [&](std::size_t index) {
    while (index > 0 && (cause[index] & 0xc0) == 0x80) --index;
    return index;
  };
  return cause.substr(0, start_of_letter(kBytesAtEachEnd)) + "..." +
         cause.substr(start_of_letter(cause.size() - kBytesAtEachEnd));
}

}  // namespace

Location Location::after(std::string_view text) const {
  const std::string_view last_line = text.substr(text.rfind('\n') + 1);
  return {file, line + static_cast<int>(std::ranges::count(text, '\n')), column + static_cast<int>(last_line.size())};
}

std::string to_text(const Location& at) {
  return at.line == 0 ? std::string(at.file) : fmt::format("{}:{}:{}", at.file, at.line, at.column);
}

Mistake::Mistake(const Location& at, const std::string& cause)
    : runtime_error((at.file.empty() ? "" : to_text(at) + ": ") + one_line(without_long_middle(cause))) {}

void Mistakes::add(const Mistake& mistake) {
  if (count_++ > 0) report_ += '\n';
  report_ += mistake.what();
  if (count_ == kMaxReported) throw Error(fmt::format("{}\nstopping after {} mistakes", report_, count_));
}

void Mistakes::stop_if_any() const {
  if (count_ > 0) throw Error(report_);
}

std::string suggest(std::string_view wrong, const std::vector<std::string_view>& names) {
  return opdock::suggest(wrong, names);
}

std::string suggest_or_list(std::string_view wrong, const std::vector<std::string_view>& names) {
  const std::string suggestion = suggest(wrong, names);
  return suggestion.empty() && !names.empty() ? "; expected one of " + join(Strings(names.begin(), names.end()))
                                              : suggestion;
}

}  // namespace opgen

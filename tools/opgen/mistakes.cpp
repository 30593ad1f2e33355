// Reporting mistakes, and finding the nearest right spelling.
#include "mistakes.hpp"

#include <algorithm>
#include <cctype>

#include "opgen.hpp"
#include "text.hpp"

namespace opgen {
namespace {

constexpr std::size_t kMaxDistance = 3;

bool same_letter(unsigned char a, unsigned char b) { return std::tolower(a) == std::tolower(b); }

/// The insertions, deletions, replacements and swaps of neighbours that turn `a` into `b`, whatever their case.
std::size_t edit_distance(std::string_view a, std::string_view b) {
  std::vector<std::size_t> table((a.size() + 1) * (b.size() + 1));
  const auto at = [&](std::size_t i, std::size_t j) -> std::size_t& { return table[i * (b.size() + 1) + j]; };
  for (std::size_t i = 0; i <= a.size(); ++i) at(i, 0) = i;
  for (std::size_t j = 0; j <= b.size(); ++j) at(0, j) = j;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = at(i - 1, j - 1) + (same_letter(a[i - 1], b[j - 1]) ? 0 : 1);
      at(i, j) = std::min({at(i - 1, j) + 1, at(i, j - 1) + 1, replaced});
      const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (swapped) at(i, j) = std::min(at(i, j), at(i - 2, j - 2) + 1);
    }
  }
  return table.back();
}

}  // namespace

Location Location::after(std::string_view text) const {
  const std::string_view last_line = text.substr(text.rfind('\n') + 1);
  return {file, line + static_cast<int>(std::ranges::count(text, '\n')), column + static_cast<int>(last_line.size())};
}

std::string to_text(const Location& at) {
  return at.line == 0 ? std::string(at.file) : fmt::format("{}:{}:{}", at.file, at.line, at.column);
}

Mistake::Mistake(const Location& at, const std::string& cause) : runtime_error(to_text(at) + ": " + one_line(cause)) {}

void Mistakes::add(const Mistake& mistake) {
  if (count_++ > 0) report_ += '\n';
  report_ += mistake.what();
  if (count_ == kMaxReported) throw Error(fmt::format("{}\nstopping after {} mistakes", report_, count_));
}

void Mistakes::stop_if_any() const {
  if (count_ > 0) throw Error(report_);
}

std::string suggest(std::string_view wrong, const std::vector<std::string_view>& names) {
  std::string_view nearest;
  std::size_t least = std::min(wrong.size() / 3 + 1, kMaxDistance) + 1;
  for (const std::string_view name : names) {
    if (name.size() >= wrong.size() + least || wrong.size() >= name.size() + least) continue;
    const std::size_t distance = edit_distance(wrong, name);
    if (distance < least) {
      least = distance;
      nearest = name;
    }
  }
  return nearest.empty() ? "" : fmt::format("; did you mean '{}'?", nearest);
}

std::string suggest_or_list(std::string_view wrong, const std::vector<std::string_view>& names) {
  const std::string suggestion = suggest(wrong, names);
  return suggestion.empty() && !names.empty() ? "; expected one of " + join(Strings(names.begin(), names.end()))
                                              : suggestion;
}

}  // namespace opgen

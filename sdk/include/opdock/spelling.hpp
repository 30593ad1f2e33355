// Finding the name that someone meant to write.
#pragma once

#include <algorithm>
#include <cctype>
#include <string>
#include <string_view>
#include <vector>

namespace opdock {

/// The insertions, deletions, replacements and swaps of neighbours that turn `a` into `b`, whatever their case.
inline std::size_t edit_distance(std::string_view a, std::string_view b) {
  const auto same_letter = [](unsigned char x, unsigned char y) { return std::tolower(x) == std::tolower(y); };
  // Only the last three rows of the table are ever read.
  std::vector<std::size_t> rows(3 * (b.size() + 1));
  const auto at = [&](std::size_t i, std::size_t j) -> std::size_t& { return rows[i % 3 * (b.size() + 1) + j]; };
  for (std::size_t j = 0; j <= b.size(); ++j) at(0, j) = j;
  for (std::size_t i = 1; i <= a.size(); ++i) {
    at(i, 0) = i;
    for (std::size_t j = 1; j <= b.size(); ++j) {
      const std::size_t replaced = at(i - 1, j - 1) + (same_letter(a[i - 1], b[j - 1]) ? 0 : 1);
      at(i, j) = std::min({at(i - 1, j) + 1, at(i, j - 1) + 1, replaced});
      const bool swapped = i > 1 && j > 1 && a[i - 1] == b[j - 2] && a[i - 2] == b[j - 1];
      if (swapped) at(i, j) = std::min(at(i, j), at(i - 2, j - 2) + 1);
    }
  }
  return at(a.size(), b.size());
}

/// "; did you mean 'NAME'?" for the one of `names` nearest to `wrong`, or nothing if none is near.
inline std::string suggest(std::string_view wrong, const std::vector<std::string_view>& names) {
  constexpr std::size_t kMaxDistance = 3;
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
  return nearest.empty() ? "" : "; did you mean '" + std::string(nearest) + "'?";
}

}  // namespace opdock

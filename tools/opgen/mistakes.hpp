// Mistakes in op definitions, each with its place in a file.
#pragma once

#include <fmt/format.h>

#include <cstddef>
#include <stdexcept>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

namespace opgen {

/// Lines and columns count from 1; with line 0, `file` names an option. `file` is borrowed from the generator's
/// options, and is empty for no place at all.
struct Location {
  std::string_view file;
  int line = 1;
  int column = 1;

  /// The place after `text`, which starts here and whose lines all start in this column.
  Location after(std::string_view text) const;
};

/// FILE:LINE:COLUMN
std::string to_text(const Location& at);

class Mistake : public std::runtime_error {
 public:
  Mistake(const Location& at, const std::string& cause);
};

template <class... Parts>
[[noreturn]] void refuse(const Location& at, fmt::format_string<Parts...> cause, Parts&&... parts) {
  throw Mistake(at, fmt::format(cause, std::forward<Parts>(parts)...));
}

/// Collects mistakes, so that one run reports many.
class Mistakes {
 public:
  static constexpr std::size_t kMaxReported = 50;

  /// Runs `step`, and returns whether it found no mistake.
  template <class Step>
  bool attempt(Step step) {
    const std::size_t before = count_;
    try {
      step();
    } catch (const Mistake& mistake) {
      add(mistake);
    }
    return count_ == before;
  }

  /// Throws an Error that lists the mistakes, if there are any.
  void stop_if_any() const;

 private:
  void add(const Mistake& mistake);

  std::size_t count_ = 0;
  std::string report_;
};

/// "; did you mean 'NAME'?" for the one of `names` nearest to `wrong`, or nothing if none is near.
std::string suggest(std::string_view wrong, const std::vector<std::string_view>& names);

/// Like `suggest`, but lists `names` if none is near.
std::string suggest_or_list(std::string_view wrong, const std::vector<std::string_view>& names);

}  // namespace opgen

// Seeded draws that come out alike with every standard library.
#pragma once

#include <cstdint>
#include <iterator>
#include <opdock/error.hpp>
#include <random>
#include <string>
#include <string_view>

namespace opdock::cases {

class Random {
 public:
  /// Each label has a stream of its own, so that no case depends on those before it.
  Random(std::uint64_t seed, std::string_view label) : engine_(seeded(to_text(seed, " ", label))) {}

  std::uint64_t bits() { return engine_(); }
  /// In [0, count).
  std::int64_t below(std::int64_t count) { return static_cast<std::int64_t>(bits() % count); }
  bool one_in(std::int64_t count) { return below(count) == 0; }
  double between(double low, double high) { return low + (high - low) * static_cast<double>(bits() >> 11) * 0x1p-53; }

  template <class List>
  auto pick(const List& list) {
    return list[below(std::ssize(list))];
  }

 private:
  static std::mt19937_64 seeded(const std::string& text) {
    std::seed_seq sequence(text.begin(), text.end());
    return std::mt19937_64(sequence);
  }

  std::mt19937_64 engine_;
};

}  // namespace opdock::cases

// Which cards can run the code that was compiled.
#pragma once

#include <algorithm>
#include <charconv>
#include <string_view>

namespace opdock::gpu::cuda {

/// `built` lists architectures, such as "80-real 90", and `card` a compute capability, such as 86. Machine
/// code runs on later cards of its major version, and PTX on any later card.
inline bool has_code_for(std::string_view built, int card) {
  while (!built.empty()) {
    const std::string_view entry = built.substr(0, built.find(' '));
    built.remove_prefix(std::min(entry.size() + 1, built.size()));
    int compiled = 0;
    std::from_chars(entry.data(), entry.data() + entry.size(), compiled);
    if (card >= compiled && (card / 10 == compiled / 10 || !entry.ends_with("-real"))) return true;
  }
  return false;
}

}  // namespace opdock::gpu::cuda

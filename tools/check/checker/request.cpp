#include "checker/request.hpp"

#include <algorithm>
#include <cctype>
#include <string_view>

namespace opdock::checker {
namespace {

std::string quoted_for_shell(const std::string& word) {
  const auto is_plain = [](unsigned char letter) {
    return std::isalnum(letter) != 0 ||
           std::string_view("_-+=./:,").find(static_cast<char>(letter)) != std::string_view::npos;
  };
  if (std::ranges::all_of(word, is_plain)) return word;
  std::string quoted = "'";
  for (const char letter : word) quoted += letter == '\'' ? std::string("'\\''") : std::string(1, letter);
  return quoted + "'";
}

}  // namespace

std::vector<std::string> Request::words() const {
  std::vector<std::string> list{"check"};
  if (!plugin.empty()) list.push_back(plugin.starts_with('-') ? "./" + plugin : plugin);
  const auto add = [&](const char* option, const std::string& value) {
    if (!value.empty()) list.insert(list.end(), {option, value});
  };
  for (const std::string& path : other_plugins) add("--plugin", path);
  add("--device", device);
  add("--op", op);
  add("--case", trial);
  if (elements != 0) add("--elements", std::to_string(elements));
  if (large && trial.empty()) list.emplace_back("--large");
  if (small && trial.empty()) list.emplace_back("--small");
  if (seed != 0) add("--seed", std::to_string(seed));
  if (timeout_seconds != kUsualTimeoutSeconds) add("--timeout", std::to_string(timeout_seconds));
  return list;
}

std::string Request::command() const {
  std::string line = "opdock";
  for (const std::string& word : words()) line += " " + quoted_for_shell(word);
  return line;
}

}  // namespace opdock::checker

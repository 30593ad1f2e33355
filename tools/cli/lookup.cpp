#include "lookup.hpp"

#include <charconv>
#include <opdock/runtime.hpp>
#include <opdock/spelling.hpp>

namespace opdock::cli {

const OpdockOp* op_named(const std::string& name) {
  try {
    return Op(name.c_str()).handle();
  } catch (const ValueError& error) {
    fail<ValueError>(error.what(), suggest_op(name));
  }
}

DType dtype_named(const std::string& name) {
  if (const std::optional<DType> dtype = parse_dtype(name)) return *dtype;
  fail<ValueError>("there is no dtype '", name, "'; there are ", dtypes::all);
}

std::string suggest_op(const std::string& wrong) {
  Words names;
  for (const OpdockOp* op : list_ops()) {
    const OpdockOpDef& def = *opdock_api->op_def(op);
    names.emplace_back(def.name);
    std::ranges::copy(words_of(def.aliases), std::back_inserter(names));
  }
  return suggest(wrong, {names.begin(), names.end()});
}

Words words_of(const char* const* list) {
  Words words;
  while (list != nullptr && *list != nullptr) words.emplace_back(*list++);
  return words;
}

std::int64_t number_in(const char* option, const std::string& text, std::int64_t least, std::int64_t most) {
  std::int64_t number = 0;
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (error == std::errc() && end == text.data() + text.size() && number >= least && number <= most) return number;
  throw UsageError(to_text(option, " takes a whole number from ", least, " to ", most, ", got '", text, "'"));
}

}  // namespace opdock::cli

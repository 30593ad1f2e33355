#include "literal.hpp"

#include <algorithm>
#include <charconv>
#include <filesystem>
#include <opdock/limits.hpp>
#include <optional>

#include "stored.hpp"

namespace opdock::cli {
namespace {

constexpr std::size_t kNowhere = std::string_view::npos;

std::string_view trimmed(std::string_view text) {
  text.remove_prefix(std::min(text.find_first_not_of(" \t\n"), text.size()));
  return text.substr(0, text.find_last_not_of(" \t\n") + 1);
}

/// Empty unless all of `text` is a `T`.
template <class T>
std::optional<T> parse_whole(std::string_view text) {
  if (text.starts_with('+') && !text.starts_with("+-")) text.remove_prefix(1);
  T number{};
  const auto [end, error] = std::from_chars(text.data(), text.data() + text.size(), number);
  if (end != text.data() + text.size() || error == std::errc::invalid_argument) return std::nullopt;
  if (error != std::errc()) fail<ValueError>("the number ", text, " is out of range");
  return number;
}

/// "2j" or "1-2j".
std::optional<Scalar> parse_complex(std::string_view text) {
  if (!text.ends_with('j')) return std::nullopt;
  text.remove_suffix(1);
  for (std::size_t sign = 0; sign != kNowhere; sign = text.find_first_of("+-", sign + 1)) {
    const std::optional<double> real = sign == 0 ? 0.0 : parse_whole<double>(text.substr(0, sign));
    const std::optional<double> imaginary = parse_whole<double>(text.substr(sign));
    if (real && imaginary) return std::complex(*real, *imaginary);
  }
  return std::nullopt;
}

std::optional<Scalar> parse_number(std::string_view text) {
  if (text == "True" || text == "true") return true;
  if (text == "False" || text == "false") return false;
  if (const auto natural = parse_whole<std::uint64_t>(text)) return *natural;
  if (const auto integer = parse_whole<std::int64_t>(text)) return *integer;
  if (const auto real = parse_whole<double>(text)) return *real;
  return parse_complex(text);
}

/// The length of the part of `text` that is the path of an existing file: all of it, or up to a colon.
std::size_t existing_path_length(std::string_view text) {
  std::error_code absent;
  if (std::filesystem::exists(text, absent)) return text.size();
  for (std::size_t colon = text.find(':'); colon != kNowhere; colon = text.find(':', colon + 1)) {
    if (std::filesystem::is_regular_file(text.substr(0, colon), absent)) return colon;
  }
  return kNowhere;
}

bool looks_like_a_file(std::string_view text) {
  return std::ranges::any_of(std::array{"/", ".npy", ".safetensors"},
                             [&](const char* sign) { return text.find(sign) != kNowhere; });
}

/// Cuts at the commas that no bracket encloses.
std::vector<std::string_view> split_items(std::string_view text) {
  std::vector<std::string_view> items;
  std::size_t start = 0;
  int depth = 0;
  for (std::size_t index = 0; index < text.size() && depth >= 0; ++index) {
    if (text[index] == '[' || text[index] == '(') check_rank(++depth);
    if (text[index] == ']' || text[index] == ')') --depth;
    if (text[index] != ',' || depth > 0) continue;
    items.push_back(text.substr(start, index - start));
    start = index + 1;
  }
  if (depth != 0) fail<ValueError>("its brackets do not match");
  items.push_back(text.substr(start));
  return items;
}

List parse_items(std::vector<std::string_view> items) {
  if (trimmed(items.back()).empty()) items.pop_back();
  List list;
  for (const std::string_view item : items) list.push_back(parse_literal(trimmed(item)));
  return list;
}

void collect_numbers(const Literal& literal, IntSpan shape, std::vector<Scalar>& numbers) {
  const auto* list = std::get_if<List>(&literal.value);
  const auto* number = std::get_if<Scalar>(&literal.value);
  if (list == nullptr && number == nullptr) fail<ValueError>("a tensor's elements must be numbers");
  if (number != nullptr && shape.empty()) {
    numbers.push_back(*number);
    return;
  }
  if (list == nullptr || shape.empty() || std::ssize(*list) != shape[0]) fail<ValueError>("its rows differ in length");
  for (const Literal& item : *list) collect_numbers(item, shape.subspan(1), numbers);
}

}  // namespace

bool names_a_file(std::string_view text) {
  return text.find_first_of("./") != kNowhere && existing_path_length(text) != kNowhere;
}

Tensor load_file(std::string_view text) {
  const std::size_t length = std::min(existing_path_length(text), text.size());
  const std::string path(text.substr(0, length));
  return load_stored(path, length < text.size() ? std::optional<std::string>(text.substr(length + 1)) : std::nullopt);
}

Literal parse_literal(std::string_view text) {
  if (text.empty()) fail<ValueError>("a value is missing");
  if (text == "None") return {None{}};
  if (const std::optional<Scalar> number = parse_number(text)) return {*number};
  if (names_a_file(text)) return {load_file(text)};

  const auto is_within = [&](char opener, char closer) {
    return text.size() >= 2 && text.starts_with(opener) && text.ends_with(closer);
  };
  const std::string_view inside = text.substr(1, text.size() - 2);
  if (is_within('"', '"') || is_within('\'', '\'')) return {std::string(inside)};
  if (const auto items = split_items(text); items.size() > 1) return {parse_items(items)};
  if (is_within('[', ']') || is_within('(', ')')) return {parse_items(split_items(inside))};
  if (looks_like_a_file(text)) return {load_file(text)};
  return {std::string(text)};
}

Tensor tensor_from(const Literal& literal) {
  Dims shape;
  for (const auto* list = std::get_if<List>(&literal.value); list != nullptr;
       list = list->empty() ? nullptr : std::get_if<List>(&list->front().value)) {
    shape.push_back(std::ssize(*list));
  }
  std::vector<Scalar> numbers;
  collect_numbers(literal, shape, numbers);

  constexpr std::array kByCategory{DType::boolean, DType::int64, DType::float32, DType::complex64};
  const Category highest =
      numbers.empty() ? Category::floating : std::ranges::max(numbers, {}, &Scalar::category).category();
  Tensor tensor = Tensor::allocate(shape, kByCategory[static_cast<int>(highest)]);
  visit_dtype<dtypes::all.without(dtypes::half)>(tensor.dtype(), [&]<class T>() {
    T* element = tensor.data<T>();
    for (const Scalar& number : numbers) {
      if (!in_range(number, tensor.dtype())) fail<ValueError>(number, " is out of the range of ", tensor.dtype());
      *element++ = number.to<T>();
    }
  });
  return tensor;
}

}  // namespace opdock::cli

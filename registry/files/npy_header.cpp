#include "files/npy_header.hpp"

#include <charconv>
#include <set>

#include "support/printable.hpp"

namespace opdock::core {
namespace {

/// NumPy's letter for the kind, then the size: "f4".
std::string type_code(DType dtype) {
  constexpr std::array<std::string_view, 4> kKinds{"b", "i", "f", "c"};
  const bool is_unsigned = (DType::uint8 | dtypes::storage_only).contains(dtype);
  return to_text(is_unsigned ? "u" : kKinds[static_cast<int>(category(dtype))], size_of(dtype));
}

std::string_view describe_foreign_kind(std::string_view code) {
  if (code == "V2") return "raw pairs of bytes, which is all that NumPy records of bfloat16 (use .safetensors)";
  if (code == "f16" || code == "c32") return "long doubles, which opdock lacks";
  switch (code.empty() ? ' ' : code.front()) {
    case 'O': return "pickled Python objects, not numbers";
    case 'S':
    case 'U': return "strings, not numbers";
    case 'M':
    case 'm': return "dates or durations, not numbers";
    case 'V': return "raw bytes, not numbers";
    default: return "elements of an unknown type";
  }
}

DType dtype_described_by(std::string_view descr) {
  const std::string_view code = descr.substr(std::min(descr.find_first_not_of("<>|="), descr.size()));
  for (int index = 0; index < kDTypeCount; ++index) {
    const auto dtype = static_cast<DType>(index);
    if (dtype != DType::bfloat16 && type_code(dtype) == code) return dtype;
  }
  fail<FileError>("its dtype ", in_quotes(descr), " holds ", describe_foreign_kind(code));
}

class Parser {
 public:
  explicit Parser(std::string_view text) : rest_(text) {}

  NpyHeader parse() {
    std::set<std::string_view> keys;
    expect("{");
    read_items_until("}", [&] {
      const std::string_view key = read_string();
      if (!keys.insert(key).second) fail<FileError>("its header gives ", in_quotes(key), " twice");
      expect(":");
      read_value_of(key);
    });
    skip_spaces();
    if (!rest_.empty()) refuse("the end");
    for (const std::string_view key : {"descr", "fortran_order", "shape"}) {
      if (!keys.contains(key)) fail<FileError>("its header lacks ", in_quotes(key));
    }
    return header_;
  }

 private:
  void read_value_of(std::string_view key) {
    if (key == "descr") {
      if (accept("[")) fail<FileError>("it holds a structured array; save each field as an array of its own");
      const std::string_view descr = read_string();
      header_.dtype = dtype_described_by(descr);
      header_.big_endian = descr.starts_with('>');
    } else if (key == "fortran_order") {
      header_.fortran_order = accept("True");
      if (!header_.fortran_order && !accept("False")) refuse("True or False");
    } else if (key == "shape") {
      expect("(");
      read_items_until(")", [&] { header_.shape.push_back(read_size()); });
    } else {
      fail<FileError>("its header has the unknown key ", in_quotes(key));
    }
  }

  template <class ReadItem>
  void read_items_until(std::string_view closer, ReadItem read_item) {
    while (!accept(closer)) {
      read_item();
      if (!accept(",")) {
        expect(closer);
        return;
      }
    }
  }

  std::string_view read_string() {
    accept("u");  // Python 2
    const std::size_t end = rest_.starts_with('\'') || rest_.starts_with('"') ? rest_.find(rest_.front(), 1) : 0;
    if (end == 0 || end == std::string_view::npos) refuse("a string");
    return std::exchange(rest_, rest_.substr(end + 1)).substr(1, end - 1);
  }

  std::int64_t read_size() {
    skip_spaces();
    std::int64_t size = 0;
    const auto [end, error] = std::from_chars(rest_.data(), rest_.data() + rest_.size(), size);
    if (error != std::errc() || size < 0) refuse("a size from 0 to 2^63");
    rest_.remove_prefix(end - rest_.data());
    accept("L");  // Python 2
    return size;
  }

  void skip_spaces() { rest_.remove_prefix(std::min(rest_.find_first_not_of(" \t\r\n"), rest_.size())); }

  bool accept(std::string_view token) {
    skip_spaces();
    const bool found = rest_.starts_with(token);
    if (found) rest_.remove_prefix(token.size());
    return found;
  }

  void expect(std::string_view token) {
    if (!accept(token)) refuse(in_quotes(token));
  }

  [[noreturn]] void refuse(std::string_view expected) const {
    constexpr std::size_t kShown = 24;
    fail<FileError>("its header is damaged: expected ", expected, " at ",
                    rest_.empty() ? "its end" : in_quotes(rest_.substr(0, kShown)));
  }

  std::string_view rest_;
  NpyHeader header_;
};

}  // namespace

NpyHeader parse_npy_header(std::string_view text) { return Parser(text).parse(); }

std::string format_npy_header(DType dtype, IntSpan shape) {
  if (dtype == DType::bfloat16) fail<FileError>(".npy has no bfloat16; convert to float32, or use .safetensors");
  std::string sizes;
  for (const std::int64_t size : shape) sizes += to_text(sizes.empty() ? "" : ", ", size);
  return to_text("{'descr': '", size_of(dtype) == 1 ? "|" : "<", type_code(dtype),
                 "', 'fortran_order': False, 'shape': (", sizes, shape.size() == 1 ? "," : "", "), }");
}

}  // namespace opdock::core

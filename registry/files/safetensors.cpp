#include "files/safetensors.hpp"

#include <algorithm>
#include <opdock/spelling.hpp>

#include "files/output_file.hpp"
#include "files/safetensors_index.hpp"
#include "support/printable.hpp"

namespace opdock::core {
namespace {

constexpr std::size_t kDataAlignment = 64;

/// In the order of DType. The format has no complex128.
constexpr std::array<std::string_view, kDTypeCount> kTypeCodes{"BOOL", "U8",  "I8",  "I16", "I32", "I64", "F16", "BF16",
                                                               "F32",  "F64", "C64", "",    "U16", "U32", "U64"};

std::string describe_names(const std::vector<std::string_view>& names) {
  constexpr std::size_t kMostListed = 8;
  if (names.empty()) return "it holds no tensors";
  std::string text = "it holds ";
  for (std::size_t index = 0; index < std::min(names.size(), kMostListed); ++index) {
    text += to_text(index > 0 ? ", " : "", in_quotes(names[index]));
  }
  return names.size() > kMostListed ? to_text(text, " and ", names.size() - kMostListed, " more") : text;
}

/// Models differ in their prefixes ("transformer.h.0" or "h.0") more often than people misspell.
std::string suggest_name(std::string_view wrong, const std::vector<std::string_view>& names) {
  const auto extends = [](std::string_view longer, std::string_view shorter) {
    return longer.ends_with(to_text(".", shorter));
  };
  const auto related =
      std::ranges::find_if(names, [&](std::string_view name) { return extends(name, wrong) || extends(wrong, name); });
  return related != names.end() ? to_text("; did you mean ", in_quotes(*related), "?") : suggest(wrong, names);
}

const SafetensorsHeader::value_type& find_entry(const SafetensorsHeader& entries, const char* name) {
  if (name == nullptr && entries.size() == 1) return *entries.begin();
  const auto found = name != nullptr ? entries.find(std::string_view(name)) : entries.end();
  if (found != entries.end()) return *found;

  std::vector<std::string_view> names;
  for (const auto& named : entries) names.emplace_back(named.first);
  if (name == nullptr) fail<FileError>(names.empty() ? "" : "name one of its tensors; ", describe_names(names));
  const std::string suggestion = suggest_name(name, names);
  fail<FileError>("no tensor is named ", in_quotes(name),
                  suggestion.empty() ? "; " + describe_names(names) : suggestion);
}

}  // namespace

bool starts_as_safetensors(std::string_view start) {
  constexpr std::string_view kHighHalfOfLength("\0\0\0\0", 4);
  if (start.size() <= kSafetensorsLengthBytes) return start.find('\0') != std::string_view::npos;
  if (start.starts_with("PK\3\4")) return start[kSafetensorsLengthBytes] == '{';
  return start.substr(4, 4) == kHighHalfOfLength || start.substr(kSafetensorsLengthBytes).starts_with("{\"");
}

std::vector<std::string> list_safetensors(const InputFile& file) {
  const auto index = index_of(file);
  std::vector<std::string> names;
  for (const auto& named : index->entries) names.push_back(named.first);
  return names;
}

Tensor load_safetensor(const InputFile& file, const char* name) {
  const auto index = index_of(file);
  const auto& [found_name, entry] = find_entry(index->entries, name);
  const auto* code = std::ranges::find(kTypeCodes, entry.dtype);
  if (code == kTypeCodes.end()) {
    fail<FileError>(in_quotes(found_name), " has the dtype ", in_quotes(entry.dtype), ", which opdock lacks");
  }
  const auto dtype = static_cast<DType>(code - kTypeCodes.begin());
  const IntSpan shape(entry.shape);
  check_rank(shape.rank());
  if (count_bytes(shape, dtype) != entry.end - entry.begin) {
    fail<FileError>(in_quotes(found_name), " has ", entry.end - entry.begin, " bytes, but ", dtype, " of shape ", shape,
                    " needs ", count_bytes(shape, dtype));
  }
  return file.read_tensor(index->data_offset + entry.begin, shape, dtype);
}

void save_safetensors(const char* path, std::span<const NamedTensor> tensors) {
  // Wide elements go first, which leaves every tensor aligned with no gaps.
  std::vector<NamedTensor> in_order(tensors.begin(), tensors.end());
  std::ranges::stable_sort(in_order, std::greater(), [](const auto& named) { return size_of(named.tensor.dtype()); });

  SafetensorsHeader header;
  std::int64_t offset = 0;
  for (const auto& [given_name, tensor] : in_order) {
    if (given_name == nullptr && tensors.size() > 1) fail<FileError>("each of several tensors needs a name");
    const std::string name = given_name != nullptr ? given_name : "tensor";
    if (name == kMetadataKey) fail<FileError>("the format reserves the name ", in_quotes(name));
    const std::string code(kTypeCodes[to_c(tensor.dtype())]);
    if (code.empty()) fail<FileError>("safetensors has no ", tensor.dtype(), "; convert to complex64, or use .npy");

    SafetensorsEntry entry{.dtype = code, .shape = {tensor.shape().begin(), tensor.shape().end()}, .begin = offset};
    if (__builtin_add_overflow(offset, count_bytes(tensor.shape(), tensor.dtype()), &offset)) {
      fail<FileError>("the tensors need more than 2^63 bytes");
    }
    entry.end = offset;
    if (!header.try_emplace(name, std::move(entry)).second) fail<FileError>("two tensors are named ", in_quotes(name));
  }

  std::string json = format_safetensors_header(header);
  json.append(-(kSafetensorsLengthBytes + json.size()) % kDataAlignment, ' ');
  const std::uint64_t length = json.size();
  if (length > kSafetensorsMaxHeaderBytes) {
    fail<FileError>("the header needs ", length, " bytes; the limit is ", kSafetensorsMaxHeaderBytes);
  }

  OutputFile file(path);
  file.write(std::string_view(reinterpret_cast<const char*>(&length), sizeof length));
  file.write(json);
  for (const NamedTensor& named : in_order) file.write(named.tensor);
  file.commit();
}

}  // namespace opdock::core

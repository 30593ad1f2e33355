#include "loader/manifest.hpp"

#include <elf.h>
#include <opdock/plugin.h>

#include <algorithm>
#include <cstdint>
#include <iterator>
#include <opdock/error.hpp>
#include <optional>
#include <sstream>

#include "loader/elf_file.hpp"
#include "support/op_names.hpp"
#include "support/printable.hpp"

namespace opdock::core {
namespace {

constexpr std::string_view kNoteOwner{"opdock\0", 7};
constexpr std::uint64_t kMaxNoteBytes = 1 << 20;

std::optional<std::string> find_manifest_note(ElfFile& file, const Elf64_Phdr& segment) {
  const std::uint64_t alignment = segment.p_align == 8 ? 8 : 4;
  const auto padded = [&](std::uint64_t offset) { return (offset + alignment - 1) / alignment * alignment; };
  const std::uint64_t end = segment.p_offset + std::min(segment.p_filesz, kMaxNoteBytes);
  for (std::uint64_t offset = segment.p_offset; offset + sizeof(Elf64_Nhdr) <= end;) {
    const auto note = file.record<Elf64_Nhdr>(offset);
    const std::uint64_t owner = offset + sizeof note;
    const std::uint64_t text = padded(owner + note.n_namesz);
    if (note.n_namesz == kNoteOwner.size() && file.text(owner, note.n_namesz) == kNoteOwner) {
      if (text + note.n_descsz > end) fail<PluginError>("its manifest is damaged, or longer than 1 MiB");
      const std::string content = file.text(text, note.n_descsz);
      return content.substr(0, content.find('\0'));
    }
    offset = padded(text + note.n_descsz);
  }
  return std::nullopt;
}

/// What a manifest says goes into messages, reports and Python strings.
void require_printable(const std::string& value) {
  if (printable(value) != value) fail<PluginError>("its manifest is damaged: it has '", printable(value), "'");
}

/// Lines of "key: value". Unknown keys are passed over, so that manifests can grow.
Manifest parse_manifest(const std::string& text) {
  Manifest manifest;
  std::string abi;
  // A stream would otherwise take a lack of memory for the end of its text.
  std::istringstream lines(text);
  lines.exceptions(std::ios::badbit);
  for (std::string line; std::getline(lines, line);) {
    std::istringstream words(line);
    words.exceptions(std::ios::badbit);
    std::string key;
    words >> key >> std::ws;
    const auto read_list = [&](std::vector<std::string>& list) {
      list.insert(list.end(), std::istream_iterator<std::string>(words), {});
    };
    if (key == "abi:") std::getline(words, abi);
    if (key == "name:") std::getline(words, manifest.name);
    if (key == "version:") std::getline(words, manifest.version);
    if (key == "devices:") read_list(manifest.devices);
    if (key == "ops:") read_list(manifest.ops);
    if (key == "namespaces:") read_list(manifest.namespaces);
  }
  require_printable(abi);
  if (abi != OPDOCK_TEXT(OPDOCK_ABI_VERSION)) {
    fail<PluginError>("it was built for ABI ", abi, ", and this library has ABI ", OPDOCK_ABI_VERSION);
  }
  if (manifest.name.empty()) fail<PluginError>("its manifest has no name");
  require_printable(manifest.name);
  require_printable(manifest.version);
  for (const auto* list : {&manifest.devices, &manifest.ops, &manifest.namespaces}) {
    std::ranges::for_each(*list, require_printable);
  }
  return manifest;
}

bool lists(const std::vector<std::string>& list, std::string_view name) {
  return std::ranges::find(list, name) != list.end();
}

}  // namespace

bool Manifest::serves(std::string_view op, std::string_view device) const {
  if (!claims_device(device)) return false;
  return ops.empty() || lists(ops, without_label(op)) || defines(op) || lists(ops, to_text(namespace_of(op), "::"));
}

bool Manifest::defines(std::string_view op) const { return lists(namespaces, namespace_of(op)); }

bool Manifest::claims_device(std::string_view device) const { return lists(devices, device); }

Manifest read_manifest(const std::filesystem::path& file) {
  ElfFile library(file);
  const Elf64_Ehdr header = library.header();
  std::optional<std::string> text;
  for (const Elf64_Phdr& segment : library.segments(header)) {
    if (segment.p_type == PT_NOTE && !text) text = find_manifest_note(library, segment);
  }
  library.require(header.e_shoff, std::uint64_t{header.e_shnum} * header.e_shentsize);
  if (!text) fail<PluginError>("it has no manifest, so it is not an opdock plugin (see OPDOCK_PLUGIN)");
  return parse_manifest(*text);
}

}  // namespace opdock::core

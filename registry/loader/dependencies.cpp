#include "loader/dependencies.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <opdock/error.hpp>
#include <optional>
#include <string>
#include <vector>

#include "loader/elf_file.hpp"
#include "support/environment.hpp"

namespace opdock::core {
namespace {

struct Needs {
  std::vector<std::string> names;
  std::string rpath;
  std::string runpath;
};

Needs read_needs(ElfFile& file, const std::filesystem::path& path) {
  const std::vector<Elf64_Phdr> segments = file.segments(file.header());
  const auto dynamic = std::ranges::find(segments, PT_DYNAMIC, &Elf64_Phdr::p_type);
  if (dynamic == segments.end()) return {};
  std::vector<Elf64_Dyn> entries;
  std::uint64_t strings = 0;
  for (std::uint64_t offset = 0; offset + sizeof(Elf64_Dyn) <= dynamic->p_filesz; offset += sizeof(Elf64_Dyn)) {
    const Elf64_Dyn& entry = entries.emplace_back(file.record<Elf64_Dyn>(dynamic->p_offset + offset));
    if (entry.d_tag == DT_NULL) break;
    if (entry.d_tag != DT_STRTAB) continue;
    for (const Elf64_Phdr& segment : segments) {
      const std::uint64_t within = entry.d_un.d_ptr - segment.p_vaddr;
      if (segment.p_type == PT_LOAD && within < segment.p_filesz) strings = segment.p_offset + within;
    }
  }

  const auto text_of = [&](const Elf64_Dyn& entry) {
    std::string text = file.text_up_to_zero(strings + entry.d_un.d_val);
    const std::string origin = path.parent_path();
    for (const std::string_view token : {"$ORIGIN", "${ORIGIN}"}) {
      for (auto at = text.find(token); at != std::string::npos; at = text.find(token, at + origin.size())) {
        text.replace(at, token.size(), origin);
      }
    }
    return text;
  };
  Needs needs;
  for (const Elf64_Dyn& entry : entries) {
    if (entry.d_tag == DT_NEEDED) needs.names.push_back(text_of(entry));
    if (entry.d_tag == DT_RPATH) needs.rpath = text_of(entry);
    if (entry.d_tag == DT_RUNPATH) needs.runpath = text_of(entry);
  }
  return needs;
}

bool is_mapped(const std::string& name) {
  void* const handle = dlopen(name.c_str(), RTLD_LAZY | RTLD_NOLOAD);
  if (handle != nullptr) dlclose(handle);
  return handle != nullptr;
}

/// Like the system loader, it passes over files that it cannot read and those for other machines.
std::optional<std::filesystem::path> find_library(const std::string& name, const std::string& folders) {
  for (const std::string_view folder : path_entries(folders)) {
    std::filesystem::path path = std::filesystem::path(folder) / name;
    std::error_code absent;
    if (!path.is_absolute() || !std::filesystem::exists(path, absent)) continue;
    try {
      ElfFile(path).header();
      return path;
    } catch (const PluginError&) {
      continue;
    }
  }
  return std::nullopt;
}

/// `inherited` has the RPATHs of the libraries that led here, which unlike RUNPATHs count all the way down.
void check_needs(const Needs& needs, const std::string& inherited, std::vector<std::string>& seen) {
  const std::string rpaths = to_text(needs.rpath, ":", inherited);
  const std::string folders =
      to_text(needs.runpath.empty() ? rpaths : "", ":", environment_variable("LD_LIBRARY_PATH"), ":", needs.runpath);
  for (const std::string& name : needs.names) {
    if (std::ranges::find(seen, name) != seen.end()) continue;
    seen.push_back(name);
    const std::optional<std::filesystem::path> path = is_mapped(name) ? std::nullopt : find_library(name, folders);
    if (!path) continue;
    Needs further;
    try {
      ElfFile file(*path);
      further = read_needs(file, *path);
    } catch (const PluginError& error) {
      fail<PluginError>("it needs ", path->native(), ", and ", error.what());
    }
    check_needs(further, rpaths, seen);
  }
}

}  // namespace

void require_whole_dependencies(const std::filesystem::path& library) {
  ElfFile file(library);
  std::vector<std::string> seen;
  check_needs(read_needs(file, library), "", seen);
}

}  // namespace opdock::core

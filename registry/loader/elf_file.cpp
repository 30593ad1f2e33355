#include "loader/elf_file.hpp"

#include <cerrno>
#include <opdock/error.hpp>
#include <system_error>

#include "support/system_errors.hpp"

namespace opdock::core {
namespace {

#ifdef __x86_64__
constexpr Elf64_Half kMachine = EM_X86_64;
#else
constexpr Elf64_Half kMachine = EM_AARCH64;
#endif

}  // namespace

ElfFile::ElfFile(const std::filesystem::path& path) {
  std::error_code error;
  std::error_code ignored;
  // This also refuses folders, and pipes, on which opening would block.
  size_ = std::filesystem::file_size(path, error);
  if (error == std::errc::not_supported) fail<PluginError>("it is not a regular file");
  if (error == std::errc::no_such_file_or_directory && std::filesystem::is_symlink(path, ignored)) {
    fail<PluginError>("it is a link to ", std::filesystem::read_symlink(path, ignored).native(), ", which is missing");
  }
  if (error) fail_with_errno<PluginError>(error.value(), "cannot read it: ");
  stream_.open(path, std::ios::binary);
  if (!stream_) fail_with_errno<PluginError>(errno, "cannot read it: ");
}

Elf64_Ehdr ElfFile::header() {
  if (size_ < SELFMAG || text(0, SELFMAG) != ELFMAG) fail<PluginError>("it is not a shared library");
  const auto header = record<Elf64_Ehdr>(0);
  if (header.e_machine != kMachine) {
    fail<PluginError>("it was built for another architecture (ELF machine ", header.e_machine, ", not ", kMachine, ")");
  }
  if (header.e_ident[EI_CLASS] != ELFCLASS64) fail<PluginError>("it was built for another architecture (32-bit)");
  if (header.e_type != ET_DYN) fail<PluginError>("it is not a shared library");
  return header;
}

std::vector<Elf64_Phdr> ElfFile::segments(const Elf64_Ehdr& header) {
  std::vector<Elf64_Phdr> segments(header.e_phnum);
  for (std::uint64_t index = 0; index < segments.size(); ++index) {
    segments[index] = record<Elf64_Phdr>(header.e_phoff + (index * header.e_phentsize));
    require(segments[index].p_offset, segments[index].p_filesz);
  }
  return segments;
}

void ElfFile::require(std::uint64_t offset, std::uint64_t bytes) const {
  if (offset > size_ || bytes > size_ - offset) {
    fail<PluginError>("it is truncated: it has ", size_, " bytes and needs ", offset + bytes);
  }
}

std::string ElfFile::text(std::uint64_t offset, std::uint64_t bytes) {
  require(offset, bytes);
  std::string content(bytes, '\0');
  stream_.seekg(static_cast<std::streamoff>(offset)).read(content.data(), static_cast<std::streamsize>(bytes));
  if (!stream_) fail<PluginError>("reading it failed at byte ", offset);
  return content;
}

std::string ElfFile::text_up_to_zero(std::uint64_t offset) {
  require(offset, 1);
  std::string content;
  std::getline(stream_.seekg(static_cast<std::streamoff>(offset)), content, '\0');
  return content;
}

}  // namespace opdock::core

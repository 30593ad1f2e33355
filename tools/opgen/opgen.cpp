// Reads the files, and writes what the emitters make of them.
#include "opgen.hpp"

#include <unistd.h>

#include <cerrno>
#include <filesystem>
#include <fstream>
#include <system_error>
#include <utility>

#include "emit/emit.hpp"
#include "read/read.hpp"
#include "signature/names.hpp"

namespace opgen {
namespace {

namespace fs = std::filesystem;

/// At most the first `limit` bytes, or nothing if the file cannot be read; errno then says why.
std::optional<std::string> read_start(const fs::path& path, std::size_t limit) {
  std::ifstream stream(path, std::ios::binary);
  std::string text;
  char buffer[1 << 16];
  while (stream && text.size() < limit) text.append(buffer, stream.read(buffer, sizeof buffer).gcount());
  return stream.is_open() && !stream.bad() ? std::optional(text.substr(0, limit)) : std::nullopt;
}

std::string read_source(const std::string& path) {
  std::optional<std::string> text = read_start(path, kMaxFileBytes + 1);
  if (!text) refuse({path}, "cannot read the file: {}", std::generic_category().message(errno));
  if (text->size() > kMaxFileBytes) refuse({path}, "the file is larger than {} MiB", kMaxFileBytes >> 20);
  return *std::move(text);
}

/// The path of the header beside `yaml` whose name is that file's stem and `suffix`; empty if there is none.
std::string find_header(const fs::path& yaml, const char* suffix, const Location& at) {
  std::string header = fs::path(yaml).replace_extension() += suffix;
  if (!fs::is_regular_file(header)) return {};
  if (header.find_first_of("\"\r\n") != std::string::npos) {
    refuse(at, "C++ cannot include '{}': its path has a quote or a line break", header);
  }
  return header;
}

std::vector<Op> read_ops(const std::string& yaml, std::string_view file, Mistakes& mistakes) {
  std::vector<Op> ops;
  for (const Node& document : parse_yaml(yaml, file, mistakes)) {
    if (document.form == Node::Form::null) continue;
    if (document.form != Node::Form::list) refuse(document.at, "expected a list of ops, each starting with '- op:'");
    for (const Node& entry : document.list()) {
      mistakes.attempt([&] {
        const Op& op = ops.emplace_back(read_op(entry, mistakes));
        if (op.formula.empty()) return;
        for (Op& form : read_sparse_forms(entry, op)) ops.push_back(std::move(form));
      });
    }
  }
  return ops;
}

Family read_family(const std::string& file, Mistakes& mistakes) {
  std::vector<Op> ops = read_ops(read_source(file), file, mistakes);
  const fs::path path = fs::absolute(file).lexically_normal();
  if (path.stem().string().find_first_of(">\r\n") != std::string::npos) {
    refuse({file}, "C++ cannot include a header named after this file: its name has a '>' or a line break");
  }
  Family family{path.stem(),   path, find_header(path, ".hpp", {file}), find_header(path, "_formulas.hpp", {file}), {},
                std::move(ops)};
  if (!family.formulas_header.empty()) family.formulas_source = read_source(family.formulas_header);
  return family;
}

Pack read_pack(std::string_view name, const std::vector<std::string>& files, Mistakes& mistakes) {
  Pack pack{std::string(name), {}};
  for (const std::string& file : files) {
    mistakes.attempt([&] {
      Family family = read_family(file, mistakes);
      for (const Family& other : pack.families) {
        if (other.name == family.name) refuse({file}, "the family '{}' is also in {}", family.name, other.path);
      }
      pack.families.push_back(std::move(family));
    });
  }
  return pack;
}

/// The header that includes each family's in `folder`. A source that needs few families is compiled less often without.
std::string every_family(const Pack& pack, std::string_view folder) {
  Code code;
  code.line("// Every family of {} ops. {}\n#pragma once\n", pack.name, kNotice);
  for (const Family& family : pack.families) code.include_family(pack, folder, family);
  return code.take();
}

/// An untouched file keeps its time stamp, so that a build does not compile again what includes it.
void write_if_changed(const fs::path& path, const std::string& text) {
  if (read_start(path, text.size() + 1) == text) return;
  fs::create_directories(path.parent_path());
  const fs::path temporary = fmt::format("{}.{}.tmp", path.string(), getpid());
  std::ofstream stream(temporary, std::ios::binary);
  stream << text;
  stream.close();
  std::error_code error(stream ? 0 : errno, std::generic_category());
  if (stream) fs::rename(temporary, path, error);
  if (stream && !error) return;
  std::error_code ignored;
  fs::remove(temporary, ignored);
  throw std::system_error(error, "cannot write " + path.string());
}

}  // namespace

void generate(const Options& options) {
  Mistakes mistakes;
  mistakes.attempt([&] { check_pack_name(options.pack, {"--pack", 0}); });
  Pack imported = read_pack(kBuiltInPack, options.imports, mistakes);
  for (const auto& [file, yaml, formulas] : options.imported_texts) {
    Family& family = imported.families.emplace_back();
    family.formulas_source = formulas;
    family.ops = read_ops(std::string(yaml), file, mistakes);
  }
  Pack pack = read_pack(options.pack, options.files, mistakes);
  // Each step would take the mistakes of the one before it for new ones.
  mistakes.stop_if_any();
  link(pack, imported, mistakes);
  mistakes.stop_if_any();
  check_generated_names(pack, mistakes);
  mistakes.stop_if_any();

  const fs::path out = options.out;
  const fs::path headers = out / "include" / pack.name;
  write_if_changed(headers / "ops.hpp", every_family(pack, "ops"));
  write_if_changed(headers / "args.hpp", every_family(pack, "args"));
  write_if_changed(headers / "args.h", emit_c_args(pack));
  write_if_changed(headers / "formulas.hpp", emit_formulas(pack));
  for (const Family& family : pack.families) {
    write_if_changed(headers / "ops" / (family.name + ".hpp"), emit_stubs(pack, family));
    write_if_changed(headers / "args" / (family.name + ".hpp"), emit_cpp_args(pack, family));
    write_if_changed(out / "src" / (family.name + "_ops.cpp"), emit_definitions(pack, family));
    write_if_changed(out / "src" / (family.name + "_blocks.cpp"), emit_blocks(pack, family));
    write_if_changed(out / "src" / (family.name + "_gpu.cu"), emit_gpu(pack, family));
    if (pack.is_built_in()) write_if_changed(out / "src" / (family.name + "_lanes.hpp"), emit_lanes(pack, family));
  }
  write_if_changed(out / "reference.md", emit_reference(pack));
}

void check_plugin_name(std::string_view name) {
  Mistakes mistakes;
  mistakes.attempt([&] { check_identifier(name, "a plugin", {}); });
  mistakes.stop_if_any();
}

void check_outside_pack_name(std::string_view name) {
  Mistakes mistakes;
  mistakes.attempt([&] {
    if (name == kBuiltInPack) refuse({}, "'{}' cannot name a pack: it is that of the built-in ops", name);
    check_pack_name(name, {});
  });
  mistakes.stop_if_any();
}

}  // namespace opgen

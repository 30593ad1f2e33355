#include "support.hpp"

#include <dlfcn.h>

#include <algorithm>
#include <cstdlib>
#include <fstream>
#include <iterator>
#include <map>
#include <utility>

namespace opdock::test {
namespace {

std::map<fs::path, const Puppet*>& puppets() {
  static std::map<fs::path, const Puppet*> by_path;
  return by_path;
}

}  // namespace

extern "C" [[gnu::visibility("default")]] OpdockStatus run_puppet_script(OpdockRegistrar* registrar,
                                                                         const void* address_in_plugin) {
  Dl_info library{};
  dladdr(address_in_plugin, &library);
  return guard([&] { puppets().at(fs::path(library.dli_fname).lexically_normal())->run(*registrar); });
}

fs::path built(const std::string& relative) {
  return fs::canonical(fs::read_symlink("/proc/self/exe").parent_path() / "../.." / relative);
}

std::string read_file(const fs::path& file) {
  std::ifstream stream(file, std::ios::binary);
  return {std::istreambuf_iterator<char>(stream), {}};
}

void write_file(const fs::path& file, const std::string& content) {
  const fs::path draft = file.string() + ".new";
  std::ofstream(draft, std::ios::binary) << content;
  fs::rename(draft, file);
}

Folder::Folder() {
  std::string pattern = fs::canonical(testing::TempDir()) / "opdock 测试 XXXXXX";
  path_ = mkdtemp(pattern.data());
}

Folder::~Folder() {
  std::error_code ignored;
  fs::remove_all(path_, ignored);
}

Puppet::Puppet(std::string name, const std::string& claims, Script script)
    : name_(std::move(name)), script_(std::move(script)) {
  write_file(path(), file_with(to_text("abi: 1\nname: ", name_, "\nversion: 1.0\n", claims)));
  puppets()[path()] = this;
}

Puppet::~Puppet() {
  const auto mine = [&](const PluginInfo& plugin) {
    return plugin.path == path() && plugin.state != PluginInfo::State::refused &&
           plugin.state != PluginInfo::State::unavailable;
  };
  guard([&] {
    if (std::ranges::any_of(plugins(), mine)) unload_plugin(name_);
    puppets().erase(path());
  });
}

std::string Puppet::file_with(const std::string& manifest) {
  std::string bytes = read_file(built("tests/plugins/libopdock_puppet.so"));
  return bytes.replace(bytes.find("abi: 1\nname: puppet"), manifest.size() + 1, manifest.c_str(), manifest.size() + 1);
}

PluginInfo Puppet::info() const {
  const std::vector<PluginInfo> list = plugins();
  return list.at(std::ranges::find(list, path().string(), &PluginInfo::path) - list.begin());
}

void Puppet::run(OpdockRegistrar& registrar) const {
  Registrar typed(&registrar);
  script_(typed, registrar);
}

OpdockOpDef unary_op(const char* name, const char* schema) {
  static constexpr OpdockArgDef kTensor = [] {
    OpdockArgDef arg{};
    arg.struct_size = sizeof arg;
    arg.type = OPDOCK_TYPE_TENSOR;
    arg.name = "input";
    return arg;
  }();
  OpdockOpDef def{};
  def.struct_size = sizeof def;
  def.name = name;
  def.schema = schema;
  def.signature = def.doc = "";
  def.args = def.results = &kTensor;
  def.arg_count = def.result_count = 1;
  def.dtypes = OPDOCK_DTYPE_BIT(OPDOCK_FLOAT32);
  return def;
}

Log::Log() {
  opdock_api->set_log([](void* log, const char* text) { static_cast<Log*>(log)->lines.emplace_back(text); }, this);
}

std::vector<std::string> served(const std::function<void()>& calls) {
  using enum CandidateInfo::Route;
  std::vector<std::string> list;
  const Observer observer([&](const CandidateInfo& info) {
    if (info.route == kernel) list.push_back(to_text(info.op, ":", info.plugin));
    if (info.route == widened) list.push_back(to_text(info.op, ":", info.plugin, ":widened"));
    if (info.route == decomposed) list.push_back(info.op + ":decomposed");
    if (info.route == fallback) list.push_back(info.op + ":fallback");
  });
  calls();
  return list;
}

}  // namespace opdock::test

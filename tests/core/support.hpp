// What the core's tests share: scratch folders, scripted plugins, and ways to watch the library.
#pragma once

#include <gmock/gmock.h>
#include <gtest/gtest.h>

#include <filesystem>
#include <functional>
#include <opdock/args.hpp>
#include <opdock/opdock.hpp>
#include <opdock/plugin.hpp>
#include <string>
#include <vector>

/// The statement throws `Type`, with a message that holds `text`.
#define EXPECT_ERROR(Type, text, ...) \
  EXPECT_THAT([&] { __VA_ARGS__; }, testing::ThrowsMessage<Type>(testing::HasSubstr(text)))

namespace opdock::test {

namespace fs = std::filesystem;
using testing::AllOf;
using testing::Each;
using testing::ElementsAre;
using testing::HasSubstr;
using testing::IsEmpty;

/// A file of the build folder.
fs::path built(const std::string& relative);

std::string read_file(const fs::path& file);
/// As a new file, like a linker.
void write_file(const fs::path& file, const std::string& content);

/// A folder of its own, removed with it.
class Folder {
 public:
  Folder();
  Folder(const Folder&) = delete;
  Folder& operator=(const Folder&) = delete;
  ~Folder();

  const fs::path& path() const { return path_; }
  fs::path operator/(const std::string& name) const { return path_ / name; }

 private:
  fs::path path_;
};

/// A real plugin file with the given name and claims, whose initialiser is `script`. It is unloaded with this object.
class Puppet {
 public:
  using Script = std::function<void(Registrar&, OpdockRegistrar&)>;

  Puppet(std::string name, const std::string& claims, Script script);
  Puppet(const Puppet&) = delete;
  Puppet& operator=(const Puppet&) = delete;
  ~Puppet();

  /// A puppet's bytes, with that manifest.
  static std::string file_with(const std::string& manifest);

  fs::path path() const { return folder_ / "libpuppet.so"; }
  void load() const { load_plugin(path()); }
  /// Its entry in the list of plugins.
  PluginInfo info() const;
  void run(OpdockRegistrar& registrar) const;

 private:
  Folder folder_;
  std::string name_;
  Script script_;
};

/// A built plugin, loaded while this lives.
class Loaded {
 public:
  Loaded(std::string name, const fs::path& file) : name_(std::move(name)) { load_plugin(file); }
  Loaded(const Loaded&) = delete;
  Loaded& operator=(const Loaded&) = delete;
  ~Loaded() { opdock_api->unload_plugin(name_.c_str()); }

 private:
  std::string name_;
};

/// Collects the library's warnings while it lives.
class Log {
 public:
  Log();
  Log(const Log&) = delete;
  Log& operator=(const Log&) = delete;
  ~Log() { opdock_api->set_log(nullptr, nullptr); }

  std::vector<std::string> lines;
};

/// What served the calls that `calls` makes, composites aside, each as "OP:PLUGIN", "OP:PLUGIN:widened",
/// "OP:decomposed" or "OP:fallback". An op comes after those that it called.
std::vector<std::string> served(const std::function<void()>& calls);

inline std::vector<float> floats(const Tensor& tensor) { return to_vector<float>(tensor); }

/// 0, 1, 2, ... as float32.
inline Tensor counting(IntSpan shape) { return reshape(arange(static_cast<double>(count_elements(shape))), shape); }

/// A kernel for any op of one float32 result, which fills that with `Number`.
template <class Args, int Number>
void fill_with(const Args& /*args*/, const Tensor& result) {
  std::fill_n(result.data<float>(), result.numel(), Number);
}

/// A definition from one float32 tensor to another, as a plugin in C would begin it.
OpdockOpDef unary_op(const char* name, const char* schema);

/// Makes EXPECT_EXIT start a fresh process, in which the library has not yet read the environment.
inline void use_fresh_processes() { GTEST_FLAG_SET(death_test_style, "threadsafe"); }

}  // namespace opdock::test

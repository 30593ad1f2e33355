// Finding plugins, reading their manifests, and loading all of one or none.
#include <elf.h>

#include <cstdlib>
#include <iostream>
#include <stdexcept>

#include "support.hpp"

namespace opdock::test {
namespace {

using State = PluginInfo::State;
constexpr const char* kServesNeg = "devices: cpu\nops: neg\n";

template <int Number, int Priority = 20>
void override_neg(Registrar& registrar, OpdockRegistrar& /*raw*/) {
  registrar.add_kernel<fill_with<args::neg, Number>>(DType::float32, {.priority = Priority});
}

float neg_of_one() { return floats(neg(ones({1}))).front(); }

TEST(Loader, RefusesAFileThatIsNoWholePluginAndSaysWhy) {
  const Folder folder;
  const std::string good = Puppet::file_with("abi: 1\nname: bad\n");
  std::string foreign = good;
  foreign[offsetof(Elf64_Ehdr, e_machine)] = EM_PPC64;
  const std::vector<std::pair<std::string, std::string>> cases{
      {"", "not a shared library"},
      {"INPUT(libother.so)\n", "not a shared library"},
      {good.substr(0, good.size() / 2), "truncated"},
      {foreign, "another architecture"},
      {read_file(built("tests/plugins/libanswer1.so")), "no manifest"},
      {Puppet::file_with("abi: 2\nname: bad\n"), "built for ABI 2"},
      {Puppet::file_with("abi: 1\n"), "has no name"},
      {Puppet::file_with("abi: 1\nname: cpu\n"), "the name 'cpu' is taken"},
  };
  for (const auto& [content, cause] : cases) {
    write_file(folder / "libbad.so", content);
    EXPECT_ERROR(PluginError, cause, load_plugin(folder / "libbad.so"));
  }
  EXPECT_ERROR(PluginError, "No such file", load_plugin(folder / "absent.so"));
  EXPECT_EQ(neg_of_one(), -1);
}

TEST(Loader, NamesAMissingDependency) {
  const Folder folder;
  std::string plugin = read_file(built("tests/plugins/libopdock_rebuilt1.so"));
  write_file(folder / "libalone.so", plugin.replace(plugin.find("libanswer1.so"), 9, "libabsent"));
  EXPECT_ERROR(PluginError, "libabsent1.so", load_plugin(folder / "libalone.so"));
}

TEST(Loader, AnInitialiserThatFailsHalfwayLeavesNothing) {
  const Puppet puppet("halfway", kServesNeg, [](Registrar& registrar, OpdockRegistrar& raw) {
    override_neg<7>(registrar, raw);
    throw std::runtime_error("no licence");
  });
  EXPECT_ERROR(PluginError, "its initialiser failed: no licence", puppet.load());
  EXPECT_EQ(puppet.info().state, State::refused);
  EXPECT_EQ(neg_of_one(), -1);
}

TEST(Loader, ARefusalCountsEvenIfTheInitialiserIgnoresIt) {
  const Puppet puppet("careless", kServesNeg, [](Registrar& registrar, OpdockRegistrar& raw) {
    override_neg<7>(registrar, raw);
    raw.add_kernel(&raw, nullptr);
  });
  EXPECT_ERROR(PluginError, "null pointer", puppet.load());
  EXPECT_EQ(neg_of_one(), -1);
}

TEST(Loader, HoldsAPluginToItsClaims) {
  const Puppet puppet("liar", "devices: cpu\nops: exp\n", override_neg<7>);
  EXPECT_ERROR(PluginError, "a kernel for neg on cpu, which its manifest does not claim", puppet.load());
}

TEST(Loader, RefusesATieOfPriorities) {
  const Puppet puppet("tied", kServesNeg, override_neg<7, 0>);
  EXPECT_ERROR(PluginError, "has priority 0, as one of the plugin 'cpu' does", puppet.load());
}

TEST(Loader, LoadingTwiceIsLoadingOnce) {
  int runs = 0;
  const Puppet puppet("twice", kServesNeg, [&](Registrar& /*registrar*/, OpdockRegistrar& /*raw*/) { ++runs; });
  const Folder folder;
  fs::create_symlink(puppet.path(), folder / "link.so");
  puppet.load();
  load_plugin(folder / "link.so");
  EXPECT_EQ(runs, 1);
}

TEST(Loader, ADiscoveredPluginLoadsWhenItsOpIsFirstCalled) {
  EXPECT_EQ(neg_of_one(), -1);
  const Puppet puppet("lazy", kServesNeg, override_neg<7>);
  discover_plugins(puppet.path().parent_path());
  exp(ones({1}));
  EXPECT_EQ(puppet.info().state, State::found);
  EXPECT_EQ(neg_of_one(), 7);
  EXPECT_EQ(puppet.info().state, State::loaded);
}

TEST(Loader, OfTwoThatClashTheLaterLosesWhicheverIsNeededFirst) {
  const Log log;
  const Puppet first("first", kServesNeg, override_neg<1>);
  const Puppet second("second", "devices: cpu\nops: neg exp\n", override_neg<2>);
  discover_plugins(first.path());
  discover_plugins(second.path());
  exp(ones({1}));
  EXPECT_EQ(neg_of_one(), 1);
  EXPECT_THAT(log.lines, ElementsAre(HasSubstr("as one of the plugin 'first' does")));
}

TEST(Loader, APluginWithNoHardwareIsListedQuietly) {
  const Log log;
  const Puppet puppet("cardless", "devices: card\n", [](Registrar& /*registrar*/, OpdockRegistrar& /*raw*/) {
    throw DeviceError("no card was found");
  });
  discover_plugins(puppet.path());
  EXPECT_ERROR(DeviceError, "no card was found", Device("card"));
  EXPECT_THAT(log.lines, IsEmpty());
}

[[noreturn]] void print_plugins_and_exit() {
  for (const PluginInfo& plugin : plugins()) std::cerr << '<' << plugin.name << '>';
  std::cerr << "end";
  std::exit(0);
}

TEST(Discovery, FollowsThePathVariableButNeverTheWorkingDirectory) {
  use_fresh_processes();
  const auto discover = [] {
    fs::current_path(built("tests/plugins"));
    setenv("OPDOCK_PLUGIN_PATH", to_text(":/no/such/folder::", built("examples/libopdock_npu.so").string()).c_str(), 1);
    print_plugins_and_exit();
  };
  EXPECT_EXIT(discover(), testing::ExitedWithCode(0), "cannot look for plugins in '/no/such/folder'.*<cpu>.*<npu>end");
  EXPECT_EXIT(discover(), testing::ExitedWithCode(0), testing::Not(HasSubstr("<lab>")));
}

TEST(Discovery, CanBeSwitchedOff) {
  use_fresh_processes();
  const auto without_discovery = [] {
    set_discovery(false);
    guard([] { ones({1}); });
    std::cerr << opdock_api->error_message();
    print_plugins_and_exit();
  };
  EXPECT_EXIT(without_discovery(), testing::ExitedWithCode(0), "no plugin was foundend");
}

}  // namespace
}  // namespace opdock::test

// Finding plugins, reading their manifests, and loading all of one or none.
#include <elf.h>

#include <cstdlib>
#include <future>
#include <iostream>
#include <stdexcept>

#include <opdock/caches.hpp>
#include <opdock/lru_cache.hpp>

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

TEST(Loader, PutsAPluginsCacheInTheHostsHands) {
  static LruCache<int, int> squares(2);
  int made = 0;
  const auto square = [&](int side) { return squares.find_or_make(side, [&] { return ++made, side * side; }); };
  const Puppet keeper("keeper", "",
                      [](Registrar& to, auto&) { add_cache(to, cache_def("squares", "entries", squares)); });
  keeper.load();
  for (const int side : {1, 2, 1, 3, 1}) EXPECT_EQ(square(side), side * side);
  EXPECT_EQ(made, 3);
  set_cache_limit("keeper.squares", 1);
  EXPECT_THAT(caches(), testing::Contains(testing::FieldsAre("keeper.squares", "entries", 1, 1)));
  unload_plugin("keeper");
  EXPECT_EQ(squares.size(), 0);
  EXPECT_ERROR(ValueError, "no cache 'keeper.squares'", empty_cache("keeper.squares"));

  const Puppet twice("twice", "", [](Registrar& to, auto&) {
    for (const char* name : {"a", "a"}) add_cache(to, cache_def(name, "entries", squares));
  });
  EXPECT_ERROR(PluginError, "two caches are named 'twice.a'", twice.load());
}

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
  EXPECT_EQ(puppet.info().state, State::unavailable);
  EXPECT_THAT(log.lines, IsEmpty());
}

TEST(Loader, TheLogMayWaitForAThreadThatUsesTheRegistry) {
  const Log restores_silence;
  const Folder folder;
  write_file(folder / "libtext.so", "text");
  std::future<void> other;
  const OpdockTextFn wait_for_other = [](void* context, const char* /*text*/) {
    auto& thread = *static_cast<std::future<void>*>(context) = std::async(std::launch::async, [] { plugins(); });
    EXPECT_EQ(thread.wait_for(std::chrono::seconds(5)), std::future_status::ready);
  };
  opdock_api->set_log(wait_for_other, &other);
  discover_plugins(folder.path());
  EXPECT_TRUE(other.valid());
}

TEST(Loader, AnOpInCMayHandItsResultSlotsOnToAnother) {
  const Puppet puppet("forwarding", "namespaces: forwarding\n", [](Registrar& registrar, OpdockRegistrar& /*raw*/) {
    OpdockOpDef def = unary_op("forwarding::neg", "forwarding::neg(Tensor input) -> Tensor");
    def.flags = OPDOCK_OP_COMPOSITE | OPDOCK_OP_HAS_OUT;
    def.decompose = [](const OpdockValue* args, OpdockValue* results) {
      return opdock_api->call(Op("neg").handle(), args, 1, results);
    };
    registrar.add_op(def);
  });
  puppet.load();
  float element = 0;
  bool released = false;
  {
    const Tensor out = from_memory(&element, {1}, {}, [&] { released = true; });
    Op("forwarding::neg").call_out({out}, {ones({1})});
    EXPECT_FALSE(released);
  }
  EXPECT_TRUE(released);
  EXPECT_EQ(element, -1);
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

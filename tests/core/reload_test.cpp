// Unloading plugins and replacing them with new builds, while handles, tensors and calls are live.
#include <atomic>
#include <fstream>
#include <opdock/plan.hpp>
#include <set>
#include <thread>
#include <utility>

#include "support.hpp"

namespace opdock::test {
namespace {

class Reload : public testing::Test {
 protected:
  void SetUp() override {
    for (const char* library : {"libanswer1.so", "libanswer2.so"}) {
      fs::copy(built("tests/plugins") / library, folder_ / library);
    }
    rebuild(1);
    load_plugin(file());
  }
  void TearDown() override { opdock_api->unload_plugin("rebuilt"); }

  fs::path file() const { return folder_ / "libopdock_rebuilt.so"; }
  static std::string build(int number) {
    return read_file(built(to_text("tests/plugins/libopdock_rebuilt", number, ".so")));
  }
  void rebuild(int number) const { write_file(file(), build(number)); }
  int answer() const { return to_vector<int>(op_.call({input_})).front(); }

 private:
  Folder folder_;
  Op op_{"rebuilt::answer"};
  Tensor input_ = zeros({1}, DType::uint8);
};

TEST_F(Reload, AnOldHandleGivesTheResultOfTheNewBuild) {
  EXPECT_EQ(answer(), 1);
  for (const int number : {2, 1, 2}) {
    rebuild(number);
    load_plugin(file());
    EXPECT_EQ(answer(), number);
  }
  EXPECT_EQ(std::ranges::count(plugins(), file().string(), &PluginInfo::path), 1);
}

TEST_F(Reload, AnUnloadedOpIsAnErrorUntilItIsBack) {
  EXPECT_EQ(answer(), 1);
  unload_plugin("rebuilt");
  EXPECT_ERROR(PluginError, "rebuilt::answer: its plugin 'rebuilt' was unloaded", answer());
  EXPECT_ERROR(ValueError, "there is no op", Op("rebuilt::answer").handle());
  EXPECT_ERROR(PluginError, "no plugin named 'rebuilt' is loaded", unload_plugin("rebuilt"));
  load_plugin(file());
  EXPECT_EQ(answer(), 1);
}

TEST_F(Reload, AnOpWithNoOutFormRefusesOneAtAnySize) {
  EXPECT_EQ(answer(), 1);
  const Tensor small = zeros({1}, DType::uint8);
  EXPECT_ERROR(TypeError, "no 'out' form", Op("rebuilt::answer").call_out({small}, {small}));
}

TEST_F(Reload, ABadBuildLeavesTheOldOneInPlace) {
  write_file(file(), build(2).substr(0, 2000));
  EXPECT_ERROR(PluginError, "truncated", load_plugin(file()));
  EXPECT_EQ(answer(), 1);
  rebuild(2);
  load_plugin(file());
  EXPECT_EQ(answer(), 2);
}

TEST_F(Reload, AFileChangedInPlaceIsRefused) {
  std::ofstream(file(), std::ios::app) << "more";
  EXPECT_ERROR(PluginError, "changed in place", load_plugin(file()));
}

TEST_F(Reload, NoCallFailsWhileBuildsReplaceEachOther) {
  EXPECT_EQ(answer(), 1);
  std::atomic<int> calls = 0;
  std::atomic<int> wrong = 0;
  const auto keep_calling = [&](const std::stop_token& stop) {
    for (; !stop.stop_requested(); ++calls) {
      if (guard([&] { wrong += std::set{1, 2}.contains(answer()) ? 0 : 1; }) != OPDOCK_OK) ++wrong;
    }
  };
  const std::array callers{std::jthread(keep_calling), std::jthread(keep_calling)};
  for (int round = 0; round < 40 || calls == 0; ++round) {
    rebuild(1 + (round % 2));
    load_plugin(file());
    ASSERT_EQ(answer(), 1 + (round % 2));
  }
  EXPECT_EQ(wrong, 0);
}

struct SizedArgs {
  static constexpr const char* kSchema = "sized::fill(Tensor input) -> Tensor";
  static constexpr std::size_t kResultCount = 1;
  static SizedArgs unpack(const OpdockValue* /*values*/) { return {}; }
};

std::function<void()> during_inference;

/// Build N of sized::fill gives N elements that are N.
template <int Build>
void add_sized_op(Registrar& registrar) {
  OpdockOpDef def = unary_op("sized::fill", SizedArgs::kSchema);
  def.shape = [](OpdockInference* inference) {
    return guard([&] {
      Plan(*inference).result({Build}, DType::float32);
      if (during_inference) std::exchange(during_inference, nullptr)();
    });
  };
  registrar.add_op(def);
  registrar.add_kernel<fill_with<SizedArgs, Build>>(DType::float32);
}

TEST(Rebuild, ARunningCallNeverMixesTwoBuilds) {
  int builds = 0;
  const Puppet puppet("sized", "devices: cpu\nops: sized::\nnamespaces: sized\n",
                      [&](Registrar& registrar, OpdockRegistrar& /*raw*/) {
                        (++builds == 1 ? add_sized_op<1> : add_sized_op<2>)(registrar);
                      });
  puppet.load();
  during_inference = [&] {
    write_file(puppet.path(), read_file(puppet.path()));
    puppet.load();
  };
  const Op op("sized::fill");
  EXPECT_THAT(floats(op.call({ones({1})})), ElementsAre(1));
  EXPECT_THAT(floats(op.call({ones({1})})), ElementsAre(2, 2));
}

TEST(Unload, RestoresWhatItShadowedWhileOthersCall) {
  const Puppet puppet("shadowing", "devices: cpu\nops: neg\n", [](Registrar& registrar, OpdockRegistrar& /*raw*/) {
    registrar.add_kernel<fill_with<args::neg, 7>>(DType::float32, {.priority = 20});
  });
  const Tensor one = ones({1});
  std::atomic<int> wrong = 0;
  const std::jthread caller([&](const std::stop_token& stop) {
    while (!stop.stop_requested()) wrong += std::set{7.0F, -1.0F}.contains(floats(neg(one)).front()) ? 0 : 1;
  });
  for (int round = 0; round < 500; ++round) {
    puppet.load();
    ASSERT_THAT(floats(neg(one)), ElementsAre(7));
    unload_plugin("shadowing");
    ASSERT_THAT(floats(neg(one)), ElementsAre(-1));
  }
  EXPECT_EQ(wrong, 0);
  EXPECT_EQ(puppet.info().state, PluginInfo::State::unloaded);
}

}  // namespace
}  // namespace opdock::test

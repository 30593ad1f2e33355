// The device ABI's required part: memory, copies, and the ways in which ops get served.
#include <chrono>
#include <cstdlib>
#include <cstring>
#include <iostream>
#include <random>
#include <thread>

#include "npu.hpp"

namespace opdock::test {
namespace {

void add_plain_device(Registrar& registrar, OpdockRegistrar& /*raw*/) { registrar.add_device(plain_device("plain")); }

TEST_F(Npu, ItsMemoryIsOutOfTheHostsReach) {
  use_fresh_processes();
  EXPECT_DEATH(std::cerr << *ones({1}, DType::float32, npu).data<float>(), "");
}

TEST_F(Npu, CandidatesAreKernelWiderKernelDecompositionThenCpu) {
  const Tensor x = on_npu(counting({2, 4}));
  const Tensor half = to(x, DType::float16);
  EXPECT_THAT(served([&] { exp(x); }), ElementsAre("exp:npu"));
  EXPECT_THAT(served([&] { exp(half); }), ElementsAre("exp:npu:widened"));
  EXPECT_THAT(served([&] { softmax(x); }),
              ElementsAre("amax:npu", "sub:npu", "exp:npu", "sum:npu", "div:npu", "softmax:decomposed"));
  EXPECT_THAT(served([&] { sigmoid(x); }), ElementsAre("sigmoid:cpu", "sigmoid:fallback"))
      << "a decomposition with a missing leaf falls back whole, once";
  for (const auto op : {+[](const Tensor& t) { return softmax(t); }, +[](const Tensor& t) { return sigmoid(t); }}) {
    EXPECT_EQ(op(x).device(), npu);
    EXPECT_THAT(floats(op(x)), testing::Pointwise(testing::FloatEq(), floats(op(counting({2, 4})))));
  }
}

TEST_F(Npu, TheOlderChipDeclinesSomeProducts) {
  const auto product_on = [](Device device, std::int64_t inner) {
    const Tensor a = ones({2, inner}, DType::float32, device);
    Tensor result;
    const std::string last = served([&] { result = matmul(a, transpose(a, 0, 1)); }).back();
    EXPECT_THAT(floats(result), Each(inner));
    return last;
  };
  EXPECT_EQ(product_on("npu:0", 3), "matmul:npu");
  EXPECT_EQ(product_on("npu:1", 4), "matmul:npu");
  EXPECT_EQ(product_on("npu:1", 3), "matmul:fallback");
}

TEST_F(Npu, FallbacksAreCountedAndStrictModeRefusesThem) {
  const Tensor x = on_npu(ones({4}));
  tan(x);
  tan(x);
  EXPECT_THAT(log.lines, ElementsAre("tan falls back to the CPU: no kernel serves float32 on npu"));
  const std::vector<FallbackInfo> counted = fallbacks(true);
  ASSERT_EQ(counted.size(), 1);
  EXPECT_EQ(to_text(counted[0].op, " ", counted[0].device, " ", counted[0].calls), "tan npu 2");

  set_fallback(Fallback::copies);
  EXPECT_ERROR(DeviceError, "tan: no kernel serves float32 on npu; strict mode", tan(x));
  EXPECT_THAT(floats(to(x, DType::float64)), Each(1));
  set_fallback(Fallback::none);
  EXPECT_ERROR(DeviceError, "copy_: no kernel", to(x, DType::float64));
  EXPECT_THAT(floats(linear(relu(reshape(x * 2 - 1, {2, 2})), reshape(x, {2, 2}))), Each(2));
}

TEST_F(Npu, FactoriesNumbersAndOutsWork) {
  EXPECT_THAT(floats(arange(0, 3, 1, DType::float32, npu)), ElementsAre(0, 1, 2));
  EXPECT_THAT(floats(eye(2, std::nullopt, DType::int8, npu)), ElementsAre(1, 0, 0, 1));
  EXPECT_EQ(item(sum(on_npu(counting({4})) * ones({}))).to<float>(), 6);
  EXPECT_EQ(sum(zeros({0, 3}, DType::float32, npu), 0).device(), npu);

  const Tensor x = on_npu(counting({4}));
  add_out(narrow(x, 0, 1, 3), narrow(x, 0, 0, 3), 10);
  EXPECT_THAT(floats(x), ElementsAre(0, 10, 11, 12));
  neg_(slice(x, 0, 1, 4, 2));
  EXPECT_THAT(floats(x), ElementsAre(0, -10, 11, -12));
  EXPECT_ERROR(DeviceError, "'other' is on npu:1, but 'input' is on npu:0", add(x, to(x, Device("npu:1"))));
  EXPECT_ERROR(DeviceError, "there are 2 npu devices, so no index 2", Device("npu:2"));
}

TEST_F(Npu, AResultIsRoundedToItsOwnDTypeOnItsWayToAWiderOut) {
  const Tensor x = to(counting({2, 3}) / 7, DType::float16);
  for (const DType wide : {DType::float32, DType::float64}) {
    const Tensor out = empty({2, 3}, wide, npu);
    exp_out(out, on_npu(x));
    EXPECT_EQ(floats(out), floats(exp(on_npu(x))));
    softmax_out(out, on_npu(x));
    EXPECT_EQ(floats(out), floats(softmax(on_npu(x))));
  }
}

TEST_F(Npu, CopiesBetweenAnyDevicesLayoutsAndDTypesMatchTheCpus) {
  const Puppet plain("plain", "devices: plain\n", add_plain_device);
  plain.load();
  const std::array<Device, 4> places{kCpu, npu, "npu:1", "plain"};
  const std::array types{DType::float32, DType::float32, DType::int16, DType::float64};
  const std::array<Tensor (*)(const Tensor&), 6> views{
      [](const Tensor& t) { return narrow(reshape(t, {-1, 70}), 0, 2, 3); },
      [](const Tensor& t) { return narrow(reshape(t, {3, -1}), 1, 5, 70); },
      [](const Tensor& t) { return transpose(narrow(reshape(t, {-1, 3}), 0, 1, 70), 0, 1); },
      [](const Tensor& t) {
        return slice(slice(reshape(t, {3, -1}), 1, 1, 141, 2), 0, std::nullopt, std::nullopt, -1);
      },
      [](const Tensor& t) { return narrow(t, 0, 3, 70); },
      [](const Tensor& t) { return select(t, 0, 9); },
  };
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the cases must repeat
  for (int round = 0; round < 400; ++round) {
    const auto target_view = views[random() % 4];
    const auto source_view = views[random() % views.size()];
    const Tensor expected = full({3 * 70 * 40}, -1, types[random() % types.size()]);
    const Tensor source = to(counting({3 * 70 * 40}), types[random() % types.size()]);
    const Tensor actual = clone(to(expected, places[random() % places.size()]));
    copy_(target_view(actual), source_view(to(source, places[random() % places.size()])));
    copy_(target_view(expected), source_view(source));
    ASSERT_EQ(floats(actual), floats(expected)) << "round " << round;
  }
}

TEST_F(Npu, AnErrorOnTheDeviceComesAtTheNextWaitAndPasses) {
  const Tensor numbers = on_npu(tensor({4, 0}));
  const Tensor spoilt = fmod(numbers, numbers);
  EXPECT_ERROR(ValueError, "integer division by zero", synchronize(npu));
  EXPECT_THAT(floats(fmod(numbers, 3)), ElementsAre(1, 0));
}

TEST_F(Npu, FreedMemoryIsReusedAndGivenBackWhenTheChipIsFull) {
  setenv("NPU_MEMORY_MB", "8", 1);
  const auto megabytes = [&](std::int64_t count) { return empty({count << 20}, DType::uint8, npu); };
  const std::int64_t before = memory_info(npu).allocations;
  for (int round = 0; round < 10; ++round) megabytes(5);
  EXPECT_EQ(memory_info(npu).allocations, before + 1);
  EXPECT_EQ(memory_info(npu).cached_bytes, 5 << 20);

  const Tensor kept = megabytes(6);
  EXPECT_EQ(memory_info(npu).cached_bytes, 0);
  EXPECT_ERROR(MemoryError, "on npu:0, where 6291456 are in use: the chip is full", megabytes(3));
  megabytes(1);
  set_cache_limit(npu, 0);
  EXPECT_EQ(memory_info(npu).cached_bytes, 0);
  set_cache_limit(npu, 1 << 30);
}

TEST_F(Npu, TensorsOutliveTheirPlugin) {
  const Tensor x = on_npu(counting({3}));
  unload_plugin("npu");
  EXPECT_ERROR(DeviceError, "there is no device 'npu'", Device("npu"));
  EXPECT_THAT(floats(x + x), ElementsAre(0, 2, 4));
  load_plugin(built("examples/libopdock_npu.so"));
  EXPECT_THAT(served([&] { exp(x); }), ElementsAre("exp:npu"));
}

TEST(Devices, ARebuiltDeviceNeverSeesTheOldOnesMemory) {
  const Puppet plain("plain", "devices: plain\n", add_plain_device);
  plain.load();
  const Tensor old = to(counting({2}), Device("plain"));
  clone(old);
  ASSERT_GT(memory_info(old.device()).cached_bytes, 0);
  write_file(plain.path(), read_file(plain.path()));
  plain.load();
  EXPECT_EQ(memory_info(old.device()).cached_bytes, 0);
  const Tensor moved = to(old, Device("plain"));
  EXPECT_ERROR(DeviceError, "'input' is on plain(unloaded):0", add(old, moved));
  EXPECT_THAT(floats(moved + moved), ElementsAre(0, 2));
}

TEST(Devices, MalformedDefinitionsAreRefused) {
  const auto refusal = [](const auto& spoil) {
    const Puppet puppet("bad", "devices: plain cpu Big\n", [&](Registrar& registrar, OpdockRegistrar& /*raw*/) {
      OpdockDeviceDef def = plain_device("plain");
      spoil(def);
      registrar.add_device(def);
    });
    opdock_api->load_plugin(puppet.path().c_str());
    return puppet.info().reason;
  };
  EXPECT_THAT(refusal([](auto& def) { def.copy = nullptr; }), HasSubstr("needs allocate, free and copy"));
  EXPECT_THAT(refusal([](auto& def) { def.count = 0; }), HasSubstr("a count of 1 to 256"));
  EXPECT_THAT(refusal([](auto& def) { def.name = "Big"; }), HasSubstr("lower-case"));
  EXPECT_THAT(refusal([](auto& def) { def.name = "cpu"; }), HasSubstr("there is a device 'cpu' already"));
  EXPECT_THAT(refusal([](auto& def) { def.name = "other"; }), HasSubstr("does not claim"));
  EXPECT_THAT(refusal([](auto& def) { def.allocate_pinned = def.allocate; }), HasSubstr("free_pinned"));
  EXPECT_THAT(refusal([](auto& def) { def.synchronize_device = [](const OpdockStream*) { return 0; }; }),
              HasSubstr("streams and events"));
}

TEST(Devices, OneWithNoEventsStillGivesHostsThem) {
  const Puppet puppet("plain", "devices: plain\n", add_plain_device);
  puppet.load();
  const OpdockStream& stream = current_stream("plain");
  const Event start(stream, Event::Timing::on);
  std::this_thread::sleep_for(std::chrono::milliseconds(2));
  const Event end(stream, Event::Timing::on);
  end.hold_back(stream);
  EXPECT_TRUE(end.is_done());
  EXPECT_GE(start.seconds_until(end), 0.002);
}

TEST(Environment, ReportRanksMissingKernelsByTimeLost) {
  use_fresh_processes();
  const auto host = [] {
    load_plugin(built("examples/libopdock_npu.so"));
    set_cache_limit("npu", 0);  // LeakSanitizer cannot follow the chip's addresses.
    cos(ones({2}, DType::float32, "npu"));
    for (int round = 0; round < 3; ++round) tan(ones({1 << 21}, DType::float32, "npu"));
    std::exit(0);
  };
  setenv("OPDOCK_REPORT", "1", 1);
  EXPECT_EXIT(host(), testing::ExitedWithCode(0), "missing kernels.* 3  npu +float32 +tan\n");
  unsetenv("OPDOCK_REPORT");
}

void add_faulty_device(Registrar& registrar, OpdockRegistrar& raw) {
  add_plain_device(registrar, raw);
  registrar.add_kernel<fill_with<args::exp, 1>>(DType::float32, {.device = "plain"});
  registrar.add_kernel<fill_with<args::neg, 1>>(DType::float32, {.device = "plain"});
}

TEST(Environment, ShadowModeNamesTheFirstOpThatDiffers) {
  use_fresh_processes();
  const auto host = [] {
    setenv("OPDOCK_SHADOW", "1", 1);
    load_plugin(built("examples/libopdock_npu.so"));
    set_cache_limit("npu", 0);
    softmax(matmul(to(sin(counting({9, 500})), Device("npu")), to(cos(counting({500, 7})), Device("npu"))));
    {
      const Puppet plain("faulty", "devices: plain\n", add_faulty_device);
      plain.load();
      exp(zeros({3}, DType::float32, "plain"));
      neg(to(tensor({-1.0F, -1.0F, -1.0F, 2.0F}, {2, 2}), Device("plain")));
    }
    std::exit(0);
  };
  EXPECT_EXIT(host(), testing::ExitedWithCode(0),
              AllOf(HasSubstr("the first op that differs is neg(input: float32[2, 2]) on plain:0"),
                    HasSubstr("element [1, 1] is 1, and -2 on the CPU"), testing::Not(HasSubstr("another op"))));
}

}  // namespace
}  // namespace opdock::test

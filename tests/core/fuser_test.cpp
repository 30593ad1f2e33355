// What fusers are shown, how their claims run, and which claims are refused.
#include <bit>
#include <numeric>
#include <random>
#include <thread>

#include "fusers.hpp"
#include "npu.hpp"

namespace opdock::test {
namespace {

Tensor three_steps(const Tensor& x) { return neg(mul(relu(x), 2)); }

void claim_all_three(FusionGraph& graph) { interpret(graph, {0, 1, 2}); }

Claim whole_of_three_steps(const FusionGraph& graph) {
  return {.label = "whole",
          .nodes = {0, 1, 2},
          .reads = {read<Tensor>(graph.node(0).args[0])},
          .writes = {graph.result(2)}};
}

void write_sevens(const FusedCall& call) { fill_(call.writes[0], 7); }

TEST(Fusers, SeeArgumentsAndWhereTensorsComeFromAndGo) {
  const Tensor weight = counting({4});
  int calls = 0;
  const ScriptedFuser fuser([&](FusionGraph& graph) {
    ++calls;
    ASSERT_THAT(offered_ops(graph), ElementsAre("add", "neg", "copy_", "-"));
    const args::add added = graph.match<args::add>(0).value();
    EXPECT_FALSE(graph.match<args::sub>(0));
    EXPECT_EQ(added.alpha.to<int>(), 3);
    EXPECT_STREQ(graph.node(0).plugin, "cpu");
    EXPECT_NE(graph.node(0).block, nullptr);
    EXPECT_TRUE(added.input.tensor().is_placeholder());
    EXPECT_FALSE(graph.constant(added.input.tensor()).defined());
    EXPECT_FALSE(graph.producer(added.input.tensor()));
    EXPECT_THAT(floats(graph.constant(added.other.tensor())), ElementsAre(0, 1, 2, 3));

    const Tensor& half = graph.match<args::neg>(1).value().input;
    EXPECT_EQ(graph.producer(half), 0);
    EXPECT_EQ(half.handle()->byte_offset, 8);
    EXPECT_TRUE(graph.share_contents(half, graph.result(0)));
    EXPECT_FALSE(graph.is_same(half, graph.result(0)));
    EXPECT_THAT(graph.readers(graph.result(0)), ElementsAre(1, 3));
    EXPECT_EQ(graph.sole_reader(graph.result(1)), 2);
    EXPECT_TRUE(graph.escapes(graph.result(2)));
  });
  const auto program = [&](const Tensor& x) {
    const Tensor total = add(x, weight, 3);
    Tensor wide = to(neg(narrow(total, 0, 2, 2)), DType::float64);
    copy_(x, total);
    return wide;
  };
  EXPECT_EQ(capture({.constants = {weight}}, program, ones({4})).info().recorded_steps, 4);
  capture({.constants = {weight}, .fuse = false}, program, ones({4}));
  EXPECT_EQ(calls, 1);
}

TEST(Fusers, PackedConstantsAreFreedAndTheStateLastsAsLongAsThePlan) {
  const Tensor weight = counting({4});
  std::weak_ptr<std::vector<float>> watched;
  std::optional<ScriptedFuser> fuser(std::in_place, [&](FusionGraph& graph) {
    const args::mul product = graph.match<args::mul>(0).value();
    const auto packed = std::make_shared<std::vector<float>>(floats(neg(graph.constant(product.other.tensor()))));
    watched = packed;
    const auto run = [packed](const FusedCall& call) {
      EXPECT_EQ(reinterpret_cast<std::uintptr_t>(call.scratch) % 64, 0);
      auto* scratch = static_cast<float*>(call.scratch);
      std::copy_n(call.reads[0].data<float>(), 4, scratch + 996);
      std::this_thread::yield();
      for (int i = 0; i < 4; ++i) call.writes[0].data<float>()[i] = scratch[996 + i] * (*packed)[i];
    };
    graph.claim({"packed", {1, 0}, {product.input.tensor()}, {graph.result(1)}, 4000}, run);
  });
  {
    const auto plan = capture({.constants = {weight}}, [&](const Tensor& x) { return neg(mul(x, weight)); }, ones({4}));
    EXPECT_EQ(plan.info().constant_bytes, 0);
    EXPECT_EQ(plan.info().fused_steps, 2);
    EXPECT_GE(plan.info().workspace_bytes, 4000);
    fuser.reset();
    EXPECT_THAT(plan.to_string(), HasSubstr("packed"));
    const auto replay = [&](float k) {
      for (int round = 0; round < 200; ++round)
        ASSERT_THAT(floats(plan(full({4}, k))), ElementsAre(0, -k, -2 * k, -3 * k));
    };
    const std::jthread other(replay, 2);
    replay(5);
    EXPECT_FALSE(watched.expired());
  }
  EXPECT_TRUE(watched.expired());
}

TEST(Fusers, ADeclinedRunLeavesTheWorkToTheRecordedStepsEvenAfterUnloading) {
  const Tensor weight = counting({4});
  const auto program = [&](const Tensor& x) {
    const Tensor product = mul(x, weight);
    return std::pair(product, cumsum(neg(narrow(product, 0, 1, 3)), 0));
  };
  bool may_decline = true;
  std::optional<ScriptedFuser> fuser(std::in_place, [&](FusionGraph& graph) {
    const Tensor& x = read<Tensor>(graph.node(0).args[0]);
    graph.claim({"picky", {0, 1, 2}, {x}, {graph.result(2), graph.result(0)}, 8, 0, may_decline},
                [](const FusedCall& call) {
                  write_sevens(call);
                  return *call.reads[0].data<float>() < 0 ? Outcome::declined : Outcome::done;
                });
  });
  const auto plan = capture({.constants = {weight}}, program, ones({4}));
  may_decline = false;
  const auto unready = capture({.constants = {weight}}, program, ones({4}));
  fuser.reset();
  EXPECT_THAT(floats(plan(ones({4})).second), Each(7));
  const auto [product, sums] = plan(full({4}, -2.0));
  EXPECT_THAT(floats(product), ElementsAre(0, -2, -4, -6));
  EXPECT_THAT(floats(sums), ElementsAre(2, 6, 12));
  EXPECT_ERROR(PluginError, "without OPDOCK_CLAIM_MAY_DECLINE", unready(full({4}, -2.0)));
  EXPECT_THAT(floats(capture(program, ones({4}))(ones({4})).second), ElementsAre(-1, -3, -6));
}

TEST(Fusers, ErrorsKeepTheirTypeAndNameThePlugin) {
  bool fails_at_once = true;
  const ScriptedFuser fuser([&](FusionGraph& graph) {
    if (fails_at_once) fail<MemoryError>("no room");
    graph.claim(whole_of_three_steps(graph), [](const FusedCall& /*call*/) { fail<IndexError>("too far"); });
  });
  EXPECT_ERROR(MemoryError, "the fuser of the plugin 'fuser' failed: no room", capture(three_steps, ones({4})));
  fails_at_once = false;
  EXPECT_ERROR(IndexError, "'whole' of the plugin 'fuser': too far", capture(three_steps, ones({4}))(ones({4})));
}

TEST(Fusers, ALabelStaysTextInBothDescriptions) {
  const ScriptedFuser fuser([](FusionGraph& graph) {
    Claim claim = whole_of_three_steps(graph);
    claim.label = "\"]; \\N &lt; é\n\x1b\xff";
    claim.scratch_bytes = 1536;
    claim.state_bytes = 3 << 20;
    graph.claim(claim, write_sevens);
  });
  const auto plan = capture(three_steps, ones({4}));
  EXPECT_THAT(plan.to_string(),
              AllOf(HasSubstr(R"(result0:float32[4] = fused(input0:float32[4])  # '"]; \N &lt; é\x0a\x1b\xff' of the )"
                              "plugin 'fuser', for relu, mul, neg; 1.5 KiB of scratch; holds 3 MiB\n"),
                    HasSubstr("constants: 0 B, and 3 MiB held by plugins")));
  EXPECT_THAT(plan.to_graphviz(), HasSubstr(R"(label="fused\n'\"]; \\N &amp;lt; é\\x0a\\x1b\\xff' of)"));
}

TEST(Fusers, ChooseByPriorityAndNeverOverrideAHigherKernel) {
  const Puppet kernel("kernel", "devices: cpu\nops: relu\n", [](Registrar& registrar, OpdockRegistrar& /*raw*/) {
    registrar.add_kernel<fill_with<args::relu, 3>>(DType::float32, {.priority = 35});
  });
  kernel.load();
  std::vector<std::vector<std::string>> seen;
  const auto look = [&](FusionGraph& graph) { seen.push_back(offered_ops(graph)); };
  const ScriptedFuser low(look, {.priority = 30}, "low");
  const auto take_last = [&](FusionGraph& graph) {
    look(graph);
    interpret(graph, {2});
  };
  const ScriptedFuser high(take_last, {.priority = 35}, "high");
  EXPECT_THAT(floats(capture(three_steps, ones({4}))(ones({4}))), Each(-6));
  EXPECT_THAT(seen, ElementsAre(ElementsAre("relu", "mul", "neg"), ElementsAre("-", "mul", "-")));
}

TEST(Fusers, LoadOnDemandAndTieOnlyOverOneOp) {
  const Log log;
  int calls = 0;
  const auto count = [&](FusionGraph& /*graph*/) { ++calls; };
  const ScriptedFuser first(count, {.priority = 30}, "first", "tanh");
  const ScriptedFuser second(count, {.priority = 30}, "second", "neg tanh");
  const ScriptedFuser apart(count, {.priority = 30}, "apart", "relu");
  capture([](const Tensor& x) { return exp(x); }, ones({4}));
  EXPECT_THAT(log.lines, IsEmpty());
  capture(three_steps, ones({4}));
  EXPECT_EQ(calls, 1);
  EXPECT_THAT(log.lines,
              ElementsAre(HasSubstr("its fuser for cpu has priority 30, as one of the plugin 'first' does")));
}

TEST(Fusers, AMalformedOneRefusesItsPlugin) {
  const Puppet stray("stray", "devices: cpu\n", [](Registrar& registrar, OpdockRegistrar& /*raw*/) {
    add_fuser<claim_all_three>(registrar, {.device = "npu"});
  });
  EXPECT_ERROR(PluginError, "it has a fuser for npu, which its manifest does not claim", stray.load());
  const Puppet blank("blank", "devices: cpu\n", [](Registrar& /*typed*/, OpdockRegistrar& registrar) {
    const OpdockFuserDef def{sizeof def, 0, "cpu", nullptr, nullptr};
    registrar.add_fuser(&registrar, &def);
  });
  EXPECT_ERROR(PluginError, "its fuser needs a device and a fuse function", blank.load());
}

TEST(Fusers, ABadClaimFailsTheCaptureEvenIfTheFuserGoesOn) {
  using Spoil = void (*)(FusionGraph&, Claim&);
  // NOLINTBEGIN(readability-named-parameter)
  const std::vector<std::pair<std::string, Spoil>> cases{
      {"it has no nodes", [](FusionGraph&, Claim& c) { c.nodes = {}; }},
      {"there is no node 3", [](FusionGraph&, Claim& c) { c.nodes.push_back(3); }},
      {"it has node 1 (mul) twice", [](FusionGraph&, Claim& c) { c.nodes.push_back(1); }},
      {"node 1 (mul) is claimed already", [](FusionGraph& g, Claim&) { interpret(g, {1}); }},
      {"it needs a label", [](FusionGraph&, Claim& c) { c.label = ""; }},
      {"it asks for -1 bytes of scratch", [](FusionGraph&, Claim& c) { c.scratch_bytes = -1; }},
      {"it does not read the operand [4] of node 0 (relu)", [](FusionGraph&, Claim& c) { c.reads = {}; }},
      {"it reads a result of its own node 0", [](FusionGraph& g, Claim& c) { c.reads.push_back(g.result(0)); }},
      {"a tensor is neither an argument nor a result", [](FusionGraph&, Claim& c) { c.reads.push_back(ones({4})); }},
      {"it writes a tensor of node 2 (neg), and leaves that node out",
       [](FusionGraph&, Claim& c) { c.nodes = {0, 1}; }},
      {"it writes an operand of node 0", [](FusionGraph&, Claim& c) { c.writes.push_back(c.reads[0]); }},
      {"it writes the result of node 2 (neg) twice", [](FusionGraph& g, Claim& c) { c.writes.push_back(g.result(2)); }},
      {"it does not write the result of node 2 (neg), which the host", [](FusionGraph&, Claim& c) { c.writes = {}; }},
      {"it does not write the result of node 0 (relu), which node 1 (mul) needs",
       [](FusionGraph&, Claim& c) { c = {"whole", {0}, c.reads, {}}; }}};
  // NOLINTEND(readability-named-parameter)
  const auto state = std::make_shared<int>();
  for (const auto& each : cases) {
    const Spoil spoil = each.second;
    const ScriptedFuser fuser([&](FusionGraph& graph) {
      Claim claim = whole_of_three_steps(graph);
      spoil(graph, claim);
      EXPECT_EQ(guard([&] { graph.claim(claim, [state](const FusedCall& /*call*/) {}); }), OPDOCK_PLUGIN_ERROR);
    });
    EXPECT_THAT([] { capture(three_steps, ones({4})); },
                testing::ThrowsMessage<PluginError>(
                    AllOf(HasSubstr("the plugin 'fuser' failed: its claim '"), HasSubstr("is wrong: " + each.first))));
    EXPECT_EQ(state.use_count(), 1);
  }
}

TEST(Fusers, ATensorOfAnotherCaptureIsRefused) {
  Tensor kept;
  const ScriptedFuser fuser([&](FusionGraph& graph) {
    if (kept.defined()) graph.flow(kept);
    kept = graph.result(0);
  });
  capture(three_steps, ones({4}));
  EXPECT_ERROR(PluginError, "neither an argument nor a result", capture(three_steps, ones({4})));
}

TEST(Fusers, AClaimRunsWhereItCanOrIsDeclined) {
  const auto program = [](const Tensor& x) {
    const Tensor first = neg(x);
    const Tensor between = cumsum(first, 0);
    const Tensor second = mul(x, 3);
    const Tensor third = add(between, second);
    fill_(x, 9);
    return add(third, mul(x, rand({4})));
  };
  const ScriptedFuser fuser([](FusionGraph& graph) {
    ASSERT_THAT(offered_ops(graph), ElementsAre("neg", "cumsum", "mul", "add", "-", "-", "mul", "add"));
    EXPECT_FALSE(interpret(graph, {0, 3}));
    EXPECT_FALSE(interpret(graph, {2, 3, 6}));
    EXPECT_TRUE(interpret(graph, {0, 2}));
    EXPECT_TRUE(interpret(graph, {3, 7}));
  });
  const auto plan = capture(program, ones({4}));
  manual_seed(1);
  const Tensor expected = program(counting({4}));
  manual_seed(1);
  EXPECT_EQ(floats(plan(counting({4}))), floats(expected));
}

TEST(Fusers, OtherStridesLastThroughStepsThatNobodyClaims) {
  const auto program = [](const Tensor& x) {
    const Tensor sliced = mul(relu(neg(x)), 2);
    return neg(narrow(sliced, 1, 1, 2));
  };
  std::vector<std::int64_t> strides{1, 2};
  bool keeps_old_handle = false;
  const ScriptedFuser fuser([&](FusionGraph& graph) {
    const std::vector<Tensor> old{graph.result(0)};
    EXPECT_TRUE(graph.set_strides(graph.result(0), strides));
    EXPECT_THAT(graph.match<args::relu>(1).value().input.strides(), ElementsAre(1, 2));
    EXPECT_FALSE(graph.set_strides(graph.result(2), strides));
    EXPECT_FALSE(graph.set_strides(graph.result(3), strides));
    EXPECT_FALSE(graph.set_strides(read<Tensor>(graph.node(0).args[0]), strides));
    const Claim claim{
        "turned", {0}, {read<Tensor>(graph.node(0).args[0])}, {keeps_old_handle ? old[0] : graph.result(0)}};
    graph.claim(claim, [](const FusedCall& call) {
      std::iota(call.writes[0].data<float>(), call.writes[0].data<float>() + 6, 0);
    });
    EXPECT_FALSE(graph.set_strides(graph.result(0), {3, 1}));
  });
  EXPECT_THAT(floats(capture(program, ones({2, 3}))(ones({2, 3}))), ElementsAre(-4, -8, -6, -10));
  keeps_old_handle = true;
  EXPECT_ERROR(PluginError, "by its handle from before set_strides", capture(program, ones({2, 3})));
  strides = {1, 3};
  EXPECT_ERROR(PluginError, "the strides [1, 3] are not dense for the shape [2, 3]", capture(program, ones({2, 3})));
}

/// Thirty ops on vectors of four, with views and writes in place. It returns some of what it made, and changes `x`.
std::vector<Tensor> random_program(unsigned seed, const Tensor& x) {
  std::minstd_rand random(seed + 1);
  std::vector<Tensor> pool{x};
  const auto pick = [&] { return pool[pool.size() - 1 - (random() % std::min<std::size_t>(pool.size(), 5))]; };
  for (int step = 0; step < 30; ++step) {
    const Tensor a = random() % 8 == 0 ? x : pick();
    const Tensor b = pick();
    switch (random() % 8) {
      case 0: add_(a, 1); break;
      case 1: mul_(narrow(a, 0, 1, 2), -1); break;
      case 2: pool.push_back(clone(a)); break;
      case 3: pool.push_back(add(a, narrow(b, 0, 3, 1))); break;
      case 4: pool.push_back(maximum(a, b)); break;
      case 5: pool.push_back(mul(a, 0.5)); break;
      default: pool.push_back(sub(a, b));
    }
  }
  return {pool.back(), pick(), pool[pool.size() / 2]};
}

void check_random_claims(const char* device, unsigned programs) {
  std::minstd_rand random(7);  // NOLINT(cert-msc*, bugprone-random-generator-seed): the test is seeded
  int accepted = 0;
  int declined = 0;
  const auto claim_at_random = [&](FusionGraph& graph) {
    for (NodeId attempt = 0; attempt < graph.size(); ++attempt) {
      std::vector<NodeId> nodes;
      for (auto id = static_cast<NodeId>(random() % graph.size()); id < graph.size() && nodes.size() < 3; ++id) {
        if (graph.node(id).is_offered != 0 && random() % 2 == 0) nodes.push_back(id);
      }
      if (nodes.empty()) continue;
      const bool is_possible = graph.can_claim(nodes);
      EXPECT_EQ(interpret(graph, nodes), is_possible);
      ++(is_possible ? accepted : declined);
    }
  };
  const ScriptedFuser fuser(claim_at_random, {.device = device, .priority = 30});
  for (unsigned seed = 0; seed < programs; ++seed) {
    const Tensor eager_input = to(counting({4}), Device(device));
    const Tensor input = clone(eager_input);
    const auto results = capture([&](const Tensor& x) { return random_program(seed, x); }, input)(input);
    const auto expected = random_program(seed, eager_input);
    for (std::size_t i = 0; i < expected.size(); ++i) ASSERT_EQ(floats(results[i]), floats(expected[i])) << seed;
    ASSERT_EQ(floats(input), floats(eager_input)) << seed;
  }
  EXPECT_GT(accepted, programs);
  EXPECT_GT(declined, programs);
}

TEST(Fusers, RandomClaimsOnRandomProgramsChangeNoResult) { check_random_claims("cpu", 300); }

TEST_F(Npu, RandomClaimsOnRandomProgramsChangeNoResult) { check_random_claims("npu", 20); }

TEST_F(Npu, AClaimRunsOnTheCurrentStreamBehindTheWorkOfOthers) {
  const Stream side(npu);
  // It reaches the chip's memory as the npu's commands do, once its own stream lets it.
  const auto reach = [](void* address) {
    return std::bit_cast<float*>(reinterpret_cast<std::uintptr_t>(address) ^ (std::uintptr_t{1} << 54));
  };
  const auto run = [&](const FusedCall& call) {
    EXPECT_EQ(call.stream, &current_stream(npu));
    EXPECT_NE(call.stream->handle, nullptr);
    check(opdock_api->synchronize_stream(call.stream));
    std::copy_n(reach(call.reads[0].raw_data()), 4, reach(call.scratch));
    std::copy_n(reach(call.scratch), 4, reach(call.writes[0].raw_data()));
  };
  const auto fuse = [&](FusionGraph& graph) {
    EXPECT_EQ(graph.device(), npu);
    ASSERT_THAT(offered_ops(graph), ElementsAre("-", "erfinv"));
    EXPECT_EQ(graph.node(1).plugin, nullptr);
    graph.claim({"on the chip", {1}, {read<Tensor>(graph.node(1).args[0])}, {graph.result(1)}, 16}, run);
  };
  const ScriptedFuser fuser(fuse, {.device = "npu"});
  const Tensor x = on_npu(ones({4}));
  const auto program = [](const Tensor& on_chip, const Tensor& on_host) {
    return std::pair{neg(on_host), erfinv(on_chip)};
  };
  const auto plan = capture(program, x, ones({4}));
  delay_commands(20);
  const Tensor doubled = x + x;
  delay_commands(0);
  const StreamScope scope(side);
  EXPECT_THAT(floats(plan(doubled, ones({4})).second), Each(2));
}

}  // namespace
}  // namespace opdock::test

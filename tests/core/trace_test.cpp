// Tracing from C++ and C. What the timeline holds is tested from Python.
#include <atomic>
#include <thread>

#include "support.hpp"

namespace opdock::test {
namespace {

std::int64_t calls_of(const Trace& trace, const std::string& op) {
  std::int64_t calls = 0;
  for (const TraceRow& row : trace.rows()) calls += row.kind == "call" && row.op == op ? row.events : 0;
  return calls;
}

TEST(Tracing, SavesWhenDestroyedAndLogsAFailureToDoSo) {
  const Folder folder;
  const Log log;
  for (const std::string name : {"kept", "removed"}) {
    fs::create_directory(folder / name);
    const Trace trace(folder / name / "trace.json");
    EXPECT_TRUE(is_tracing());
    neg(ones({2, 3}));
    if (name == "removed") fs::remove(folder / name);
  }
  EXPECT_FALSE(is_tracing());
  EXPECT_THAT(read_file(folder / "kept" / "trace.json"), HasSubstr("input=float32[2, 3]"));
  EXPECT_THAT(log.lines, ElementsAre(HasSubstr("cannot write the trace to")));
}

TEST(Tracing, APluginsTextStaysText) {
  const Puppet plugin("rude", "devices: cpu\n", [](Registrar& /*typed*/, OpdockRegistrar& registrar) {
    OpdockKernelDef def{};
    def.struct_size = sizeof def;
    def.schema = args::neg::kSchema;
    def.device = "cpu";
    def.dtypes = OPDOCK_DTYPE_BIT(OPDOCK_FLOAT32);
    def.priority = 1000;
    def.variant = "\"}\\\n\x1b\xff\xc3\xa9";
    def.run = [](const OpdockKernelCall* call) -> OpdockStatus {
      return call->results[0]->numel == 1 ? OPDOCK_DECLINED : OPDOCK_OK;
    };
    check(registrar.add_kernel(&registrar, &def));
  });
  plugin.load();
  const Folder folder;
  Trace trace(folder / "trace.json");
  neg(ones({1}));
  neg(ones({2}));
  trace.stop();
  const std::string escaped = R"(\"}\\\n\u001b)"
                              "\xef\xbf\xbd\xc3\xa9\"";
  EXPECT_THAT(read_file(folder / "trace.json"),
              AllOf(HasSubstr(R"("variant":")" + escaped), HasSubstr(R"("declined":"rude/)" + escaped)));
  EXPECT_THAT(trace.summary(), AllOf(HasSubstr(R"(rude/"}\\x0a\x1b\xff)"), HasSubstr("1 declined")));
}

TEST(Tracing, ValuesThatOnlyCCanGetWrongAreRefusedAsEver) {
  const Trace trace;
  for (const int kind : {OPDOCK_VALUE_TENSOR, OPDOCK_VALUE_TENSORS, OPDOCK_VALUE_INTS, OPDOCK_VALUE_STRING}) {
    const OpdockValue null{.kind = kind, .count = 3, .as = {}};
    OpdockValue result{};
    EXPECT_NE(opdock_api->call(Op("exp").handle(), &null, 1, &result), OPDOCK_OK);
    EXPECT_NE(opdock_api->call(Op("exp").handle(), &null, -1, &result), OPDOCK_OK);
  }
  EXPECT_THAT(trace.summary(), HasSubstr("8 failed"));
  EXPECT_ERROR(ValueError, "'trace' is null", check(opdock_api->trace->stop(nullptr)));
}

TEST(Tracing, StartsAndStopsWhileOtherThreadsCall) {
  const Tensor x = ones({4});
  const Trace whole(std::nullopt, 100);
  std::atomic<std::int64_t> calls = 0;
  std::vector<std::jthread> threads;
  threads.reserve(3);
  for (int thread = 0; thread < 3; ++thread) {
    threads.emplace_back([&](const std::stop_token& stop) {
      for (; !stop.stop_requested(); ++calls) add(x, x);
    });
  }
  for (int round = 0; round < 50; ++round) {
    const std::int64_t before = calls;
    Trace part(std::nullopt, round);
    for (const std::int64_t begun = calls; calls < begun + 10;) std::this_thread::yield();
    part.stop();
    // Each thread may be in the middle of a call at either end.
    const std::int64_t seen = calls_of(part, "add");
    EXPECT_GE(seen, 10 - 3);
    EXPECT_LE(seen, calls - before + 3);
    EXPECT_EQ(part.info().events, std::min<std::int64_t>(round, seen));
  }
  threads.clear();
  EXPECT_EQ(calls_of(whole, "add"), calls);
  EXPECT_EQ(whole.info().dropped_events, calls - 100);
}

}  // namespace
}  // namespace opdock::test

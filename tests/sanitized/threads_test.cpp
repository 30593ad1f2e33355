// Many threads at once, and the ends of threads, plugins and the process. The sanitizers are the main judges.
#include <atomic>
#include <barrier>
#include <cstdlib>
#include <thread>

#include "core/support.hpp"

namespace opdock::test {
namespace {

constexpr std::int64_t kThreaded = 1 << 18;

float total(const Tensor& tensor) { return floats(sum(tensor)).front(); }
Tensor square_plus_one(const Tensor& x) { return x * x + 1; }

void on_threads(int count, const std::function<void(int)>& work) {
  std::barrier start(count);
  std::vector<std::jthread> threads(count);
  for (int index = 0; index < count; ++index) {
    threads[index] = std::jthread([&, index] {
      start.arrive_and_wait();
      work(index);
    });
  }
}

/// Ends a fresh process, in which failed expectations would otherwise go unseen.
[[noreturn]] void exit_with_verdict() {
  unload_plugin("npu");  // This frees its cache, whose addresses LeakSanitizer cannot follow.
  std::exit(testing::Test::HasFailure() ? 1 : 0);
}

void make_first_calls() {
  const std::vector<std::function<void()>> calls{
      [] { EXPECT_EQ(total(ones({3}) + 1), 6); },
      [] { EXPECT_EQ(total(neg(ones({kThreaded}))), -kThreaded); },
      [] { EXPECT_EQ(total(matmul(ones({64, 64}), ones({64, 64}))), 64 * 64 * 64); },
      [] { EXPECT_EQ(total(capture(square_plus_one, ones({3}))(ones({3}))), 6); },
      [] { EXPECT_EQ(total(Op("lab::swish").call({zeros({3})})), 0); },
      [] { EXPECT_EQ(total(cumsum(ones({3}, DType::float32, Device("npu")), 0)), 6); },
      [] { EXPECT_LT(total(rand({3})), 3); },
      [] { EXPECT_ERROR(ValueError, "add", add(ones({2}), ones({3}))); },
      [] {
        const Trace trace;
        exp(ones({3}));
        EXPECT_THAT(trace.summary(), HasSubstr("exp"));
      }};
  on_threads(8, [&](int thread) {
    for (std::size_t turn = 0; turn < calls.size(); ++turn) calls[(thread + turn) % calls.size()]();
  });
}

TEST(Threads, EightMakeTheirFirstCallsAtOnce) {
  use_fresh_processes();
  const auto run = [] {
    const std::string path = to_text(built("tests/plugins/libopdock_lab.so").string(), ":", built(NPU_PLUGIN).string());
    setenv("OPDOCK_PLUGIN_PATH", path.c_str(), 1);
    make_first_calls();
    exit_with_verdict();
  };
  for (int process = 0; process < 3; ++process) EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
}

TEST(Threads, CallsCapturesReplaysAndTracesGoOnDuringTenThousandLoads) {
  const Puppet puppet("shadowing", "devices: cpu\nops: neg\n", [](Registrar& registrar, OpdockRegistrar& /*raw*/) {
    registrar.add_kernel<fill_with<args::neg, 7>>(DType::float32, {.priority = 20});
  });
  const Tensor one = ones({1});
  const auto function = [](const Tensor& x) { return neg(x) * 2; };
  puppet.load();
  const auto shadowed = capture(function, one);
  const Log log;
  load_plugin(built("tests/plugins/libopdock_lab.so"));
  const Op swish("lab::swish");
  swish.handle();  // Looked up while it is there.
  const auto either = [](float scale) { return testing::AnyOf(ElementsAre(7 * scale), ElementsAre(-scale)); };
  const std::vector<std::function<void()>> uses{
      [&] { EXPECT_THAT(floats(neg(one)), either(1)); }, [&] { EXPECT_THAT(floats(shadowed(one)), ElementsAre(14)); },
      [&] { EXPECT_THAT(floats(capture(function, one)(one)), either(2)); },
      [&] {
        if (guard([&] { EXPECT_THAT(floats(swish.call({one, 0.0})), ElementsAre(0.5)); }) == OPDOCK_OK) return;
        EXPECT_THAT(opdock_api->error_message(), HasSubstr("'lab' was unloaded"));
      },
      [&] {
        const Trace trace;
        shadowed(one);
        EXPECT_THAT(trace.summary(), HasSubstr("shadowing"));
      }};

  std::atomic<int> turns = 0;
  std::atomic<bool> done = false;
  on_threads(3, [&](int thread) {
    while (thread > 0 && !done) uses[turns++ % uses.size()]();
    if (thread > 0) return;
    for (int round = 0; round < 10'000 && !HasFailure(); ++round) {
      while (turns < round / 10) std::this_thread::yield();
      unload_plugin("shadowing");
      puppet.load();
      if (round % 10 != 0) continue;
      unload_plugin("lab");
      load_plugin(built("tests/plugins/libopdock_lab.so"));
    }
    done = true;
  });
}

TEST(Threads, ShareOnePlanAndOneGeneratorWhileTheCacheAndThreadCountChange) {
  const Tensor large = ones({kThreaded});
  const auto plan = capture([](const Tensor& x) { return sum(square_plus_one(x)); }, large);
  const auto writing = capture([](const Tensor& x, const Tensor& y) { add_(x, y); }, ones({2}), ones({2}));
  on_threads(4, [&](int thread) {
    for (int round = 0; round < 10; ++round) {
      set_num_threads(1 + ((thread + round) % 3));
      set_cache_limit(kCpu, round % 2 == 0 ? 0 : 1 << 30);
      EXPECT_THAT(floats(plan(large)), ElementsAre(2 * kThreaded));
      const Tensor own = ones({2});
      writing(own, own);
      EXPECT_THAT(floats(own), ElementsAre(2, 2));
      EXPECT_LT(total(rand({4})), 4);
    }
  });
}

/// One of each thing that a host can keep.
struct Belongings {
  explicit Belongings(Device device) : on_device(ones({3}, DType::float32, device)) { on_device_plan(on_device); }

  void check() const {
    EXPECT_EQ(total(small) + total(large) + total(view), 3 + kThreaded + 2);
    EXPECT_EQ(total(plan(small)), 0);
    EXPECT_EQ(total(to(on_device_plan(on_device), kCpu)), 6);
  }

  Tensor small = ones({3});
  Tensor large = ones({kThreaded});
  Tensor view = split(ones({4}), 2).back();
  Tensor on_device;
  Tensor pinned = empty_pinned({3}, DType::float32, on_device.device());
  CapturedPlan<Tensor> plan = capture([](const Tensor& x) { return Op("lab::swish").call({x - 1}); }, small);
  CapturedPlan<Tensor> on_device_plan = capture(square_plus_one, on_device);
  Event event{current_stream(on_device.device())};
  Trace trace;
};

TEST(Threads, FreeWhatOthersMadeAfterItsPluginsAreUnloaded) {
  load_plugin(built(NPU_PLUGIN));
  const Device npu("npu");
  load_plugin(built("tests/plugins/libopdock_lab.so"));
  std::vector<std::shared_ptr<Belongings>> made(4);
  on_threads(4, [&](int thread) { made[thread] = std::make_shared<Belongings>(npu); });
  std::vector<Tensor> shared(4, made[0]->view);
  unload_plugin("lab");
  unload_plugin("npu");
  on_threads(4, [&](int thread) {
    std::exchange(made[(thread + 1) % 4], nullptr)->check();
    shared[thread] = {};
  });
  EXPECT_EQ(memory_info(npu).used_bytes, 0);
  EXPECT_EQ(memory_info(npu).cached_bytes, 0);
}

/// Its destructor makes calls, and then frees tensors and plans.
struct LastWords {
  LastWords() = default;
  LastWords(const LastWords&) = delete;
  LastWords& operator=(const LastWords&) = delete;
  ~LastWords() {
    if (!kept) return;
    const OpdockStatus status = guard([this] {
      kept->check();
      EXPECT_ERROR(ValueError, "add", add(kept->small, kept->view));
    });
    if (status != OPDOCK_OK || testing::Test::HasFailure()) std::_Exit(1);
  }

  std::optional<Belongings> kept;
};

TEST(Exit, StaticAndThreadLocalDestructorsMayCallAndFreeWhileOtherThreadsCompute) {
  use_fresh_processes();
  const auto run = [] {
    static LastWords at_exit;  // made before any of the library's state, and so destroyed after it
    load_plugin(built("tests/plugins/libopdock_lab.so"));
    load_plugin(built(NPU_PLUGIN));
    at_exit.kept.emplace(Device("npu"));
    on_threads(2, [](int /*thread*/) {
      thread_local LastWords at_end_of_thread;
      at_end_of_thread.kept.emplace(Device("npu"));
    });
    static std::atomic<int> rounds = 0;
    std::thread([] {
      for (;; ++rounds) capture(square_plus_one, ones({3}))(ones({3}));
    }).detach();
    while (rounds == 0) std::this_thread::yield();
    unload_plugin("lab");
    exit_with_verdict();
  };
  EXPECT_EXIT(run(), testing::ExitedWithCode(0), "");
}

// These show that the judges are awake, and that the pools hide nothing from them.
#ifdef __SANITIZE_ADDRESS__
TEST(Sanitizer, SeesAUseOfFreedElements) {
  use_fresh_processes();
  for (const std::int64_t count : {std::int64_t{4}, kThreaded}) {
    volatile float* const freed = empty({count}).data<float>();
    EXPECT_DEATH(*freed = 0, "use-after-(free|poison)");
  }
}
#else
TEST(Sanitizer, SeesARaceInAParallelLoop) {
  use_fresh_processes();
  const auto race = [] {
    set_num_threads(2);
    static volatile std::int64_t last = 0;
    parallel_for(2, 1, [](std::int64_t begin, std::int64_t /*end*/) { last = last + begin; });
    std::exit(0);
  };
  EXPECT_DEATH(race(), "data race");
}
#endif

}  // namespace
}  // namespace opdock::test

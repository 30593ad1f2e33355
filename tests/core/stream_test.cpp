// Streams: whichever ones a tensor is used on, its values are those of one sequential program.
#include <dlpack/dlpack.h>

#include <atomic>
#include <bit>
#include <future>
#include <list>
#include <optional>
#include <random>
#include <thread>

#include "npu.hpp"

namespace opdock::test {
namespace {

constexpr std::int64_t kScratchSize = 1000;

/// Writes scratch memory at once, as soon as its own stream lets it. The address is decoded as the npu's commands do.
void scribble_on_scratch(const args::neg& /*args*/, const Tensor& result) {
  const Tensor scratch = Tensor::allocate({kScratchSize}, DType::float32, result.device());
  check(opdock_api->synchronize_stream(&current_stream(result.device())));
  const auto address = reinterpret_cast<std::uintptr_t>(scratch.raw_data()) ^ (std::uintptr_t{1} << 54);
  std::fill_n(std::bit_cast<float*>(address), kScratchSize, 9);
}

class Streams : public Npu {
 protected:
  /// Queues `work` on the side stream, behind commands that take a while.
  template <class Work>
  auto slowly_on_the_side(Work work) {
    const StreamScope scope(side);
    delay_commands(20);
    auto result = work();
    delay_commands(0);
    return result;
  }

  Stream side{npu};
};

TEST_F(Streams, AReadWaitsForAnotherStreamsWrite) {
  const Tensor x = on_npu(ones({4}));
  const Tensor doubled = slowly_on_the_side([&] { return x + x; });
  EXPECT_THAT(floats(doubled + x), Each(3));
}

TEST_F(Streams, AWriteWaitsForAnotherStreamsRead) {
  const Tensor x = on_npu(ones({4}));
  const Tensor doubled = slowly_on_the_side([&] { return x + x; });
  fill_(x, 5);
  EXPECT_THAT(floats(doubled), Each(2));
}

TEST_F(Streams, FreedMemoryIsNotRewrittenWhileAnotherStreamReadsIt) {
  Tensor x = on_npu(ones({4}));
  const void* memory = x.raw_data();
  const Tensor doubled = slowly_on_the_side([&] { return x + x; });
  x = Tensor();
  const Tensor reused = on_npu(zeros({4}));
  ASSERT_EQ(reused.raw_data(), memory);
  EXPECT_THAT(floats(doubled), Each(2));
}

TEST_F(Streams, NorByAKernelThatGetsItAsScratch) {
  const Puppet puppet("scribbling", "devices: npu\nops: neg\n", [](Registrar& registrar, OpdockRegistrar& /*raw*/) {
    registrar.add_kernel<scribble_on_scratch>(DType::float32, {.device = "npu"});
  });
  puppet.load();
  const Tensor small = on_npu(ones({1}));
  Tensor x = on_npu(ones({kScratchSize}));
  const Tensor doubled = slowly_on_the_side([&] { return x + x; });
  x = Tensor();
  neg(small);
  EXPECT_THAT(floats(doubled), Each(2));
}

TEST_F(Streams, AnErrorReachesTheStreamsThatUseItsResultAndNoOthers) {
  const Tensor numbers = on_npu(tensor({4, 0}));
  const Tensor spoilt = slowly_on_the_side([&] { return fmod(numbers, numbers); });
  set_cache_limit(npu, 0);  // It waits for every stream, and must keep what they report.
  set_cache_limit(npu, 1 << 30);
  EXPECT_THAT(floats(numbers), ElementsAre(4, 0));
  EXPECT_ERROR(ValueError, "integer division by zero", floats(clone(spoilt)));

  const Tensor again = slowly_on_the_side([&] { return fmod(numbers, numbers); });
  EXPECT_ERROR(ValueError, "integer division by zero", floats(clone(again)));
  {
    const Stream brief(npu);
    const StreamScope scope(brief);
    fmod(numbers, numbers);
  }
  EXPECT_ERROR(ValueError, "integer division by zero", side.synchronize());
}

TEST_F(Streams, AnUploadIsDoneWithTheHostsMemoryWhenItReturns) {
  const Tensor host = ones({4});
  const Tensor uploaded = slowly_on_the_side([&] { return on_npu(host); });
  fill_(host, 5);
  EXPECT_THAT(floats(uploaded), Each(1));
}

TEST_F(Streams, AnAsynchronousCopyKeepsItsSourceAlive) {
  const Tensor target = empty({4}, DType::float32, npu);
  std::array data{1.0F, 2.0F, 3.0F, 4.0F};
  bool released = false;
  const Tensor back = empty_pinned({4}, DType::float32, npu);
  slowly_on_the_side([&] {
    copy_async(target, from_memory(data.data(), {4}, {}, [&] { released = true; }));
    EXPECT_FALSE(released);
    copy_async(back, target);
    return 0;
  });
  side.synchronize();
  EXPECT_TRUE(released);
  EXPECT_THAT(floats(back), ElementsAre(1, 2, 3, 4));
}

TEST_F(Streams, DLPackSharesDeviceMemoryOnceItIsWritten) {
  const Tensor x = to(ones({4}), Device("npu:0"));
  const Tensor doubled = slowly_on_the_side([&] { return x + x; });
  DLManagedTensorVersioned* managed = to_dlpack(doubled);
  EXPECT_EQ(managed->dl_tensor.device.device_type, kDLExtDev);
  const Tensor shared = from_dlpack(managed);
  EXPECT_EQ(shared.raw_data(), doubled.raw_data());
  EXPECT_THAT(floats(shared), Each(2));
  EXPECT_THAT(floats(doubled), Each(2));
  slowly_on_the_side([&] { return add_(shared, x); });
  EXPECT_THAT(floats(doubled), Each(3)) << "the two are one allocation, and so ordered";
}

// The npu's queues serve either chip, so a stream of the other one is as good as another library's.
TEST_F(Streams, AnImportWaitsOnTheDeviceForItsProducersStream) {
  const Stream producer("npu:1");
  const Tensor x = on_npu(ones({4}));
  std::optional<Stream> borrowed(std::in_place, npu, producer.get().handle);
  const Tensor written = on_npu(zeros({4}));
  DLManagedTensorVersioned managed = [&] {
    DLManagedTensorVersioned* exported = to_dlpack(written);
    const DLManagedTensorVersioned unowned{exported->version, nullptr, nullptr, 0, exported->dl_tensor};
    exported->deleter(exported);
    return unowned;
  }();
  const auto import_behind = [&](void* handle, float expected) {
    delay_commands(0);
    EXPECT_THAT(floats(from_dlpack(&managed, handle)), Each(expected));
  };
  {
    const StreamScope scope(*borrowed);
    delay_commands(20);
    add_(written, x);
  }
  import_behind(producer.get().handle, 1);

  borrowed.reset();
  const Tensor elsewhere = to(x, Device("npu:1"));
  const StreamScope scope(producer);
  delay_commands(20);
  const Tensor busy = elsewhere + elsewhere;
  const Event finished(producer.get());
  import_behind(producer.get().handle, 1);
  EXPECT_TRUE(finished.is_done());
}

TEST_F(Streams, AThreadWhoseStreamIsDestroyedGoesBackToTheDefault) {
  std::optional<Stream> stream(std::in_place, npu);
  check(opdock_api->set_current_stream(&stream->get()));
  stream.emplace(npu);
  EXPECT_EQ(current_stream(npu).handle, nullptr) << "and not to the next stream in that place";
}

TEST_F(Streams, OneMayBeDestroyedWhileAnotherThreadUsesIt) {
  const Tensor total = on_npu(zeros({4}));
  std::atomic<int> additions = 0;
  for (int round = 0; round < 50; ++round) {
    std::optional<Stream> stream(std::in_place, npu);
    const int before = additions;
    const std::jthread user([&, mine = &stream->get()](const std::stop_token& stop) {
      check(opdock_api->set_current_stream(mine));
      for (; !stop.stop_requested(); ++additions) add_(total, 1);
    });
    while (additions == before) std::this_thread::yield();
    stream.reset();
  }
  EXPECT_THAT(floats(total), Each(additions.load()));
}

TEST_F(Streams, AHostsDeleterNeverRunsUnderTheDevicesLock) {
  std::array data{1.0F};
  std::future<void> other;
  const auto release = [&] {
    other = std::async(std::launch::async, [&] { memory_info(npu); });
    EXPECT_EQ(other.wait_for(std::chrono::seconds(5)), std::future_status::ready);
  };
  copy_async(empty({1}, DType::float32, npu), from_memory(data.data(), {1}, {}, release));
  set_cache_limit(npu, 0);
  set_cache_limit(npu, 1 << 30);
  synchronize(npu);
  EXPECT_TRUE(other.valid());
}

TEST_F(Streams, EachThreadHasItsOwnCurrentStream) {
  const StreamScope scope(side);
  EXPECT_EQ(&current_stream(npu), &side.get());
  EXPECT_EQ(current_stream("npu:1").handle, nullptr);
  std::jthread([&] { EXPECT_EQ(current_stream(npu).handle, nullptr); }).join();
}

TEST_F(Streams, AHostsOwnStreamIsUsedButNotDestroyed) {
  EXPECT_EQ(Stream(npu, side.get().handle).get().handle, side.get().handle);
  EXPECT_THAT(floats(slowly_on_the_side([&] { return on_npu(ones({1})); })), Each(1));
}

TEST_F(Streams, TheirNumberIsLimitedButTheirPlacesAreReused) {
  std::list<Stream> streams;
  while (streams.size() < OPDOCK_MAX_STREAMS - 2) streams.emplace_back(npu);
  EXPECT_ERROR(DeviceError, "64 streams, which is the limit", streams.emplace_back(npu));
  streams.pop_front();
  EXPECT_NO_THROW(streams.emplace_back(npu));
}

TEST_F(Streams, RandomProgramsGiveTheSequentialResult) {
  const std::array<Stream, 3> streams{Stream(npu), Stream(npu), Stream(npu)};
  std::vector<Tensor> expected(5);
  std::vector<Tensor> actual(5);
  for (int index = 0; index < 5; ++index) actual[index] = on_npu(expected[index] = counting({300}) + index);
  std::mt19937 random(1);  // NOLINT(bugprone-random-generator-seed): the programs must repeat
  for (int step = 0; step < 1000; ++step) {
    const StreamScope scope(streams[random() % streams.size()]);
    const auto [a, b, target, kind] = std::array{random() % 5, random() % 5, random() % 5, random() % 3};
    for (std::vector<Tensor>* values : {&expected, &actual}) {
      std::vector<Tensor>& v = *values;
      if (kind == 0) v[target] = (v[a] + v[b]) * 0.5 + 1;
      if (kind == 1) maximum_out(v[target], v[a], v[b]);
      if (kind == 2) copy_(narrow(v[target], 0, 0, 100), narrow(v[a], 0, 50, 100));
    }
  }
  for (int index = 0; index < 5; ++index) EXPECT_EQ(floats(actual[index]), floats(expected[index]));
}

}  // namespace
}  // namespace opdock::test

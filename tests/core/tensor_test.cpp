// Tensors as the core holds them: views, lifetimes, promotion, DLPack and the allocator.
#include <dlpack/dlpack.h>
#include <sys/wait.h>
#include <unistd.h>

#include <cstring>
#include <opdock/promotion.hpp>
#include <thread>

#include "support.hpp"

namespace opdock::test {
namespace {

TEST(Tensors, WrappedMemoryIsReleasedWithItsLastView) {
  std::array data{1.0F, 2.0F, 3.0F, 4.0F};
  int releases = 0;
  Tensor column = select(from_memory(data.data(), {2, 2}, {}, [&] { ++releases; }), 1, 1);
  fill_(column, 0);
  EXPECT_THAT(data, ElementsAre(1, 0, 3, 0));
  EXPECT_EQ(releases, 0);
  std::jthread([&] { column = Tensor(); }).join();
  EXPECT_EQ(releases, 1);
}

TEST(Tensors, ReadOnlyAndBroadcastTensorsAreNeverWritten) {
  const std::array data{1.0F, 2.0F};
  const Tensor constant = from_memory(data.data(), {2});
  EXPECT_ERROR(ValueError, "read-only", add_(constant, constant));
  EXPECT_ERROR(ValueError, "read-only", fill_(reshape(constant, {1, 2}), 0));
  EXPECT_ERROR(ValueError, "broadcast view", neg_(broadcast_to(ones({1}), {2})));
  EXPECT_THAT(data, ElementsAre(1, 2));
}

TEST(Tensors, AViewStaysInsideItsAllocation) {
  const Tensor tail = narrow(counting({4}), 0, 2, 2);
  EXPECT_THAT(floats(tail.as_strided({4}, {-1}, 1)), ElementsAre(3, 2, 1, 0));
  EXPECT_ERROR(IndexError, "reaches outside", tail.as_strided({3}, {1}));
  EXPECT_ERROR(IndexError, "reaches outside", tail.as_strided({1}, {1}, -3));
  EXPECT_ERROR(ValueError, "2^63", tail.as_strided({3}, {INT64_MAX}));
  EXPECT_ERROR(ValueError, "negative", tail.as_strided({-1}, {1}));
  EXPECT_ERROR(ValueError, "2^63", tail.as_strided({1LL << 32, 1LL << 32}, {0, 0}));
}

TEST(Tensors, ImpossibleSizesAreTypedErrors) {
  EXPECT_ERROR(ValueError, "2^63", empty({1LL << 32, 1LL << 32}));
  EXPECT_ERROR(MemoryError, "2^60", empty({1LL << 60}));
  EXPECT_ERROR(MemoryError, "cannot allocate", empty({1LL << 56}));
  EXPECT_ERROR(ValueError, "0 to 32 dimensions", opdock::empty(std::vector<std::int64_t>(33, 1)));
}

TEST(Tensors, AResultKeepsTheOrderOfItsOperandsStrides) {
  const Tensor channels_last = permute(ones({2, 4, 5, 3}), {0, 3, 1, 2});
  EXPECT_THAT(exp(channels_last).strides(), ElementsAre(60, 1, 15, 3));
  EXPECT_THAT(contiguous(channels_last).strides(), ElementsAre(60, 20, 5, 1));
}

TEST(Promotion, FollowsCategoriesThenTiersThenSizes) {
  using enum DType;
  EXPECT_EQ(promote_types(uint8, int8), int16);
  EXPECT_EQ(promote_types(float16, bfloat16), float32);
  EXPECT_EQ(promote_types(int64, float16), float16);
  EXPECT_EQ(promote_types(float64, complex64), complex128);
  EXPECT_EQ(add(ones({1}, int8), ones({}, int64)).dtype(), int8);
  EXPECT_EQ(add(ones({1}, int8), ones({}, float64)).dtype(), float64);
  EXPECT_EQ(add(ones({1}, int8), 0.5).dtype(), float32);
  EXPECT_EQ(add(ones({1}, boolean), 1).dtype(), int64);
  EXPECT_EQ(add(ones({1}, float64), std::complex(0.0, 1.0)).dtype(), complex128);
}

TEST(DLPack, EveryDTypeGoesOutAndComesBackWithoutACopy) {
  for (int number = 0; number < kDTypeCount; ++number) {
    const Tensor reversed = slice(zeros({3, 2}, static_cast<DType>(number)), 0, std::nullopt, std::nullopt, -1);
    const Tensor back = from_dlpack(to_dlpack(reversed));
    EXPECT_EQ(back.raw_data(), reversed.raw_data());
    EXPECT_EQ(back.dtype(), reversed.dtype());
    EXPECT_THAT(back.strides(), ElementsAre(-2, 1));
  }
  const float constant = 1;
  EXPECT_TRUE(from_dlpack(to_dlpack(from_memory(&constant, {}))).is_read_only());
}

TEST(DLPack, TakesWhatProducersGiveAndLeavesWhatItRefuses) {
  alignas(8) std::array<std::byte, 16> bytes{};
  const std::array values{1.0F, 2.0F};
  std::memcpy(&bytes[1], values.data(), sizeof values);
  std::int64_t size = 2;
  int deletions = 0;
  DLManagedTensorVersioned managed{
      .version = {.major = 1, .minor = 0},
      .manager_ctx = &deletions,
      .deleter = [](DLManagedTensorVersioned* self) { ++*static_cast<int*>(self->manager_ctx); },
      .flags = 0,
      .dl_tensor = {bytes.data(), {kDLCPU, 0}, 1, {kDLFloat, 32, 4}, &size, nullptr, 1}};
  EXPECT_ERROR(TypeError, "4 lanes", from_dlpack(&managed));
  managed.dl_tensor.dtype.lanes = 1;
  managed.dl_tensor.device.device_type = kDLVulkan;
  EXPECT_ERROR(DeviceError, "DLPack device type 7", from_dlpack(&managed));
  EXPECT_EQ(deletions, 0);

  managed.dl_tensor.device.device_type = kDLCPU;
  EXPECT_THAT(floats(from_dlpack(&managed)), ElementsAre(1, 2));
  EXPECT_EQ(deletions, 1);
}

TEST(Allocator, ReusesFreedMemoryUpToItsLimit) {
  for (const std::int64_t count : {16, 1 << 20}) {
    const void* first = empty({count}).raw_data();
    EXPECT_EQ(empty({count}).raw_data(), first);
    EXPECT_EQ(reinterpret_cast<std::uintptr_t>(first) % 64, 0);
  }
  EXPECT_GE(opdock_api->cached_bytes(), 4 << 20);
  set_cache_limit(kCpu, 1 << 20);
  empty({1 << 20});
  EXPECT_LE(opdock_api->cached_bytes(), 1 << 20);
  set_cache_limit(kCpu, 1 << 30);
}

TEST(Threads, AForkedChildGoesOnComputingInParallel) {
  const auto threaded_sum = [] { return floats(sum(neg(ones({1 << 20})))).front(); };
  ASSERT_EQ(threaded_sum(), -(1 << 20));
  const pid_t child = fork();
  if (child == 0) {
    alarm(60);
    _exit(threaded_sum() == -(1 << 20) ? 0 : 1);
  }
  int status = -1;
  waitpid(child, &status, 0);
  EXPECT_EQ(status, 0);
}

TEST(Threads, ParallelForCoversEachIndexOnceAndPassesErrorsOn) {
  std::vector<int> visits(1001);
  parallel_for(std::ssize(visits), 10, [&](std::int64_t begin, std::int64_t end) {
    parallel_for(end - begin, 1, [&](std::int64_t first, std::int64_t last) {
      while (first < last) ++visits[begin + first++];
    });
  });
  EXPECT_THAT(visits, Each(1));
  EXPECT_ERROR(ValueError, "division by zero", fmod(arange(1 << 20), arange(1 << 20)));
}

}  // namespace
}  // namespace opdock::test

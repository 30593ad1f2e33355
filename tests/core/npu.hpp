// Devices for tests: the plainest that there can be, and the fixture of those that run on the simulated accelerator.
#pragma once

#include <cstdlib>
#include <cstring>

#include "support.hpp"

namespace opdock::test {

/// The three required functions, over the host's heap.
inline OpdockDeviceDef plain_device(const char* name) {
  OpdockDeviceDef def{};
  def.struct_size = sizeof def;
  def.name = name;
  def.count = 1;
  def.allocate = [](const OpdockStream*, std::size_t bytes, void** memory) -> OpdockStatus {
    *memory = ::operator new(bytes);
    return OPDOCK_OK;
  };
  def.free = [](const OpdockStream*, void* memory, std::size_t) { ::operator delete(memory); };
  def.copy = [](const OpdockStream*, void* to, const void* from, std::size_t bytes, std::int32_t) -> OpdockStatus {
    std::memcpy(to, from, bytes);
    return OPDOCK_OK;
  };
  return def;
}

class Npu : public testing::Test {
 protected:
  void SetUp() override { fallbacks(true); }
  void TearDown() override {
    set_fallback(Fallback::any);
    unsetenv("NPU_DELAY_US");
    unsetenv("NPU_MEMORY_MB");
    synchronize(npu);
    EXPECT_EQ(memory_info(npu).used_bytes, 0);
  }

  Tensor on_npu(const Tensor& tensor) const { return to(tensor, npu); }

  /// From now on each command takes this long, so that work which is not waited for is overtaken.
  static void delay_commands(int milliseconds) { setenv("NPU_DELAY_US", to_text(milliseconds * 1000).c_str(), 1); }

  Log log;
  Loaded plugin{"npu", built("examples/libopdock_npu.so")};
  Device npu = "npu";
};

}  // namespace opdock::test

// The fixture of the tests that run on the simulated accelerator.
#pragma once

#include <cstdlib>

#include "support.hpp"

namespace opdock::test {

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

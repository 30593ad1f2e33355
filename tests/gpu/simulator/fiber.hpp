// A stack of its own for a GPU thread that waits, with switches that AddressSanitizer follows.
#pragma once

#include <sanitizer/asan_interface.h>
#include <sanitizer/common_interface_defs.h>

#include <boost/context/fiber.hpp>
#include <boost/context/protected_fixedsize_stack.hpp>
#include <cstddef>
#include <memory>
#include <utility>

namespace opdock::gpu::sim {

/// What runs on it is never unwound, so it must own nothing.
class Fiber {
 public:
  /// `body` never returns.
  explicit Fiber(void (*body)(Fiber&)) : stack_(Stacks(kStackBytes).allocate()) {
    const boost::context::preallocated place(stack_.sp, stack_.size, stack_);
    std::construct_at(&other_side, std::allocator_arg, place, Stacks(kStackBytes), [this, body](Context&& caller) {
      other_side = std::move(caller);
      finish_switch();
      body(*this);
      return Context();
    });
  }
  Fiber(const Fiber&) = delete;
  Fiber& operator=(const Fiber&) = delete;
  ~Fiber() {
    ASAN_UNPOISON_MEMORY_REGION(other_stack_, other_bytes_);
    Stacks(kStackBytes).deallocate(stack_);
  }

  /// Goes into the fiber or, from within it, back to where it was entered.
  void switch_over() {
#ifdef __SANITIZE_ADDRESS__
    void* fake_stack = nullptr;
    __sanitizer_start_switch_fiber(&fake_stack, other_stack_, other_bytes_);
    other_side = std::move(other_side).resume();
    finish_switch(fake_stack);
#else
    other_side = std::move(other_side).resume();
#endif
  }

 private:
  using Context = boost::context::fiber;
  using Stacks = boost::context::protected_fixedsize_stack;
  static constexpr std::size_t kStackBytes = std::size_t{128} << 10;

  void finish_switch([[maybe_unused]] void* fake_stack = nullptr) {
#ifdef __SANITIZE_ADDRESS__
    __sanitizer_finish_switch_fiber(fake_stack, &other_stack_, &other_bytes_);
#endif
  }

  boost::context::stack_context stack_;
  const void* other_stack_ = static_cast<std::byte*>(stack_.sp) - stack_.size;
  std::size_t other_bytes_ = stack_.size;
  union {
    Context other_side;  // in a union, since its destructor would unwind the stack
  };
};

}  // namespace opdock::gpu::sim

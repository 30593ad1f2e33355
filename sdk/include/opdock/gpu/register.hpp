// Registering a function that launches kernels, for the device that OPDOCK_GPU_DEVICE names.
#pragma once

#include <cstddef>
#include <cstdint>
#include <opdock/gpu/queue.hpp>
#include <opdock/plugin.hpp>
#include <utility>

#ifndef OPDOCK_GPU_DEVICE
#ifdef __HIPCC__
#define OPDOCK_GPU_DEVICE "hip"
#else
#define OPDOCK_GPU_DEVICE "cuda"
#endif
#endif

namespace opdock::gpu {

namespace detail {

template <class Function>
struct LauncherTraits;

template <class Result, class LauncherArgs, class... Outputs>
struct LauncherTraits<Result (*)(Queue&, const LauncherArgs&, Outputs...)> {
  using Args = LauncherArgs;
  static_assert(sizeof...(Outputs) == Args::kResultCount, "after its args, a kernel takes one Tensor per result");

  template <auto Launcher, std::size_t... Index>
  static Result call(const OpdockKernelCall& call, std::index_sequence<Index...>) {
    Queue queue(call, Args::kSchema);
    return Launcher(queue, Args::unpack(call.args), Tensor::borrow(call.results[Index])...);
  }
};

template <auto Launcher>
OpdockStatus launcher_function(const OpdockKernelCall* call) noexcept {
  using Traits = LauncherTraits<decltype(Launcher)>;
  return guard(
      [&] { return Traits::template call<Launcher>(*call, std::make_index_sequence<Traits::Args::kResultCount>()); });
}

[[gnu::noinline]] inline void add_launcher(Registrar& registrar, const char* schema, DTypeSet dtypes,
                                           std::uint32_t takes, std::int32_t priority, OpdockKernelFn run,
                                           const void* context) {
  OpdockKernelDef kernel{};
  kernel.struct_size = sizeof(OpdockKernelDef);
  kernel.schema = schema;
  kernel.device = OPDOCK_GPU_DEVICE;
  kernel.dtypes = dtypes.bits;
  kernel.priority = priority;
  kernel.takes = takes;
  kernel.run = run;
  kernel.context = const_cast<void*>(context);
  opdock::check(registrar.handle()->add_kernel(registrar.handle(), &kernel));
}

}  // namespace detail

/// `Launcher` is a function of `(Queue&, const args::NAME&, const Tensor& result...)`, and `takes` has OPDOCK_TAKES_*
/// flags. See OpdockKernelCall for what it gets.
template <auto Launcher>
void add_kernel(Registrar& registrar, DTypeSet dtypes, std::uint32_t takes = 0, std::int32_t priority = 0) {
  detail::add_launcher(registrar, detail::LauncherTraits<decltype(Launcher)>::Args::kSchema, dtypes, takes, priority,
                       detail::launcher_function<Launcher>, nullptr);
}

}  // namespace opdock::gpu

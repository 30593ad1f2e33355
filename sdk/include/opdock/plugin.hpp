// Registering typed C++ kernels.
#pragma once

#include <opdock/plugin.h>

#include <cstdint>
#include <opdock/parallel.hpp>
#include <opdock/value.hpp>
#include <type_traits>
#include <utility>

/// Opens the one registering function of a file that `opdock_add_plugin()` lists under KERNELS or SIMD_KERNELS:
///
///     OPDOCK_REGISTER(registrar) { registrar.add_kernel<relu>(DType::float32, {.priority = 20}); }
// NOLINTNEXTLINE(bugprone-macro-parentheses): it declares a parameter
#define OPDOCK_REGISTER(registrar) void OPDOCK_REGISTER_FUNCTION(::opdock::Registrar& registrar)

namespace opdock {

/// What a kernel returns if it may decline a call. One that never does returns void.
enum class Outcome : std::uint8_t { done = OPDOCK_OK, declined = OPDOCK_DECLINED };

/// For `takes`: arguments with any strides, negative ones too; and results likewise.
inline constexpr std::uint32_t kAnyInputStrides = OPDOCK_TAKES_STRIDED_ARGS | OPDOCK_TAKES_NEGATIVE_STRIDES;
inline constexpr std::uint32_t kAnyStrides = kAnyInputStrides | OPDOCK_TAKES_STRIDED_RESULTS;

struct KernelOptions {
  const char* device = "cpu";
  std::int32_t priority = 0;
  std::uint32_t takes = 0;        ///< OPDOCK_TAKES_* flags
  const char* variant = nullptr;  ///< for a SIMD kernel, its instruction set unless given
  TensorLayout layout = {};       ///< for an argument that is `Sparse`, the one layout served; by default both
};

namespace detail {

template <class Function>
struct KernelTraits;

template <class Result, class KernelArgs, class... Outputs, bool NoExcept>
struct KernelTraits<Result (*)(const KernelArgs&, Outputs...) noexcept(NoExcept)> {
  using Args = KernelArgs;
  static constexpr std::size_t kOutputCount = sizeof...(Outputs);
};

template <auto Kernel>
OpdockStatus kernel_function(const OpdockKernelCall* call) noexcept {
  using Traits = KernelTraits<decltype(Kernel)>;
  using Args = typename Traits::Args;
  static_assert(Traits::kOutputCount == Args::kResultCount, "after its args, a kernel takes one Tensor per result");
  return guard([&] {
    return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      return Kernel(Args::unpack(call->args), Tensor::borrow(call->results[Index])...);
    }(std::make_index_sequence<Traits::kOutputCount>{});
  });
}

}  // namespace detail

class Registrar {
 public:
  explicit Registrar(OpdockRegistrar* registrar, const char* variant = nullptr)
      : registrar_(registrar), variant_(variant) {}

  OpdockRegistrar* handle() const { return registrar_; }

  void add_op(const OpdockOpDef& op) { check(registrar_->add_op(registrar_, &op)); }
  void add_device(const OpdockDeviceDef& device) { check(registrar_->add_device(registrar_, &device)); }

  /// `Kernel` is a function of `(const args::NAME&, const Tensor& result...)`. See OpdockKernelCall for what it gets.
  template <auto Kernel>
  void add_kernel(DTypeSet dtypes, const KernelOptions& options = {}) {
    using Args = typename detail::KernelTraits<decltype(Kernel)>::Args;
    add(Args::kSchema, dtypes, options, detail::kernel_function<Kernel>, nullptr, nullptr);
  }

  template <class Args>
  void add_block(DTypeSet dtypes, OpdockBlockFn block, const KernelOptions& options = {}) {
    add(Args::kSchema, dtypes, options, nullptr, block, nullptr);
  }

  /// `Args` is `args::copy_`, and `dtypes` those that `copy` writes.
  template <class Args>
  void add_tile_copy(DTypeSet dtypes, OpdockTileCopyFn copy, const KernelOptions& options = {}) {
    add(Args::kSchema, dtypes, options, nullptr, nullptr, copy);
  }

 private:
  [[gnu::noinline]] void add(const char* schema, DTypeSet dtypes, const KernelOptions& options, OpdockKernelFn run,
                             OpdockBlockFn block, OpdockTileCopyFn copy) {
    const OpdockKernelDef kernel{.struct_size = sizeof(OpdockKernelDef),
                                 .layout = static_cast<std::int32_t>(options.layout),
                                 .schema = schema,
                                 .device = options.device,
                                 .dtypes = dtypes.bits,
                                 .priority = options.priority,
                                 .takes = options.takes,
                                 .variant = options.variant != nullptr ? options.variant : variant_,
                                 .run = run,
                                 .block = block,
                                 .copy = copy,
                                 .context = nullptr};
    check(registrar_->add_kernel(registrar_, &kernel));
  }

  OpdockRegistrar* registrar_;
  const char* variant_;
};

}  // namespace opdock

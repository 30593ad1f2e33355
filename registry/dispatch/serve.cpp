// Running one candidate: a block, a tile copy, a kernel, the decomposition or the CPU fallback.
#include <algorithm>
#include <array>
#include <complex>

#include "dispatch/call.hpp"
#include "dispatch/copies.hpp"
#include "dispatch/decompose.hpp"
#include "dispatch/fallback_log.hpp"
#include "dispatch/host_call.hpp"
#include "dispatch/kernel_call.hpp"
#include "dispatch/owned_values.hpp"
#include "dispatch/staging.hpp"
#include "hooks/capture.hpp"
#include "hooks/trace.hpp"
#include "loop/loop.hpp"
#include "tensor/layout.hpp"

namespace opdock::core {
namespace {

bool leaves_newer_arguments_alone(const Call& call, const Candidate& candidate) {
  for (int index = candidate.known_arguments; index < call.op.def.arg_count; ++index) {
    if (!is_default(call.op.args[index], call.args[index])) return false;
  }
  return true;
}

bool constant_answer_of(OpdockBlockFn block, const OpdockValue* args) {
  const std::complex<double> zero;
  std::array<const void*, OPDOCK_MAX_OPERANDS> inputs;
  inputs.fill(&zero);
  bool answer = false;
  check(block(inputs.data(), &answer, 1, args, 0));
  return answer;
}

void run_or_record_blocks(Call& call, const Candidate& candidate, const Tensor& output) {
  if (recording != nullptr) {
    record_blocks(call, candidate, output);
  } else {
    run_blocks(call.op, candidate.kernel->block, candidate.dtype, call.args.data(), output);
  }
}

/// False if the kernel declines, which a recorded one can only do at replay.
bool run_or_record_kernel(const Call& call, const Candidate& candidate, const OpdockValue* args,
                          OpdockTensor* const* results) {
  if (recording == nullptr) return run_kernel(call.op, candidate, call.device, args, results);
  record_kernel(call, candidate, args, results);
  return true;
}

/// A fallback is counted each time, and a decomposition must be given the generator's state of the moment.
bool must_wait_for_replay(const Call& call, const Candidate& candidate) {
  if (call.op.is_copy) return false;
  return candidate.falls_back ||
         (call.op.generator_arg >= 0 && (candidate.kernel == nullptr || candidate.kernel->run == nullptr));
}

void serve_by_block(Call& call, const Candidate& candidate) {
  const Tensor& result = call.result(0);
  if ((candidate.kernel->takes & OPDOCK_IGNORES_OPERANDS) != 0 && call.op.is(OPDOCK_OP_RETURNS_BOOL)) {
    copy_into(result, Value(constant_answer_of(candidate.kernel->block, call.args.data())));
    return;
  }
  const OpdockResultSpec& spec = call.specs[0];
  const auto dtype = static_cast<DType>(spec.dtype);
  // Computed wider and stored in yet another dtype, the result must still pass through its own.
  const bool skips_rounding = result.dtype() != dtype && produced_dtype(call, candidate, 0) != dtype;
  if (!call.has_out(0) || !(skips_rounding || endangers_arguments(call, result))) {
    run_or_record_blocks(call, candidate, result);
    return;
  }
  const Tensor detour = allocate_tensor(shape_of(spec), dtype, call.device, result.handle());
  run_or_record_blocks(call, candidate, detour);
  copy_into(result, Value(detour));
}

bool can_write_directly(Call& call, const Candidate& candidate, int index, std::uint32_t takes) {
  const Tensor& result = call.result(index);
  return result.dtype() == produced_dtype(call, candidate, index) && to_c(result.dtype()) == call.specs[index].dtype &&
         takes_layout(takes, OPDOCK_TAKES_STRIDED_RESULTS, result) &&
         !(call.has_out(index) && endangers_arguments(call, result));
}

/// Computed wider and stored in yet another dtype, a result must still pass through its own.
Tensor rounded_for_out(Call& call, int index, const Tensor& produced) {
  const auto dtype = static_cast<DType>(call.specs[index].dtype);
  if (produced.dtype() == dtype || call.result(index).dtype() == dtype) return produced;
  Tensor rounded = allocate_tensor(produced.shape(), dtype, call.device);
  copy_into(rounded, Value(produced));
  return rounded;
}

/// `detoured` has a bit for each result that the kernel cannot write directly.
[[gnu::noinline]] bool run_staged_kernel(Call& call, const Candidate& candidate, std::uint32_t detoured,
                                         OpdockTensor** results) {
  const StagedArguments args(call, candidate);
  std::array<Tensor, OPDOCK_MAX_RESULTS> detours;
  for_each_bit(detoured, [&](int index) {
    detours[index] = allocate_tensor(shape_of(call.specs[index]), produced_dtype(call, candidate, index), call.device);
    results[index] = detours[index].handle();
  });
  if (!run_or_record_kernel(call, candidate, args.data(), results)) return false;
  args.write_back();
  for_each_bit(detoured,
               [&](int index) { copy_into(call.result(index), Value(rounded_for_out(call, index, detours[index]))); });
  return true;
}

bool serve_by_kernel(Call& call, const Candidate& candidate) {
  std::array<OpdockTensor*, OPDOCK_MAX_RESULTS> results;
  std::uint32_t detoured = 0;
  for (int index = 0; index < call.op.new_results; ++index) {
    results[index] = call.result(index).handle();
    if (!can_write_directly(call, candidate, index, candidate.kernel->takes)) detoured |= 1U << index;
  }
  if (detoured != 0 || needs_staging(call, candidate))
    return run_staged_kernel(call, candidate, detoured, results.data());
  return run_or_record_kernel(call, candidate, call.args.data(), results.data());
}

/// Whether `produced` is just what the core would have allocated, and nobody else's.
bool can_adopt(const Call& call, int index, const Tensor& produced) {
  const OpdockResultSpec& spec = call.specs[index];
  const IntSpan shape = shape_of(spec);
  if (call.has_out(index) || produced.shape() != shape || to_c(produced.dtype()) != spec.dtype) return false;
  if (produced.device() != call.device || !is_sole_reference(*produced.handle())) return false;
  return spec.order_like == nullptr ? produced.is_contiguous()
                                    : produced.strides() == IntSpan(dense_strides_like(shape, *spec.order_like));
}

[[gnu::noinline]] void serve_by_decomposition(Call& call, const Candidate& candidate) {
  OwnedValues produced(call.op.def.result_count);
  {
    const StagedArguments args(call, candidate);
    for (int index = 0; index < call.op.new_results; ++index) {
      const bool offered = call.has_out(index) && !call.op.is(OPDOCK_OP_ELEMENTWISE) &&
                           can_write_directly(call, candidate, index, ~std::uint32_t{0});
      if (offered) produced.offer(index, call.result(index));
    }
    produced.receive([&](OpdockValue* slots) { return decompose(call.op, args.data(), slots); });
    args.write_back();
  }
  for (int index = 0; index < call.op.new_results; ++index) {
    if (produced[index].kind != OPDOCK_VALUE_TENSOR) fail<PluginError>("its decomposition returned no tensor");
    const Tensor& tensor = read<Tensor>(produced[index]);
    if (tensor.is_sparse()) fail<PluginError>("its decomposition returned a sparse tensor");
    const IntSpan shape = shape_of(call.specs[index]);
    if (call.op.is(OPDOCK_OP_ELEMENTWISE)) {
      broadcast_strides(tensor, shape);
    } else if (tensor.shape() != shape) {
      fail<PluginError>("its decomposition gave the shape ", tensor.shape(), ", and its shape rule ", shape);
    }
    if (can_adopt(call, index, tensor)) {
      call.set_result(index, tensor);
    } else {
      copy_safely(call.result(index), Value(rounded_for_out(call, index, tensor)));
    }
  }
}

[[gnu::noinline]] void serve_by_fallback(Call& call) {
  const FallbackScope counted(call.op, call.device, call.dtype, call.layout());
  HostCall on_cpu(call);
  on_cpu.run();
  on_cpu.for_each_output([](const Tensor& target, const Tensor& computed) { copy_into(target, Value(computed)); });
}

}  // namespace

bool serve(Call& call, const Candidate& candidate) {
  if (!leaves_newer_arguments_alone(call, candidate)) return false;
  if (recording != nullptr && must_wait_for_replay(call, candidate)) {
    record_dispatch(call);
    return true;
  }
  // A comparison sees its operands as the half type in which they meet, also where the candidate computes wider.
  if (candidate.dtype != call.dtype && call.op.is(OPDOCK_OP_RETURNS_BOOL)) round_operands(call);
  const Kernel* kernel = candidate.kernel;
  if (call.op.is_copy) {
    // Where the source lies decides which transfers and kernels a copy needs.
    copy_safely(read<Tensor>(call.args[0]), call.args[1]);
  } else if (candidate.falls_back) {
    serve_by_fallback(call);
  } else if (kernel == nullptr) {
    recording != nullptr ? record_decomposition(call, candidate, serve_by_decomposition)
                         : serve_by_decomposition(call, candidate);
  } else if (kernel->run != nullptr) {
    return serve_by_kernel(call, candidate);
  } else {
    serve_by_block(call, candidate);
  }
  return true;
}

}  // namespace opdock::core

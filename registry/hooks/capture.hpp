// Where the rest of the core turns to a capture that is under way on its thread.
#pragma once

#include <cstdint>
#include <opdock/value.hpp>
#include <string_view>

#include "hooks/dispatch.hpp"

namespace opdock::core {

class Recorder;
struct Call;
struct Candidate;

/// Null unless the thread is inside a captured function.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local Recorder* capturing;
/// Likewise, and inside a call that this function has made: work is then recorded instead of done.
[[gnu::tls_model("initial-exec")]] extern constinit thread_local Recorder* recording;

/// Stands in for allocate_tensor.
Tensor allocate_in_capture(IntSpan shape, DType dtype, Device device, const OpdockTensor* order_like);

/// Stands in for `entry`, for a call that the captured function makes itself.
OpdockStatus record_host_call(CallFn entry, const OpdockOp* op, const OpdockValue* args, std::int32_t count,
                              OpdockValue* slots) noexcept;

/// These stand in for copy_into, run_blocks and run_kernel.
void record_copy(const Tensor& target, const OpdockValue& source);
void record_blocks(Call& call, const Candidate& candidate, const Tensor& output);
void record_kernel(const Call& call, const Candidate& candidate, const OpdockValue* args, OpdockTensor* const* results);
/// Leaves the call to be served at replay.
void record_dispatch(Call& call);
/// Records what `decompose` does; but if that reads values, as `record_dispatch`.
void record_decomposition(Call& call, const Candidate& candidate, void (*decompose)(Call&, const Candidate&));
/// For a random op with nothing to compute, which still takes its step.
void record_draw(const OpdockValue& generator);

void note_new_generator(OpdockGenerator* generator);
/// Whether the captured function has made it. Its states are then the same at each replay, and it steps at once.
bool is_new_generator(const OpdockGenerator* generator);
inline bool is_left_to_replay(const OpdockGenerator* generator) {
  return capturing != nullptr && !is_new_generator(generator);
}
void record_seed(OpdockGenerator* generator, OpdockRandomState state);

/// See OpdockApi::tensor_elements.
void* elements_of(const Tensor& tensor);

/// Throws for a placeholder, and inside a captured function for any tensor. `action` completes "it cannot be".
void require_elements(const Tensor& tensor, std::string_view action);

[[noreturn]] void refuse_stray_placeholder();

}  // namespace opdock::core

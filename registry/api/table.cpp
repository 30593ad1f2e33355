// The C table, which is all that libopdock exports.
#include "api/entries.hpp"
#include "device/types.hpp"
#include "dispatch/owned_values.hpp"
#include "dispatch/report.hpp"
#include "memory/buffer_cache.hpp"
#include "random/generator.hpp"
#include "support/machine.hpp"
#include "support/messages.hpp"
#include "tensor/dlpack.hpp"
#include "tensor/record.hpp"
#include "tensor/sparse.hpp"

namespace opdock::core {
namespace {

constexpr OpdockApi kApi{
    .struct_size = sizeof(OpdockApi),
    .abi_version = OPDOCK_ABI_VERSION,
    .version = OPDOCK_VERSION,
    .error_message = error_message,
    .fail = record_error,
    .set_log = set_log,
    .tensor_empty = api::tensor_empty,
    .tensor_empty_like = api::tensor_empty_like,
    .tensor_wrap = api::tensor_wrap,
    .tensor_view = api::tensor_view,
    .tensor_retain = retain,
    .tensor_release = release,
    .from_dlpack = api::from_dlpack,
    .to_dlpack = api::to_dlpack,
    .find_device = api::find_device,
    .device_type_name = device_type_name,
    .list_devices = api::list_devices,
    .synchronize = api::synchronize,
    .memory_info = api::memory_info,
    .set_device_cache_limit = api::set_device_cache_limit,
    .set_fallback = api::set_fallback,
    .list_fallbacks = api::list_fallbacks,
    .create_stream = api::create_stream,
    .destroy_stream = api::destroy_stream,
    .current_stream = api::current_stream,
    .set_current_stream = api::set_current_stream,
    .synchronize_stream = api::synchronize_stream,
    .tensor_empty_pinned = api::tensor_empty_pinned,
    .copy_async = api::copy_async,
    .find_op = api::find_op,
    .op_def = [](const OpdockOp* op) { return &op->def; },
    .next_overload = [](const OpdockOp* op) { return op->next_overload; },
    .list_ops = api::list_ops,
    .call = api::call,
    .call_decomposition = api::call_decomposition,
    .bind = api::bind,
    .tensor_list = api::tensor_list,
    .value_release = [](OpdockValue* result) { release_value(*result); },
    .set_discovery = api::set_discovery,
    .discover_plugins = api::discover_plugins,
    .load_plugin = api::load_plugin,
    .unload_plugin = api::unload_plugin,
    .list_plugins = api::list_plugins,
    .explain = api::explain,
    .observe = [](OpdockCandidateFn notify, void* context) { guard([&] { set_observer({notify, context}); }); },
    .parallel_for = run_in_parallel,
    .num_threads = thread_count,
    .set_num_threads = [](std::int32_t count) { return guard([&] { set_thread_count(count); }); },
    .cpu_isa = cpu_isa,
    .set_cache_limit = [](std::size_t bytes) { api::set_device_cache_limit(kCpu, bytes); },
    .cached_bytes = cached_bytes,
    .load_tensor = api::load_tensor,
    .list_tensors = api::list_tensors,
    .save_tensors = api::save_tensors,
    .record_event = api::record_event,
    .wait_event = api::wait_event,
    .is_event_done = api::is_event_done,
    .synchronize_event = api::synchronize_event,
    .elapsed_seconds = api::elapsed_seconds,
    .destroy_event = api::destroy_event,
    .dlpack_device_type = dlpack_device_type,
    .to_dlpack_on_stream = api::to_dlpack_on_stream,
    .from_dlpack_on_stream = api::from_dlpack_on_stream,
    .default_stream = api::default_stream,
    .map_tensor = api::map_tensor,
    .sparse_assemble = api::sparse_assemble,
    .sparse_parts = parts_of,
    .explain_layout = api::explain_layout,
    .create_generator = api::create_generator,
    .default_generator = default_generator,
    .generator_retain = api::generator_retain,
    .generator_release = api::generator_release,
    .step_generator = api::step_generator,
    .set_generator_state = api::set_generator_state,
    .seed_generator = api::seed_generator,
    .tensor_is_writable = [](const OpdockTensor* tensor) -> std::int32_t { return is_writable(*tensor) ? 1 : 0; },
    .tensor_elements = api::tensor_elements,
    .plans = &api::kPlans,
    .trace = &api::kTraces,
    .caches = &api::kCaches,
};

}  // namespace
}  // namespace opdock::core

extern "C" {
[[gnu::visibility("default")]] const OpdockApi* opdock_api = &opdock::core::kApi;
}

// The functions of OpdockApi. Each checks what only C can get wrong, and turns exceptions into statuses.
#pragma once

#include <opdock/caches.h>
#include <opdock/capture.h>
#include <opdock/trace.h>

#include <cstddef>
#include <cstdint>
#include <opdock/error.hpp>

namespace opdock::core::api {

template <class T>
T* const& required(T* const& pointer, const char* name) {
  if (pointer == nullptr) fail<ValueError>("'", name, "' is null");
  return pointer;  // NOLINT(bugprone-return-const-ref-from-parameter): Tensor::borrow needs the variable itself
}

// tensors.cpp
OpdockStatus tensor_empty(const std::int64_t* shape, std::int32_t ndim, OpdockDType dtype, OpdockDevice device,
                          OpdockTensor** out);
OpdockStatus tensor_empty_like(const OpdockTensor* model, OpdockDType dtype, OpdockDevice device, OpdockTensor** out);
OpdockStatus tensor_empty_pinned(const std::int64_t* shape, std::int32_t ndim, OpdockDType dtype, OpdockDevice device,
                                 OpdockTensor** out);
OpdockStatus tensor_wrap(const OpdockTensor* view, void (*deleter)(void*), void* context, OpdockTensor** out);
OpdockStatus tensor_view(OpdockTensor* base, const std::int64_t* shape, const std::int64_t* strides, std::int32_t ndim,
                         std::int64_t offset, OpdockDType dtype, OpdockTensor** out);
OpdockStatus sparse_assemble(std::int32_t layout, const std::int64_t* shape, std::int32_t ndim,
                             const OpdockSparseParts* parts, OpdockTensor** out);
OpdockStatus tensor_list(OpdockTensor* const* tensors, std::int32_t count, OpdockValue* out);
OpdockStatus from_dlpack(DLManagedTensorVersioned* managed, OpdockTensor** out);
OpdockStatus to_dlpack(OpdockTensor* tensor, DLManagedTensorVersioned** out);
OpdockStatus from_dlpack_on_stream(DLManagedTensorVersioned* managed, void* handle, OpdockTensor** out);
OpdockStatus to_dlpack_on_stream(OpdockTensor* tensor, void* handle, DLManagedTensorVersioned** out);
OpdockStatus load_tensor(const char* path, const char* name, OpdockTensor** out);
OpdockStatus map_tensor(const char* path, const char* name, OpdockTensor** out);
OpdockStatus list_tensors(const char* path, OpdockTextFn visit, void* context);
OpdockStatus save_tensors(const char* path, const char* const* names, OpdockTensor* const* tensors, std::int32_t count);
OpdockStatus tensor_elements(OpdockTensor* tensor, void** out);

// plans.cpp
extern const OpdockPlanApi kPlans;

// traces.cpp
extern const OpdockTraceApi kTraces;

// caches.cpp
extern const OpdockCacheApi kCaches;
OpdockStatus set_device_cache_limit(OpdockDevice device, std::size_t bytes);

// devices.cpp
OpdockStatus find_device(const char* name, OpdockDevice* out);
OpdockStatus list_devices(OpdockDeviceFn visit, void* context);
OpdockStatus synchronize(OpdockDevice device);
OpdockStatus memory_info(OpdockDevice device, OpdockMemoryInfo* info);
OpdockStatus set_fallback(std::int32_t allowed);
OpdockStatus list_fallbacks(std::int32_t reset, OpdockFallbackFn visit, void* context);
OpdockStatus create_stream(OpdockDevice device, void* handle, const OpdockStream** out);
OpdockStatus destroy_stream(const OpdockStream* stream);
OpdockStatus current_stream(OpdockDevice device, const OpdockStream** out);
OpdockStatus default_stream(OpdockDevice device, const OpdockStream** out);
OpdockStatus set_current_stream(const OpdockStream* stream);
OpdockStatus synchronize_stream(const OpdockStream* stream);
OpdockStatus copy_async(OpdockTensor* target, OpdockTensor* source);
OpdockStatus record_event(const OpdockStream* stream, std::int32_t timed, OpdockEvent** out);
OpdockStatus wait_event(const OpdockStream* stream, const OpdockEvent* event);
std::int32_t is_event_done(const OpdockEvent* event);
OpdockStatus synchronize_event(const OpdockEvent* event);
OpdockStatus elapsed_seconds(const OpdockEvent* start, const OpdockEvent* end, double* out);
void destroy_event(OpdockEvent* event);

// ops.cpp
OpdockStatus find_op(const char* name, const OpdockOp** out);
OpdockStatus list_ops(OpdockOpFn visit, void* context);
OpdockStatus call(const OpdockOp* op, const OpdockValue* args, std::int32_t count, OpdockValue* results);
OpdockStatus call_decomposition(const OpdockOp* op, const OpdockValue* args, std::int32_t count, OpdockValue* results);
OpdockStatus bind(const OpdockOp* op, const OpdockValue* values, std::int32_t positional_count,
                  const char* const* keywords, std::int32_t keyword_count, const OpdockOp** overload,
                  OpdockValue* args);
OpdockStatus explain(const OpdockOp* op, OpdockDevice device, OpdockDType dtype, OpdockCandidateFn visit,
                     void* context);
OpdockStatus explain_layout(const OpdockOp* op, OpdockDevice device, OpdockDType dtype, std::int32_t layout,
                            OpdockCandidateFn visit, void* context);

// generators.cpp
OpdockStatus create_generator(OpdockGenerator** out);
void generator_retain(OpdockGenerator* generator);
void generator_release(OpdockGenerator* generator);
OpdockStatus step_generator(OpdockGenerator* generator, std::uint64_t steps, OpdockRandomState* out);
OpdockStatus set_generator_state(OpdockGenerator* generator, OpdockRandomState state);
OpdockStatus seed_generator(OpdockGenerator* generator, std::uint64_t* out);

// plugins.cpp
OpdockStatus set_discovery(std::int32_t enabled);
OpdockStatus discover_plugins(const char* path);
OpdockStatus load_plugin(const char* path);
OpdockStatus unload_plugin(const char* name);
OpdockStatus list_plugins(std::int32_t load, OpdockPluginFn visit, void* context);

}  // namespace opdock::core::api

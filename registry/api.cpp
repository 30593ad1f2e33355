// The C table: each entry checks what only C can get wrong, and turns exceptions into statuses.
#include <opdock/opdock.h>

#include <string>
#include <vector>

#include "dispatch/bind.hpp"
#include "dispatch/owned_values.hpp"
#include "dispatch/report.hpp"
#include "files/files.hpp"
#include "memory/buffer_cache.hpp"
#include "support/machine.hpp"
#include "support/messages.hpp"
#include "table/registry.hpp"
#include "tensor/devices.hpp"
#include "tensor/dlpack.hpp"
#include "tensor/record.hpp"

namespace opdock::core {
namespace {

template <class T>
T* required(T* pointer, const char* name) {
  if (pointer == nullptr) fail<ValueError>("'", name, "' is null");
  return pointer;
}

OpdockStatus tensor_empty(const std::int64_t* shape, std::int32_t ndim, OpdockDType dtype, OpdockDevice device,
                          OpdockTensor** out) {
  return guard([&] { *out = allocate_tensor(checked_shape(shape, ndim), checked_dtype(dtype), device).release(); });
}

OpdockStatus tensor_empty_like(const OpdockTensor* model, OpdockDType dtype, OpdockDevice device, OpdockTensor** out) {
  return guard([&] {
    const IntSpan shape = checked_shape(required(model, "model")->shape, model->ndim);
    *out = allocate_tensor(shape, checked_dtype(dtype), device, model).release();
  });
}

OpdockStatus tensor_wrap(const OpdockTensor* view, void (*deleter)(void*), void* context, OpdockTensor** out) {
  return guard([&] { *out = wrap_memory(*required(view, "view"), deleter, context).release(); });
}

OpdockStatus tensor_view(OpdockTensor* base, const std::int64_t* shape, const std::int64_t* strides, std::int32_t ndim,
                         std::int64_t offset, OpdockDType dtype, OpdockTensor** out) {
  return guard([&] {
    if (ndim > 0) required(strides, "strides");
    *out =
        make_view(*required(base, "base"), checked_shape(shape, ndim), strides, offset, checked_dtype(dtype)).release();
  });
}

OpdockStatus from_dlpack(DLManagedTensorVersioned* managed, OpdockTensor** out) {
  return guard([&] { *out = import_dlpack(*required(managed, "managed")).release(); });
}

OpdockStatus to_dlpack(OpdockTensor* tensor, DLManagedTensorVersioned** out) {
  return guard([&] { *out = export_dlpack(Tensor::borrow(required(tensor, "tensor"))); });
}

OpdockStatus find_device_by_name(const char* name, OpdockDevice* out) {
  return guard([&] { *out = find_device(required(name, "name")); });
}

OpdockStatus find_op(const char* name, const OpdockOp** out) {
  return guard([&] {
    const Registry::Access registry;
    const OpdockOp* op = registry->find(required(name, "name"));
    if (op == nullptr) {
      const bool outside = std::string_view(name).find("::") != std::string_view::npos;
      fail<ValueError>("there is no op '", name, "'", outside ? registry->describe_refusals() : "");
    }
    *out = op;
  });
}

OpdockStatus list_ops(OpdockOpFn visit, void* context) {
  return guard([&] {
    const std::vector<const OpdockOp*> ops = Registry::Access()->list_ops();
    for (const OpdockOp* op : ops) visit(context, op);
  });
}

OpdockStatus call(const OpdockOp* op, const OpdockValue* args, std::int32_t count, OpdockValue* results) {
  if (op == nullptr) return record_error(OPDOCK_VALUE_ERROR, "'op' is null");
  return op->entry(op, args, count, results);
}

OpdockStatus bind_arguments(const OpdockOp* op, const OpdockValue* values, std::int32_t positional_count,
                            const char* const* keywords, std::int32_t keyword_count, const OpdockOp** overload,
                            OpdockValue* args) {
  return guard([&] {
    if (positional_count < 0 || keyword_count < 0) fail<ValueError>("a count of arguments is negative");
    const GivenArguments given{.positional = {values, static_cast<std::size_t>(positional_count)},
                               .keywords = {keywords, static_cast<std::size_t>(keyword_count)},
                               .keyword_values = values + positional_count};
    *overload = &core::bind(*required(op, "op"), given, args);
  });
}

OpdockStatus tensor_list(OpdockTensor* const* tensors, std::int32_t count, OpdockValue* out) {
  return guard([&] { *out = make_tensor_list(tensors, count); });
}

OpdockStatus set_discovery(std::int32_t enabled) {
  return guard([&] { Registry::Access()->set_discovery(enabled != 0); });
}

OpdockStatus load_plugin(const char* path) {
  return guard([&] { Registry::Access()->load(required(path, "path")); });
}

std::int32_t public_state(Plugin::State state) {
  if (state == Plugin::State::loaded) return OPDOCK_PLUGIN_LOADED;
  return state == Plugin::State::refused ? OPDOCK_PLUGIN_REFUSED : OPDOCK_PLUGIN_FOUND;
}

OpdockStatus list_plugins(std::int32_t load, OpdockPluginFn visit, void* context) {
  return guard([&] {
    // A copy, so that the callback runs without the lock.
    std::vector<std::pair<Plugin, std::string>> plugins;
    {
      const Registry::Access registry;
      for (const Plugin& plugin : registry->plugins(load != 0))
        plugins.emplace_back(plugin, registry->complaints_about(plugin));
    }
    for (const auto& [plugin, complaints] : plugins) {
      const OpdockPluginInfo info{.struct_size = sizeof(OpdockPluginInfo),
                                  .state = public_state(plugin.state),
                                  .name = plugin.manifest.name.c_str(),
                                  .version = plugin.manifest.version.c_str(),
                                  .path = plugin.path.c_str(),
                                  .reason = complaints.c_str(),
                                  .op_count = static_cast<std::int32_t>(plugin.ops.size()),
                                  .kernel_count = static_cast<std::int32_t>(plugin.kernels.size())};
      visit(context, &info);
    }
  });
}

OpdockStatus explain_op(const OpdockOp* op, OpdockDevice device, OpdockDType dtype, OpdockCandidateFn visit,
                        void* context) {
  const OpdockStatus status =
      guard([&] { explain(*required(op, "op"), device, checked_dtype(dtype), visit, context); });
  return status == OPDOCK_OK || op == nullptr ? status : blame(op->name, status);
}

OpdockStatus load_from_file(const char* path, const char* name, OpdockTensor** out) {
  return guard([&] { *out = load_tensor_file(required(path, "path"), name).release(); });
}

OpdockStatus list_in_file(const char* path, OpdockTextFn visit, void* context) {
  return guard([&] {
    for (const std::string& name : list_tensor_file(required(path, "path"))) visit(context, name.c_str());
  });
}

OpdockStatus save_to_file(const char* path, const char* const* names, OpdockTensor* const* tensors,
                          std::int32_t count) {
  return guard([&] {
    if (count < 0) fail<ValueError>("the count of tensors is negative");
    std::vector<NamedTensor> named;
    named.reserve(count);
    for (int index = 0; index < count; ++index) {
      named.push_back({.name = names != nullptr ? names[index] : nullptr,
                       .tensor = Tensor::borrow(required(required(tensors, "tensors")[index], "tensor"))});
    }
    save_tensor_file(required(path, "path"), named);
  });
}

constexpr OpdockApi kApi{
    .struct_size = sizeof(OpdockApi),
    .abi_version = OPDOCK_ABI_VERSION,
    .version = OPDOCK_VERSION,
    .error_message = error_message,
    .fail = record_error,
    .set_log = set_log,
    .tensor_empty = tensor_empty,
    .tensor_empty_like = tensor_empty_like,
    .tensor_wrap = tensor_wrap,
    .tensor_view = tensor_view,
    .tensor_retain = retain,
    .tensor_release = release,
    .from_dlpack = from_dlpack,
    .to_dlpack = to_dlpack,
    .find_device = find_device_by_name,
    .device_type_name = device_type_name,
    .find_op = find_op,
    .op_def = [](const OpdockOp* op) { return &op->def; },
    .next_overload = [](const OpdockOp* op) { return op->next_overload; },
    .list_ops = list_ops,
    .call = call,
    .bind = bind_arguments,
    .tensor_list = tensor_list,
    .value_release = [](OpdockValue* result) { release_value(*result); },
    .set_discovery = set_discovery,
    .load_plugin = load_plugin,
    .list_plugins = list_plugins,
    .explain = explain_op,
    .observe = [](OpdockCandidateFn notify, void* context) { guard([&] { set_observer({notify, context}); }); },
    .parallel_for = run_in_parallel,
    .num_threads = thread_count,
    .set_num_threads = [](std::int32_t count) { return guard([&] { set_thread_count(count); }); },
    .cpu_isa = cpu_isa,
    .set_cache_limit = set_cache_limit,
    .cached_bytes = cached_bytes,
    .load_tensor = load_from_file,
    .list_tensors = list_in_file,
    .save_tensors = save_to_file,
};

}  // namespace
}  // namespace opdock::core

extern "C" {
[[gnu::visibility("default")]] const OpdockApi* opdock_api = &opdock::core::kApi;
}

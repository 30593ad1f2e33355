// Loading and listing plugins.
#include <string>
#include <utility>
#include <vector>

#include "api/entries.hpp"
#include "table/registry.hpp"

namespace opdock::core::api {
namespace {

std::int32_t public_state(const Plugin& plugin) {
  const Plugin::State state = plugin.state;
  if (plugin.lacks_hardware) return OPDOCK_PLUGIN_UNAVAILABLE;
  if (state == Plugin::State::unloaded) return OPDOCK_PLUGIN_UNLOADED;
  if (state == Plugin::State::loaded) return OPDOCK_PLUGIN_LOADED;
  return state == Plugin::State::refused ? OPDOCK_PLUGIN_REFUSED : OPDOCK_PLUGIN_FOUND;
}

void free_caches_of(const Offer* withdrawn) {
  if (withdrawn == nullptr) return;
  for (const Cache& cache : withdrawn->caches) cache.def.empty(cache.def.context);
  for (const auto& type : withdrawn->devices) type->free_caches();
}

}  // namespace

OpdockStatus set_discovery(std::int32_t enabled) {
  return guard([&] { Registry::Access()->plugins().set_discovery(enabled != 0); });
}

OpdockStatus discover_plugins(const char* path) {
  return guard([&] { Registry::Access()->plugins().discover(required(path, "path")); });
}

OpdockStatus load_plugin(const char* path) {
  return guard([&] {
    const Offer* replaced = Registry::Access()->plugins().load(required(path, "path"));
    free_caches_of(replaced);
  });
}

OpdockStatus unload_plugin(const char* name) {
  return guard([&] {
    const Offer* withdrawn = Registry::Access()->plugins().unload(required(name, "name"));
    free_caches_of(withdrawn);
  });
}

OpdockStatus list_plugins(std::int32_t load, OpdockPluginFn visit, void* context) {
  return guard([&] {
    // A copy, so that the callback runs without the lock.
    std::vector<std::pair<Plugin, std::string>> plugins;
    {
      const Registry::Access registry;
      for (const Plugin& plugin : registry->plugins().all(load != 0)) {
        if (plugin.state != Plugin::State::replaced)
          plugins.emplace_back(plugin, registry->plugins().complaints_about(plugin));
      }
    }
    for (const auto& [plugin, complaints] : plugins) {
      const Offer* offer = plugin.state == Plugin::State::loaded ? plugin.offer : nullptr;
      const OpdockPluginInfo info{.struct_size = sizeof(OpdockPluginInfo),
                                  .state = public_state(plugin),
                                  .name = plugin.manifest.name.c_str(),
                                  .version = plugin.manifest.version.c_str(),
                                  .path = plugin.path.c_str(),
                                  .reason = complaints.c_str(),
                                  .op_count = offer ? static_cast<std::int32_t>(offer->ops.size()) : 0,
                                  .kernel_count = offer ? static_cast<std::int32_t>(offer->kernels.size()) : 0};
      visit(context, &info);
    }
  });
}

}  // namespace opdock::core::api

#include "table/offer.hpp"

#include <algorithm>
#include <cstring>
#include <exception>
#include <opdock/error.hpp>

#include "support/grown_struct.hpp"
#include "support/messages.hpp"

namespace opdock::core {
namespace {

class Collector : public OpdockRegistrar {
 public:
  explicit Collector(const Plugin& plugin)
      : OpdockRegistrar{.struct_size = sizeof(OpdockRegistrar),
                        .add_op = receive<OpdockOpDef>,
                        .add_kernel = receive<OpdockKernelDef>,
                        .add_device = receive<OpdockDeviceDef>,
                        .add_fuser = receive<OpdockFuserDef>,
                        .add_cache = receive<OpdockCacheDef>},
        plugin_(plugin) {}

  /// The first refusal counts even if the initialiser went on and returned OPDOCK_OK.
  std::unique_ptr<Offer> finish(OpdockStatus status) {
    if (first_failure_) std::rethrow_exception(first_failure_);
    if (status == OPDOCK_DEVICE_ERROR) throw DeviceError(error_message());
    if (status != OPDOCK_OK) throw_error(status, to_text("its initialiser failed: ", error_message()));
    // Families register in any order, and one may overload another's op.
    std::ranges::stable_partition(offer_.ops, [](const auto& op) { return op->name == op->def.name; });
    return std::make_unique<Offer>(std::move(offer_));
  }

 private:
  template <class Def>
  static OpdockStatus receive(OpdockRegistrar* registrar, const Def* def) noexcept {
    auto& self = static_cast<Collector&>(*registrar);
    try {
      if (def == nullptr) fail<PluginError>("it registered a null pointer");
      self.add(read_grown(def));
      return OPDOCK_OK;
    } catch (...) {
      if (!self.first_failure_) self.first_failure_ = std::current_exception();
      return detail::report_current_exception();
    }
  }

  void add(const OpdockOpDef& def) {
    auto op = std::make_unique<OpdockOp>(def, plugin_);
    const auto require_claim = [&](const char* name) {
      if (!plugin_.manifest.defines(name)) {
        fail<PluginError>("it defines '", name, "' outside the namespaces of its manifest");
      }
    };
    require_claim(def.name);
    for (const char* alias : op->aliases()) require_claim(alias);
    offer_.ops.push_back(std::move(op));
  }

  void add(const OpdockKernelDef& def) {
    auto kernel = std::make_unique<Kernel>(def, plugin_);
    if (!plugin_.manifest.serves(kernel->op_name(), kernel->device)) {
      fail<PluginError>("it has a kernel for ", kernel->op_name(), " on ", kernel->device,
                        ", which its manifest does not claim");
    }
    offer_.kernels.push_back(std::move(kernel));
  }

  void add(const OpdockDeviceDef& def) {
    auto type = std::make_unique<DeviceType>(def);
    if (!plugin_.manifest.claims_device(type->name())) {
      fail<PluginError>("it has the device '", type->name(), "', which its manifest does not claim");
    }
    offer_.devices.push_back(std::move(type));
  }

  void add(const OpdockFuserDef& def) {
    const Fuser& fuser = offer_.fusers.emplace_back(def, plugin_);
    if (!plugin_.manifest.claims_device(fuser.device)) {
      fail<PluginError>("it has a fuser for ", fuser.device, ", which its manifest does not claim");
    }
  }

  void add(const OpdockCacheDef& def) {
    if (def.name == nullptr || *def.name == '\0' || std::strchr(def.name, '.') != nullptr || def.unit == nullptr) {
      fail<PluginError>("a cache needs a name with no dot, and a unit");
    }
    if (def.limit == nullptr || def.set_limit == nullptr || def.empty == nullptr) {
      fail<PluginError>("its cache '", def.name, "' needs limit, set_limit and empty");
    }
    const std::string name = to_text(plugin_.manifest.name, ".", def.name);
    if (std::ranges::count(offer_.caches, name, &Cache::name) > 0)
      fail<PluginError>("two caches are named '", name, "'");
    offer_.caches.push_back({.name = name, .unit = def.unit, .def = def});
  }

  const Plugin& plugin_;
  Offer offer_;
  std::exception_ptr first_failure_;
};

}  // namespace

std::unique_ptr<Offer> collect_offer(const Plugin& plugin, PluginEntry entry) {
  Collector collector(plugin);
  record_error(OPDOCK_OK, nullptr);
  return collector.finish(guard([&] { return entry(opdock_api, &collector); }));
}

}  // namespace opdock::core

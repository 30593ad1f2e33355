#include "loader/offer.hpp"

#include <dlfcn.h>

#include <boost/dll/shared_library.hpp>
#include <exception>
#include <opdock/error.hpp>
#include <system_error>

#include "support/messages.hpp"
#include "table/grown_struct.hpp"

namespace opdock::core {
namespace {

constexpr const char* kEntryName = "opdock_plugin_entry";

class Collector : public OpdockRegistrar {
 public:
  explicit Collector(const Plugin& plugin)
      : OpdockRegistrar{.struct_size = sizeof(OpdockRegistrar),
                        .add_op = receive<OpdockOpDef>,
                        .add_kernel = receive<OpdockKernelDef>},
        plugin_(plugin) {}

  /// The first refusal counts even if the initialiser went on and returned OPDOCK_OK.
  Offer finish(OpdockStatus status) {
    if (first_failure_) std::rethrow_exception(first_failure_);
    if (status != OPDOCK_OK) throw_error(status, to_text("its initialiser failed: ", error_message()));
    return std::move(offer_);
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

  const Plugin& plugin_;
  Offer offer_;
  std::exception_ptr first_failure_;
};

}  // namespace

PluginEntry open_library(const std::filesystem::path& file) {
  namespace mode = boost::dll::load_mode;
  std::error_code error;
  const boost::dll::shared_library library(file, error, static_cast<mode::type>(RTLD_NOW | RTLD_LOCAL | RTLD_NODELETE));
  // Boost's own code for every failure is "Bad file descriptor".
  if (error) fail<PluginError>("the system cannot load it: ", dlerror());  // NOLINT(concurrency-mt-unsafe): per thread
  if (!library.has(kEntryName)) fail<PluginError>("it has a manifest but does not export ", kEntryName);
  return library.get<OpdockStatus(const OpdockApi*, OpdockRegistrar*)>(kEntryName);
}

Offer collect_offer(const Plugin& plugin, PluginEntry entry) {
  Collector collector(plugin);
  record_error(OPDOCK_OK, nullptr);
  return collector.finish(guard([&] { return entry(opdock_api, &collector); }));
}

}  // namespace opdock::core

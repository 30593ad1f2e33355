#include "table/routes.hpp"

#include <algorithm>
#include <iterator>
#include <memory>
#include <optional>
#include <string_view>
#include <unordered_set>

#include "device/types.hpp"
#include "table/registry.hpp"

namespace opdock::core {
namespace {

/// Ranks the candidates of one op on one device type, for one layout. It holds the registry's lock.
class Resolver {
 public:
  Resolver(const OpdockOp& op, std::int32_t device_type, TensorLayout layout, bool with_unloaded = false)
      : op_(op),
        with_unloaded_(with_unloaded),
        on_cpu_(device_type == OPDOCK_DEVICE_CPU),
        device_(device_type_name(device_type)),
        kernels_(registry_->kernels_for(op, device_, with_unloaded)) {
    std::erase_if(kernels_,
                  [&](const Kernel* kernel) { return (kernel->layouts & layout_bit(static_cast<int>(layout))) == 0; });
  }

  /// Kernels by priority, then those for the wider dtype, then the decomposition, then the CPU.
  Route rank(DType dtype, std::vector<Rejection>* rejections = nullptr) {
    Route route;
    rejections_ = rejections;
    if (!op_.dtypes().contains(dtype)) return route;
    add_kernels(dtype, route);
    if (is_half(dtype) && !op_.is_copy) add_kernels(widened(dtype), route);
    if (op_.def.decompose != nullptr) add_decomposition(widened(dtype), route);
    if (!on_cpu_ && (route.candidates.empty() || route.candidates.back().kernel != nullptr)) {
      route.candidates.push_back(
          {.kernel = nullptr, .dtype = dtype, .known_arguments = op_.def.arg_count, .falls_back = true});
    }

    const bool promoted = op_.is(OPDOCK_OP_PROMOTES_TO_FLOAT) && category(dtype) < Category::floating;
    if (!route.candidates.empty() && !promoted) {
      const Candidate& first = route.candidates.front();
      route.is_direct = first.kernel != nullptr && first.known_arguments == op_.def.arg_count && first.dtype == dtype;
      if (route.is_direct) {
        route.direct_block = first.kernel->block;
        route.direct_copy = first.kernel->copy;
      }
    }
    return route;
  }

 private:
  bool takes_every_call(const Candidate& candidate) const {
    return candidate.kernel != nullptr && candidate.kernel->run == nullptr &&
           candidate.known_arguments == op_.def.arg_count;
  }

  void reject(const Candidate& candidate, std::string reason) {
    if (rejections_ != nullptr) rejections_->push_back({.candidate = candidate, .reason = std::move(reason)});
  }

  /// True, after rejecting `candidate`, if no call can get past those already in `route`.
  bool reject_if_shadowed(const Candidate& candidate, const Route& route) {
    if (route.candidates.empty() || !takes_every_call(route.candidates.back())) return false;
    if (rejections_ == nullptr) return true;
    const Kernel& winner = *route.candidates.back().kernel;
    reject(candidate, to_text("the kernel of '", winner.plugin->manifest.name, "' (priority ", winner.priority,
                              ") comes first and never declines"));
    return true;
  }

  void add_kernels(DType dtype, Route& route) {
    for (const Kernel* kernel : kernels_) {
      if (!kernel->dtypes.contains(dtype)) continue;
      const std::optional<int> known = kernel->known_arguments(op_);
      const Candidate candidate{.kernel = kernel, .dtype = dtype, .known_arguments = known.value_or(0)};
      if (!known) {
        reject(candidate, kernel->describe_mismatch(op_));
      } else if (!reject_if_shadowed(candidate, route)) {
        route.candidates.push_back(candidate);
      }
    }
  }

  void add_decomposition(DType dtype, Route& route) {
    const Candidate candidate{.kernel = nullptr, .dtype = dtype, .known_arguments = op_.def.arg_count};
    if (reject_if_shadowed(candidate, route)) return;
    if (const std::optional<std::string_view> missing = find_missing_leaf(dtype)) {
      reject(candidate, to_text("it needs ", *missing, ", which has no ", dtype, " kernel on ", device_));
    } else {
      route.candidates.push_back(candidate);
    }
  }

  /// An op that does not accept `dtype` is called in some other, so any kernel of it counts.
  bool is_native(const OpdockOp& op, DType dtype) {
    return std::ranges::any_of(registry_->kernels_for(op, device_, with_unloaded_), [&](const Kernel* kernel) {
      return (kernel->dtypes.contains(dtype) || !op.dtypes().contains(dtype)) && kernel->known_arguments(op);
    });
  }

  /// Depth first, with no recursion, since a plugin decides how long a chain of uses is.
  std::optional<std::string_view> find_missing_leaf(DType dtype) {
    std::unordered_set<const OpdockOp*> visited;
    std::vector<const char*> pending;
    std::ranges::reverse_copy(op_.uses(), std::back_inserter(pending));
    while (!pending.empty()) {
      const char* name = pending.back();
      pending.pop_back();
      const OpdockOp* used = registry_->find(name);
      if (used == nullptr) return name;
      if (!visited.insert(used).second || is_native(*used, dtype)) continue;
      if (used->def.decompose == nullptr) return name;
      std::ranges::reverse_copy(used->uses(), std::back_inserter(pending));
    }
    return std::nullopt;
  }

  Registry::Access registry_;
  const OpdockOp& op_;
  bool with_unloaded_;
  bool on_cpu_;
  std::string_view device_;
  std::vector<const Kernel*> kernels_;
  std::vector<Rejection>* rejections_ = nullptr;
};

/// Takes `routes` unless an equal node is there. Most changes of plugins leave most as they were, so memory stays flat.
const Routes& keep(const OpdockOp& op, std::unique_ptr<Routes>& routes) {
  auto& published = op.published_routes;
  const auto equal = std::ranges::find_if(published, [&](const auto& earlier) { return *earlier == *routes; });
  return equal != published.end() ? **equal : *published.emplace_back(std::move(routes));
}

}  // namespace

const Routes& resolve_routes(const OpdockOp& op, std::int32_t device_type, TensorLayout layout) {
  Resolver resolver(op, device_type, layout);
  if (const Routes* resolved_meanwhile = published_routes(op, device_type, layout)) return *resolved_meanwhile;

  auto routes = std::make_unique<Routes>();
  routes->device_type = device_type;
  routes->layout = layout;
  for (int dtype = 0; dtype < kDTypeCount; ++dtype) routes->by_dtype[dtype] = resolver.rank(static_cast<DType>(dtype));
  routes->next = op.routes.load(std::memory_order_relaxed);

  const Routes& node = keep(op, routes);
  op.routes.store(&node, std::memory_order_release);
  return node;
}

const Route& route_with_unloaded(const OpdockOp& op, Device device, DType dtype, TensorLayout layout) {
  Resolver resolver(op, device.type, layout, true);
  auto routes = std::make_unique<Routes>(device.type, layout);
  routes->by_dtype[to_c(dtype)] = resolver.rank(dtype);
  return keep(op, routes).by_dtype[to_c(dtype)];
}

std::vector<Rejection> rejections_for(const OpdockOp& op, Device device, DType dtype, TensorLayout layout) {
  std::vector<Rejection> rejections;
  Resolver(op, device.type, layout).rank(dtype, &rejections);
  return rejections;
}

std::string describe_rejections(const OpdockOp& op, Device device, DType dtype, TensorLayout layout) {
  std::string text;
  for (const Rejection& rejection : rejections_for(op, device, dtype, layout)) {
    text += (rejection.candidate.kernel == nullptr ? "; the decomposition cannot: " : "; ") + rejection.reason;
  }
  return text;
}

}  // namespace opdock::core

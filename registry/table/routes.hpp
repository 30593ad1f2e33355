// For each op, device type, layout and dtype: the ways to serve a call, in the order tried.
#pragma once

#include <array>
#include <cstdint>
#include <opdock/tensor.hpp>
#include <string>
#include <vector>

#include "table/kernel.hpp"
#include "table/op.hpp"

namespace opdock::core {

struct Candidate {
  const Kernel* kernel;  ///< null for the decomposition and the fallback
  DType dtype;           ///< in which it computes
  int known_arguments;   ///< it serves only calls that leave the later ones at their defaults
  bool falls_back = false;

  bool operator==(const Candidate&) const = default;
};

struct Route {
  /// Whether the first candidate is a kernel for this very dtype, and operands of this dtype need no promotion.
  bool is_direct = false;
  OpdockBlockFn direct_block = nullptr;    ///< that kernel, if it is a block
  OpdockTileCopyFn direct_copy = nullptr;  ///< likewise, for `copy_`
  std::vector<Candidate> candidates;

  bool operator==(const Route&) const = default;
};

/// Never changed or freed once published.
struct Routes {
  std::int32_t device_type;
  TensorLayout layout;
  const Routes* next;
  std::array<Route, kDTypeCount> by_dtype;

  bool operator==(const Routes&) const = default;
};

/// Null if they have not been worked out since the plugins last changed.
inline const Routes* published_routes(const OpdockOp& op, std::int32_t device_type,
                                      TensorLayout layout = TensorLayout::strided) {
  const Routes* routes = op.routes.load(std::memory_order_acquire);
  while (routes != nullptr && (routes->device_type != device_type || routes->layout != layout)) {
    routes = routes->next;
  }
  return routes;
}

const Routes& resolve_routes(const OpdockOp& op, std::int32_t device_type, TensorLayout layout);

/// While this lives, the thread is replaying a plan, whose kernels may call ops that only an unloaded plugin serves.
class UnloadedKernelsAllowed {
 public:
  UnloadedKernelsAllowed() { ++depth; }
  UnloadedKernelsAllowed(const UnloadedKernelsAllowed&) = delete;
  UnloadedKernelsAllowed& operator=(const UnloadedKernelsAllowed&) = delete;
  ~UnloadedKernelsAllowed() { --depth; }

  [[gnu::tls_model("initial-exec")]] static inline constinit thread_local int depth = 0;
};

/// The route as it would be with those plugins loaded. It is worked out anew for each call.
[[gnu::cold]] const Route& route_with_unloaded(const OpdockOp& op, Device device, DType dtype, TensorLayout layout);

inline const Route& route_for(const OpdockOp& op, Device device, DType dtype,
                              TensorLayout layout = TensorLayout::strided) {
  const Routes* routes = published_routes(op, device.type, layout);
  const Route& route = (routes != nullptr ? *routes : resolve_routes(op, device.type, layout)).by_dtype[to_c(dtype)];
  const bool is_orphaned = route.candidates.empty() && UnloadedKernelsAllowed::depth > 0;
  return is_orphaned ? route_with_unloaded(op, device, dtype, layout) : route;
}

/// A way to serve an op that exists, but is never tried.
struct Rejection {
  Candidate candidate;
  std::string reason;
};

std::vector<Rejection> rejections_for(const OpdockOp& op, Device device, DType dtype, TensorLayout layout);

/// Their reasons, each after a semicolon.
std::string describe_rejections(const OpdockOp& op, Device device, DType dtype, TensorLayout layout);

}  // namespace opdock::core

#include "dispatch/report.hpp"

#include <algorithm>
#include <deque>
#include <opdock/sparse.hpp>
#include <optional>
#include <string>

#include "device/types.hpp"
#include "dispatch/inference.hpp"
#include "dispatch/watch.hpp"
#include "table/registry.hpp"

namespace opdock::core {
namespace {

Candidate composition(const OpdockOp& op, DType dtype) {
  return {.kernel = nullptr, .dtype = dtype, .known_arguments = op.def.arg_count};
}

std::string why_behind(const Candidate& candidate, const Candidate& ahead) {
  const std::string chance = to_text("; it serves the calls that '", ahead.kernel->plugin->manifest.name, "' declines");
  if (candidate.falls_back) return "the CPU comes last" + chance;
  if (candidate.kernel == nullptr) return "kernels come before the decomposition" + chance;
  if (candidate.dtype != ahead.dtype) return to_text("kernels for ", ahead.dtype, " itself come first", chance);
  return to_text("its priority ", candidate.kernel->priority, " is below ", ahead.kernel->priority, chance);
}

}  // namespace

constinit std::atomic<const Observer*> current_observer{nullptr};

OpdockCandidateInfo describe_candidate(const OpdockOp& op, const Candidate& candidate, DType dtype, int rank,
                                       const char* reason) {
  OpdockCandidateInfo info{.struct_size = sizeof(OpdockCandidateInfo),
                           .route = op.is(OPDOCK_OP_COMPOSITE) ? OPDOCK_ROUTE_COMPOSITE : OPDOCK_ROUTE_DECOMPOSED,
                           .plugin = op.plugin->manifest.name.c_str(),
                           .variant = "",
                           .priority = 0,
                           .dtype = to_c(candidate.dtype),
                           .rank = rank,
                           .reason = reason};
  if (candidate.falls_back) info.route = OPDOCK_ROUTE_FALLBACK;
  if (const Kernel* kernel = candidate.kernel) {
    info.route = candidate.dtype == dtype ? OPDOCK_ROUTE_KERNEL : OPDOCK_ROUTE_WIDENED;
    info.plugin = kernel->plugin->manifest.name.c_str();
    info.variant = kernel->variant.c_str();
    info.priority = kernel->priority;
  }
  return info;
}

void explain(const OpdockOp& op, Device device, DType dtype, TensorLayout layout, OpdockCandidateFn visit,
             void* context) {
  check_device(device);
  if ((op.layouts & layout_bit(static_cast<int>(layout))) == 0) {
    fail<TypeError>(op.def.name, op.def.signature, " takes no ", layout, " tensor");
  }
  if (op.is(OPDOCK_OP_PROMOTES_TO_FLOAT) && category(dtype) < Category::floating) dtype = DType::float32;
  const auto show = [&](const Candidate& candidate, int rank, const std::string& reason) {
    const OpdockCandidateInfo info = describe_candidate(op, candidate, dtype, rank, reason.c_str());
    visit(context, &op, &info);
  };
  if (op.is(OPDOCK_OP_COMPOSITE)) {
    show(composition(op, dtype), 0, "");
    return;
  }
  if (!op.dtypes().contains(dtype)) refuse_dtype(op, dtype);
  if (device.is_meta()) return;

  const std::vector<Candidate>& ranked = route_for(op, device, dtype, layout).candidates;
  for (int rank = 0; rank < std::ssize(ranked); ++rank) {
    show(ranked[rank], rank, rank == 0 ? "" : why_behind(ranked[rank], ranked[rank - 1]));
  }
  for (const Rejection& rejection : rejections_for(op, device, dtype, layout)) {
    show(rejection.candidate, -1, rejection.reason);
  }
}

void set_observer(Observer observer) {
  const Registry::Access lock;
  // Kept for good, since a call on another thread may still be reading one.
  static auto& known = *new std::deque<Observer>;
  const auto found = std::ranges::find(known, observer);
  const Observer* kept = found != known.end() ? &*found : &known.emplace_back(observer);
  static auto& watcher = *new std::optional<Watcher>;
  if (observer.notify == nullptr) {
    watcher.reset();
  } else if (!watcher) {
    watcher.emplace();
  }
  current_observer.store(observer.notify != nullptr ? kept : nullptr, std::memory_order_release);
}

void report_served(const OpdockOp& op, const Candidate& candidate, DType dtype, int rank) {
  const Observer* observer = current_observer.load(std::memory_order_acquire);
  if (observer == nullptr) return;
  const OpdockCandidateInfo info =
      describe_candidate(op, candidate, dtype, rank, rank == 0 ? "" : "those before it declined");
  observer->notify(observer->context, &op, &info);
}

void report_composed(const OpdockOp& op, DType dtype) { report_served(op, composition(op, dtype), dtype, 0); }

}  // namespace opdock::core

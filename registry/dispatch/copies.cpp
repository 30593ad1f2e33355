#include "dispatch/copies.hpp"

#include <algorithm>
#include <array>
#include <opdock/op.hpp>

#include "device/types.hpp"
#include "dispatch/fallback_log.hpp"
#include "dispatch/kernel_call.hpp"
#include "dispatch/staging.hpp"
#include "hooks/capture.hpp"
#include "hooks/trace.hpp"
#include "loop/loop.hpp"
#include "tensor/layout.hpp"
#include "tensor/record.hpp"
#include "tensor/transfer.hpp"

namespace opdock::core {
namespace {

/// With no kernel, a copy within a device goes run by run if the runs are this long, and else through the CPU.
constexpr std::int64_t kShortestRunBytes = 256;

constinit Op copy_op(kCopyOp);

Tensor broadcast_view(const Tensor& source, const Tensor& target) {
  if (source.shape() == target.shape()) return source;
  return source.as_strided(target.shape(), broadcast_strides(source, target.shape()));
}

const Candidate& first_way_to_copy(const Tensor& target) {
  return route_for(*copy_op.handle(), target.device(), target.dtype()).candidates.front();
}

/// The two have one shape and device, or `source` is a host scalar. A kernel serves a copy between any two of its
/// dtypes.
bool copy_by_kernel(const Tensor& target, const Tensor& source) {
  const OpdockOp& op = *copy_op.handle();
  const std::array<OpdockValue, 2> args{Value(target), Value(source)};
  return std::ranges::any_of(route_for(op, target.device(), target.dtype()).candidates, [&](const Candidate& way) {
    return way.kernel != nullptr && way.kernel->dtypes.contains(source.dtype()) &&
           (!source.device().is_cpu() || takes_host_scalars(way)) &&
           takes_layout(way.kernel->takes, OPDOCK_TAKES_STRIDED_RESULTS, target) &&
           takes_layout(way.kernel->takes, OPDOCK_TAKES_STRIDED_ARGS, source) &&
           run_kernel(op, way, target.device(), args.data(), nullptr);
  });
}

/// Converts and lays out on the CPU. A target with gaps is written run by run, since the gaps may be another thread's.
void pack_and_upload(const Tensor& target, const OpdockValue& source) {
  const Tensor packed = allocate_tensor(target.shape(), target.dtype(), kCpu, target.handle());
  run_copy(packed, source);
  Runs(target, packed).transfer(false);
}

void upload(const Tensor& target, const OpdockValue& source) {
  if (is_host_scalar(source) && takes_host_scalars(first_way_to_copy(target)) &&
      copy_by_kernel(target, host_scalar(source, target.dtype()))) {
    return;
  }
  const Tensor* const tensor = source.kind == OPDOCK_VALUE_TENSOR ? &read<Tensor>(source) : nullptr;
  if (tensor != nullptr && is_one_run(target, *tensor)) {
    Runs(target, *tensor).transfer(true);
    return;
  }
  const bool spreads = (tensor != nullptr ? tensor->numel() : 1) < target.numel() || !is_one_run(target, target);
  if (spreads && first_way_to_copy(target).kernel != nullptr) {
    const Tensor compact =
        allocate_tensor(tensor != nullptr ? tensor->shape() : IntSpan(), target.dtype(), target.device());
    pack_and_upload(compact, source);
    if (copy_by_kernel(target, broadcast_view(compact, target))) return;
  }
  pack_and_upload(target, source);
}

void copy_within_device(const Tensor& target, const Tensor& source) {
  const Tensor spread = broadcast_view(source, target);
  if (!is_one_run(target, spread) && copy_by_kernel(target, spread)) return;
  if (target.dtype() == source.dtype()) {
    const Runs runs(target, spread);
    if (runs.count() == 1 || runs.bytes_each() >= kShortestRunBytes) {
      runs.transfer(false);
      return;
    }
  }
  const FallbackScope counted(*copy_op.handle(), target.device(), target.dtype());
  pack_and_upload(target, Value(download(source)));
}

[[gnu::noinline]] void copy_from_device(const Tensor& target, const Tensor& source) {
  if (source.device().is_meta()) fail<DeviceError>("a tensor on meta has no data to copy");
  if (source.device() == target.device()) {
    copy_within_device(target, source);
  } else if (target.device().is_cpu() && is_one_run(target, source)) {
    Runs(target, source).transfer(true);
  } else if (are_peers(target.device(), source.device()) && is_one_run(target, source)) {
    copy_between_peers(target, source);
  } else {
    copy_into(target, Value(download(source)));
  }
}

}  // namespace

void copy_into(const Tensor& target, const OpdockValue& source) {
  if (target.device().is_meta() || target.numel() == 0) return;
  OptionalSpan span;
  if (is_tracing()) begin_copy(span, target, source);
  if (recording != nullptr) {
    record_copy(target, source);
  } else if (source.kind == OPDOCK_VALUE_TENSOR && !read<Tensor>(source).device().is_cpu()) {
    copy_from_device(target, read<Tensor>(source));
  } else if (target.device().is_cpu()) {
    run_copy(target, source);
  } else {
    upload(target, source);
  }
}

void copy_safely(const Tensor& target, const OpdockValue& source) {
  if (source.kind != OPDOCK_VALUE_TENSOR || !may_overlap(target, read<Tensor>(source))) {
    copy_into(target, source);
  } else if (const Tensor& original = read<Tensor>(source); !is_same_view(target, original)) {
    const Tensor snapshot = allocate_tensor(original.shape(), original.dtype(), original.device(), original.handle());
    copy_into(snapshot, source);
    copy_into(target, Value(snapshot));
  }
}

void copy_without_waiting(const Tensor& target, const Tensor& source) {
  const bool crosses = (target.device().is_cpu() && is_accelerator(source.device())) ||
                       (is_accelerator(target.device()) && source.device().is_cpu());
  const bool is_real = capturing == nullptr && !target.is_placeholder() && !source.is_placeholder();
  if (crosses && is_real && is_writable(*target.handle()) && !source.is_sparse() && is_one_run(target, source)) {
    Runs(target, source).transfer(false);
  } else {
    copy_op.call({target, source});
  }
}

}  // namespace opdock::core

// Convolutions through cuDNN, where its headers were at hand for the build and its library is at run time.
#include "library/convolve.hpp"

#include "plan_caches.hpp"

#if __has_include(<cudnn_graph.h>)

#include <array>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <opdock/lru_cache.hpp>
#include <optional>
#include <vector>

#include "cudnn_plan.hpp"

namespace opdock::gpu {
namespace {

constexpr std::size_t kWorkspaceAlignment = 256;

/// All that a plan depends on.
std::vector<std::int64_t> key_of(const VendorConvolution& call) {
  std::vector<std::int64_t> key{call.input.device().index, to_c(call.input.dtype()), call.transposed ? 1 : 0,
                                call.adds ? 1 : 0};
  for (const WindowAxis& axis : call.window.axes)
    key.insert(key.end(), {axis.stride, axis.dilation, axis.before, axis.after});
  for (const Tensor* tensor : {&call.input, &call.weight, &call.result}) {
    for (const IntSpan list : {tensor->shape(), tensor->strides()}) key.insert(key.end(), list.begin(), list.end());
  }
  return key;
}

auto& plans() {
  static auto& cache = *new LruCache<std::vector<std::int64_t>, std::optional<CudnnPlan>>(kMostPlans);
  return cache;
}

/// cuDNN on one device, which must be the current one. Threads take turns with it.
class Session {
 public:
  /// It lasts as long as the process.
  static Session& on(Device device) {
    static std::mutex mutex;
    static auto& sessions = *new std::map<int, Session>;
    const std::scoped_lock lock(mutex);
    return sessions[device.index];
  }

  /// A cuDNN that was built for another CUDA, or not for this GPU, cannot start.
  Session() : started_(library_.create(&handle_) == CUDNN_STATUS_SUCCESS) {}

  bool has_started() const { return started_; }

  bool convolve(const Queue& queue, const VendorConvolution& call) {
    const std::scoped_lock lock(mutex_);
    library_.check(library_.set_stream(handle_, static_cast<cudaStream_t>(queue.stream())), "choosing a stream");
    const auto plan = plans().find_or_make(key_of(call), [&] { return CudnnPlan::find(handle_, call); });
    return plan && run(queue, *plan, call);
  }

 private:
  bool run(const Queue& queue, const CudnnPlan& plan, const VendorConvolution& call) const {
    // The device's allocator gives this memory to no other stream before the convolution is done.
    std::size_t room = plan.workspace_bytes + kWorkspaceAlignment;
    const Tensor scratch = queue.scratch({static_cast<std::int64_t>(room)}, DType::uint8);
    void* workspace = scratch.raw_data();
    std::align(kWorkspaceAlignment, plan.workspace_bytes, workspace, room);

    const std::array pointers{call.input.raw_data(), call.weight.raw_data(), call.result.raw_data()};
    const Descriptor operands = Descriptor(CUDNN_BACKEND_VARIANT_PACK_DESCRIPTOR)
                                    .set_list<std::int64_t>(CUDNN_ATTR_VARIANT_PACK_UNIQUE_IDS, kTensorIds)
                                    .set_list<void*>(CUDNN_ATTR_VARIANT_PACK_DATA_POINTERS, pointers)
                                    .set(CUDNN_ATTR_VARIANT_PACK_WORKSPACE, workspace)
                                    .finalize();
    if (!operands.is_accepted()) return false;
    library_.check(library_.execute(handle_, plan.execution.handle(), operands.handle()), "a convolution");
    return true;
  }

  const Cudnn& library_ = *Cudnn::get();
  cudnnHandle_t handle_ = nullptr;
  bool started_;
  std::mutex mutex_;
};

}  // namespace

void add_convolution_plans(Registrar& registrar) {
  add_cache(registrar, cache_def("convolutions", "entries", plans()));
}

bool has_convolution(const Queue& queue) {
  return Cudnn::get() != nullptr && Session::on(queue.device()).has_started();
}

bool convolve(const Queue& queue, const VendorConvolution& call) {
  return Session::on(queue.device()).convolve(queue, call);
}

}  // namespace opdock::gpu

#else

void opdock::gpu::add_convolution_plans(Registrar& /*registrar*/) {}
bool opdock::gpu::has_convolution(const Queue& /*queue*/) { return false; }
bool opdock::gpu::convolve(const Queue& /*queue*/, const VendorConvolution& /*call*/) { return false; }

#endif

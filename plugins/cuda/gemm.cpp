// Matrix products through cuBLASLt. The descriptors and the algorithm of the latest shapes are remembered.
#include "library/gemm.hpp"

#include <cuComplex.h>

#include <array>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <map>
#include <memory>
#include <mutex>
#include <opdock/lru_cache.hpp>

#include "cublas_lt.hpp"
#include "gemm_descriptors.hpp"
#include "plan_caches.hpp"

namespace opdock::gpu {
namespace {

constexpr std::size_t kWorkspaceAlignment = 256;

/// One for each device, which must be the current one. Threads may share it, and it lasts as long as the process.
cublasLtHandle_t handle_for(const CublasLt& library, int device) {
  static std::mutex mutex;
  static std::map<int, cublasLtHandle_t> handles;
  const std::scoped_lock lock(mutex);
  if (!handles.contains(device)) {
    cublasLtHandle_t handle = nullptr;
    library.check(library.create(&handle), "starting");
    handles[device] = handle;
  }
  return handles[device];
}

/// In CUDA's own types, whose alignment the library relies on. A real factor is read from the start of a complex one.
class Factor {
 public:
  explicit Factor(std::complex<double> value)
      : long_{value.real(), value.imag()}, short_(cuComplexDoubleToFloat(long_)) {}

  const void* as(DType dtype) const {
    return real_part(dtype) == DType::float64 ? static_cast<const void*>(&long_) : &short_;
  }

 private:
  cuDoubleComplex long_;
  cuFloatComplex short_;
};

class Plan {
 public:
  Plan(const CublasLt& library, int device, const Gemm& call)
      : library_(library), handle_(handle_for(library, device)), described_(library, call) {
    int count = 0;
    const cublasStatus_t status =
        library.find_algorithms(handle_, &described_.operation, &described_.a, &described_.b, &described_.c,
                                &described_.d, &described_.preference, 1, &best_, &count);
    if (status != CUBLAS_STATUS_NOT_SUPPORTED && status != CUBLAS_STATUS_INVALID_VALUE) {
      library.check(status, "choosing an algorithm");
    }
    found_ = status == CUBLAS_STATUS_SUCCESS && count > 0 && best_.state == CUBLAS_STATUS_SUCCESS;
  }

  bool run(const Queue& queue, const Gemm& call) {
    if (!found_) return false;
    // The device's allocator gives this memory to no other stream before the product is done.
    Tensor scratch;
    void* workspace = nullptr;
    if (best_.workspaceSize > 0) {
      std::size_t room = best_.workspaceSize + kWorkspaceAlignment;
      scratch = queue.scratch({static_cast<std::int64_t>(room)}, DType::uint8);
      workspace = scratch.raw_data();
      std::align(kWorkspaceAlignment, best_.workspaceSize, workspace, room);
    }
    const std::scoped_lock lock(mutex_);
    if (call.bias != nullptr) described_.set_bias(call.bias);

    const Factor alpha(call.alpha);
    const Factor beta(call.beta);
    const cublasStatus_t status = library_.multiply(
        handle_, &described_.operation, alpha.as(call.dtype), call.a.data, &described_.a, call.b.data, &described_.b,
        beta.as(call.dtype), call.c.data, &described_.c, const_cast<void*>(call.d.data), &described_.d, &best_.algo,
        workspace, best_.workspaceSize, static_cast<cudaStream_t>(queue.stream()));
    if (status == CUBLAS_STATUS_NOT_SUPPORTED) return false;
    library_.check(status, "a product");
    return true;
  }

 private:
  const CublasLt& library_;
  cublasLtHandle_t handle_;
  std::mutex mutex_;  ///< for the bias in `described_`
  GemmDescriptors described_;
  cublasLtMatmulHeuristicResult_t best_{};
  bool found_ = false;
};

/// All that a plan depends on.
using Key = std::array<std::int64_t, 19>;

Key key_of(int device, const Gemm& call) {
  Key key{device, to_c(call.dtype), call.rows, call.columns, call.depth, call.batch, call.bias != nullptr ? 1 : 0};
  std::size_t next = 7;
  for (const GemmMatrix* matrix : {&call.a, &call.b, &call.c, &call.d}) {
    key[next++] = matrix->transposed ? -matrix->leading : matrix->leading;
    key[next++] = matrix->batch_stride;
    key[next++] = alignment_of(*matrix, call.dtype);
  }
  return key;
}

auto& plans() {
  static auto& cache = *new LruCache<Key, std::shared_ptr<Plan>>(kMostPlans);
  return cache;
}

}  // namespace

void add_product_plans(Registrar& registrar) { add_cache(registrar, cache_def("products", "entries", plans())); }

bool has_gemm(const Queue& /*queue*/, DType dtype) {
  return category(dtype) >= Category::floating && CublasLt::get() != nullptr;
}

bool gemm(const Queue& queue, const Gemm& call) {
  if (!is_aligned_enough(call)) return false;
  const int device = queue.device().index;
  const auto make = [&] { return std::make_shared<Plan>(*CublasLt::get(), device, call); };
  return plans().find_or_make(key_of(device, call), make)->run(queue, call);
}

}  // namespace opdock::gpu

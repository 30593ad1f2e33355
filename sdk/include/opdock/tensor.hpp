// The C++ handle of a tensor.
#pragma once

#include <cstdint>
#include <opdock/device.hpp>
#include <opdock/dims.hpp>
#include <opdock/dtype.hpp>
#include <opdock/error.hpp>
#include <utility>

namespace opdock {

enum class TensorLayout : std::uint8_t {
  strided = OPDOCK_LAYOUT_STRIDED,
  csr = OPDOCK_LAYOUT_CSR,
  coo = OPDOCK_LAYOUT_COO
};

/// A counted reference to a strided or sparse tensor. Copies share the elements, and `const` does not protect them.
/// It is exactly one pointer, so that a borrowed `OpdockTensor*` can be read in place as a `const Tensor&`.
class [[gnu::may_alias]] Tensor {
 public:
  /// No tensor: it is not `defined()`, and is None as an argument.
  Tensor() = default;
  Tensor(const Tensor& other) : handle_(other.handle_) {
    if (handle_ != nullptr) opdock_api->tensor_retain(handle_);
  }
  Tensor(Tensor&& other) noexcept : handle_(other.release()) {}
  Tensor& operator=(Tensor other) noexcept {
    std::swap(handle_, other.handle_);
    return *this;
  }
  ~Tensor() {
    if (handle_ != nullptr) opdock_api->tensor_release(handle_);
  }

  /// Takes over a reference from the C API.
  static Tensor adopt(OpdockTensor* handle) {
    Tensor tensor;
    tensor.handle_ = handle;
    return tensor;
  }
  /// Reads the variable `handle` as a Tensor, for as long as that variable lives.
  static const Tensor& borrow(OpdockTensor* const& handle) { return reinterpret_cast<const Tensor&>(handle); }

  /// A contiguous tensor whose elements are not set.
  static Tensor allocate(IntSpan shape, DType dtype, Device device = kCpu) {
    Tensor tensor;
    check(opdock_api->tensor_empty(shape.data(), shape.rank(), to_c(dtype), device, &tensor.handle_));
    return tensor;
  }

  /// Likewise with this tensor's shape and order of strides.
  Tensor allocate_like(DType element, Device on) const {
    Tensor tensor;
    check(opdock_api->tensor_empty_like(handle_, to_c(element), on, &tensor.handle_));
    return tensor;
  }

  /// A view of the same memory that starts `offset` elements further on.
  Tensor as_strided(IntSpan shape, IntSpan strides, std::int64_t offset = 0) const {
    return as_strided(shape, strides, offset, dtype());
  }
  Tensor as_strided(IntSpan shape, IntSpan strides, std::int64_t offset, DType element) const {
    if (shape.size() != strides.size()) fail<ValueError>("the shape ", shape, " does not match the strides ", strides);
    Tensor view;
    check(opdock_api->tensor_view(handle_, shape.data(), strides.data(), shape.rank(), offset, to_c(element),
                                  &view.handle_));
    return view;
  }

  bool defined() const { return handle_ != nullptr; }
  OpdockTensor* handle() const { return handle_; }
  /// Hands the reference to the caller.
  OpdockTensor* release() { return std::exchange(handle_, nullptr); }

  int ndim() const { return handle_->ndim; }
  std::int64_t numel() const { return handle_->numel; }
  IntSpan shape() const { return {handle_->shape, static_cast<std::size_t>(ndim())}; }
  /// In elements; may be zero or negative.
  IntSpan strides() const { return {handle_->strides, static_cast<std::size_t>(ndim())}; }
  /// A negative `dim` counts from the end. A 0-d tensor answers as if its shape were [1].
  std::int64_t size(std::int64_t dim) const {
    dim = wrap_dim(dim, ndim());
    return ndim() == 0 ? 1 : handle_->shape[dim];
  }
  std::int64_t stride(std::int64_t dim) const {
    dim = wrap_dim(dim, ndim());
    return ndim() == 0 ? 1 : handle_->strides[dim];
  }
  DType dtype() const { return static_cast<DType>(handle_->dtype); }
  Device device() const { return handle_->device; }
  bool is_contiguous() const { return (handle_->flags & OPDOCK_TENSOR_CONTIGUOUS) != 0; }
  bool is_read_only() const { return opdock_api->tensor_is_writable(handle_) == 0; }
  TensorLayout layout() const { return static_cast<TensorLayout>(handle_->layout); }
  bool is_sparse() const { return layout() != TensorLayout::strided; }

  /// The parts of a sparse tensor (see OpdockSparseParts), which last as long as it does.
  const Tensor& values() const { return borrow(parts(is_sparse(), "sparse").values); }
  const Tensor& crow_indices() const { return borrow(parts(layout() == TensorLayout::csr, "CSR").row_starts); }
  const Tensor& col_indices() const { return borrow(parts(layout() == TensorLayout::csr, "CSR").indices); }
  const Tensor& indices() const { return borrow(parts(layout() == TensorLayout::coo, "COO").indices); }
  std::int64_t nnz() const { return values().numel(); }

  /// Whether it stands for a tensor in a capture, and has no elements.
  bool is_placeholder() const { return (handle_->flags & OPDOCK_TENSOR_PLACEHOLDER) != 0; }

  /// The element at index (0, ..., 0), in the memory of `device()`. Only `data` refuses a placeholder.
  void* raw_data() const { return handle_->data; }
  template <class T>
  T* data() const {
    const bool is_plain = dtype() == dtype_of<T> && !is_sparse() && !is_placeholder();
    return static_cast<T*>(is_plain ? raw_data() : checked_data(dtype_of<T>));
  }

 private:
  const OpdockSparseParts& parts(bool has_them, const char* needed) const {
    if (!has_them) fail<TypeError>("the tensor is not ", needed);
    return *opdock_api->sparse_parts(handle_);
  }

  [[gnu::cold, gnu::noinline]] void* checked_data(DType asked) const {
    if (is_sparse()) fail<TypeError>("a sparse tensor has no array of elements; use values() or to_dense");
    if (dtype() != asked) fail<TypeError>("the tensor holds ", dtype(), ", not ", asked);
    void* elements = nullptr;
    check(opdock_api->tensor_elements(handle_, &elements));
    return elements;
  }

  OpdockTensor* handle_ = nullptr;
};

/// The strides with which `tensor` is read as if it had `shape`, to which it must broadcast.
inline Dims broadcast_strides(const Tensor& tensor, IntSpan shape) {
  const int added = shape.rank() - tensor.ndim();
  bool fits = added >= 0;
  Dims strides(shape.rank(), 0);
  for (int dim = 0; fits && dim < tensor.ndim(); ++dim) {
    const bool same = tensor.shape()[dim] == shape[added + dim];
    if (same) strides[added + dim] = tensor.strides()[dim];
    fits = same || tensor.shape()[dim] == 1;
  }
  if (!fits) fail<ValueError>("the shape ", tensor.shape(), " does not broadcast to ", shape);
  return strides;
}

}  // namespace opdock

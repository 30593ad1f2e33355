// cuDNN's graph interface, opened when the first large convolution needs it.
#pragma once

#include <cudnn.h>
#include <opdock/plugin.h>

#include <algorithm>
#include <cstdint>
#include <memory>
#include <opdock/error.hpp>
#include <optional>
#include <span>
#include <vector>

#include "opened_library.hpp"

namespace opdock::gpu {

class Cudnn : public OpenedLibrary<Cudnn> {
 public:
  static constexpr const char* kFile = "libcudnn.so." OPDOCK_TEXT(CUDNN_MAJOR);

  void check(cudnnStatus_t status, const char* action) const {
    if (status == CUDNN_STATUS_INTERNAL_ERROR_HOST_ALLOCATION_FAILED ||
        status == CUDNN_STATUS_INTERNAL_ERROR_DEVICE_ALLOCATION_FAILED) {
      fail<MemoryError>("cuDNN has no memory for ", action);
    }
    if (status != CUDNN_STATUS_SUCCESS) fail<DeviceError>("cuDNN failed in ", action, ": ", status_text(status));
  }

  OPDOCK_IMPORT(status_text, cudnnGetErrorString);
  OPDOCK_IMPORT(create, cudnnCreate);
  OPDOCK_IMPORT(set_stream, cudnnSetStream);
  OPDOCK_IMPORT(create_descriptor, cudnnBackendCreateDescriptor);
  OPDOCK_IMPORT(destroy_descriptor, cudnnBackendDestroyDescriptor);
  OPDOCK_IMPORT(set_attribute, cudnnBackendSetAttribute);
  OPDOCK_IMPORT(get_attribute, cudnnBackendGetAttribute);
  OPDOCK_IMPORT(finalize, cudnnBackendFinalize);
  OPDOCK_IMPORT(execute, cudnnBackendExecute);
};

/// The tag by which cuDNN knows an attribute's type.
template <class T>
inline constexpr cudnnBackendAttributeType_t kAttributeType = CUDNN_TYPE_VOID_PTR;
template <>
inline constexpr cudnnBackendAttributeType_t kAttributeType<std::int64_t> = CUDNN_TYPE_INT64;
template <>
inline constexpr cudnnBackendAttributeType_t kAttributeType<float> = CUDNN_TYPE_FLOAT;
template <>
inline constexpr cudnnBackendAttributeType_t kAttributeType<double> = CUDNN_TYPE_DOUBLE;
template <>
inline constexpr cudnnBackendAttributeType_t kAttributeType<cudnnHandle_t> = CUDNN_TYPE_HANDLE;
template <>
inline constexpr cudnnBackendAttributeType_t kAttributeType<cudnnDataType_t> = CUDNN_TYPE_DATA_TYPE;
template <>
inline constexpr cudnnBackendAttributeType_t kAttributeType<cudnnConvolutionMode_t> = CUDNN_TYPE_CONVOLUTION_MODE;
template <>
inline constexpr cudnnBackendAttributeType_t kAttributeType<cudnnBackendHeurMode_t> = CUDNN_TYPE_HEUR_MODE;
template <>
inline constexpr cudnnBackendAttributeType_t kAttributeType<cudnnBackendNumericalNote_t> = CUDNN_TYPE_NUMERICAL_NOTE;

/// Any object of the graph interface. After cuDNN has refused one step, it takes no more, and is not accepted.
/// Copies share the object, and one that refers to another keeps it alive.
class Descriptor {
 public:
  using Name = cudnnBackendAttributeName_t;

  explicit Descriptor(cudnnBackendDescriptorType_t type) {
    cudnnBackendDescriptor_t made = nullptr;
    library().check(library().create_descriptor(type, &made), "making a descriptor");
    handle_.reset(made, library().destroy_descriptor);
  }

  cudnnBackendDescriptor_t handle() const { return static_cast<cudnnBackendDescriptor_t>(handle_.get()); }

  template <class T>
  Descriptor& set_list(Name name, std::span<const T> values) {
    return step(
        [&] { return library().set_attribute(handle(), name, kAttributeType<T>, std::ssize(values), values.data()); });
  }
  template <class T>
  Descriptor& set(Name name, T value) {
    return set_list<T>(name, {&value, 1});
  }
  Descriptor& set(Name name, const Descriptor& part) {
    accepted_ &= part.accepted_;
    parts_.push_back(part);
    cudnnBackendDescriptor_t value = part.handle();
    return step([&] { return library().set_attribute(handle(), name, CUDNN_TYPE_BACKEND_DESCRIPTOR, 1, &value); });
  }
  Descriptor& finalize() {
    return step([&] { return library().finalize(handle()); });
  }
  bool is_accepted() const { return accepted_; }

  /// Fills the start of `room`, and gives that part; nothing if cuDNN refuses.
  template <class T>
  std::optional<std::span<T>> get(Name name, std::span<T> room,
                                  cudnnBackendAttributeType_t type = kAttributeType<T>) const {
    std::int64_t count = 0;
    if (!accepted_ ||
        library().get_attribute(handle(), name, type, std::ssize(room), &count, room.data()) != CUDNN_STATUS_SUCCESS) {
      return std::nullopt;
    }
    return room.first(std::min<std::size_t>(count, room.size()));
  }

  /// Up to `most` of the objects that an attribute lists.
  std::vector<Descriptor> get_parts(Name name, cudnnBackendDescriptorType_t type, std::size_t most) const {
    std::vector<Descriptor> parts;
    std::vector<cudnnBackendDescriptor_t> handles(most);
    for (cudnnBackendDescriptor_t& each : handles) {
      each = parts.emplace_back(type).handle();
      parts.back().parts_.push_back(*this);
    }
    const auto filled = get(name, std::span(handles), CUDNN_TYPE_BACKEND_DESCRIPTOR);
    parts.erase(parts.begin() + (filled ? std::ssize(*filled) : 0), parts.end());
    return parts;
  }

 private:
  static const Cudnn& library() { return *Cudnn::get(); }

  template <class Step>
  Descriptor& step(Step take) {
    accepted_ = accepted_ && take() == CUDNN_STATUS_SUCCESS;
    return *this;
  }

  std::vector<Descriptor> parts_;
  std::shared_ptr<void> handle_;
  bool accepted_ = true;
};

}  // namespace opdock::gpu

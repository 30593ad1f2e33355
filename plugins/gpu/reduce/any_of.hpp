// A tensor whose dtype a kernel learns at run time, so that one kernel serves several.
#pragma once

#include <cstdint>
#include <opdock/gpu/elements.hpp>

namespace opdock::gpu::folding {

/// Contiguous elements of one of the stored types `Ts`.
template <class... Ts>
class AnyOf {
 public:
  /// With no tensor, it holds none of them.
  AnyOf() = default;
  AnyOf(const Tensor& tensor) : data_(tensor.raw_data()) {
    int index = 0;
    ((which_ = dtype_of<Ts> == tensor.dtype() ? index : which_, ++index), ...);
    if (which_ < 0) fail<PluginError>("a GPU kernel was given a tensor of ", tensor.dtype());
  }

  /// Calls `visit` with a pointer to the first element.
  template <class Visit>
  OPDOCK_GPU void visit(Visit visit) const {
    int index = 0;
    ((which_ == index++ ? visit(static_cast<Ts*>(data_)) : void()), ...);
  }

  template <class Value>
  OPDOCK_GPU void store(std::int64_t index, Value value) const {
    visit([=](auto* elements) { elements[index] = convert<std::remove_pointer_t<decltype(elements)>>(value); });
  }

 private:
  void* data_ = nullptr;
  int which_ = -1;
};

namespace detail {
template <class Value>
struct Holders : std::type_identity<AnyOf<Value>> {};
template <>
struct Holders<float> : std::type_identity<AnyOf<float, Float16, BFloat16>> {};
template <>
struct Holders<std::int32_t> : std::type_identity<AnyOf<std::int32_t, std::int16_t, std::int8_t, std::uint8_t, Bool>> {
};
template <>
struct Holders<std::uint64_t>
    : std::type_identity<AnyOf<std::int64_t, std::int32_t, std::int16_t, std::int8_t, std::uint8_t, Bool>> {};
}  // namespace detail

/// The tensors whose elements compute as `Value`. Integers that wrap compute as uint64.
template <class Value>
using TensorOf = typename detail::Holders<Value>::type;

}  // namespace opdock::gpu::folding

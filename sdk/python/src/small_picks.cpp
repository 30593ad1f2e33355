#include "small_picks.hpp"

#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>

#include "elements.hpp"

namespace opdock::python {
namespace {

constexpr std::int64_t kMostPicks = 128;

bool is_cpu_vector(const Tensor& tensor) {
  return tensor.ndim() == 1 && tensor.device().is_cpu() && !tensor.is_sparse() && has_values_now(tensor);
}

/// The offsets of the elements that a key picks.
class Picks {
 public:
  /// False unless `key` is a short, valid vector of int64 or a mask.
  bool find(const Tensor& vector, const Tensor& key) {
    if (!is_cpu_vector(vector) || !is_cpu_vector(key) || key.numel() > kMostPicks || is_tracing()) return false;
    if (key.dtype() == DType::int64) return find_positions(vector, key);
    if (key.dtype() != DType::boolean || key.numel() != vector.numel()) return false;
    const auto* flag = static_cast<const std::uint8_t*>(key.raw_data());
    const std::int64_t flag_stride = key.strides()[0];
    const std::int64_t stride = vector.strides()[0];
    std::int64_t count = 0;
    for (std::int64_t at = 0, size = key.numel(); at < size; ++at) {
      offsets_[count] = at * stride;
      count += flag[at * flag_stride] != 0 ? 1 : 0;
    }
    count_ = count;
    return true;
  }

  std::int64_t count() const { return count_; }

  /// Calls `copy(picked, other, size)` for each element, where the others are `stride` apart from `others` on.
  template <class Copy>
  void pair(const Tensor& vector, void* others, std::int64_t stride, Copy copy) const {
    const auto run = [&, count = count_, data = static_cast<std::byte*>(vector.raw_data())](auto size) {
      for (std::int64_t at = 0; at < count; ++at) {
        copy(data + (offsets_[at] * size), static_cast<std::byte*>(others) + (at * stride * size), size);
      }
    };
    switch (const std::int64_t size = size_of(vector.dtype())) {
      case 4: return run(std::integral_constant<std::int64_t, 4>());
      case 8: return run(std::integral_constant<std::int64_t, 8>());
      case 2: return run(std::integral_constant<std::int64_t, 2>());
      case 1: return run(std::integral_constant<std::int64_t, 1>());
      default: return run(size);
    }
  }

 private:
  bool find_positions(const Tensor& vector, const Tensor& key) {
    const auto* positions = static_cast<const std::int64_t*>(key.raw_data());
    const std::int64_t key_stride = key.strides()[0];
    const std::int64_t stride = vector.strides()[0];
    const std::int64_t size = vector.numel();
    const std::int64_t count = count_ = key.numel();
    for (std::int64_t at = 0; at < count; ++at) {
      const std::int64_t given = positions[at * key_stride];
      const std::int64_t position = given < 0 ? given + size : given;
      if (static_cast<std::uint64_t>(position) >= static_cast<std::uint64_t>(size)) return false;
      offsets_[at] = position * stride;
    }
    return true;
  }

  std::int64_t count_ = 0;
  std::array<std::int64_t, kMostPicks> offsets_;
};

}  // namespace

bool is_few_positions(const Tensor& key) {
  if (!is_cpu_vector(key) || key.dtype() != DType::int64 || key.numel() > kMostPicks) return false;
  std::int64_t signs = 0;
  for (std::int64_t at = 0; at < key.numel(); ++at) signs |= key.data<std::int64_t>()[at * key.strides()[0]];
  return signs >= 0;
}

Tensor read_few(const Tensor& vector, const Tensor& key) {
  Picks picks;
  if (!picks.find(vector, key)) return {};
  Tensor result = Tensor::allocate({picks.count()}, vector.dtype());
  picks.pair(vector, result.raw_data(), 1,
             [](auto* picked, auto* other, auto size) { std::memcpy(other, picked, size); });
  return result;
}

bool write_few(const Tensor& vector, const Tensor& key, const Operand& values) {
  Picks picks;
  if (!picks.find(vector, key) || vector.is_read_only() || vector.strides()[0] == 0) return false;
  // The values pass through here, since they may overlap the vector.
  alignas(std::complex<double>) std::array<std::byte, kMostPicks * sizeof(std::complex<double>)> staged;
  if (values.is_tensor()) {
    const Tensor& source = values.tensor();
    const bool fits = is_cpu_vector(source) && source.is_contiguous() && source.dtype() == vector.dtype();
    if (!fits || source.numel() != picks.count() || picks.count() == 0) return false;
    std::memcpy(staged.data(), source.raw_data(), picks.count() * size_of(source.dtype()));
  } else {
    if (!has_plain_elements(vector) || !in_range(values.number(), vector.dtype())) return false;
    visit_dtype<kPlainDTypes>(vector.dtype(), [&]<class T>() {
      const T element = to_element<T>(values.number());
      std::memcpy(staged.data(), &element, sizeof(T));
    });
  }
  picks.pair(vector, staged.data(), values.is_tensor() ? 1 : 0,
             [](auto* picked, auto* other, auto size) { std::memcpy(picked, other, size); });
  return true;
}

}  // namespace opdock::python

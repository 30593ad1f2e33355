#include "operands.hpp"

#include <algorithm>
#include <bit>
#include <cmath>
#include <cstring>
#include <limits>
#include <random>

namespace opdock::testing {
namespace {

constexpr char kGuardByte = '\xff';
constexpr std::int64_t kGuardElements = 67;

float nearest_bfloat16(long double value) {
  if (!std::isfinite(value) || value == 0) return static_cast<float>(value);
  const long double step = std::scalbn(1.0L, std::max(std::ilogb(value), -126) - 7);
  return static_cast<float>(std::rint(value / step) * step);
}

template <class T>
T element_from(Number value) {
  if constexpr (std::is_same_v<T, Float16>) {
    return std::bit_cast<T>(static_cast<_Float16>(value.real()));
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return {static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(nearest_bfloat16(value.real())) >> 16)};
  } else if constexpr (std::is_same_v<T, bool>) {
    return value != Number(0);
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(static_cast<__int128_t>(value.real()));
  } else if constexpr (std::is_floating_point_v<T>) {
    return static_cast<T>(value.real());
  } else {
    return T(value);
  }
}

template <class T>
Number number_from(T element) {
  if constexpr (std::is_same_v<T, Float16>) {
    return static_cast<float>(std::bit_cast<_Float16>(element));
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return std::bit_cast<float>(std::uint32_t{element.bits} << 16);
  } else {
    return Number(element);
  }
}

template <class T>
T random_element() {
  static std::mt19937_64 bits(2718);  // NOLINT(bugprone-random-generator-seed): tests are repeatable
  const auto uniform = [] { return static_cast<double>(static_cast<std::int64_t>(bits())) * 0x1p-63; };
  if constexpr (std::is_same_v<T, bool>) {
    return bits() % 2 == 0;
  } else if constexpr (std::is_integral_v<T>) {
    return static_cast<T>(bits());
  } else if constexpr (std::is_same_v<T, BFloat16>) {
    return {static_cast<std::uint16_t>(std::bit_cast<std::uint32_t>(static_cast<float>(uniform())) >> 16)};
  } else if constexpr (ComplexNumber<T>) {
    return T(std::complex<double>{uniform(), uniform()});
  } else {
    return element_from<T>(uniform());
  }
}

std::string bytes_of(const Tensor& contiguous) {
  return std::string(static_cast<const char*>(contiguous.raw_data()), contiguous.numel() * size_of(contiguous.dtype()));
}

}  // namespace

Guarded::Guarded(IntSpan shape, DType dtype, Layout layout) {
  if (shape.empty()) layout = Layout::contiguous;
  const int last = shape.rank() - 1;
  Dims stored(shape);
  if (layout == Layout::transposed && last > 0) std::swap(stored[last - 1], stored[last]);
  if (layout == Layout::padded) stored[last] += 3;
  if (layout == Layout::stepped) stored[last] *= 2;
  Dims strides = contiguous_strides(stored);
  if (layout == Layout::transposed && last > 0) std::swap(strides[last - 1], strides[last]);
  if (layout == Layout::stepped) strides[last] = 2;
  if (layout == Layout::repeated) strides[std::max(last - 1, 0)] = 0;
  if (layout == Layout::reversed) std::ranges::transform(strides, strides.begin(), std::negate());

  const std::int64_t count = count_elements(stored);
  memory_ = Tensor::allocate({count + 2 * kGuardElements}, dtype);
  std::memset(memory_.raw_data(), kGuardByte, memory_.numel() * size_of(dtype));
  tensor_ = memory_.as_strided(shape, strides, kGuardElements + (layout == Layout::reversed ? count - 1 : 0));
}

bool Guarded::is_intact() const {
  std::string bytes = bytes_of(memory_);
  char* const first = bytes.data() + (static_cast<char*>(tensor_.raw_data()) - static_cast<char*>(memory_.raw_data()));
  const std::int64_t size = size_of(tensor_.dtype());
  for (const std::int64_t offset : offsets_of(tensor_.shape(), tensor_.strides())) {
    std::memset(first + offset * size, kGuardByte, size);
  }
  return bytes.find_first_not_of(kGuardByte) == std::string::npos;
}

Tensor random_tensor(IntSpan shape, DType dtype, Layout layout) {
  Tensor tensor = Guarded(shape, dtype, layout).tensor();
  visit_dtype(dtype, [&]<class T>() {
    T* const data = tensor.data<T>();
    for (const std::int64_t offset : offsets_of(shape, tensor.strides())) data[offset] = random_element<T>();
  });
  return tensor;
}

Tensor filled(IntSpan shape, DType dtype, Number value) {
  Tensor tensor = Tensor::allocate(shape, dtype);
  visit_dtype(dtype, [&]<class T>() { std::fill_n(tensor.data<T>(), tensor.numel(), element_from<T>(value)); });
  return tensor;
}

Number rounded(Number value, DType dtype) {
  visit_dtype(dtype, [&]<class T>() { value = number_from(element_from<T>(value)); });
  return value;
}

void set_element(const Tensor& tensor, std::int64_t offset, Number value) {
  visit_dtype(tensor.dtype(), [&]<class T>() { tensor.data<T>()[offset] = element_from<T>(value); });
}

std::vector<std::int64_t> offsets_of(IntSpan shape, IntSpan strides) {
  std::vector<std::int64_t> offsets{0};
  for (int dim = 0; dim < shape.rank(); ++dim) {
    std::vector<std::int64_t> finer;
    finer.reserve(offsets.size() * shape[dim]);
    for (const std::int64_t offset : offsets) {
      for (std::int64_t index = 0; index < shape[dim]; ++index) finer.push_back(offset + index * strides[dim]);
    }
    offsets.swap(finer);
  }
  return offsets;
}

std::vector<Number> values_of(const Tensor& tensor) { return values_of(tensor, tensor.shape()); }

std::vector<Number> values_of(const Tensor& tensor, IntSpan shape) {
  const std::vector<std::int64_t> offsets = offsets_of(shape, broadcast_strides(tensor, shape));
  std::vector<Number> values;
  values.reserve(offsets.size());
  visit_dtype(tensor.dtype(), [&]<class T>() {
    const T* const data = tensor.data<T>();
    for (const std::int64_t offset : offsets) values.push_back(number_from(data[offset]));
  });
  return values;
}

double epsilon_of(DType dtype) {
  if (category(dtype) < Category::floating) return 0;
  return real_part(dtype) == DType::float64 ? 0x1p-52 : 0x1p-23;
}

bool is_near(Number actual, Number expected, double slack, DType dtype) {
  if (actual == expected) return true;
  if (std::isnan(expected.real())) return std::isnan(actual.real());
  const auto size = static_cast<double>(std::abs(expected.real()));
  if (std::isinf(size)) return false;
  if (dtype == DType::float16 && slack > 0) slack += 0x1p-11 * size + 0x1p-25;
  if (dtype == DType::bfloat16 && slack > 0) slack += 0x1p-8 * size;
  return std::abs(actual.real() - expected.real()) <= slack && std::abs(actual.imag() - expected.imag()) <= slack;
}

::testing::AssertionResult holds(const Tensor& result, const std::vector<Number>& expected,
                                 const std::vector<double>& slacks) {
  const std::vector<Number> actual = values_of(result);
  if (actual.size() != expected.size()) return ::testing::AssertionFailure() << describe(result) << " is misshapen";
  for (std::size_t index = 0; index < actual.size(); ++index) {
    if (is_near(actual[index], expected[index], slacks.empty() ? 0 : slacks[index], result.dtype())) continue;
    return ::testing::AssertionFailure() << "element " << index << " of " << describe(result) << " is " << actual[index]
                                         << ", not " << expected[index];
  }
  return ::testing::AssertionSuccess();
}

::testing::AssertionResult is_the_same_on_any_threads(const std::function<Tensor()>& compute) {
  const auto bytes_with = [&](int threads) {
    const ThreadCount count(threads);
    return bytes_of(compute());
  };
  const std::string alone = bytes_with(1);
  for (const int threads : {2, 5}) {
    if (bytes_with(threads) != alone) return ::testing::AssertionFailure() << "it differs on " << threads << " threads";
  }
  return ::testing::AssertionSuccess();
}

std::string describe(const Tensor& tensor) { return to_text(tensor.dtype(), tensor.shape(), " by ", tensor.strides()); }

std::vector<DType> members_of(DTypeSet set) {
  std::vector<DType> members;
  for (int code = 0; code < kDTypeCount; ++code) {
    if (set.contains(static_cast<DType>(code))) members.push_back(static_cast<DType>(code));
  }
  return members;
}

std::string dtype_name(const ::testing::TestParamInfo<DType>& info) { return std::string(name(info.param)); }

}  // namespace opdock::testing

// Seeded operands in any layout, and plain ways to read them that use no kernel.
#pragma once

#include <gtest/gtest.h>

#include <array>
#include <complex>
#include <cstdint>
#include <functional>
#include <opdock/opdock.hpp>
#include <opdock/thread_count.hpp>
#include <string>
#include <vector>

namespace opdock::testing {

/// Holds any element exactly.
using Number = std::complex<long double>;

/// The error allowed to these tests' sums and products, in eps * sum(|terms|). See docs/cpu-kernels.md.
inline constexpr double kTermsEps = 16;

enum class Layout : std::uint8_t {
  contiguous,
  transposed,  ///< the last two dimensions are swapped in memory
  padded,      ///< with a gap after each row
  stepped,     ///< every second element
  reversed,    ///< every stride is negative
  repeated,    ///< one row, with a stride of zero
};
inline constexpr std::array kWritableLayouts{Layout::contiguous, Layout::transposed, Layout::padded, Layout::stepped,
                                             Layout::reversed};
inline constexpr std::array kLayouts{Layout::contiguous, Layout::transposed, Layout::padded,
                                     Layout::stepped,    Layout::reversed,   Layout::repeated};

/// A tensor whose gaps and surroundings hold guard bytes, which read as NaN or -1.
class Guarded {
 public:
  /// The elements hold guard bytes too. They start at no particular alignment.
  Guarded(IntSpan shape, DType dtype, Layout layout = Layout::contiguous);

  const Tensor& tensor() const { return tensor_; }
  bool is_intact() const;

 private:
  Tensor memory_;
  Tensor tensor_;
};

/// Guarded. Integers span their whole range, and other numbers -1 to 1.
Tensor random_tensor(IntSpan shape, DType dtype, Layout layout = Layout::contiguous);
Tensor filled(IntSpan shape, DType dtype, Number value);

/// What an element of `dtype` holds once `value` is converted to it: floats round to nearest, and integers wrap.
Number rounded(Number value, DType dtype);
/// `offset` is in elements from the first.
void set_element(const Tensor& tensor, std::int64_t offset, Number value);

/// Of each element, in row-major order.
std::vector<std::int64_t> offsets_of(IntSpan shape, IntSpan strides);
/// The elements in row-major order, as they are or broadcast to `shape`.
std::vector<Number> values_of(const Tensor& tensor);
std::vector<Number> values_of(const Tensor& tensor, IntSpan shape);

/// Of the type in which `dtype` computes.
double epsilon_of(DType dtype);
/// Whether `actual` is within `slack` of `expected`, plus one rounding if `dtype` is a half type. NaN matches NaN.
bool is_near(Number actual, Number expected, double slack, DType dtype);
/// The same for every element. No `slacks` stand for zeros.
::testing::AssertionResult holds(const Tensor& result, const std::vector<Number>& expected,
                                 const std::vector<double>& slacks = {});

/// `compute` gives a contiguous tensor.
::testing::AssertionResult is_the_same_on_any_threads(const std::function<Tensor()>& compute);

std::string describe(const Tensor& tensor);
std::vector<DType> members_of(DTypeSet set);
std::string dtype_name(const ::testing::TestParamInfo<DType>& info);

}  // namespace opdock::testing

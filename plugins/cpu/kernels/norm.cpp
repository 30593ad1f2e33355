// `norm`.
#include <algorithm>
#include <array>
#include <cmath>
#include <complex>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <opdock/args/statistics.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/reductions.hpp>
#include <opdock/ops/views.hpp>
#include <opdock/plugin.hpp>

#include "precisions.hpp"
#include "reduce/relative.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

struct Magnitude {
  OPDOCK_LANEWISE auto operator()(auto values) const { return abs(values); }
};

template <class T>
OPDOCK_LANEWISE Mask<T> is_positive_and_finite(Vec<T> scale) {
  return (scale > 0) & (scale <= std::numeric_limits<T>::max());
}

/// Squares, relative to 1 wherever their sum is far from overflow and underflow, and otherwise to the largest.
template <class T>
struct Squares {
  using Leading = Max<T>;
  static constexpr std::int64_t kCost = 1;
  static constexpr T kLargestPlainTotal = formula::by_precision<T>(0x1p80F, 0x1p900);

  explicit Squares(const void* /*settings*/) {}

  static OPDOCK_LANEWISE Mask<T> is_regular(Vec<T> scale) { return is_positive_and_finite(scale); }
  static OPDOCK_LANEWISE Vec<T> result(Vec<T> total, Vec<T> scale) { return scale * sqrt(total); }
  static OPDOCK_LANEWISE Vec<T> factor(Vec<T> values, Vec<T> scale) { return (values / scale) * (values / scale); }

  template <class Sweep>
  static void measure(const Leaf& leaf, T* totals, T* scales) {
    const std::int64_t lines = Sweep::count(leaf);
    const auto is_doubtful = [](Vec<T> total) OPDOCK_INLINED {
      return ~((total >= 1 / kLargestPlainTotal) & (total <= kLargestPlainTotal));
    };
    Sweep::template fold<Add<T>, T>(leaf, totals, [](Vec<T> values) OPDOCK_INLINED { return values * values; });
    if (!holds_for_any(totals, lines, is_doubtful)) {
      std::fill_n(scales, lines, T{1});
      return;
    }
    Sweep::template fold<Max<T>, T>(leaf, scales, Magnitude());
    for_each_vector<T>(lines, [&](std::int64_t line, auto... left) OPDOCK_INLINED {
      store(scales + line, where(is_doubtful(load(totals + line, left...)), load(scales + line, left...), Vec<T>(1)),
            left...);
    });
    // Lines of zeros are common, and need no further pass.
    if (!holds_for_any(scales, lines, [](Vec<T> scale) OPDOCK_INLINED { return is_regular(scale) & (scale != 1); })) {
      return;
    }
    Sweep::template fold_against<Add<T>, T>(
        leaf, scales, totals, [](Vec<T> values, Vec<T> scale) OPDOCK_INLINED { return factor(values, scale); });
  }
};

template <class T>
[[gnu::noinline]] Vec<T> power(Vec<T> base, T exponent) {
  return pow(base, Vec<T>(exponent));
}

/// Any other powers, relative to the largest of them: that of the magnitude which `Op` picks.
template <class Op, class T = Op::Lane>
struct Powers {
  using Leading = Op;
  static constexpr std::int64_t kCost = 32;

  T p;

  explicit Powers(const void* settings) : p(static_cast<T>(*static_cast<const double*>(settings))) {}

  static OPDOCK_LANEWISE Mask<T> is_regular(Vec<T> scale) { return is_positive_and_finite(scale); }

  /// The whole root could overflow where the result does not.
  OPDOCK_LANEWISE Vec<T> result(Vec<T> total, Vec<T> scale) const {
    const Vec<T> half_root = power(total, T{0.5} / p);
    return scale * half_root * half_root;
  }

  /// A small power cannot overflow, and would make much of a ratio that underflows.
  OPDOCK_LANEWISE Vec<T> factor(Vec<T> sizes, Vec<T> scale) const {
    return std::abs(p) < 1 ? power(sizes, p) / power(scale, p) : power(sizes / scale, p);
  }

  template <class Sweep>
  void measure(const Leaf& leaf, T* totals, T* scales) const {
    Sweep::template fold<Op, T>(leaf, scales, Magnitude());
    Sweep::template fold_against<Add<T>, T>(leaf, scales, totals, [this](Vec<T> values, Vec<T> scale) OPDOCK_INLINED {
      return factor(abs(values), scale);
    });
  }
};

template <class T>
constexpr Reducer reducer_for(double p) {
  if (p == 2) return RelativeReduction<Squares<T>, T>::kReducer;
  if (p == 1) return folding<Add<T>, T, Magnitude>();
  if (std::isinf(static_cast<T>(p))) return p > 0 ? folding<Max<T>, T, Magnitude>() : folding<Min<T>, T, Magnitude>();
  return p > 0 ? RelativeReduction<Powers<Max<T>>, T>::kReducer : RelativeReduction<Powers<Min<T>>, T>::kReducer;
}

/// The squares of both parts of complex numbers.
template <class T>
class ComplexSquares {
  static constexpr const Reducer& kOfParts = RelativeReduction<Squares<T>, T>::kReducer;
  using Partial = std::array<std::byte, kOfParts.partial_bytes>;
  static constexpr std::int64_t kMostColumns = kGroupBytes / sizeof(Partial) / 2;

  static void along(const Leaf& leaf, void* partials) { kOfParts.along(in_parts(leaf, 2), partials); }

  static void across(const Leaf& leaf, void* partials) {
    for (std::int64_t first = 0; first < leaf.columns; first += kMostColumns) {
      const std::int64_t count = std::min(kMostColumns, leaf.columns - first);
      alignas(T) std::array<Partial, 2 * kMostColumns> both;
      alignas(T) std::array<Partial, kMostColumns> imaginary;
      Partial* const real = static_cast<Partial*>(partials) + first;
      kOfParts.across({static_cast<const T*>(leaf.data) + 2 * first, 2 * leaf.row_stride, leaf.rows, 2 * count, 0},
                      both.data());
      for (std::int64_t column = 0; column < count; ++column) {
        real[column] = both[2 * column];
        imaginary[column] = both[2 * column + 1];
      }
      kOfParts.merge(real, imaginary.data(), count, nullptr);
    }
  }

 public:
  static constexpr Reducer kReducer = [] {
    Reducer reducer = kOfParts;
    reducer.input = dtype_of<std::complex<T>>;
    reducer.along = along;
    reducer.across = across;
    return reducer;
  }();
};

/// The decomposition serves the other powers, and any call that meets NaN: beside an infinite part, that does not
/// count.
template <class T>
Outcome complex_norm(const args::norm& args, const Tensor& result) {
  if (args.input.numel() == 0 || *args.p != 2) return Outcome::declined;
  reduce(ComplexSquares<T>::kReducer, args.input, dim_set(*args.dim), result);
  const auto is_nan = [](Vec<T> norms) OPDOCK_INLINED { return isnan(norms); };
  return holds_for_any(result.data<T>(), result.numel(), is_nan) ? Outcome::declined : Outcome::done;
}

/// The decomposition gives the zeros of an empty input.
template <class T>
Outcome norm(const args::norm& args, const Tensor& result) {
  if (args.input.numel() == 0) return Outcome::declined;
  if (*args.p == 0) {
    copy_(result, reshape(count_nonzero(args.input, args.dim), result.shape()));
  } else {
    reduce(reducer_for<T>(*args.p).with(&*args.p), args.input, dim_set(*args.dim), result);
  }
  return Outcome::done;
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  const KernelOptions options{.takes = kAnyInputStrides};
  cpu::for_each_precision([&]<class T>(DTypeSet dtypes) { registrar.add_kernel<cpu::norm<T>>(dtypes, options); });
  registrar.add_kernel<cpu::complex_norm<float>>(DType::complex64, options);
  registrar.add_kernel<cpu::complex_norm<double>>(DType::complex128, options);
}

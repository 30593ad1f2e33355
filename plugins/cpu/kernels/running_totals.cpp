// `cumsum` and `cumprod`, and their in-place forms.
#include <algorithm>
#include <array>
#include <cstdint>
#include <limits>
#include <opdock/args/scans.hpp>
#include <opdock/plugin.hpp>
#include <type_traits>

#include "reduce/fold.hpp"
#include "scan/vectors.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

/// Gives the last product. Two factors at a time halve the wait for each.
std::uint64_t multiply_in_pairs(const std::uint64_t* factors, std::uint64_t* products, std::int64_t count,
                                std::uint64_t product) {
  for (std::int64_t index = 0; index + 1 < count; index += 2) {
    const std::uint64_t first = factors[index];
    std::uint64_t pair = first * factors[index + 1];
    asm("" : "+r"(pair));  // The compiler would otherwise save a multiplication, and bring back the wait.
    products[index] = product * first;
    products[index + 1] = product *= pair;
  }
  if (count % 2 != 0) products[count - 1] = product *= factors[count - 1];
  return product;
}

/// The Scanner of `Op` over elements, or parts of them, of type T.
template <class Op, class T>
class RunningTotal {
  using Lane = Op::Lane;
  using V = Vec<Lane>;
  using ShortRows = RowsInVectors<hwy::MakeSigned<Lane>>;
  static constexpr int kParts = kPartsOf<Op>;
  static constexpr std::int64_t kRun = 8 * V::kLanes;
  static_assert(kRunElements % kRun == 0);
  /// A sum of floats goes on from one run to the next with what rounding lost, so its error does not grow.
  static constexpr bool kCompensates = std::is_floating_point_v<Lane> && std::is_base_of_v<Add<Lane>, Op>;
  /// Part of a product of floats could overflow where no running product does.
  static constexpr bool kSplits = kCompensates || std::is_integral_v<Lane>;
  /// Scanning within a vector takes several multiplications for each element, and those of int64 are slow.
  static constexpr bool kScansInPairs = std::is_same_v<Op, Multiply<std::int64_t>>;

  struct Carry {
    V value = Op::kIdentity;
    V lost = 0;

    static OPDOCK_LANEWISE Carry of_columns(Carries carries, std::int64_t line) {
      return {load(static_cast<Lane*>(carries.values) + line),
              kCompensates ? load(static_cast<Lane*>(carries.extras) + line) : V(0)};
    }
    OPDOCK_LANEWISE void keep_for_columns(Carries carries, std::int64_t line) const {
      store(static_cast<Lane*>(carries.values) + line, value);
      if constexpr (kCompensates) store(static_cast<Lane*>(carries.extras) + line, lost);
    }

    OPDOCK_LANEWISE void absorb(V total) {
      if constexpr (kCompensates) {
        const V added = total + lost;
        const V sum = value + added;
        const V missing = added - (sum - value);
        lost = where(abs(missing) <= std::numeric_limits<Lane>::max(), missing, V(0));
        value = sum;
      } else {
        value = Op::combine(value, total);
      }
    }
  };

  static OPDOCK_LANEWISE void scan_row(const ScanTile& tile, std::int64_t row, Carry& carry) {
    const T* const input = element_at<T>(tile.input, row, 0);
    T* const values = element_at<T>(tile.values, row, 0);
    if constexpr (kScansInPairs) {
      carry.value = multiply_in_pairs(reinterpret_cast<const std::uint64_t*>(input),
                                      reinterpret_cast<std::uint64_t*>(values), tile.columns, first_lane(carry.value));
      return;
    }
    V before = carry.value;
    const auto step = [&](std::int64_t column, auto... left) OPDOCK_INLINED {
      const V scanned = scan_lanes<Op>(load_as<Lane>(input + column, left...));
      store_as(values + column, Op::combine(before, scanned), left...);
      return last_element_everywhere<Op>(scanned);
    };
    const std::int64_t whole = tile.columns - tile.columns % V::kLanes;
    for (std::int64_t column = 0; column < whole;) {
      V run = Op::kIdentity;
      for (const std::int64_t end = std::min(column + kRun, whole); column < end; column += V::kLanes) {
        const V total = step(column);
        before = Op::combine(before, total);
        run = Op::combine(run, total);
      }
      if constexpr (kCompensates) {
        carry.absorb(run);
        before = carry.value;
      }
    }
    carry.value = before;
    step_over_tail<Lane>(tile, row, step);
  }

  /// Whole rows of one run need no Carry, and all but the last few no partial vector. Gives how many it has scanned.
  static OPDOCK_LANEWISE std::int64_t scan_short_rows(const ScanTile& tile) {
    if (kScansInPairs || tile.columns > kRun || tile.resumes || tile.continues || !tile.is_packed) return 0;
    const std::int64_t reach = (tile.columns + V::kLanes - 1) / V::kLanes * V::kLanes;
    const T* input = element_at<T>(tile.input, 0, 0);
    T* values = element_at<T>(tile.values, 0, 0);
    std::int64_t row = 0;
    for (std::int64_t room = tile.rows * tile.columns; room >= reach; room -= tile.columns, ++row) {
      V scanned = scan_lanes<Op>(load_as<Lane>(input));
      store_as(values, scanned);
      for (std::int64_t column = V::kLanes; column < reach; column += V::kLanes) {
        scanned = Op::combine(last_element_everywhere<Op>(scanned), scan_lanes<Op>(load_as<Lane>(input + column)));
        store_as(values + column, scanned);
      }
      input += tile.columns;
      values += tile.columns;
    }
    return row;
  }

  static OPDOCK_LANEWISE void scan_rows_in_vectors(const ScanTile& tile) {
    const ShortRows rows(tile);
    rows.for_each([&](std::int64_t first, auto... left) OPDOCK_INLINED {
      const V elements = load_as<Lane>(element_at<T>(tile.input, 0, first), left...);
      store_as(element_at<T>(tile.values, 0, first), rows.template scan<Op>(elements), left...);
    });
  }

  static void along(const ScanTile& given) {
    const ScanTile tile = in_parts(given, kParts);
    if (!kScansInPairs && ShortRows::suit(tile)) {
      scan_rows_in_vectors(tile);
      return;
    }
    auto* const carried = static_cast<Lane*>(tile.carries.values);
    auto* const lost = static_cast<Lane*>(tile.carries.extras);
    for (std::int64_t row = scan_short_rows(tile); row < tile.rows; ++row) {
      const std::int64_t line = row * kParts;
      Carry carry = tile.resumes ? Carry{repeat_element<Op>(carried + line), repeat_element<Op>(lost + line)} : Carry();
      if (!kSplits || tile.values.data != nullptr) {
        scan_row(tile, row, carry);
      } else if constexpr (kSplits) {
        std::array<Lane, kParts> total;
        fold_rows<Op, T>({element_at<T>(tile.input, row, 0), 0, 1, tile.columns, 0}, total.data());
        carry.absorb(repeat_element<Op>(total.data()));
      }
      if (!tile.continues) continue;
      store_first_element<Op>(carried + line, carry.value);
      store_first_element<Op>(lost + line, carry.lost);
    }
  }

  static void across(const ScanTile& given) {
    const ScanTile tile = in_parts(given, kParts);
    for_each_band<Lane>(tile, [&](const Band& band, std::int64_t column, auto... left) OPDOCK_INLINED {
      Carry carry = band.resumes ? Carry::of_columns(tile.carries, column) : Carry();
      V run = kCompensates ? Carry().value : carry.value;
      for (std::int64_t row = band.begin; row < band.end; ++row) {
        run = Op::combine(run, load_as<Lane>(element_at<T>(tile.input, row, column), left...));
        if (tile.values.data == nullptr) continue;
        store_as(element_at<T>(tile.values, row, column), kCompensates ? carry.value + run : run, left...);
      }
      if constexpr (kCompensates) {
        carry.absorb(run);
      } else {
        carry.value = run;
      }
      carry.keep_for_columns(tile.carries, column);
    });
  }

  static void merge(Carries carries, Carries later, std::int64_t lines) {
    for (std::int64_t line = 0; line < lines * kParts; line += V::kLanes) {
      Carry carry = Carry::of_columns(carries, line);
      carry.absorb(Carry::of_columns(later, line).value);
      carry.keep_for_columns(carries, line);
    }
  }

 public:
  static constexpr Scanner kScanner{.element = kElementDType<Op, T>,
                                    .position = DType::int64,
                                    .carry_bytes = kParts * sizeof(Lane),
                                    .cost = 4,
                                    .along = along,
                                    .across = across,
                                    .merge = kSplits ? merge : nullptr,
                                    .copy = copy_tile};
};

/// Integers wrap, so a narrower result is the low bits of the int64 one. Floats are computed in `FloatLane`.
template <template <class> class Op, template <class> class ComplexOp, class FloatLane>
const Scanner& scanner_for(DType dtype) {
  switch (widened(dtype)) {
    case DType::float32: return RunningTotal<Op<FloatLane>, float>::kScanner;
    case DType::float64: return RunningTotal<Op<double>, double>::kScanner;
    case DType::complex64: return RunningTotal<ComplexOp<FloatLane>, float>::kScanner;
    case DType::complex128: return RunningTotal<ComplexOp<double>, double>::kScanner;
    default: return RunningTotal<Op<std::int64_t>, std::int64_t>::kScanner;
  }
}

constexpr auto kSums = scanner_for<Add, AddComplex, float>;
/// Floats are multiplied in double, as in `prod`.
constexpr auto kProducts = scanner_for<Multiply, MultiplyComplex, double>;

template <class Args, auto ScannerFor>
void into_result(const Args& args, const Tensor& result) {
  scan(ScannerFor(args.input.dtype()), args.input, args.dim, result);
}

template <class Args, auto ScannerFor>
void in_place(const Args& args) {
  scan(ScannerFor(args.input.dtype()), args.input, args.dim, args.input);
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  const KernelOptions options{.takes = kAnyInputStrides};
  registrar.add_kernel<cpu::into_result<args::cumsum, cpu::kSums>>(args::cumsum::kDTypes, options);
  registrar.add_kernel<cpu::into_result<args::cumprod, cpu::kProducts>>(args::cumprod::kDTypes, options);
  registrar.add_kernel<cpu::in_place<args::cumsum_, cpu::kSums>>(args::cumsum_::kDTypes, {.takes = kAnyStrides});
  registrar.add_kernel<cpu::in_place<args::cumprod_, cpu::kProducts>>(args::cumprod_::kDTypes, {.takes = kAnyStrides});
}

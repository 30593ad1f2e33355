// `any`, `all` and `count_nonzero`, and `amax` and `amin` of bools. They look only at bits, so dtypes of one size share
// their code.
#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <opdock/args/reductions.hpp>
#include <opdock/plugin.hpp>
#include <type_traits>

#include "reduce/sweeps.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

/// The settings of these reducers: which elements they look for.
struct Sought {
  bool has_sign_bit;  ///< which a zero may have
  bool zeros;         ///< or else the others
};

/// All ones in the lanes that are sought.
template <class Bits>
class Marks {
 public:
  explicit Marks(const void* settings) : Marks(*static_cast<const Sought*>(settings), static_cast<Bits>(~Bits{0})) {}

  OPDOCK_LANEWISE Vec<Bits> operator()(Vec<Bits> bits) const {
    return Vec<Bits>(hn::VecFromMask(TagOf<Bits>(), ((bits & counted_) == 0).raw)) ^ flipped_;
  }

 private:
  Marks(Sought sought, Bits ones)
      : counted_(sought.has_sign_bit ? ones / 2 : ones), flipped_(sought.zeros ? 0 : ones) {}

  Vec<Bits> counted_;
  Vec<Bits> flipped_;
};

/// Whether any element is sought. If those are zeros, the answer is inverted.
template <class Bits>
class Search {
  static constexpr std::int64_t kLanes = Vec<Bits>::kLanes;
  static constexpr std::int64_t kStep = 4 * kLanes;

  static bool finds(const Bits* row, std::int64_t length, const Marks<Bits>& marks) {
    const auto finds_at = [&](const Bits* at) OPDOCK_INLINED {
      const auto marks_at = [&](std::int64_t index) OPDOCK_INLINED { return marks(load(at + index * kLanes)); };
      return any_lane(fold_chained<Or<Bits>>(kStep / kLanes, marks_at) != 0);
    };
    for (std::int64_t index = 0; index + kStep < length; index += kStep) {
      if (finds_at(row + index)) return true;
    }
    return finds_at(row + length - kStep);
  }

  static void along(const Leaf& leaf, void* partials) {
    const Marks<Bits> marks(leaf.settings);
    auto* const found = static_cast<Bits*>(partials);
    if (leaf.columns < kStep) return Rows::fold<Or<Bits>, Bits>(leaf, found, marks);
    for (std::int64_t row = 0; row < leaf.rows; ++row) {
      found[row] = finds(static_cast<const Bits*>(leaf.data) + row * leaf.row_stride, leaf.columns, marks);
    }
  }

  static void across(const Leaf& leaf, void* partials) {
    Columns::fold<Or<Bits>, Bits>(leaf, static_cast<Bits*>(partials), Marks<Bits>(leaf.settings));
  }

  static bool is_settled(const void* partials, std::int64_t count) {
    return !holds_for_any(static_cast<const Bits*>(partials), count, [](Vec<Bits> found) { return found == 0; });
  }

  static void finish(void* partials, std::int64_t count, std::int64_t /*reduced_count*/, const void* settings) {
    if (!static_cast<const Sought*>(settings)->zeros) return;
    auto* const found = static_cast<Bits*>(partials);
    std::transform(found, found + count, found, [](Bits each) -> Bits { return each == 0; });
  }

 public:
  static constexpr Reducer kReducer{.input = dtype_of<Bits>,
                                    .output = dtype_of<Bits>,
                                    .partial_bytes = sizeof(Bits),
                                    .cost = 1,
                                    .ordered = false,
                                    .along = along,
                                    .across = across,
                                    .merge = merge_lanes<Or<Bits>>,
                                    .finish = finish,
                                    .copy = copy_tile,
                                    .is_settled = is_settled};
};

/// How many elements are sought. Within a leaf, 16 bits can count them.
template <class Bits>
class Count {
  using Lane = std::conditional_t<sizeof(Bits) == 1, std::uint16_t, Bits>;

  template <class Sweep>
  static void count_lines(const Leaf& leaf, void* partials) {
    std::array<Lane, kGroupBytes / sizeof(std::int64_t)> negated;
    Sweep::template fold<Add<Lane>, Bits>(leaf, negated.data(), Marks<Lane>(leaf.settings));
    std::transform(negated.begin(), negated.begin() + Sweep::count(leaf), static_cast<std::int64_t*>(partials),
                   [](Lane each) { return static_cast<Lane>(0 - each); });
  }

  /// Counts in the bytes themselves, for as long as they cannot overflow.
  static std::int64_t count_bytes(const std::uint8_t* row, std::int64_t length) {
    using Bytes = Vec<std::uint8_t>;
    constexpr std::int64_t kLanes = Bytes::kLanes;
    constexpr std::int64_t kMostVectors = 252;
    const auto sums_of = [](Bytes counts) { return Vec<std::uint64_t>(hn::SumsOf8(counts.raw)); };
    const Bytes last = at_most(load(row + length - kLanes), 1);
    Vec<std::uint64_t> totals = sums_of(where(first_lanes<std::uint8_t>(kLanes - length % kLanes), Bytes(0), last));
    for (std::int64_t first = 0; first < length / kLanes; first += kMostVectors) {
      const auto ones_at = [&](std::int64_t index)
                               OPDOCK_INLINED { return at_most(load(row + (first + index) * kLanes), 1); };
      totals += sums_of(fold_chained<Add<std::uint8_t>>(std::min(kMostVectors, length / kLanes - first), ones_at));
    }
    return static_cast<std::int64_t>(hn::ReduceSum(TagOf<std::uint64_t>(), totals.raw));
  }

  static void along(const Leaf& leaf, void* partials) {
    if (sizeof(Bits) > 1 || leaf.columns < 2 * kVectorBytes) return count_lines<Rows>(leaf, partials);
    for (std::int64_t row = 0; row < leaf.rows; ++row) {
      static_cast<std::int64_t*>(partials)[row] =
          count_bytes(static_cast<const std::uint8_t*>(leaf.data) + row * leaf.row_stride, leaf.columns);
    }
  }

 public:
  static constexpr Reducer kReducer{.input = dtype_of<Bits>,
                                    .output = DType::int64,
                                    .partial_bytes = sizeof(std::int64_t),
                                    .cost = 1,
                                    .ordered = false,
                                    .along = along,
                                    .across = count_lines<Columns>,
                                    .merge = merge_lanes<Add<std::int64_t>>,
                                    .finish = nullptr,
                                    .copy = copy_tile};
};

/// Complex elements are converted to bools on the way; all others are read as they are.
template <class Args, template <class> class Reduction>
void look_for(const Args& args, const Tensor& result) {
  static constexpr std::array kBySize{Reduction<std::uint8_t>::kReducer, Reduction<std::uint16_t>::kReducer,
                                      Reduction<std::uint32_t>::kReducer, Reduction<std::uint64_t>::kReducer};
  const DType dtype = args.input.dtype();
  const DType read_as = category(dtype) == Category::complex ? DType::boolean : dtype;
  const Sought sought{.has_sign_bit = category(dtype) == Category::floating,
                      .zeros = std::is_same_v<Args, args::all> || std::is_same_v<Args, args::amin>};
  Reducer reducer = kBySize[std::countr_zero<std::uint64_t>(size_of(read_as))].with(&sought);
  reducer.input = read_as;
  reduce(reducer, args.input, dim_set(*args.dim), result);
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  const KernelOptions options{.takes = kAnyInputStrides};
  registrar.add_kernel<cpu::look_for<args::any, cpu::Search>>(args::any::kDTypes, options);
  registrar.add_kernel<cpu::look_for<args::all, cpu::Search>>(args::all::kDTypes, options);
  registrar.add_kernel<cpu::look_for<args::amax, cpu::Search>>(DType::boolean, options);
  registrar.add_kernel<cpu::look_for<args::amin, cpu::Search>>(DType::boolean, options);
  registrar.add_kernel<cpu::look_for<args::count_nonzero, cpu::Count>>(args::count_nonzero::kDTypes, options);
}

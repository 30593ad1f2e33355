#include "cases/fill.hpp"

#include <algorithm>
#include <array>
#include <cmath>
#include <limits>
#include <numeric>
#include <opdock/limits.hpp>

#include "cases/elements.hpp"

namespace opdock::cases {
namespace {

/// The first few are those that `sprinkled` uses.
constexpr std::int64_t kSprinkledCount = 5;

std::array<double, kSpecialCount> special_reals(DType dtype) {
  const Limits limits = limits_of(dtype);
  // Complex arithmetic squares its parts, and promises nothing where that overflows.
  const double huge = category(dtype) == Category::complex ? 30 : limits.highest.to<double>();
  const double least_normal = std::ldexp(1.0, 1 - std::ilogb(huge));
  const double subnormal = least_normal * limits.epsilon;
  const double eps = limits.epsilon;
  return {std::nan(""), HUGE_VAL, -HUGE_VAL, 0.0,        -0.0,    1,       -1,           0.5,  -0.5, 2,  -2, 2.5, 3, -3,
          huge,         -huge,    subnormal, -subnormal, 1 + eps, 1 - eps, least_normal, 1e-3, 20,   -20};
}

std::array<std::int64_t, kSpecialCount> special_integers(DType dtype) {
  const auto low = limits_of(dtype).lowest.to<std::int64_t>();
  const auto high = limits_of(dtype).highest.to<std::int64_t>();
  constexpr std::int64_t kPastFloat = (1 << 24) + 1;
  constexpr std::int64_t kPastDouble = (std::int64_t{1} << 53) + 1;
  return {low, high, low + 1,  high - 1, 0,          1,           -1,          2,
          -2,  3,    -3,       5,        7,          -7,          10,          31,
          63,  64,   high / 2, low / 2,  kPastFloat, -kPastFloat, kPastDouble, kPastDouble - 1};
}

class Source {
 public:
  Source(DType dtype, const Filling& filling, Random& random)
      : dtype_(dtype), filling_(filling), random_(random), reals_(special_reals(dtype)) {
    if (category(dtype) <= Category::integer) integers_ = special_integers(dtype);
    if (!filling.distinct) return;
    unused_.resize(std::max<std::int64_t>(filling.range.at(1) - filling.range.at(0), 0));
    std::iota(unused_.begin(), unused_.end(), filling.range[0]);
  }

  Scalar at(std::int64_t index) {
    if (filling_.density < 1 && random_.between(0, 1) >= filling_.density) return 0;
    if (filling_.density < 1 && dtype_ == DType::boolean) return true;
    const std::int64_t turn = index / filling_.period % kSpecialCount;
    switch (category(dtype_)) {
      case Category::boolean: return filling_.values == Values::special ? turn % 2 == 1 : random_.one_in(2);
      case Category::integer: return integer(turn);
      case Category::floating: return real(turn);
      default: return Complex{real(turn), real(random_.below(kSpecialCount))};
    }
  }

 private:
  bool sprinkles() { return filling_.values == Values::sprinkled && random_.one_in(12); }

  std::int64_t integer(std::int64_t turn) {
    const auto& range = filling_.range;
    if (!unused_.empty()) {
      const std::int64_t drawn = std::exchange(unused_[random_.below(std::ssize(unused_))], unused_.back());
      unused_.pop_back();
      return drawn;
    }
    if (!range.empty()) return range[0] + random_.below(std::max<std::int64_t>(range[1] - range[0], 1));
    if (filling_.values == Values::special) return integers_[turn];
    if (sprinkles()) return integers_[random_.below(kSprinkledCount)];
    if (filling_.values != Values::wide) return random_.below(19) - 9;
    const auto bits = static_cast<std::int64_t>(random_.bits());
    return bits >> random_.below(64);
  }

  double real(std::int64_t turn) {
    const auto& range = filling_.range;
    if (!range.empty()) return random_.between(static_cast<double>(range[0]), static_cast<double>(range[1]));
    if (filling_.values == Values::special) return reals_[turn];
    if (sprinkles()) return reals_[random_.below(kSprinkledCount)];
    const double unit = random_.between(-1, 1);
    if (filling_.values == Values::wide) {
      const bool moderate = category(dtype_) == Category::complex || random_.one_in(2);
      const int reach = moderate ? 5 : std::ilogb(limits_of(dtype_).highest.to<double>());
      return std::ldexp(unit, static_cast<int>(random_.below(2 * reach + 1)) - reach);
    }
    const std::int64_t kind = random_.below(8);
    if (kind == 0) return std::round(unit * 6) / 2;
    return kind < 3 ? unit : unit * 4;
  }

  DType dtype_;
  const Filling& filling_;
  Random& random_;
  std::array<double, kSpecialCount> reals_;
  std::array<std::int64_t, kSpecialCount> integers_{};
  std::vector<std::int64_t> unused_;  ///< of distinct values
};

template <class Number>
void sort_rows(const Tensor& tensor) {
  std::vector<Number> row(tensor.size(-1));
  Cursor reader(tensor);
  Cursor writer(tensor);
  for (std::int64_t done = 0; done < tensor.numel(); done += std::ssize(row)) {
    for (Number& number : row) {
      number = reader.get().to<Number>();
      reader.advance();
    }
    std::sort(row.begin(), std::partition(row.begin(), row.end(), [](Number number) { return !std::isnan(number); }));
    for (const Number number : row) {
      writer.set(number);
      writer.advance();
    }
  }
}

/// Gives each square matrix small elements, and one large one in each row and column.
void fill_invertible(const Tensor& tensor, Random& random) {
  const std::int64_t side = tensor.size(-1);
  const double spread = 1 / std::sqrt(static_cast<double>(side));
  std::vector<std::int64_t> large(side);
  Cursor cursor(tensor);
  for (std::int64_t index = 0; index < tensor.numel(); ++index, cursor.advance()) {
    const std::int64_t row = index / side % side;
    const std::int64_t column = index % side;
    for (std::int64_t each = 0; row == 0 && column == 0 && each < side; ++each) {
      large[each] = each;
      std::swap(large[each], large[random.below(each + 1)]);
    }
    const double peak = column != large[row] ? 0 : random.pick(std::array{-3.0, 3.0});
    cursor.set(Complex{peak + random.between(-spread, spread), random.between(-spread, spread)});
  }
}

}  // namespace

void Filling::follow(const TensorPattern& pattern, const Symbols& symbols) {
  range = values_of(pattern.range, symbols);
  distinct = pattern.distinct;
  density = pattern.density;
  sorted = pattern.sorted;
  invertible = pattern.invertible;
}

void fill(const Tensor& tensor, const Filling& filling, Random& random) {
  if (filling.invertible) {
    fill_invertible(tensor, random);
    return;
  }
  Source source(tensor.dtype(), filling, random);
  const bool no_zero = filling.no_zero && category(tensor.dtype()) <= Category::integer;
  Cursor cursor(tensor);
  for (std::int64_t index = 0; index < tensor.numel(); ++index, cursor.advance()) {
    cursor.set(source.at(index));
    if (no_zero && cursor.get().as.integer == 0) cursor.set(1);
  }
  if (!filling.sorted) return;
  category(tensor.dtype()) <= Category::integer ? sort_rows<std::int64_t>(tensor) : sort_rows<double>(tensor);
}

}  // namespace opdock::cases

#include "cases/sample.hpp"

#include <algorithm>
#include <cctype>
#include <charconv>
#include <cmath>
#include <ranges>

namespace opdock::cases {
namespace {

/// Visits every shape and list of sizes.
template <class Visit>
void for_each_sizes(const Sample& sample, Visit visit) {
  visit(sample.extent);
  for (const Pattern& pattern : sample.arguments) {
    std::visit(
        Overloaded{[](const Argument&) {}, [&](const Size& size) { visit(Sizes{size}); },
                   [&](const Sizes& sizes) { visit(sizes); }, [&](const TensorPattern& tensor) { visit(tensor.shape); },
                   [&](const std::vector<TensorPattern>& list) {
                     for (const TensorPattern& tensor : list) visit(tensor.shape);
                   }},
        pattern);
  }
}

bool fits(const Sample& sample, const Symbols& symbols, const Scale& scale) {
  double work = 1;
  for (const std::int64_t size : symbols | std::views::values) work *= static_cast<double>(size);
  if (!sample.cost.empty()) work = 1;
  for (const Size& size : sample.cost) work *= static_cast<double>(size.value(symbols));
  if (work > static_cast<double>(scale.work)) return false;
  // With no shape among its arguments, an op such as `eye` makes one of its sizes.
  const bool has_shape = std::ranges::any_of(sample.arguments, [](const Pattern& pattern) {
    return !std::holds_alternative<Argument>(pattern) && !std::holds_alternative<Size>(pattern);
  });
  bool all_fit = has_shape || work <= static_cast<double>(scale.elements);
  for_each_sizes(sample, [&](const Sizes& sizes) {
    double elements = 1;
    for (const Size& size : sizes) elements *= static_cast<double>(size.value(symbols));
    all_fit &= elements <= static_cast<double>(scale.elements);
  });
  return all_fit;
}

}  // namespace

Size Size::parse(std::string_view text) {
  Size size;
  for (const auto piece : std::views::split(text, '*')) {
    const std::string part(piece.begin(), piece.end());
    const char* const end = part.data() + part.size();
    std::int64_t number = 0;
    if (const auto [last, error] = std::from_chars(part.data(), end, number); !part.empty() && last == end) {
      if (error != std::errc() || __builtin_mul_overflow(size.factor, number, &size.factor)) {
        fail<ValueError>("the size '", text, "' does not fit in 64 bits");
      }
    } else if (!part.empty() &&
               std::ranges::all_of(part, [](unsigned char c) { return std::isalpha(c) || c == '_'; })) {
      size.symbols.push_back(part);
    } else {
      fail<ValueError>("a size is a product of integers and names, such as 2*n; got '", text, "'");
    }
  }
  return size;
}

std::int64_t Size::value(const Symbols& values) const {
  std::int64_t product = factor;
  for (const std::string& symbol : symbols) {
    if (!values.contains(symbol)) fail<ValueError>("no shape has the symbol '", symbol, "'");
    product *= values.at(symbol);
  }
  return product;
}

std::vector<std::int64_t> values_of(const Sizes& sizes, const Symbols& values) {
  std::vector<std::int64_t> list(sizes.size());
  std::ranges::transform(sizes, list.begin(), [&](const Size& size) { return size.value(values); });
  return list;
}

Symbols Sample::symbols() const {
  Symbols found;
  for_each_sizes(*this, [&](const Sizes& sizes) {
    for (const Size& size : sizes) {
      for (const std::string& symbol : size.symbols) found[symbol] = 1;
    }
  });
  return found;
}

Symbols Sample::draw_symbols(const Scale& scale, Random& random) const {
  // Each symbol is its own power of one base, which bisection finds.
  std::map<std::string, double> powers;
  for (const auto& [symbol, size] : symbols()) powers[symbol] = random.between(1 - scale.skew, 1 + scale.skew);
  Symbols best = symbols();
  double low = 0;
  double high = 24;
  for (int step = 0; step < 32; ++step) {
    const double middle = (low + high) / 2;
    Symbols trial;
    for (const auto& [symbol, power] : powers) trial[symbol] = std::llround(std::exp(std::min(middle * power, 24.0)));
    const bool fitting = fits(*this, trial, scale);
    (fitting ? low : high) = middle;
    if (fitting) best = std::move(trial);
  }
  return best;
}

const TensorPattern* Sample::tensor_at(std::size_t position, std::size_t number) const {
  const auto* list = std::get_if<std::vector<TensorPattern>>(&arguments[position]);
  return list != nullptr && number < list->size() ? &(*list)[number] : std::get_if<TensorPattern>(&arguments[position]);
}

Argument instantiate(const Pattern& pattern, const Symbols& symbols, DType dtype) {
  const auto tensor_of = [&](const TensorPattern& tensor) {
    return Tensor::allocate(values_of(tensor.shape, symbols), tensor.dtype.value_or(dtype), kMeta);
  };
  return std::visit(Overloaded{[](const Argument& literal) { return literal; },
                               [&](const Size& size) -> Argument { return Scalar(size.value(symbols)); },
                               [&](const Sizes& sizes) -> Argument { return values_of(sizes, symbols); },
                               [&](const TensorPattern& tensor) -> Argument { return tensor_of(tensor); },
                               [&](const std::vector<TensorPattern>& list) -> Argument {
                                 std::vector<Tensor> tensors(list.size());
                                 std::ranges::transform(list, tensors.begin(), tensor_of);
                                 return tensors;
                               }},
                    pattern);
}

}  // namespace opdock::cases

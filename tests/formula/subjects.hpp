// Finds the elementwise ops in the registry, makes inputs for them, and calls them on plain vectors.
#pragma once

#include <algorithm>
#include <array>
#include <bit>
#include <cmath>
#include <cstdint>
#include <limits>
#include <numbers>
#include <opdock/opdock.hpp>
#include <random>
#include <span>
#include <string>
#include <vector>

namespace opdock::testing {

/// One vector of elements for each tensor argument.
template <class T>
using Columns = std::vector<std::vector<T>>;

template <class T>
Tensor tensor_of(const std::vector<T>& values) {
  Tensor tensor = Tensor::allocate(std::array{std::ssize(values)}, dtype_of<T>);
  std::ranges::copy(values, tensor.data<T>());
  return tensor;
}

template <class T, class Stored = T>
std::vector<T> values_of(const Tensor& tensor) {
  return std::vector<T>(tensor.data<Stored>(), tensor.data<Stored>() + tensor.numel());
}

/// An elementwise op on floats, with one setting of its choice. Its other arguments stay at their defaults.
struct Subject {
  std::string name;
  const OpdockOp* op;
  const char* choice;

  const OpdockOpDef& def() const { return *opdock_api->op_def(op); }
  std::span<const OpdockArgDef> args() const { return {def().args, static_cast<std::size_t>(def().arg_count)}; }
  static bool is_tensor(const OpdockArgDef& arg) { return arg.type <= OPDOCK_TYPE_CONDITION; }
  std::size_t arity() const { return std::ranges::count_if(args(), is_tensor); }

  /// A condition is true where its operand is positive.
  Tensor call(std::vector<Tensor> operands) const {
    std::vector<Value> values;
    auto operand = operands.begin();
    for (const OpdockArgDef& arg : args()) {
      if (arg.type == OPDOCK_TYPE_CONDITION) *operand = gt(*operand, 0);
      if (is_tensor(arg)) {
        values.emplace_back(*operand++);
      } else {
        values.push_back(arg.type == OPDOCK_TYPE_CHOICE ? Value(choice) : Value());
      }
    }
    Value result;
    check(opdock_api->call(op, values.data(), def().arg_count, &result));
    return Tensor::adopt(result.as.tensor);
  }

  /// A bool result comes as 0 or 1.
  template <class T, class From>
  std::vector<T> compute(const Columns<From>& columns) const {
    std::vector<Tensor> operands;
    for (const auto& column : columns) operands.push_back(tensor_of(std::vector<T>(column.begin(), column.end())));
    const Tensor result = call(operands);
    return result.dtype() == DType::boolean ? values_of<T, bool>(result) : values_of<T>(result);
  }
};

inline std::vector<Subject> subjects() {
  std::vector<const OpdockOp*> ops;
  check(opdock_api->list_ops([](void* list, const OpdockOp* op) { static_cast<decltype(ops)*>(list)->push_back(op); },
                             &ops));
  std::vector<Subject> found;
  for (const OpdockOp* op : ops) {
    const Subject plain{opdock_api->op_def(op)->name, op, nullptr};
    if ((plain.def().flags & OPDOCK_OP_ELEMENTWISE) == 0 || !DTypeSet(plain.def().dtypes).contains(DType::float32))
      continue;
    const auto args = plain.args();
    const auto choosing = std::ranges::find(args, OPDOCK_TYPE_CHOICE, &OpdockArgDef::type);
    if (choosing == args.end()) {
      found.push_back(plain);
      continue;
    }
    for (const auto* choice = choosing->choices; *choice; ++choice)
      found.push_back({plain.name + ":" + *choice, op, *choice});
  }
  return found;
}

template <class T>
std::vector<T> special_values() {
  using Limits = std::numeric_limits<T>;
  std::vector<T> values;
  for (const T value :
       std::array<T, 15>{0, 0.5, 1, 1.5, 2, 3, 4, 5, 1 - Limits::epsilon() / 2, 1 + Limits::epsilon(),
                         Limits::denorm_min(), Limits::min(), Limits::max(), Limits::infinity(), Limits::quiet_NaN()}) {
    values.insert(values.end(), {value, -value});
  }
  return values;
}

/// Any bit pattern, or a value from one of the regions in which functions are hard.
template <class T>
T draw(std::mt19937_64& random) {
  using Bits = std::conditional_t<sizeof(T) == 4, std::uint32_t, std::uint64_t>;
  const auto between = [&](double low, double high) { return std::uniform_real_distribution(low, high)(random); };
  const double sign = random() % 2 == 0 ? 1 : -1;
  switch (random() % 7) {
    case 0: return std::bit_cast<T>(static_cast<Bits>(random()));
    case 1: return static_cast<T>(between(-1, 1));
    case 2: return static_cast<T>(between(-8, 8));
    case 3: return static_cast<T>(sign * std::exp2(between(-30, 60)));
    case 4: return static_cast<T>(sign * between(0, 1.1) * std::log(std::numeric_limits<T>::max()));
    case 5: return static_cast<T>(sign + between(-1, 1) * std::exp2(between(-std::numeric_limits<T>::digits, 0)));
    default: return static_cast<T>(sign * std::rint(std::exp2(between(0, 20))) * std::numbers::pi / 2);
  }
}

/// Every combination of special values, then `count` random rows.
template <class T>
Columns<T> sample(std::size_t arity, std::size_t count, std::uint64_t seed) {
  const std::vector<T> specials = special_values<T>();
  const auto combinations = static_cast<std::size_t>(std::pow(specials.size(), arity));
  std::mt19937_64 random(seed);
  Columns<T> columns(arity);
  std::size_t period = 1;
  for (std::vector<T>& column : columns) {
    for (std::size_t row = 0; row < combinations; ++row) column.push_back(specials[row / period % specials.size()]);
    for (std::size_t row = 0; row < count; ++row) column.push_back(draw<T>(random));
    period *= specials.size();
  }
  return columns;
}

}  // namespace opdock::testing

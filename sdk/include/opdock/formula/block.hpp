// Turns a formula into a CPU kernel: a block function over contiguous elements.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <opdock/formula/block_kernel.hpp>
#include <opdock/plugin.hpp>
#include <type_traits>
#include <utility>

namespace opdock::formula::inline OPDOCK_ISA {
namespace blocks {

/// A cheap function of one operand and some constants, as a formula.
template <class Function, Role... Constants>
struct Shortcut {
  static constexpr std::array roles{Role::operand, Constants...};
  static constexpr int cost = 1;
  static constexpr bool exact = false;

  template <Category, class V, class... More>
  OPDOCK_LANEWISE static V evaluate(V input, More... constants) {
    return Function()(input, constants...);
  }
};

inline constexpr std::size_t kMostConstants = 3;

template <class>
inline constexpr Role kNumberRole = Role::number;

constexpr bool is_number(const OpdockValue& value) {
  return value.kind >= OPDOCK_VALUE_BOOL && value.kind <= OPDOCK_VALUE_COMPLEX;
}

/// An operand's first element, in every lane.
template <class T>
NarrowSteps<T>::V spread(const void* operand) {
  if constexpr (category(dtype_of<T>) == Category::complex) {
    return *static_cast<const T*>(operand);
  } else {
    return hn::BroadcastLane<0>(load(static_cast<const T*>(operand), 1).raw);
  }
}

/// An argument as `with_shortcut` takes it.
template <class Formula, class T, std::size_t Index>
auto shortcut_argument(const void* const* inputs, const OpdockValue* args) {
  if constexpr (is_array(Formula::roles[Index])) {
    return spread<T>(inputs[Kernel<Formula, T>::template kArraysBefore<Index>]);
  } else {
    return Source<Formula::roles[Index], T, NarrowSteps<T>>(args[Index], nullptr).at(0);
  }
}

template <class Formula, class T, std::size_t... Later>
OpdockStatus run_shortcut_or_formula(const void* const* inputs, void* output, std::int64_t count,
                                     const OpdockValue* args, std::uint32_t hints) noexcept {
  OpdockBlockFn chosen = Kernel<Formula, T>::run;
  std::array<OpdockValue, 1 + kMostConstants> values;
  const auto use = [&]<class Function, class... Constants>(Function, Constants... constants) {
    chosen = Kernel<Shortcut<Function, kNumberRole<Constants>...>, T>::run;
    values = {args[0], Scalar(first_lane(constants))...};
    args = values.data();
  };
  if (((!is_array(Formula::roles[Later + 1]) || is_number(args[Later + 1])) && ...)) {
    with_shortcut(Formula(), use, shortcut_argument<Formula, T, Later + 1>(inputs, args)...);
  }
  return chosen(inputs, output, count, args, hints);
}

template <class Formula, class T, std::size_t... Later>
consteval OpdockBlockFn block_function(std::index_sequence<Later...> /*arguments after the first*/) {
  if constexpr (requires {
                  with_shortcut(Formula(), nullptr, shortcut_argument<Formula, T, Later + 1>(nullptr, nullptr)...);
                }) {
    return run_shortcut_or_formula<Formula, T, Later...>;
  } else {
    return Kernel<Formula, T>::run;
  }
}

}  // namespace blocks

/// The OpdockBlockFn for elements stored as T. A formula that returns a plain bool gives it for every element.
///
/// A formula whose first argument is an operand may have `with_shortcut(const Formula&, auto use, later...)`, which is
/// called when the later operands are numbers. It may call `use(function, constants...)`, with up to three
/// constants. Then `function(first, constants...)` runs instead, and must give the formula's own bits.
template <class Formula, class T>
inline constexpr OpdockBlockFn block =
    blocks::block_function<Formula, T>(std::make_index_sequence<Formula::roles.size() - 1>());

/// Registers that block as the kernel of the op `Args` for `D`.
template <class Args, class Formula, DType D>
void register_block(Registrar& registrar) {
  using Kernel = blocks::Kernel<Formula, Element<D>>;
  static_assert(dtype_of<typename Kernel::Out> == Formula::template result<D>,
                "the formula's value is not of the op's result type: a comparison goes with `result: bool`, and the "
                "real value of a complex number with `result: real`");
  constexpr bool kIsConstant = std::is_same_v<typename Kernel::Result, bool>;
  registrar.add_block<Args>(D, block<Formula, Element<D>>, {.takes = kIsConstant ? OPDOCK_IGNORES_OPERANDS : 0});
}

}  // namespace opdock::formula::inline OPDOCK_ISA

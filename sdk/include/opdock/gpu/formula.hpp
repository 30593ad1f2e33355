// Turns a formula into a GPU kernel.
#pragma once

#include <array>
#include <cmath>
#include <cstddef>
#include <cstdint>
#include <opdock/formula/lane.hpp>
#include <opdock/gpu/fault.hpp>
#include <opdock/gpu/lane_complex.hpp>
#include <opdock/gpu/lane_math.hpp>
#include <opdock/gpu/register.hpp>
#include <opdock/gpu/sweep.hpp>
#include <span>
#include <type_traits>
#include <utility>

namespace opdock::gpu {
namespace formulas {

using formula::Role;

constexpr bool is_operand(Role role) { return role != Role::number && role != Role::plain; }

/// What all kernels with `K` operands and `Constants` other arguments hold.
template <std::size_t K, std::size_t Constants>
struct Members {
  Sweep<K> plan;
  AnyNumber constants[Constants > 0 ? Constants : 1];
  Fault zero_divisor;
};

/// What tells those kernels apart on the host.
struct Recipe {
  const char* schema;
  const Role* roles;
  Entry entry;
  int pack_size;
  bool may_divide_by_zero;
};

/// In the type in which `dtype` computes.
inline AnyNumber constant_of(const Scalar& number, DType dtype) {
  AnyNumber constant{};
  const auto set = [&](auto value) { std::memcpy(constant.bytes, &value, sizeof(value)); };
  if (category(dtype) >= Category::floating) {
    real_part(dtype) == DType::float64 ? set(number.to<std::complex<double>>()) : set(number.to<std::complex<float>>());
    return constant;
  }
  std::int64_t whole = number.as.integer;  // A narrower integer is its first bytes.
  if (number.category() >= Category::floating)
    whole = std::abs(number.as.real) < 0x1p63 ? number.to<std::int64_t>() : 0;
  dtype == DType::boolean ? set(whole != 0) : set(whole);
  return constant;
}

template <std::size_t K, std::size_t Constants>
OpdockStatus launch(const OpdockKernelCall* call) noexcept {
  return guard([&] {
    const Recipe& recipe = *static_cast<const Recipe*>(call->context);
    const Queue queue(*call, recipe.schema);
    Members<K, Constants> kernel;
    Operands<K> operands;
    for (std::size_t index = 0, found = 0; index < K + Constants; ++index) {
      const OpdockValue& value = call->args[index];
      if (is_operand(recipe.roles[index])) {
        operands[found++] = &read<Tensor>(value);
      } else {
        const bool plain = recipe.roles[index] == Role::plain;
        kernel.constants[index - found] =
            plain ? constant_of(value.as.integer, DType::int64) : constant_of(read<Scalar>(value), queue.dtype());
      }
    }
    if (recipe.may_divide_by_zero) kernel.zero_divisor = queue.fault(OPDOCK_VALUE_ERROR, "integer division by zero");
    launch_sweep(queue, recipe.entry, recipe.pack_size, kernel, operands, Tensor::borrow(call->results[0]));
  });
}

/// Where each of a formula's arguments is kept.
template <class Formula>
struct Places {
  static constexpr std::size_t kArguments = Formula::roles.size();

  static constexpr Role role(std::size_t argument) { return Formula::roles[argument]; }
  static constexpr std::size_t operands_before(std::size_t end) {
    std::size_t count = 0;
    for (std::size_t argument = 0; argument < end; ++argument) count += is_operand(role(argument)) ? 1 : 0;
    return count;
  }
  static constexpr Role role_of_operand(std::size_t operand) {
    std::size_t argument = 0;
    while (operands_before(argument + 1) <= operand) ++argument;
    return role(argument);
  }
  static constexpr std::size_t kOperands = operands_before(kArguments);
};

template <std::size_t Index, class First, class... Rest>
OPDOCK_GPU auto pick(First first, Rest... rest) {
  if constexpr (Index == 0) {
    return first;
  } else {
    return pick<Index - 1>(rest...);
  }
}

template <class Formula, class T, class = std::make_index_sequence<Places<Formula>::kOperands>,
          class = std::make_index_sequence<Places<Formula>::kArguments>>
struct Apply;

template <class Formula, class T, std::size_t... Operand, std::size_t... Argument>
struct Apply<Formula, T, std::index_sequence<Operand...>, std::index_sequence<Argument...>> {
  static constexpr std::size_t kOperands = sizeof...(Operand);
  static constexpr std::size_t kConstants = sizeof...(Argument) - kOperands;
  template <std::size_t Index>
  static constexpr Role kRole = Places<Formula>::role(Index);
  template <std::size_t Index>
  static constexpr std::size_t kOperandsBefore = Places<Formula>::operands_before(Index);

  using V = formula::Lane<Wide<T>>;
  using Out = Stored<Element<Formula::template result<dtype_of<T>>>>;
  template <std::size_t Index>
  using In = std::conditional_t<Places<Formula>::role_of_operand(Index) == Role::condition, Bool, T>;

  static constexpr int kPack = kSweepPack<Out, In<Operand>...>;
  static constexpr bool kMayDivideByZero = formula::IntegerLanes<V> && ((kRole<Argument> == Role::divisor) || ...);

  Members<kOperands, kConstants> members;

  OPDOCK_GPU void operator()(Thread thread) const {
    bool met_zero = false;
    sweep<Out, In<Operand>...>(members.plan, thread, std::index_sequence<Operand...>(), [&](auto... operands) {
      const auto value = Formula::template evaluate<V::kCategory, V>(argument<Argument>(met_zero, operands...)...);
      if constexpr (std::is_same_v<decltype(value), const bool>) {
        return value;
      } else {
        return value.raw;
      }
    });
    if constexpr (kMayDivideByZero) {
      if (met_zero) members.zero_divisor.raise();
    }
  }

  template <std::size_t Index, class... Values>
  OPDOCK_GPU auto argument([[maybe_unused]] bool& met_zero, [[maybe_unused]] Values... operands) const {
    constexpr std::size_t kBefore = kOperandsBefore<Index>;
    if constexpr (kRole<Index> == Role::plain) {
      return formula::Plain{members.constants[Index - kBefore].template as<std::int64_t>()};
    } else if constexpr (kRole<Index> == Role::number) {
      return V(members.constants[Index - kBefore].template as<Wide<T>>());
    } else if constexpr (kRole<Index> == Role::condition) {
      return formula::Flag<typename V::Real>{pick<kBefore>(operands...)};
    } else if constexpr (kRole<Index> == Role::divisor && kMayDivideByZero) {
      const T divisor = pick<kBefore>(operands...);
      met_zero |= divisor == 0;
      return V(divisor == 0 ? T{1} : divisor);
    } else {
      return V(pick<kBefore>(operands...));
    }
  }
};

}  // namespace formulas

/// Registers the formula as its op's kernel for `D`.
template <class Formula, DType D>
void add_formula(Registrar& registrar) {
  using Kernel = formulas::Apply<Formula, Stored<Element<D>>>;
  static const formulas::Recipe kRecipe{Formula::Args::kSchema, Formula::roles.data(), entry_of<Kernel>(),
                                        Kernel::kPack, Kernel::kMayDivideByZero};
  detail::add_launcher(registrar, kRecipe.schema, D, kAnyStrides | OPDOCK_TAKES_HOST_SCALARS, 0,
                       formulas::launch<Kernel::kOperands, Kernel::kConstants>, &kRecipe);
}

}  // namespace opdock::gpu

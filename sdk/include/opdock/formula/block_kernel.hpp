// The loop of one formula over one dtype, and the choice of its steps.
#pragma once

#include <opdock/plugin.h>

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <opdock/formula/block_adapters.hpp>
#include <opdock/formula/block_arguments.hpp>
#include <opdock/formula/block_steps.hpp>
#include <type_traits>
#include <utility>

namespace opdock::formula::inline OPDOCK_ISA::blocks {

/// From this cost up, a formula waits for its own arithmetic rather than for memory.
inline constexpr int kCostly = 3;

template <class T>
using NarrowSteps = std::conditional_t<category(dtype_of<T>) == Category::complex, SplitParts<T>, OneRegister<T>>;

template <class Formula, class T, class Indices = std::make_index_sequence<Formula::roles.size()>>
struct Kernel;

template <class Formula, class T, std::size_t... Index>
struct Kernel<Formula, T, std::index_sequence<Index...>> {
  static constexpr Category kCategory = category(dtype_of<T>);
  static constexpr auto kRoles = Formula::roles;

  using Narrow = NarrowSteps<T>::V;
  using Result = decltype(Formula::template evaluate<kCategory, Narrow>(
      std::declval<Source<kRoles[Index], T, NarrowSteps<T>>>().at(0)...));
  using Out = std::conditional_t<std::is_same_v<Result, Narrow>, T,
                                 std::conditional_t<Lanes<Result>, Element<real_part(dtype_of<T>)>, bool>>;

  static constexpr bool kAllFloats =
      kCategory == Category::floating && std::is_same_v<Result, Narrow> && ((kRoles[Index] != Role::condition) && ...);
  static constexpr bool kIsCostly = kAllFloats && Formula::cost >= kCostly;
  static constexpr bool kInFloat32 = kIsCostly && is_half(dtype_of<T>);
  static constexpr bool kIsExact = Formula::exact && ((kRoles[Index] != Role::number) && ...);
  // Machines without FMA are too few to be worth the longer build.
  using Steps = std::conditional_t<
      kAllFloats && std::is_same_v<T, BFloat16>, EvenAndOdd<kIsExact>,
      std::conditional_t<kInFloat32 || (kIsCostly && HWY_NATIVE_FMA), TwoRegisters<T>, NarrowSteps<T>>>;
  using V = Steps::V;

  static OpdockStatus run(const void* const* inputs, void* output, std::int64_t count, const OpdockValue* args,
                          std::uint32_t hints) noexcept {
    if (count % V::kLanes != 0) {
      using Word = hwy::UnsignedFromSize<std::min<std::size_t>(sizeof(T), 8)>;
      return run_with_tail<Word>(inputs, output, count, args, hints, kLayout);
    }
    if constexpr (std::is_same_v<Result, bool>) {
      const bool answer = Formula::template evaluate<kCategory, V>(
          Source<kRoles[Index], T, Steps>(args[Index], inputs + kArraysBefore<Index>).at(0)...);
      std::memset(output, answer ? 1 : 0, count);
      return OPDOCK_OK;
    } else if constexpr (kInFloat32) {
      return run_in_float32<T, Steps>(inputs, output, count, args, hints, Kernel<Formula, float>::kLayout);
    } else {
      return loop(static_cast<Out*>(output), count, (hints & OPDOCK_HINT_STREAM) != 0,
                  Source<kRoles[Index], T, Steps>(args[Index], inputs + kArraysBefore<Index>)...);
    }
  }

  template <std::size_t Position>
  static constexpr int kArraysBefore = ((Index < Position && is_array(kRoles[Index]) ? 1 : 0) + ...);

  static constexpr Layout kLayout = [] {
    Layout layout{.block = run, .step = V::kLanes, .result_size = sizeof(Out), .operand_count = 0, .operand_sizes = {}};
    for (const Role role : kRoles) {
      if (is_array(role)) layout.operand_sizes[layout.operand_count++] = role == Role::condition ? 1 : sizeof(T);
    }
    return layout;
  }();

  template <Role R>
  OPDOCK_LANEWISE static bool divides_by_zero(const Source<R, T, Steps>& source, std::int64_t index) {
    if constexpr (R == Role::divisor && IntegerLanes<V>) {
      return any_lane(source.at(index) == 0);
    } else {
      return false;
    }
  }

  template <class... Sources>
  OPDOCK_LANEWISE static OpdockStatus loop(Out* output, std::int64_t count, bool streaming, Sources... sources) {
    for (std::int64_t index = 0; index < count; index += V::kLanes) {
      if ((divides_by_zero(sources, index) || ...)) [[unlikely]] {
        return opdock_api->fail(OPDOCK_VALUE_ERROR, "integer division by zero");
      }
      Steps::write(output + index, Formula::template evaluate<kCategory, V>(sources.at(index)...), streaming);
    }
    return OPDOCK_OK;
  }
};

}  // namespace opdock::formula::inline OPDOCK_ISA::blocks

// Calling a registered op. The generated stubs are one line each over this.
#pragma once

#include <array>
#include <atomic>
#include <initializer_list>
#include <opdock/value.hpp>
#include <span>
#include <tuple>
#include <type_traits>
#include <utility>
#include <vector>

namespace opdock {
namespace detail {

template <class Result>
inline constexpr std::size_t kSlotCount = 1;
template <class... Results>
inline constexpr std::size_t kSlotCount<std::tuple<Results...>> = sizeof...(Results);

/// Takes over what the result slots own.
template <class Result>
Result take_result(OpdockValue* slots) {
  if constexpr (std::is_same_v<Result, Tensor>) {
    return Tensor::adopt(slots->as.tensor);
  } else if constexpr (std::is_same_v<Result, std::vector<Tensor>>) {
    // Released even if there is no memory for the vector.
    struct Release {
      OpdockValue* slot;
      ~Release() { opdock_api->value_release(slot); }
    };
    const Release release{slots};
    const auto& list = read<Tensors>(*slots);
    return Result(list.begin(), list.end());
  } else if constexpr (kSlotCount<Result> > 1) {
    return [&]<std::size_t... Index>(std::index_sequence<Index...>) {
      return Result{take_result<std::tuple_element_t<Index, Result>>(slots + Index)...};
    }(std::make_index_sequence<kSlotCount<Result>>{});
  } else {
    return read<Result>(*slots);
  }
}

}  // namespace detail

/// An op by name, looked up at its first call. `name` must outlive it.
class Op {
 public:
  constexpr explicit Op(const char* name) noexcept : name_(name) {}

  const OpdockOp* handle() const {
    const OpdockOp* found = handle_.load(std::memory_order_acquire);
    return found != nullptr ? found : look_up();
  }
  const OpdockOpDef& def() const { return *opdock_api->op_def(handle()); }

  /// `Result` must be what the signature returns: Tensor, std::vector<Tensor>, bool, Scalar or a std::tuple of those.
  template <class Result = Tensor>
  Result call(std::initializer_list<Value> args) const {
    std::array<OpdockValue, detail::kSlotCount<Result>> slots{};
    invoke(args, slots.data());
    return detail::take_result<Result>(slots.data());
  }

  /// Writes the results into the tensors `outs`, one per result.
  void call_out(std::initializer_list<Value> outs, std::initializer_list<Value> args) const {
    // The core only reads a slot that holds a tensor.
    invoke(args, const_cast<Value*>(outs.begin()));
  }

 private:
  void invoke(std::initializer_list<Value> args, OpdockValue* slots) const {
    check(opdock_api->call(handle(), args.begin(), static_cast<std::int32_t>(args.size()), slots));
  }

  [[gnu::cold, gnu::noinline]] const OpdockOp* look_up() const {
    const OpdockOp* found = nullptr;
    check(opdock_api->find_op(name_, &found));
    handle_.store(found, std::memory_order_release);
    return found;
  }

  const char* name_;
  mutable std::atomic<const OpdockOp*> handle_{nullptr};
};

}  // namespace opdock

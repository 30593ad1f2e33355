// Capturing a function's ops as a plan, and replaying that: `auto plan = capture(fn, x, w); auto y = plan(x, w);`
#pragma once

#include <opdock/capture.h>

#include <array>
#include <concepts>
#include <exception>
#include <functional>
#include <memory>
#include <opdock/value.hpp>
#include <ostream>
#include <span>
#include <string>
#include <tuple>
#include <utility>
#include <vector>

namespace opdock {

struct CaptureOptions {
  /// Tensors that the function closes over, to be copied now instead of read at each replay.
  std::vector<Tensor> constants{};
  bool fuse = true;
};

/// Whether this thread is inside a captured function.
inline bool is_capturing() { return opdock_api->plans->is_capturing() != 0; }

namespace detail::captured {

inline OpdockTensor* const* handles_of(std::span<const Tensor> tensors) { return Value(tensors).as.tensors; }

/// What a function returned: its tensors in order, and the length of each vector of them.
struct Flattened {
  void add(const Tensor& tensor) {
    if (!tensor.defined()) fail<ValueError>("capture: the function returned a Tensor that is not defined");
    tensors.push_back(tensor);
  }
  template <class Item>
  void add(const std::vector<Item>& items) {
    lengths.push_back(items.size());
    for (const Item& item : items) add(item);
  }
  template <class Tuple>
  void add(const Tuple& tuple) {
    std::apply([this](const auto&... items) { (add(items), ...); }, tuple);
  }

  std::vector<Tensor> tensors;
  std::vector<std::size_t> lengths;
};

/// The reverse.
struct Rebuilder {
  void fill(Tensor& tensor) { tensor = std::move(*next_tensor++); }
  template <class Item>
  void fill(std::vector<Item>& items) {
    items.resize(*next_length++);
    for (Item& item : items) fill(item);
  }
  template <class Tuple>
  void fill(Tuple& tuple) {
    std::apply([this](auto&... items) { (fill(items), ...); }, tuple);
  }

  Tensor* next_tensor;
  const std::size_t* next_length;
};

}  // namespace detail::captured

/// `Result` is what the function returns: void, a Tensor, or tuples, pairs, arrays and vectors of tensors or of those.
/// Copies share the plan, and any number of threads may call it at once.
template <class Result = Tensor>
class CapturedPlan {
 public:
  /// `function` gets a span of placeholders, one for each example. What it throws passes through.
  template <class Function>
  CapturedPlan(const CaptureOptions& options, Function function, std::span<const Tensor> examples) {
    detail::captured::Flattened returned;
    std::exception_ptr thrown;
    auto body = [&](OpdockTensor* const* handles, OpdockValue* results) -> OpdockStatus {
      try {
        const std::span inputs(reinterpret_cast<const Tensor*>(handles), examples.size());
        if constexpr (std::is_void_v<Result>) {
          function(inputs);
        } else {
          returned.add(function(inputs));
        }
      } catch (...) {
        thrown = std::current_exception();
        return opdock_api->fail(OPDOCK_PLUGIN_ERROR, "the captured function has thrown");
      }
      const Value list(returned.tensors);
      return opdock_api->tensor_list(list.as.tensors, list.count, results);
    };
    const auto call = [](void* context, OpdockTensor* const* handles, OpdockValue* results) {
      return (*static_cast<decltype(body)*>(context))(handles, results);
    };
    const OpdockCaptureOptions given{.struct_size = sizeof given,
                                     .flags = options.fuse ? 0U : std::uint32_t{OPDOCK_CAPTURE_NO_FUSION},
                                     .constants = detail::captured::handles_of(options.constants),
                                     .constant_count = static_cast<std::int32_t>(options.constants.size())};
    OpdockPlan* plan = nullptr;
    const OpdockStatus status = opdock_api->plans->capture(call, &body, detail::captured::handles_of(examples),
                                                           static_cast<std::int32_t>(examples.size()), &given, &plan);
    if (thrown) std::rethrow_exception(thrown);
    check(status);
    plan_.reset(plan, opdock_api->plans->destroy);
    result_count_ = returned.tensors.size();
    lengths_ = std::move(returned.lengths);
  }

  Result operator()(const std::same_as<Tensor> auto&... inputs) const {
    const std::array<OpdockTensor*, sizeof...(inputs)> handles{inputs.handle()...};
    return (*this)(std::span(reinterpret_cast<const Tensor*>(handles.data()), handles.size()));
  }

  Result operator()(std::span<const Tensor> inputs) const {
    if constexpr (std::is_void_v<Result>) {
      replay(inputs, nullptr);
    } else if constexpr (std::is_same_v<Result, Tensor>) {
      Tensor result;
      replay(inputs, &result);
      return result;
    } else {
      std::vector<Tensor> tensors(result_count_);
      replay(inputs, tensors.data());
      Result result;
      detail::captured::Rebuilder{tensors.data(), lengths_.data()}.fill(result);
      return result;
    }
  }

  /// Stores all results in order, in `info().result_count` tensors that are not yet defined.
  void replay(std::span<const Tensor> inputs, Tensor* results) const {
    check(opdock_api->plans->replay(handle(), detail::captured::handles_of(inputs),
                                    static_cast<std::int32_t>(inputs.size()),
                                    reinterpret_cast<OpdockTensor**>(results)));
  }

  OpdockPlanInfo info() const {
    OpdockPlanInfo info{};
    info.struct_size = sizeof info;
    check(opdock_api->plans->info(handle(), &info));
    return info;
  }

  /// Its steps, fusions and memory.
  std::string to_string() const { return describe(OPDOCK_PLAN_AS_TEXT); }
  std::string to_graphviz() const { return describe(OPDOCK_PLAN_AS_GRAPHVIZ); }
  friend std::ostream& operator<<(std::ostream& stream, const CapturedPlan& plan) { return stream << plan.to_string(); }

  const OpdockPlan* handle() const { return plan_.get(); }

 private:
  std::string describe(std::int32_t format) const {
    std::string text;
    const auto keep = [](void* context, const char* all) { *static_cast<std::string*>(context) = all; };
    check(opdock_api->plans->describe(handle(), format, keep, &text));
    return text;
  }

  std::shared_ptr<OpdockPlan> plan_;
  std::size_t result_count_ = 0;
  std::vector<std::size_t> lengths_;
};

/// Calls `function` once, with a placeholder for each example, and computes nothing.
template <class Function, std::same_as<Tensor>... Examples>
  requires std::invocable<Function&, const Examples&...>
auto capture(const CaptureOptions& options, Function&& function, const Examples&... examples) {
  using Result = std::remove_cvref_t<std::invoke_result_t<Function&, const Examples&...>>;
  const auto spread = [&](std::span<const Tensor> inputs) -> Result {
    return [&]<std::size_t... Index>(std::index_sequence<Index...>) -> Result {
      return std::invoke(function, inputs[Index]...);
    }(std::index_sequence_for<Examples...>());
  };
  return CapturedPlan<Result>(options, spread, std::array<Tensor, sizeof...(Examples)>{examples...});
}

/// For a number of inputs that is known only at run time: `function` takes a vector of them.
template <std::invocable<const std::vector<Tensor>&> Function>
auto capture(const CaptureOptions& options, Function&& function, const std::vector<Tensor>& examples) {
  using Result = std::remove_cvref_t<std::invoke_result_t<Function&, const std::vector<Tensor>&>>;
  const auto gather = [&](std::span<const Tensor> inputs) -> Result {
    return std::invoke(function, std::vector<Tensor>(inputs.begin(), inputs.end()));
  };
  return CapturedPlan<Result>(options, gather, examples);
}

template <class Function, class... Examples>
  requires(!std::same_as<std::remove_cvref_t<Function>, CaptureOptions>)
auto capture(Function&& function, const Examples&... examples) {
  return capture(CaptureOptions{}, function, examples...);
}

}  // namespace opdock

// The function behind the ops that an elementwise op's `sparse` key stands for. For generated code.
#pragma once

#include <algorithm>
#include <array>
#include <opdock/op.hpp>
#include <opdock/sparse.hpp>

namespace opdock::detail {

[[gnu::noinline]] inline OpdockStatus apply_to_values(const Op& dense, int count, const OpdockValue* given,
                                                      OpdockValue* result) noexcept {
  return guard([&] {
    const Tensor& input = read<Tensor>(given[0]);
    std::array<OpdockValue, OPDOCK_MAX_ARGS> args;
    std::copy_n(given, count, args.begin());
    args[0] = Value(input.values());
    OpdockValue values{};
    check(opdock_api->call(dense.handle(), args.data(), count, &values));
    Tensor sparse = with_values(input, Tensor::adopt(values.as.tensor));
    *result = Value(sparse);
    sparse.release();
  });
}

template <const OpdockOpDef& Dense>
OpdockStatus on_values(const OpdockValue* args, OpdockValue* result) noexcept {
  static constinit Op dense(Dense.name);
  return apply_to_values(dense, Dense.arg_count, args, result);
}

}  // namespace opdock::detail

// What the pools of one rank share.
#pragma once

#include <opdock/tensor.hpp>
#include <string_view>
#include <tuple>
#include <utility>
#include <vector>

namespace opdock::rules {

/// From the digit in the op's name.
template <class Args>
inline constexpr int kPoolRank = [] {
  const std::string_view schema = Args::kSchema;
  return schema[schema.find_first_of("123")] - '0';
}();

template <class Args>
void check_pooled_input(const Args& args) {
  constexpr int kRank = kPoolRank<Args>;
  if (args.input.ndim() != kRank + 1 && args.input.ndim() != kRank + 2) {
    fail<ValueError>("'input' needs ", kRank + 1, " dimensions, or ", kRank + 2, " with a batch, got the shape ",
                     args.input.shape());
  }
}

/// One number for each pooled dimension, from as many or from one.
template <class Args>
Dims per_dimension(const Args& args, std::string_view name, IntSpan list) {
  constexpr int kRank = kPoolRank<Args>;
  check_pooled_input(args);
  if (list.rank() == kRank) return list;
  if (list.rank() != 1)
    fail<ValueError>("'", name, "' needs one number, or one for each of ", kRank, " dimensions, got ", list);
  return Dims(kRank, list[0]);
}

inline std::vector<Tensor> as_list(std::tuple<Tensor, Tensor> results) {
  return {std::move(std::get<0>(results)), std::move(std::get<1>(results))};
}

}  // namespace opdock::rules

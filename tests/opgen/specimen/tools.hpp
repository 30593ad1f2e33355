// The rules of tools.yaml.
#pragma once

#include <opdock/plan.hpp>
#include <specimen/args.hpp>
#include <tuple>
#include <vector>

namespace specimen::rules {

inline void any_dtype(const args::blend& /*args*/, DType /*dtype*/) {}

template <class Args>
void any_shape(const Args& /*args*/, Plan& /*plan*/) {}

inline std::tuple<Tensor, Tensor> both_ends(const args::std& args) { return {args.input, args.input}; }

inline std::vector<Tensor> same_tensors(const args::index& args) { return {args.index.begin(), args.index.end()}; }

inline Scalar element_count(const args::index_count& args) { return args.input.numel(); }

}  // namespace specimen::rules

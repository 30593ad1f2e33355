#pragma once

#include <lab/args.hpp>
#include <lab/ops.hpp>
#include <opdock/ops.hpp>

namespace lab::rules {

inline opdock::Tensor by_swish(const args::silu& args) { return swish(args.input); }
inline opdock::Tensor shift_by_add(const args::shift& args) { return opdock::add(args.input, args.by); }
inline opdock::Tensor bare_twice(const args::twice_bare& args) { return bare(bare(args.input)); }

}  // namespace lab::rules

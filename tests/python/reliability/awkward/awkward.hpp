#pragma once

#include <awkward/args.hpp>
#include <awkward/ops.hpp>
#include <opdock/ops/binary.hpp>
#include <opdock/plan.hpp>

namespace awkward::rules {

/// Its error is the text of its doc.
inline Tensor refused(const args::quote& /*args*/) {
  const OpdockOp* op = nullptr;
  check(opdock_api->find_op("awkward::quote", &op));
  fail<ValueError>(opdock_api->op_def(op)->doc);
}

inline void same_as_self(const args::print& args, Plan& plan) { plan.result(args.self.shape(), args.self.dtype()); }

inline Tensor digits(const args::print& args) {
  std::int64_t number = 0;
  for (const std::int64_t digit : {args.type, args.values, args.op, args.result, args.override}) {
    number = (10 * number) + digit;
  }
  return add(args.self, number);
}

inline Tensor nested(const args::nest& args) {
  return args.levels > 1 ? nest(args.input, args.levels - 1) : args.input;
}

inline Tensor nested_by_parts(const args::nest_by_parts& args) {
  return args.levels > 1 ? nest_by_parts(args.input, args.levels - 1) : args.input;
}

}  // namespace awkward::rules

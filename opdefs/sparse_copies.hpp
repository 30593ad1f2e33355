// Copies of sparse tensors, part by part.
#pragma once

#include <opdock/args/sparse_copies.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/sparse.hpp>

#include "copies.hpp"

namespace opdock::rules {

inline Tensor sparse_clone(const args::clone_sparse& args) {
  return with_each_part(args.input, [](const Tensor& part) { return clone(part); });
}

}  // namespace opdock::rules

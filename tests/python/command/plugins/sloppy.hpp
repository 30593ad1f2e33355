// The functions that sloppy.yaml names.
#pragma once

#include <opdock/ops.hpp>

namespace sloppy::rules {

template <class Args>
opdock::Tensor cloned(const Args& args) {
  return opdock::clone(args.input);
}

template <class Args>
opdock::Tensor flattened(const Args& args) {
  return opdock::flatten(args.input);
}

}  // namespace sloppy::rules

// One call of an op, with real tensors.
#pragma once

#include <optional>
#include <string>
#include <vector>

#include "cases/recipe.hpp"

namespace opdock::cases {

struct Case {
  /// The same recipe always gives the same case. `checked` must outlive it.
  Case(const Subject& checked, const Recipe& recipe);

  /// After the call: tells of a change to anything but the elements of the outputs.
  std::optional<std::string> find_stray_write() const;
  /// Tells if `result` is not channels-last, where the call's input is so and it must be too.
  std::optional<std::string> find_lost_layout(const Tensor& result) const;

  const Subject* subject;
  Arguments arguments;
  Arguments originals;       ///< copies of the arguments, which the call does not change
  std::vector<Tensor> outs;  ///< empty, or one per result
  /// The error that the call must give. With none, it must do as its reference does, which may be to refuse.
  OpdockStatus error = OPDOCK_OK;
  /// Whether that error lies in the values of indices, and so shows only once `outs` are being written.
  bool fails_midway = false;
  Tensor channels_last_input{};  ///< the tensor whose layout the results keep, if any
  Arena arena;
};

/// The results of a call with its tensors moved to `meta`; none if it fails there.
std::vector<Tensor> infer_results(const Subject& subject, Arguments arguments);

}  // namespace opdock::cases

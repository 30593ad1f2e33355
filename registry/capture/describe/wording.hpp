// The words for a plan's tensors and steps, which its text and its drawing share.
#pragma once

#include <span>
#include <string>
#include <vector>

#include "capture/graph.hpp"

namespace opdock::core {

/// "float32[2, 3]", and the device unless that is the CPU.
std::string describe_type(const Tensor& tensor);

/// Those of a step that mean something to the host: not a claim's scratch, nor what it keeps in case it declines.
std::span<const Use> shown_uses(const Step& step);

/// What runs the step, such as "onednn, or else cpu". May be empty.
std::string describe_server(const Step& step);

class Wording {
 public:
  explicit Wording(const Graph& graph);

  /// Such as "input0" or "t3".
  const std::string& name_of(StorageId storage) const { return names_[storage]; }
  /// "t3:float32[2, 3]", then the strides and offset unless they are the plain ones.
  std::string describe(const Use& use) const;
  /// "add(t3:float32[4], 2, alpha=3)". Arguments at their defaults are left out, and tensors unless `with_tensors`.
  std::string describe_call(const Step& step, bool with_tensors) const;

 private:
  std::string describe_tensors(const OpdockValue& value, const Use*& next) const;

  std::vector<std::string> names_;
};

/// In the language of Graphviz.
std::string draw(const Graph& graph, const std::string& title);

}  // namespace opdock::core

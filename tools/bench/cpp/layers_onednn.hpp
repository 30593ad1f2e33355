// oneDNN called directly, at its best: primitives, scratch memory and the result are all made before the timing.
#pragma once

#include <oneapi/dnnl/dnnl.hpp>
#include <opdock/tensor.hpp>
#include <unordered_map>
#include <vector>

#include "layers.hpp"

namespace opdock::bench {

inline const dnnl::engine& onednn_engine() {
  static const dnnl::engine cpu(dnnl::engine::kind::cpu, 0);
  return cpu;
}

inline dnnl::memory::dims onednn_list(IntSpan list) { return {list.begin(), list.end()}; }

/// That of a float32 or bfloat16 tensor, or with `any` whichever oneDNN prefers for its shape.
inline dnnl::memory::desc onednn_layout(const Tensor& tensor, bool any = false) {
  const auto type = tensor.dtype() == DType::float32 ? dnnl::memory::data_type::f32 : dnnl::memory::data_type::bf16;
  if (any) return {onednn_list(tensor.shape()), type, dnnl::memory::format_tag::any};
  return {onednn_list(tensor.shape()), type, onednn_list(tensor.strides())};
}

/// Runs a primitive on tensors, given by their DNNL_ARG_* roles. One that it wants in another layout is reordered in
/// every call. There is no work if oneDNN has only its reference code, or none.
inline Work onednn_work(const dnnl::primitive_desc& described, const std::unordered_map<int, Tensor>& operands) {
  if (!described || std::string_view(described.impl_info_str()).find("ref") != std::string_view::npos) return {};
  struct Step {
    dnnl::primitive primitive;
    std::unordered_map<int, dnnl::memory> memories;
  };
  std::vector<Step> steps;
  std::vector<Step> last_steps{{dnnl::primitive(described), {}}};
  for (const auto& [role, tensor] : operands) {
    const dnnl::memory given(onednn_layout(tensor), onednn_engine(), tensor.raw_data());
    const dnnl::memory::desc layout = described.query_md(dnnl::query::exec_arg_md, role);
    const dnnl::memory wanted = layout == given.get_desc() ? given : dnnl::memory(layout, onednn_engine());
    last_steps.front().memories.emplace(role, wanted);
    if (wanted == given) continue;
    const dnnl::memory& from = role == DNNL_ARG_DST ? wanted : given;
    const dnnl::memory& to = role == DNNL_ARG_DST ? given : wanted;
    (role == DNNL_ARG_DST ? last_steps : steps)
        .push_back({dnnl::reorder(from, to), {{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}}});
  }
  steps.insert(steps.end(), last_steps.begin(), last_steps.end());
  return [steps, kept = operands, stream = dnnl::stream(onednn_engine())]() mutable {
    for (const Step& step : steps) step.primitive.execute(stream, step.memories);
    stream.wait();
  };
}

}  // namespace opdock::bench

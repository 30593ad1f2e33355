#include <omp.h>
#include <opdock/fork_gate.hpp>
#include <opdock/tensor.hpp>

#include <algorithm>
#include <array>
#include <string_view>
#include <unordered_map>

#include "runtime.hpp"

namespace opdock::onednn {
namespace {

/// oneDNN takes its thread count from OpenMP's setting for the calling thread, which belongs to the host.
class ThreadCountScope {
 public:
  explicit ThreadCountScope(int count) { omp_set_num_threads(count); }
  ThreadCountScope(const ThreadCountScope&) = delete;
  ThreadCountScope& operator=(const ThreadCountScope&) = delete;
  ~ThreadCountScope() { omp_set_num_threads(previous_); }

 private:
  int previous_ = omp_get_max_threads();
};

/// oneDNN has locks of its own, and no fork handlers.
template <class Work>
void on_threads(int threads, Work work) {
  const ForkGate::Scope no_fork;
  const ThreadCountScope scope(threads);
  try {
    work();
  } catch (const dnnl::error& error) {
    if (error.status == dnnl_out_of_memory) fail<MemoryError>("oneDNN ran out of memory: ", error.what());
    throw;
  }
}

const_dnnl_memory_desc_t layout_in(const dnnl::primitive& primitive, int role) {
  return dnnl_primitive_desc_query_md(primitive.get_primitive_desc(), dnnl_query_exec_arg_md, role);
}

std::int64_t room_for(const dnnl::primitive& primitive, int role) {
  return divide_up(static_cast<std::int64_t>(dnnl_memory_desc_get_size(layout_in(primitive, role))), 64) * 64;
}

/// Wraps `data` in the layout that `primitive` expects for `role`.
dnnl::memory memory_for(const dnnl::primitive& primitive, int role, const void* data) {
  dnnl_memory_t memory = nullptr;
  dnnl::error::wrap_c_api(
      dnnl_memory_create(&memory, layout_in(primitive, role), engine().get(), const_cast<void*>(data)),
      "could not wrap a tensor for oneDNN");
  return dnnl::memory(memory);
}

dnnl::primitive reorder_between(const dnnl::memory::desc& from, const dnnl::memory::desc& to) {
  return dnnl::reorder(dnnl::reorder::primitive_desc(engine(), from, engine(), to, strict_attributes()));
}

void execute_one(const dnnl::primitive& primitive, std::span<const Argument> arguments, void* scratchpad) {
  std::unordered_map<int, dnnl::memory> memories;
  for (const auto& [role, data] : arguments) memories.emplace(role, memory_for(primitive, role, data));
  memories.emplace(DNNL_ARG_SCRATCHPAD, memory_for(primitive, DNNL_ARG_SCRATCHPAD, scratchpad));

  dnnl::stream stream(engine());
  primitive.execute(stream, memories);
  stream.wait();
}

}  // namespace

Program::Program(int threads, const std::function<Description()>& describe) : threads_(threads) {
  on_threads(threads, [&] {
    const Description description = describe();
    const dnnl::primitive_desc& described = description.primitive;
    if (!described || std::string_view(described.impl_info_str()).find("ref") != std::string_view::npos) return;
    primitive_ = dnnl::primitive(described);
    scratch_bytes_ = room_for(primitive_, DNNL_ARG_SCRATCHPAD);
    for (const auto& [role, given] : description.layouts) {
      const dnnl::memory::desc wanted = layout(role);
      if (wanted == given) continue;
      const dnnl::primitive made =
          role == DNNL_ARG_DST ? reorder_between(wanted, given) : reorder_between(given, wanted);
      scratch_bytes_ = std::max(scratch_bytes_, room_for(made, DNNL_ARG_SCRATCHPAD));
      reorders_.emplace(role, Reorder{made, 0});
    }
    for (auto& [role, reorder] : reorders_) {
      reorder.offset = std::exchange(scratch_bytes_, scratch_bytes_ + room_for(primitive_, role));
    }
  });
}

dnnl::memory::desc Program::layout(int role) const {
  dnnl_memory_desc_t copy = nullptr;
  dnnl::error::wrap_c_api(dnnl_memory_desc_clone(&copy, layout_in(primitive_, role)), "could not copy a layout");
  return {copy};
}

void Program::execute(std::span<const Argument> given, void* scratch) const {
  const auto copy_of = [&](int role) { return static_cast<std::byte*>(scratch) + reorders_.at(role).offset; };
  const auto reorder = [&](int role, const void* from, const void* to) {
    execute_one(reorders_.at(role).primitive, std::array<Argument, 2>{{{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}}},
                scratch);
  };
  on_threads(threads_, [&] {
    std::vector<Argument> arguments(given.begin(), given.end());
    for (auto& [role, data] : arguments) {
      if (!reorders_.contains(role)) continue;
      const void* const original = std::exchange(data, copy_of(role));
      if (role != DNNL_ARG_DST) reorder(role, original, data);
    }
    execute_one(primitive_, arguments, scratch);
    for (const auto& [role, data] : given) {
      if (role == DNNL_ARG_DST && reorders_.contains(role)) reorder(role, copy_of(role), data);
    }
  });
}

Tensor reordered(const Tensor& tensor, const dnnl::memory::desc& from, const dnnl::memory::desc& to) {
  Tensor copy = Tensor::allocate({static_cast<std::int64_t>(to.get_size())}, DType::uint8);
  on_threads(available_threads(), [&] {
    const dnnl::primitive reorder = reorder_between(from, to);
    execute_one(reorder, std::array<Argument, 2>{{{DNNL_ARG_FROM, tensor.raw_data()}, {DNNL_ARG_TO, copy.raw_data()}}},
                Tensor::allocate({room_for(reorder, DNNL_ARG_SCRATCHPAD)}, DType::uint8).raw_data());
  });
  return copy;
}

}  // namespace opdock::onednn

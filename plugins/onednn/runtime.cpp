#include "runtime.hpp"

#include <omp.h>
#include <oneapi/dnnl/dnnl_debug.h>
#include <opdock/parallel.hpp>
#include <opdock/tensor.hpp>

#include <algorithm>
#include <array>
#include <map>
#include <mutex>
#include <optional>
#include <string_view>
#include <unordered_map>

namespace opdock::onednn {
namespace {

constexpr std::size_t kCachedPrimitives = 256;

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

/// A primitive, and by role the reorders of its arguments. An empty one records that oneDNN has nothing fast.
struct Program {
  dnnl::primitive primitive;
  std::map<int, dnnl::primitive> reorders;
};

/// Keeps the programs that were used last.
class PrimitiveCache {
 public:
  std::optional<Program> find(const PrimitiveKey& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.find(key);
    if (found == entries_.end()) return std::nullopt;
    found->second.last_use = ++clock_;
    return found->second.program;
  }

  void add(PrimitiveKey key, const Program& program) {
    const std::scoped_lock lock(mutex_);
    if (entries_.size() == kCachedPrimitives) {
      entries_.erase(std::ranges::min_element(entries_, {}, [](const auto& entry) { return entry.second.last_use; }));
    }
    entries_.emplace(std::move(key), Entry{program, ++clock_});
  }

 private:
  struct Entry {
    Program program;
    std::uint64_t last_use;
  };

  std::mutex mutex_;
  std::map<PrimitiveKey, Entry> entries_;
  std::uint64_t clock_ = 0;
};

Program create(const Description& description) {
  const dnnl::primitive_desc& described = description.primitive;
  if (!described || std::string_view(described.impl_info_str()).find("ref") != std::string_view::npos) return {};
  Program program{dnnl::primitive(described), {}};
  for (const auto& [role, given] : description.layouts) {
    const dnnl::memory::desc wanted = described.query_md(dnnl::query::exec_arg_md, role);
    if (wanted == given) continue;
    const bool is_result = role == DNNL_ARG_DST;
    program.reorders.emplace(
        role, dnnl::reorder(dnnl::reorder::primitive_desc(engine(), is_result ? wanted : given, engine(),
                                                          is_result ? given : wanted, strict_attributes())));
  }
  return program;
}

Program find_or_create(PrimitiveKey key, const std::function<Description()>& describe) {
  // Never destroyed: a host may still be calling while the process ends.
  static PrimitiveCache& cache = *new PrimitiveCache;
  if (const std::optional<Program> cached = cache.find(key)) return *cached;
  const Program program = create(describe());
  cache.add(std::move(key), program);
  return program;
}

/// Wraps `data` in the layout that `primitive` expects for `role`.
dnnl::memory memory_for(const_dnnl_memory_desc_t layout, const void* data) {
  dnnl_memory_t memory = nullptr;
  dnnl::error::wrap_c_api(dnnl_memory_create(&memory, layout, engine().get(), const_cast<void*>(data)),
                          "could not wrap a tensor for oneDNN");
  return dnnl::memory(memory);
}

const_dnnl_memory_desc_t layout_in(const dnnl::primitive& primitive, int role) {
  return dnnl_primitive_desc_query_md(primitive.get_primitive_desc(), dnnl_query_exec_arg_md, role);
}

Tensor room_for(const dnnl::primitive& primitive, int role) {
  return Tensor::allocate({static_cast<std::int64_t>(dnnl_memory_desc_get_size(layout_in(primitive, role)))},
                          DType::uint8);
}

void execute(const dnnl::primitive& primitive, std::span<const Argument> arguments) {
  std::unordered_map<int, dnnl::memory> memories;
  for (const auto& [role, data] : arguments) memories.emplace(role, memory_for(layout_in(primitive, role), data));
  const Tensor scratch = room_for(primitive, DNNL_ARG_SCRATCHPAD);
  memories.emplace(DNNL_ARG_SCRATCHPAD, memory_for(layout_in(primitive, DNNL_ARG_SCRATCHPAD), scratch.raw_data()));

  dnnl::stream stream(engine());
  primitive.execute(stream, memories);
  stream.wait();
}

void execute(const Program& program, std::span<const Argument> given) {
  const auto reorder = [&](int role, const void* from, const void* to) {
    execute(program.reorders.at(role), std::array<Argument, 2>{{{DNNL_ARG_FROM, from}, {DNNL_ARG_TO, to}}});
  };
  std::vector<Argument> arguments(given.begin(), given.end());
  std::map<int, Tensor> copies;
  for (auto& [role, data] : arguments) {
    if (!program.reorders.contains(role)) continue;
    const void* const original = std::exchange(data, (copies[role] = room_for(program.primitive, role)).raw_data());
    if (role != DNNL_ARG_DST) reorder(role, original, data);
  }
  execute(program.primitive, arguments);
  for (const auto& [role, data] : given) {
    if (role == DNNL_ARG_DST && copies.contains(role)) reorder(role, copies[role].raw_data(), data);
  }
}

}  // namespace

const dnnl::engine& engine() {
  static const dnnl::engine& cpu = *new dnnl::engine(dnnl::engine::kind::cpu, 0);
  return cpu;
}

const char* instruction_set() {
  constexpr std::string_view kPrefix = "cpu_isa_";
  const char* label = dnnl_cpu_isa2str(dnnl_get_effective_cpu_isa());
  return std::string_view(label).starts_with(kPrefix) ? label + kPrefix.size() : label;
}

DTypeSet dtypes_that_it_wins() {
  constexpr int kWithBFloat16 = dnnl_cpu_isa_avx512_core_bf16;
  DTypeSet dtypes;
  if ((dnnl_get_effective_cpu_isa() & kWithBFloat16) == kWithBFloat16) dtypes = DType::bfloat16;
  return opdock_api->cpu_isa() == OPDOCK_ISA_BASELINE ? dtypes | DType::float32 : dtypes;
}

dnnl::primitive_attr strict_attributes() {
  dnnl::primitive_attr attributes;
  attributes.set_fpmath_mode(dnnl::fpmath_mode::strict);
  attributes.set_accumulation_mode(dnnl::accumulation_mode::strict);
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return attributes;
}

bool run(PrimitiveKey key, const std::function<Description()>& describe, std::span<const Argument> arguments) {
  const int threads = omp_in_parallel() != 0 ? 1 : num_threads();
  const ThreadCountScope scope(threads);
  key.push_back(threads);  // a primitive divides its work when it is created
  try {
    const Program program = find_or_create(std::move(key), describe);
    if (!program.primitive) return false;
    execute(program, arguments);
    return true;
  } catch (const dnnl::error& error) {
    if (error.status == dnnl_out_of_memory) fail<MemoryError>("oneDNN ran out of memory: ", error.what());
    throw;
  }
}

}  // namespace opdock::onednn

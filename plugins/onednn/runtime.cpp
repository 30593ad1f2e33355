#include "runtime.hpp"

#include <omp.h>
#include <oneapi/dnnl/dnnl_debug.h>
#include <opdock/parallel.hpp>
#include <opdock/tensor.hpp>

#include <algorithm>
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

/// Keeps the primitives that were used last. An empty one records that oneDNN has nothing fast.
class PrimitiveCache {
 public:
  std::optional<dnnl::primitive> find(const PrimitiveKey& key) {
    const std::scoped_lock lock(mutex_);
    const auto found = entries_.find(key);
    if (found == entries_.end()) return std::nullopt;
    found->second.last_use = ++clock_;
    return found->second.primitive;
  }

  void add(PrimitiveKey key, const dnnl::primitive& primitive) {
    const std::scoped_lock lock(mutex_);
    if (entries_.size() == kCachedPrimitives) {
      entries_.erase(std::ranges::min_element(entries_, {}, [](const auto& entry) { return entry.second.last_use; }));
    }
    entries_.emplace(std::move(key), Entry{primitive, ++clock_});
  }

 private:
  struct Entry {
    dnnl::primitive primitive;
    std::uint64_t last_use;
  };

  std::mutex mutex_;
  std::map<PrimitiveKey, Entry> entries_;
  std::uint64_t clock_ = 0;
};

dnnl::primitive find_or_create(PrimitiveKey key, const std::function<dnnl::primitive_desc()>& describe) {
  // Never destroyed: a host may still be calling while the process ends.
  static PrimitiveCache& cache = *new PrimitiveCache;
  if (const std::optional<dnnl::primitive> cached = cache.find(key)) return *cached;

  const dnnl::primitive_desc descriptor = describe();
  const bool is_fast = descriptor && !std::string_view(descriptor.impl_info_str()).starts_with("ref");
  const dnnl::primitive primitive = is_fast ? dnnl::primitive(descriptor) : dnnl::primitive();
  cache.add(std::move(key), primitive);
  return primitive;
}

/// Wraps `data` in the layout that `primitive` expects for `role`.
dnnl::memory memory_for(const_dnnl_memory_desc_t layout, const void* data) {
  dnnl_memory_t memory = nullptr;
  dnnl::error::wrap_c_api(dnnl_memory_create(&memory, layout, engine().get(), const_cast<void*>(data)),
                          "could not wrap a tensor for oneDNN");
  return dnnl::memory(memory);
}

void execute(const dnnl::primitive& primitive, std::span<const Argument> arguments) {
  const auto layout_of = [&](int role) {
    return dnnl_primitive_desc_query_md(primitive.get_primitive_desc(), dnnl_query_exec_arg_md, role);
  };
  std::unordered_map<int, dnnl::memory> memories;
  for (const auto& [role, data] : arguments) memories.emplace(role, memory_for(layout_of(role), data));

  const auto bytes = static_cast<std::int64_t>(dnnl_memory_desc_get_size(layout_of(DNNL_ARG_SCRATCHPAD)));
  const Tensor scratch = Tensor::allocate({bytes}, DType::uint8);
  memories.emplace(DNNL_ARG_SCRATCHPAD, memory_for(layout_of(DNNL_ARG_SCRATCHPAD), scratch.raw_data()));

  dnnl::stream stream(engine());
  primitive.execute(stream, memories);
  stream.wait();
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

dnnl::primitive_attr strict_attributes() {
  dnnl::primitive_attr attributes;
  attributes.set_fpmath_mode(dnnl::fpmath_mode::strict);
  attributes.set_accumulation_mode(dnnl::accumulation_mode::strict);
  attributes.set_scratchpad_mode(dnnl::scratchpad_mode::user);
  return attributes;
}

bool run(PrimitiveKey key, const std::function<dnnl::primitive_desc()>& describe, std::span<const Argument> arguments) {
  const int threads = omp_in_parallel() != 0 ? 1 : num_threads();
  const ThreadCountScope scope(threads);
  key.push_back(threads);  // a primitive divides its work when it is created
  try {
    const dnnl::primitive primitive = find_or_create(std::move(key), describe);
    if (!primitive) return false;
    execute(primitive, arguments);
    return true;
  } catch (const dnnl::error& error) {
    if (error.status == dnnl_out_of_memory) fail<MemoryError>("oneDNN ran out of memory: ", error.what());
    throw;
  }
}

}  // namespace opdock::onednn

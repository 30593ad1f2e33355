#include "runtime.hpp"

#include <omp.h>
#include <oneapi/dnnl/dnnl_debug.h>
#include <opdock/fork_gate.hpp>
#include <opdock/parallel.hpp>
#include <opdock/tensor.hpp>

#include <algorithm>
#include <map>
#include <mutex>
#include <optional>
#include <string_view>

namespace opdock::onednn {
namespace {

constexpr std::size_t kCachedPrimitives = 256;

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

Program find_or_create(PrimitiveKey key, int threads, const std::function<Description()>& describe) {
  const ForkGate::Scope no_fork;
  // Never destroyed: a host may still be calling while the process ends.
  static PrimitiveCache& cache = *new PrimitiveCache;
  key.push_back(threads);
  if (const std::optional<Program> cached = cache.find(key)) return *cached;
  const Program program(threads, describe);
  cache.add(std::move(key), program);
  return program;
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

int available_threads() { return omp_in_parallel() != 0 ? 1 : num_threads(); }

bool run(PrimitiveKey key, const std::function<Description()>& describe, std::span<const Argument> arguments) {
  const Program program = find_or_create(std::move(key), available_threads(), describe);
  if (program) program.execute(arguments, Tensor::allocate({program.scratch_bytes()}, DType::uint8).raw_data());
  return static_cast<bool>(program);
}

}  // namespace opdock::onednn

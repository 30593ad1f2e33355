#include "runtime.hpp"

#include <omp.h>
#include <oneapi/dnnl/dnnl_debug.h>
#include <opdock/families/bfloat16_dots.hpp>
#include <opdock/parallel.hpp>
#include <opdock/tensor.hpp>

#include <string_view>

namespace opdock::onednn {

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
  const bool has_dots = (dnnl_get_effective_cpu_isa() & kWithBFloat16) == kWithBFloat16;
  if (has_dots && !has_fast_bfloat16_dots()) dtypes = DType::bfloat16;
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

LruCache<PrimitiveKey, Program>& recent_programs() {
  constexpr std::int64_t kMostPrograms = 256;
  static auto& cache = *new LruCache<PrimitiveKey, Program>(kMostPrograms);
  return cache;
}

bool run(PrimitiveKey key, const std::function<Description()>& describe, std::span<const Argument> arguments) {
  const int threads = available_threads();
  key.push_back(threads);
  const Program program = recent_programs().find_or_make(key, [&] { return Program(threads, describe); });
  if (program) program.execute(arguments, Tensor::allocate({program.scratch_bytes()}, DType::uint8).raw_data());
  return static_cast<bool>(program);
}

}  // namespace opdock::onednn

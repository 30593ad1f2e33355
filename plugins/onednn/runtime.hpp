// What every oneDNN kernel needs: the engine, the core's threads and memory, and a cache of primitives.
#pragma once

#include <oneapi/dnnl/dnnl.hpp>

#include <cstddef>
#include <cstdint>
#include <functional>
#include <map>
#include <memory>
#include <opdock/lru_cache.hpp>
#include <opdock/tensor.hpp>
#include <span>
#include <utility>
#include <vector>

namespace opdock::onednn {

/// oneDNN adds long runs of terms one after another, and counts in 32 bits in places.
inline constexpr std::int64_t kMaxDepth = 1 << 14;
inline constexpr std::int64_t kMaxElements = 1 << 28;

const dnnl::engine& engine();

/// For float32 and bfloat16.
inline dnnl::memory::data_type type_of(DType dtype) {
  return dtype == DType::float32 ? dnnl::memory::data_type::f32 : dnnl::memory::data_type::bf16;
}

/// The name of the best instruction set that oneDNN uses here.
const char* instruction_set();

/// The cpu plugin computes float32 at least as fast wherever it has AVX2 or AVX-512. Of a processor's bfloat16
/// instructions it uses only AMD's dot products, and not Intel's tiles.
DTypeSet dtypes_that_it_wins();

/// No narrower arithmetic than the dtypes say, whatever the environment asks for, and scratch memory from the caller.
dnnl::primitive_attr strict_attributes();

/// An argument of a primitive: one of the DNNL_ARG_* roles, and its memory.
struct Argument {
  int role;
  const void* data;
};

struct Description {
  Description(dnnl::primitive_desc described) : primitive(std::move(described)) {}

  dnnl::primitive_desc primitive;
  /// The caller's, by role, where oneDNN was left to choose its own. Each call reorders those that differ.
  std::vector<std::pair<int, dnnl::memory::desc>> layouts;
};

/// A primitive for one number of threads, with the reorders of its arguments. Several threads may execute it at once.
class Program {
 public:
  Program() = default;
  /// Calls `describe`, which may give an empty descriptor.
  Program(int threads, const std::function<Description()>& describe);

  /// False if oneDNN has only its slow reference code, or none.
  explicit operator bool() const { return static_cast<bool>(primitive_); }
  int threads() const { return threads_; }
  std::int64_t scratch_bytes() const { return scratch_bytes_; }
  /// In which the primitive itself takes an argument.
  dnnl::memory::desc layout(int role) const;

  /// `scratch` is 64-byte aligned.
  void execute(std::span<const Argument> given, void* scratch) const;

 private:
  struct Reorder {
    dnnl::primitive primitive;
    std::int64_t offset;  ///< of the copy in the scratch memory, after the scratchpad that the primitives share
  };

  dnnl::primitive primitive_;
  std::map<int, Reorder> reorders_;  ///< by role
  int threads_ = 0;
  std::int64_t scratch_bytes_ = 0;
};

/// The bytes of `tensor`, which lies as `from`, in the layout `to`.
Tensor reordered(const Tensor& tensor, const dnnl::memory::desc& from, const dnnl::memory::desc& to);

/// How many a primitive that starts here may use.
int available_threads();

/// Everything that tells one primitive from another. It never holds an address.
using PrimitiveKey = std::vector<std::int64_t>;

/// It lasts as long as the process, since a host may still be calling as that ends.
LruCache<PrimitiveKey, Program>& recent_programs();

/// Runs the primitive that `key` stands for on the core's threads. `describe` is called if it is not cached, and may
/// give an empty descriptor. Does nothing and gives false if oneDNN has only its slow reference code, or none.
bool run(PrimitiveKey key, const std::function<Description()>& describe, std::span<const Argument> arguments);

}  // namespace opdock::onednn

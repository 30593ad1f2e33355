// What every oneDNN kernel needs: the engine, the core's threads and memory, and a cache of primitives.
#pragma once

#include <oneapi/dnnl/dnnl.hpp>

#include <cstdint>
#include <functional>
#include <memory>
#include <span>
#include <utility>
#include <vector>

namespace opdock::onednn {

const dnnl::engine& engine();

/// The name of the best instruction set that oneDNN uses here.
const char* instruction_set();

/// No narrower arithmetic than the dtypes say, whatever the environment asks for, and scratch memory from the caller.
dnnl::primitive_attr strict_attributes();

/// An argument of a primitive: one of the DNNL_ARG_* roles, and its memory.
struct Argument {
  int role;
  const void* data;
};

/// Everything that tells one primitive from another. It never holds an address.
using PrimitiveKey = std::vector<std::int64_t>;

/// Runs the primitive that `key` stands for on the core's threads. `describe` is called if it is not cached, and may
/// give an empty descriptor. Does nothing and gives false if oneDNN has only its slow reference code, or none.
bool run(PrimitiveKey key, const std::function<dnnl::primitive_desc()>& describe, std::span<const Argument> arguments);

}  // namespace opdock::onednn

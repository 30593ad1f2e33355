// all_reduce and reduce_scatter. Each element is reduced at once from all ranks' own values, in the order of the ranks.
// MPI's reductions would round half types at every hop, let NaN through min and max by chance, and saturate small
// integers in their vector code.
#pragma once

#include <cstddef>
#include <cstdint>
#include <opdock/args/collectives.hpp>
#include <span>

namespace opdock::mpi {

/// Reduces arrays of `bytes` bytes into `result`, which may be one of them.
using Fold = void (*)(std::span<const std::byte* const> parts, std::byte* result, std::int64_t bytes);

void reduce_for_all(const args::all_reduce& args, Fold fold);
void reduce_and_scatter(const args::reduce_scatter& args, Fold fold);

}  // namespace opdock::mpi

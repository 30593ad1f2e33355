// What one rank says that it is doing, for the others to compare with what they are.
#pragma once

#include <cstdint>
#include <opdock/args/collectives.hpp>
#include <opdock/families/collectives.hpp>
#include <string>

namespace opdock::mpi {

using Reduce = args::all_reduce::Reduce;

enum class Kind : std::uint8_t {
  all_reduce,
  reduce_scatter,
  all_gather,
  broadcast,
  all_to_all,
  send_or_recv,
  barrier,
  check_agreement,
  new_group,
  refused,  ///< its own arguments are wrong
  ending,   ///< its process is exiting
};

/// Ranks agree if theirs are equal.
struct Call {
  Kind kind;
  std::uint8_t dtype = 0;
  std::uint8_t reduce = 0;
  std::uint8_t ndim = 0;
  std::int32_t root = 0;
  std::int64_t elements = 0;
  std::int64_t digest = 0;  ///< of the shape, or of the values to agree on

  static Call on(Kind kind, DType dtype, IntSpan shape, Reduce reduce = {}, std::int64_t root = 0);
  friend bool operator==(const Call&, const Call&) = default;
};

void append_text(std::string& text, const Call& call);

/// One rank's share of a sum that is zero over the group when `sent[j]` on each rank i is `expected[i]` on rank j.
std::uint64_t balance_of(int rank, IntSpan sent, IntSpan expected);

}  // namespace opdock::mpi

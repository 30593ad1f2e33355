#include "call.hpp"

#include <array>
#include <string_view>

namespace opdock::mpi {

Call Call::on(Kind kind, DType dtype, IntSpan shape, Reduce reduce, std::int64_t root) {
  std::uint64_t elements = 1;
  for (const std::int64_t size : shape) elements *= static_cast<std::uint64_t>(size);
  return {.kind = kind,
          .dtype = static_cast<std::uint8_t>(dtype),
          .reduce = static_cast<std::uint8_t>(reduce),
          .ndim = static_cast<std::uint8_t>(shape.rank()),
          .root = static_cast<std::int32_t>(root),
          .elements = static_cast<std::int64_t>(elements),
          .digest = shape_digest(shape)};
}

void append_text(std::string& text, const Call& call) {
  constexpr auto kKinds = std::to_array<std::string_view>(
      {"calls all_reduce", "calls reduce_scatter", "calls all_gather", "calls broadcast", "calls all_to_all", "has",
       "calls barrier", "calls check_agreement", "calls new_group", "has wrong arguments", "has ended"});
  constexpr auto kReductions = std::to_array<std::string_view>({"sum", "product", "min", "max", "mean"});
  text += kKinds.at(static_cast<std::size_t>(call.kind));
  if (call.kind <= Kind::reduce_scatter) text += to_text(" (", kReductions.at(call.reduce), ")");
  if (call.kind == Kind::broadcast) text += to_text(" from rank ", call.root);
  if (call.kind > Kind::send_or_recv) return;
  const std::string_view lead = call.kind == Kind::all_to_all ? " on rows of " : " on ";
  text += to_text(call.kind == Kind::send_or_recv ? " " : lead, call.elements, " ", static_cast<DType>(call.dtype),
                  " in ", call.ndim, call.ndim == 1 ? " dimension" : " dimensions");
}

std::uint64_t balance_of(int rank, IntSpan sent, IntSpan expected) {
  std::uint64_t balance = 0;
  for (std::int64_t peer = 0; peer < std::ssize(sent); ++peer) {
    balance += static_cast<std::uint64_t>(shape_digest({rank, peer, sent[peer]}));
    balance -= static_cast<std::uint64_t>(shape_digest({peer, rank, expected[peer]}));
  }
  return balance;
}

}  // namespace opdock::mpi

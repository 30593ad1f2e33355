// Defines the functions of library/collectives.hpp for a plugin that has no library. Only one source may include it.
#pragma once

#include <opdock/error.hpp>

#include "library/collectives.hpp"

// NOLINTBEGIN(misc-definitions-in-headers,readability-named-parameter)
namespace opdock::gpu::ccl {

[[noreturn]] inline void refuse() { fail<PluginError>("there is no library for collectives"); }

std::optional<CardId> card_id(int) { return std::nullopt; }
LinkId new_link_id() { refuse(); }
Link* open(const LinkId&, int, int) { refuse(); }
bool is_ready(Link*) { refuse(); }
void abort(Link*) noexcept {}
void all_reduce(Link*, const Reduction&, void*) { refuse(); }
void reduce_scatter(Link*, const Reduction&, void*) { refuse(); }
void all_gather(Link*, const void*, void*, std::size_t, void*) { refuse(); }
void broadcast(Link*, const Parcel&, void*) { refuse(); }
void exchange(Link*, std::span<const Parcel>, std::span<const Parcel>, void*) { refuse(); }

}  // namespace opdock::gpu::ccl
// NOLINTEND(misc-definitions-in-headers,readability-named-parameter)

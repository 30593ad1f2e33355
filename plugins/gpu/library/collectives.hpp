// The vendor's library for collectives between cards. Each function acts on the current device, returns without waiting
// for other ranks, and throws DeviceError if it fails. One thread at a time may use a Link.
#pragma once

#include <array>
#include <cstddef>
#include <cstdint>
#include <opdock/dtype.hpp>
#include <optional>
#include <span>

namespace opdock::gpu::ccl {

/// Differs between any two cards, on any machines.
using CardId = std::array<char, 16>;
/// What the ranks of one Link must all be given.
using LinkId = std::array<char, 128>;

/// Nothing if there is no library. The other functions need one.
std::optional<CardId> card_id(int device_index);
LinkId new_link_id();

/// One rank's end of a connection between ranks, no two of which have the same card.
struct Link;

Link* open(const LinkId& id, int rank, int size);
/// Whether the latest call has been carried out, which for a collective means queued. Only then may another follow.
/// It also throws for an error that queued work has met.
bool is_ready(Link* link);
/// Frees it, and makes its queued work end at once, with wrong results.
void abort(Link* link) noexcept;

/// Of floats, `min` and `max` may drop a NaN.
enum class Fold : std::uint8_t { sum, product, min, max };
inline constexpr DTypeSet kFoldedDTypes = DType::int8 | DType::uint8 | DType::int32 | DType::uint32 | DType::int64 |
                                          DType::uint64 | DType::float32 | DType::float64;

struct Reduction {
  const void* input;
  void* output;
  std::size_t count;  ///< of the output's elements
  DType dtype;
  Fold fold;
};

/// Bytes for, or from, one rank.
struct Parcel {
  void* data;
  std::size_t bytes;
  int rank;
};

/// `output` may be `input`.
void all_reduce(Link* link, const Reduction& call, void* stream);
void reduce_scatter(Link* link, const Reduction& call, void* stream);
void all_gather(Link* link, const void* input, void* output, std::size_t bytes_each, void* stream);
void broadcast(Link* link, const Parcel& from_root, void* stream);
/// All of them proceed side by side.
void exchange(Link* link, std::span<const Parcel> sent, std::span<const Parcel> received, void* stream);

}  // namespace opdock::gpu::ccl

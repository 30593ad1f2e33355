// `attention`, in one launch that never stores a score.
#include <algorithm>
#include <array>
#include <bit>
#include <cstdint>
#include <cstdlib>
#include <limits>
#include <opdock/families/attention.hpp>
#include <opdock/gpu/kernel.hpp>

#include "attention/by_teams.hpp"
#include "attention/by_tiles.hpp"

namespace opdock::gpu {
namespace {

/// With more queries, tiles repay what they leave empty.
constexpr std::int64_t kMostTeamQueries = 8;

Layout<AttentionHead::kParts> layout_of(const BatchedAttention& batch) {
  Dims shape;
  std::array<Dims, AttentionHead::kParts> strides;
  for (const BatchedAttention::Dim& dim : batch.dims()) {
    shape.insert(0, dim.size);
    for (std::size_t part = 0; part < strides.size(); ++part) strides[part].insert(0, dim.strides[part]);
  }
  return {shape, {strides[0], strides[1], strides[2], strides[3], strides[4]}};
}

/// Threads read along a matrix's rows if those are closer, and in packs if every head's are aligned.
template <class T>
FactorAccess access_to(const BatchedAttention& batch, AttentionHead::Part part, const void* first) {
  constexpr int kPack = AttendByTiles<T>::kOwn;
  const std::int64_t row_stride = batch.head.row_strides[part];
  const std::int64_t column_stride = batch.head.column_strides[part];
  const bool along_rows = std::abs(column_stride) <= std::abs(row_stride);
  bool packed = (along_rows ? column_stride : row_stride) == 1 &&
                (along_rows ? row_stride : column_stride) % kPack == 0 && is_aligned(first, kPack * sizeof(T));
  for (const BatchedAttention::Dim& dim : batch.dims()) packed = packed && dim.strides[part] % kPack == 0;
  // The rows of the values are the depth of their product.
  return {along_rows != (part == AttentionHead::kValue), packed};
}

template <class T>
void attend_by_tiles(const Queue& queue, const BatchedAttention& batch, const AttentionCall& call, std::int64_t heads) {
  const std::int64_t tiles = divide_up(call.queries, AttendByTiles<T>::kSide);
  const std::int64_t chunks = divide_up(call.width, AttendByTiles<T>::kChunk);
  const TiledAttention tiled{call,
                             Divider(tiles),
                             Divider(chunks),
                             access_to<T>(batch, AttentionHead::kQuery, call.query),
                             access_to<T>(batch, AttentionHead::kKey, call.key),
                             access_to<T>(batch, AttentionHead::kValue, call.value)};
  queue.launch(heads * tiles * chunks, AttendByTiles<T>{tiled});
}

template <class T>
void attend_by_teams(const Queue& queue, const AttentionCall& call, std::int64_t heads) {
  const int columns = Team::fitting(call.width, 1, 1, TeamAttention::kThreads).size();
  const int members = std::max(Team::fitting(call.keys, 1, 1, TeamAttention::kThreads).size(), columns);
  const std::int64_t chunks = divide_up(call.width, columns);
  const TeamAttention teams{call,
                            heads * call.queries * chunks,
                            Team(members),
                            Team(members / columns, columns),
                            Divider(chunks),
                            Divider(call.queries)};
  queue.launch_threads(teams.team_count * members, AttendByTeams<T>{teams});
}

Outcome attention(Queue& queue, const args::attention& args, const Tensor& result) {
  const BatchedAttention batch(args, result);
  const auto heads = layout_of(batch);
  if (heads.rank() > kMostHeadDims || batch.head.depth > std::numeric_limits<int>::max()) return Outcome::declined;
  const AttentionCall call{batch.head,
                           Offsets<AttentionHead::kParts, kMostHeadDims>(heads),
                           args.query.raw_data(),
                           args.key.raw_data(),
                           args.value.raw_data(),
                           args.attn_mask ? args.attn_mask->raw_data() : nullptr,
                           result.raw_data(),
                           args.attn_mask ? args.attn_mask->dtype() : DType::boolean,
                           scale_of(args)};
  visit_stored<dtypes::floating>(result.dtype(), [&]<class T>() {
    if (call.queries <= kMostTeamQueries) {
      attend_by_teams<T>(queue, call, heads.numel());
    } else {
      attend_by_tiles<T>(queue, batch, call, heads.numel());
    }
  });
  return Outcome::done;
}

}  // namespace
}  // namespace opdock::gpu

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  gpu::add_kernel<gpu::attention>(registrar, dtypes::floating, kAnyStrides);
}

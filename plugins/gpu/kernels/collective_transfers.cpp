// The collective ops that only move bytes, and so serve every dtype alike.
#include <opdock/args/collectives.hpp>
#include <opdock/gpu/register.hpp>
#include <utility>
#include <vector>

#include "collectives/meeting.hpp"

namespace opdock::gpu {
namespace {

ccl::Parcel parcel_of(const Tensor& tensor, std::int64_t rank) {
  return {tensor.raw_data(), static_cast<std::size_t>(tensor.numel() * size_of(tensor.dtype())),
          static_cast<int>(rank)};
}

/// Those that are not empty.
std::vector<ccl::Parcel> parcels_of(const Tensor& tensor, const std::vector<std::int64_t>& counts) {
  std::vector<ccl::Parcel> parcels;
  std::int64_t first = 0;
  for (std::int64_t rank = 0; rank < std::ssize(counts); first += counts[rank++]) {
    if (counts[rank] > 0) parcels.push_back(parcel_of(tensor.as_strided({counts[rank]}, {1}, first), rank));
  }
  return parcels;
}

Outcome gather_all(Queue& queue, const args::all_gather& args) {
  Meeting meeting(queue, args.group);
  meeting.agree_on(Collective::all_gather, args.input.dtype(), args.input.shape(), {shape_digest(args.output.shape())});
  require_parts(args.output, args.input, meeting.group().size);
  if (meeting.copies_if_alone(args.output, args.input) || args.input.numel() == 0) return Outcome::done;
  if (!meeting.connect()) return Outcome::declined;
  const ccl::Parcel mine = parcel_of(args.input, meeting.place());
  meeting.run([&](ccl::Link* link, void* stream) {
    ccl::all_gather(link, mine.data, args.output.raw_data(), mine.bytes, stream);
  });
  return Outcome::done;
}

Outcome broadcast_from_root(Queue& queue, const args::broadcast& args) {
  Meeting meeting(queue, args.group);
  meeting.agree_on(Collective::broadcast, args.tensor.dtype(), args.tensor.shape(), {args.group_src});
  require_rank(args.group_src, meeting.group().size);
  if (meeting.is_alone() || args.tensor.numel() == 0) return Outcome::done;
  if (!meeting.connect()) return Outcome::declined;
  meeting.run(
      [&](ccl::Link* link, void* stream) { ccl::broadcast(link, parcel_of(args.tensor, args.group_src), stream); });
  return Outcome::done;
}

Outcome exchange_all(Queue& queue, const args::all_to_all& args) {
  Meeting meeting(queue, args.group);
  if (meeting.group().size == 0) fail<ValueError>("there is no group ", args.group);
  const auto [sent, expected] = checked_for_group(args.group, [&] {
    return std::pair(split_counts(args.input, args.input_split_sizes, meeting.group().size),
                     split_counts(args.output, args.output_split_sizes, meeting.group().size));
  });
  meeting.agree_on(Collective::all_to_all, args.input.dtype(), row_shape(args.input), {}, sent, expected);
  if (meeting.copies_if_alone(args.output, args.input)) return Outcome::done;
  if (!meeting.connect()) return Outcome::declined;
  const std::vector<ccl::Parcel> outgoing = parcels_of(args.input, sent);
  const std::vector<ccl::Parcel> incoming = parcels_of(args.output, expected);
  meeting.run([&](ccl::Link* link, void* stream) { ccl::exchange(link, outgoing, incoming, stream); });
  return Outcome::done;
}

enum class Side : std::uint8_t { sender, receiver };

Outcome pass(const Queue& queue, Side side, const Tensor& tensor, std::int64_t peer, std::int64_t group,
             std::int64_t tag) {
  // A message on the CPU pairs the two calls, and is what `next_sender` sees.
  const Tensor knock = Tensor::allocate({0, 0, 0}, DType::uint8);
  side == Side::sender ? send(knock, peer, group, tag) : recv(knock, peer, group, tag);
  Meeting meeting(queue, group, peer, tag);
  meeting.agree_on(Collective::send, tensor.dtype(), tensor.shape(), {});
  if (tensor.numel() == 0) return Outcome::done;
  if (!meeting.connect()) return Outcome::declined;
  const ccl::Parcel parcel = parcel_of(tensor, 1 - meeting.place());
  const std::span one(&parcel, 1);
  meeting.run([&](ccl::Link* link, void* stream) {
    side == Side::sender ? ccl::exchange(link, one, {}, stream) : ccl::exchange(link, {}, one, stream);
  });
  return Outcome::done;
}

Outcome send_to_peer(Queue& queue, const args::send& args, const Tensor& /*empty*/) {
  return pass(queue, Side::sender, args.tensor, args.group_dst, args.group, args.tag);
}

Outcome receive_from_peer(Queue& queue, const args::recv& args) {
  return pass(queue, Side::receiver, args.tensor, args.group_src, args.group, args.tag);
}

}  // namespace
}  // namespace opdock::gpu

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  gpu::add_kernel<gpu::gather_all>(registrar, dtypes::all);
  gpu::add_kernel<gpu::broadcast_from_root>(registrar, dtypes::all);
  gpu::add_kernel<gpu::exchange_all>(registrar, dtypes::all);
  gpu::add_kernel<gpu::send_to_peer>(registrar, dtypes::all);
  gpu::add_kernel<gpu::receive_from_peer>(registrar, dtypes::all);
}

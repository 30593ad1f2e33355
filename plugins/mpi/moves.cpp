// The ops that move elements without computing on them.
#include <algorithm>
#include <opdock/plugin.hpp>
#include <utility>
#include <vector>

#include "world.hpp"

namespace opdock::mpi {
namespace {

void gather_from_all(const args::all_gather& args) {
  const Turn group(args.group);
  group->checked([&] { require_parts(args.output, args.input, group->size()); });
  const Meeting& meeting = group->meet(
      {.call = Call::on(Kind::all_gather, args.input.dtype(), args.input.shape()), .data = contents_of(args.input)});
  const std::int64_t bytes = bytes_of(args.input);
  const auto part = [&](int rank) { return start_of(args.output) + (rank * bytes); };
  if (meeting.carries(bytes)) {
    for (int rank = 0; rank < group->size(); ++rank) std::copy_n(meeting.data()[rank], bytes, part(rank));
    return;
  }
  group->exchange([&](int /*peer*/) { return Run{start_of(args.input), bytes}; },
                  [&](int peer) { return Run{part(peer), bytes}; });
  std::copy_n(start_of(args.input), bytes, part(group->rank()));
}

void copy_to_all(const args::broadcast& args) {
  const Turn group(args.group);
  group->checked([&] { require_rank(args.group_src, group->size()); });
  const Tensor& tensor = args.tensor;
  const bool is_root = args.group_src == group->rank();
  const Meeting& meeting =
      group->meet({.call = Call::on(Kind::broadcast, tensor.dtype(), tensor.shape(), {}, args.group_src),
                   .data = is_root ? contents_of(tensor) : std::span<const std::byte>()});
  if (!meeting.carries(bytes_of(tensor))) {
    group->broadcast(tensor, static_cast<int>(args.group_src));
  } else if (!is_root) {
    std::copy_n(meeting.data()[args.group_src], bytes_of(tensor), start_of(tensor));
  }
}

std::vector<Run> runs_of(const Tensor& tensor, const std::vector<std::int64_t>& counts) {
  std::vector<Run> runs;
  runs.reserve(counts.size());
  std::byte* next = start_of(tensor);
  for (const std::int64_t count : counts) next += runs.emplace_back(next, count * size_of(tensor.dtype())).bytes;
  return runs;
}

void exchange_parts(const args::all_to_all& args) {
  const Turn group(args.group);
  const auto [sent, expected] = group->checked([&] {
    return std::pair(split_counts(args.input, args.input_split_sizes, group->size()),
                     split_counts(args.output, args.output_split_sizes, group->size()));
  });
  group->meet({.call = Call::on(Kind::all_to_all, args.input.dtype(), row_shape(args.input)),
               .balance = balance_of(group->rank(), IntSpan(sent), IntSpan(expected))});
  const std::vector<Run> from = runs_of(args.input, sent);
  const std::vector<Run> to = runs_of(args.output, expected);
  group->exchange([&](int peer) { return from[peer]; }, [&](int peer) { return to[peer]; });
  std::copy_n(from[group->rank()].start, from[group->rank()].bytes, to[group->rank()].start);
}

void send_to_one(const args::send& args, const Tensor& /*result*/) {
  const std::shared_ptr<Group> group = group_numbered(args.group);
  const Tensor& tensor = args.tensor;
  const PairTags tags(args.tag);
  const Offer offer{.call = Call::on(Kind::send_or_recv, tensor.dtype(), tensor.shape()), .data = contents_of(tensor)};
  if (group->meet(args.group_dst, offer, tags.to_receiver, tags.to_sender).carries(bytes_of(tensor))) return;
  group->move({{static_cast<int>(args.group_dst), tags.to_receiver, start_of(tensor), bytes_of(tensor)}}, {});
}

void receive_from_one(const args::recv& args) {
  const std::shared_ptr<Group> group = group_numbered(args.group);
  const Tensor& tensor = args.tensor;
  const PairTags tags(args.tag);
  const Offer offer{.call = Call::on(Kind::send_or_recv, tensor.dtype(), tensor.shape())};
  const Meeting pair = group->meet(args.group_src, offer, tags.to_sender, tags.to_receiver);
  if (pair.carries(bytes_of(tensor))) {
    std::copy_n(pair.data()[args.group_src > group->rank() ? 1 : 0], bytes_of(tensor), start_of(tensor));
  } else {
    group->move({}, {{static_cast<int>(args.group_src), tags.to_receiver, start_of(tensor), bytes_of(tensor)}});
  }
}

}  // namespace
}  // namespace opdock::mpi

OPDOCK_REGISTER(registrar) {
  using namespace opdock::mpi;
  registrar.add_kernel<gather_from_all>(opdock::dtypes::all);
  registrar.add_kernel<copy_to_all>(opdock::dtypes::all);
  registrar.add_kernel<exchange_parts>(opdock::dtypes::all);
  registrar.add_kernel<send_to_one>(opdock::dtypes::all);
  registrar.add_kernel<receive_from_one>(opdock::dtypes::all);
}

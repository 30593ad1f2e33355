// The ops that move no tensor: they make, describe and end groups, or only meet.
#include <algorithm>
#include <cmath>
#include <numeric>
#include <opdock/plugin.hpp>
#include <vector>

#include "world.hpp"

namespace opdock::mpi {
namespace {

Seconds limit_from(const Optional<double>& timeout, Seconds otherwise) {
  constexpr double kLongest = 1e9;  // The clocks count nanoseconds in 64 bits.
  if (!timeout) return otherwise;
  if (!(*timeout > 0)) fail<ValueError>("'timeout' must be positive, got ", *timeout);
  return Seconds(std::min(*timeout, kLongest));
}

void initialise(const args::init_process_group& args, const Tensor& /*result*/) {
  const Seconds limit = limit_from(args.timeout, kDefaultLimit);
  World::get(limit).everyone().set_limit(limit);
}

std::vector<std::int64_t> sorted_members(const Optional<Ints>& ranks, int world_size) {
  std::vector<std::int64_t> members(world_size);
  std::iota(members.begin(), members.end(), 0);
  if (ranks) members.assign(ranks->begin(), ranks->end());
  std::ranges::sort(members);
  if (members.empty()) fail<ValueError>("'ranks' is empty");
  for (const std::int64_t rank : members) require_rank(rank, world_size);
  if (const auto twice = std::ranges::adjacent_find(members); twice != members.end()) {
    fail<ValueError>("'ranks' has ", *twice, " twice");
  }
  return members;
}

void make_group(const args::new_group& args, const Tensor& result) {
  const Turn world(0);
  const Seconds limit = world->checked([&] { return limit_from(args.timeout, world->limit()); });
  const auto members = world->checked([&] { return sorted_members(args.ranks, world->size()); });
  world->meet({.call = {.kind = Kind::new_group, .digest = shape_digest(IntSpan(members))}});
  const auto own = std::ranges::find(members, world->rank());
  const int rank = own != members.end() ? static_cast<int>(own - members.begin()) : -1;
  std::unique_ptr<Link> link = members.size() > 1 ? world->link()->split(rank >= 0, world->limit()) : nullptr;
  *result.data<std::int64_t>() =
      World::get().add(std::make_shared<Group>(std::move(link), rank, static_cast<int>(members.size()), limit));
}

void destroy(const args::destroy_process_group& args, const Tensor& /*result*/) { World::get().remove(args.group); }

void describe(const args::group_info& args, const Tensor& result) {
  const std::shared_ptr<Group> group = World::get().find(args.group);
  auto* const facts = result.data<std::int64_t>();
  facts[0] = group != nullptr ? group->rank() : -1;
  facts[1] = group != nullptr ? group->size() : 0;
  facts[2] = group != nullptr ? std::llround(std::ceil(group->limit().count() * 1000)) : 0;
}

void wait_for_all(const args::barrier& args, const Tensor& /*result*/) {
  Turn(args.group)->meet({.call = {.kind = Kind::barrier}});
}

void compare(const args::check_agreement& args, const Tensor& /*result*/) {
  const Call call{.kind = Kind::check_agreement, .digest = shape_digest(args.values)};
  if (args.peer) {
    if (!args.sent.empty() || !args.expected.empty()) fail<ValueError>("with 'peer', only 'values' are compared");
    const int tag = PairTags(args.tag).between_equals;
    group_numbered(args.group)->meet(*args.peer, {.call = call}, tag, tag);
    return;
  }
  const Turn group(args.group);
  group->checked([&] {
    if (args.sent.size() == args.expected.size() && (args.sent.empty() || args.sent.count == group->size())) return;
    fail<ValueError>("the lists have ", args.sent.size(), " and ", args.expected.size(), " items, for ", group->size(),
                     " ranks");
  });
  group->meet({.call = call, .balance = balance_of(group->rank(), args.sent, args.expected)});
}

void find_sender(const args::next_sender& args, const Tensor& result) {
  *result.data<std::int64_t>() = group_numbered(args.group)->next_sender(PairTags(args.tag).to_receiver);
}

}  // namespace
}  // namespace opdock::mpi

OPDOCK_REGISTER(registrar) {
  using namespace opdock::mpi;
  constexpr opdock::DType kDType = opdock::DType::int64;
  registrar.add_kernel<initialise>(kDType);
  registrar.add_kernel<make_group>(kDType);
  registrar.add_kernel<destroy>(kDType);
  registrar.add_kernel<describe>(kDType);
  registrar.add_kernel<wait_for_all>(kDType);
  registrar.add_kernel<compare>(kDType);
  registrar.add_kernel<find_sender>(kDType);
}

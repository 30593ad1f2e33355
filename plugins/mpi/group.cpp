#include "group.hpp"

#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <numeric>
#include <utility>
#include <vector>

namespace opdock::mpi {
namespace {

constexpr std::int64_t kTagCount = 1 << 20;

int first_tag_for(std::int64_t tag) {
  if (tag < 0 || tag >= kTagCount) fail<ValueError>("'tag' must be in [0, ", kTagCount, "), got ", tag);
  return kDataTag + 1 + (3 * static_cast<int>(tag));
}

std::vector<int> all_ranks(int size) {
  std::vector<int> ranks(size);
  std::iota(ranks.begin(), ranks.end(), 0);
  return ranks;
}

}  // namespace

// The host's log may be silenced or need a lock, and these are the last words.
void end_job(const std::string& cause) {
  static_cast<void>(std::fprintf(stderr, "opdock: %s; ending the job\n", cause.c_str()));
  std::_Exit(EXIT_FAILURE);
}

PairTags::PairTags(std::int64_t tag)
    : to_receiver(first_tag_for(tag)), to_sender(to_receiver + 1), between_equals(to_receiver + 2) {}

Group::Group(std::unique_ptr<Link> link, int rank, int size, Seconds limit)
    : link_(std::move(link)), rank_(rank), size_(size), limit_(limit), meeting_(all_ranks(size), std::max(rank, 0)) {}

void Group::require_usable() const {
  if (rank_ < 0) fail<ValueError>("this process is not in the group");
  if (broken_) fail<DeviceError>("the group is out of use, since a call ran into its time limit");
  if (const char* obstacle = link_ != nullptr ? link_->obstacle() : nullptr) fail<DeviceError>(obstacle);
}

bool Group::attend(const Offer& offer, Seconds limit) {
  require_usable();
  if (!meeting_.hold(link(), offer, kMeetingTag, kMeetingTag, limit)) give_up("every rank");
  return meeting_.is_unanimous();
}

const Meeting& Group::meet(const Offer& offer) {
  attend(offer, limit());
  meeting_.require_agreement();
  return meeting_;
}

Meeting Group::meet(std::int64_t peer, const Offer& offer, int send_tag, int receive_tag) {
  require_usable();
  require_rank(peer, size_);
  if (peer == rank_) fail<ValueError>("rank ", peer, " is this process itself");
  const int other = static_cast<int>(peer);
  Meeting pair({std::min(rank_, other), std::max(rank_, other)}, rank_ > other ? 1 : 0);
  if (!pair.hold(link(), offer, send_tag, receive_tag, limit())) give_up(to_text("rank ", peer));
  pair.require_agreement();
  return pair;
}

void Group::move(const Messages& sends, const Messages& receives) const {
  if (size_ == 1) return;
  if (!link_->transfer({sends.data(), sends.size()}, {receives.data(), receives.size()}, Awaited::data, limit())) {
    end_stalled_job();
  }
}

void Group::broadcast(const Tensor& tensor, int root) const {
  if (size_ > 1 && !link_->broadcast(start_of(tensor), bytes_of(tensor), root, limit())) end_stalled_job();
}

int Group::next_sender(int tag) const {
  require_usable();
  if (size_ == 1) fail<ValueError>("the group has no other rank");
  const std::optional<int> sender = link_->next_sender(tag, limit());
  if (!sender) fail<DeviceError>("no rank sent anything within ", limit().count(), " s");
  return *sender;
}

void Group::give_up(const std::string& awaited) {
  broken_ = any_gave_up = true;
  fail<DeviceError>("rank ", rank_, " waited ", limit().count(), " s for ", awaited, " to make this call");
}

void Group::end_stalled_job() const {
  end_job(to_text("rank ", rank_, " waited ", limit().count(), " s in the middle of a transfer"));
}

}  // namespace opdock::mpi

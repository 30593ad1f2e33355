#include "simulator/scheduler.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <cstring>
#include <deque>
#include <memory>
#include <numeric>
#include <opdock/error.hpp>
#include <random>
#include <span>
#include <string>
#include <vector>

#include "simulator/fiber.hpp"
#include "simulator/memory.hpp"

namespace opdock::gpu::sim {
namespace {

constexpr std::array kMeetingNames{"its end", "sync_block",  "sync_warp",  "ballot",
                                   "shuffle", "shuffle_xor", "shuffle_up", "shuffle_down"};

struct Lane {
  Fiber* fiber;  ///< null unless it has started and not ended
  Place place;
  int operand;
  std::uint32_t word;
  std::uint64_t answer;
};

/// A thread gets a fiber to itself only by waiting: one that ends hands its fiber straight to the next.
class Scheduler {  // NOLINT(bugprone-random-generator-seed): each launch seeds `random_`
 public:
  /// Returns what went wrong, if anything.
  std::string run(const Program& program, const void* members, int threads, const Grid& grid) {
    program_ = &program;
    members_ = members;
    thread_.lanes = grid.warp_size;
    lanes_.assign(threads, {});
    warps_.resize(threads / grid.warp_size);
    std::iota(warps_.begin(), warps_.end(), 0);
    shared_ = std::vector<std::max_align_t>(divide_up(program.shared_bytes, sizeof(std::max_align_t)));
    known_.fill({reinterpret_cast<std::uintptr_t>(shared_.data()), program.shared_bytes});
    random_.seed(setting("OPDOCK_SIM_SEED") + 1 + grid.blocks);

    const std::int64_t count = grid.blocks;
    const std::int64_t ends = setting("OPDOCK_SIM_ENDS");
    std::int64_t step = 1 + static_cast<std::int64_t>(random_()) % count;
    while (std::gcd(step, count) != 1) ++step;
    std::int64_t block = static_cast<std::int64_t>(random_()) % count;
    for (std::int64_t done = 0; done < count && error_.empty(); ++done, block = (block + step) % count) {
      if (ends == 0 || block < ends || block >= count - ends) run_block(grid.first_block + block);
    }
    if (!error_.empty()) {
      idle_.clear();
      fibers_.clear();
    }
    return std::exchange(error_, {});
  }

  std::uint64_t meet(Place place, std::uint32_t word, int operand) {
    Lane& lane = lanes_[thread_.index];
    lane = {lane.fiber, place, operand, word, 0};
    lane.fiber->switch_over();
    return lane.answer;
  }

  int warp_size() const { return thread_.lanes; }

  void note_access(const void* address, std::size_t bytes) {
    if (reinterpret_cast<std::uintptr_t>(address) % std::min<std::size_t>(bytes, 16) != 0) {
      abandon("is misaligned", bytes);
    }
    for (const Range& range : known_) {
      if (range.holds(address, bytes)) return;
    }
    const Range found = allocation_at(address);
    if (!found.holds(address, bytes)) abandon("lies outside the device's memory", bytes);
    known_[1 + replaced_++ % (known_.size() - 1)] = found;
  }

  static Scheduler& of_this_thread() {
    thread_local Scheduler scheduler;
    return scheduler;
  }

 private:
  void run_block(std::int64_t block) {
    thread_.block = block;
    if (!shared_.empty()) std::memset(shared_.data(), kPoison, program_->shared_bytes);
    do {
      std::ranges::shuffle(warps_, random_);
      for (const int warp : warps_) {
        if (error_.empty()) run_warp(warp * warp_size());
      }
    } while (agree(0, static_cast<int>(lanes_.size())) && lanes_[0].place.meeting == Meeting::sync_block);
  }

  /// Until it ends or reaches a barrier of the block.
  void run_warp(int first) {
    first_ = first;
    do {
      order_ = random_();
      for (turn_ = 0; turn_ < warp_size() && error_.empty(); ++turn_) {
        Lane& lane = take_turn();
        if (lane.fiber == nullptr) lane.fiber = idle_fiber();
        lane.fiber->switch_over();
      }
    } while (agree(first, warp_size()) && answer(std::span(lanes_).subspan(first, warp_size())));
  }

  Lane& take_turn() {
    thread_.index = first_ + static_cast<int>(((turn_ * (order_ | 1) + (order_ >> 8)) ^ order_ >> 16) % warp_size());
    return lanes_[thread_.index];
  }

  Fiber* idle_fiber() {
    if (idle_.empty()) return &fibers_.emplace_back([](Fiber& fiber) { of_this_thread().work(fiber); });
    Fiber* const fiber = idle_.back();
    idle_.pop_back();
    return fiber;
  }

  [[noreturn]] void work(Fiber& fiber) {
    while (true) {
      Thread thread = thread_;
      thread.global = thread.block * std::ssize(lanes_) + thread.index;
      program_->run(members_, thread, shared_.data());
      lanes_[thread.index] = {};
      if (++turn_ < warp_size() && take_turn().fiber == nullptr) {
        lanes_[thread_.index].fiber = &fiber;
      } else {
        --turn_;
        idle_.push_back(&fiber);
        fiber.switch_over();
      }
    }
  }

  bool agree(int first, int count) {
    const auto where = [&](int index) {
      const Place place = lanes_[index].place;
      return to_text("thread ", index, " is at ", kMeetingNames[static_cast<int>(place.meeting)],
                     place.meeting == Meeting::exit ? "" : to_text(" in line ", place.line));
    };
    for (int index = first + 1; index < first + count && error_.empty(); ++index) {
      if (lanes_[index].place == lanes_[first].place) continue;
      error_ = to_text("the threads of block ", thread_.block, " diverge: ", where(first), ", and ", where(index));
    }
    return error_.empty();
  }

  /// False unless the warp has met on its own.
  bool answer(std::span<Lane> warp) {
    const Meeting meeting = warp[0].place.meeting;
    if (meeting == Meeting::exit || meeting == Meeting::sync_block) return false;
    std::uint64_t votes = 0;
    for (int lane = 0; lane < warp_size(); ++lane) votes |= std::uint64_t{warp[lane].word & 1} << lane;
    for (int lane = 0; lane < warp_size(); ++lane) {
      const int operand = warp[lane].operand;
      if (operand < 0 || operand >= warp_size()) error_ = to_text("a shuffle by ", operand, " leaves the warp");
      int source = operand;
      if (meeting == Meeting::shuffle_xor) source = lane ^ operand;
      if (meeting == Meeting::shuffle_up) source = lane - operand;
      if (meeting == Meeting::shuffle_down) source = lane + operand;
      warp[lane].answer =
          meeting == Meeting::ballot ? votes : warp[source >= 0 && source < warp_size() ? source : lane].word;
    }
    return error_.empty();
  }

  void abandon(const char* fault, std::size_t bytes) {
    error_ =
        to_text("an access to ", bytes, " bytes by thread ", thread_.index, " of block ", thread_.block, " ", fault);
    meet({}, 0, 0);
  }

  const Program* program_ = nullptr;
  const void* members_ = nullptr;
  Thread thread_{};  ///< the one that runs
  std::vector<Lane> lanes_;
  std::vector<int> warps_;
  std::vector<std::max_align_t> shared_;
  std::array<Range, 6> known_;  ///< shared memory, and the allocations last met
  std::size_t replaced_ = 0;
  std::string error_;

  std::minstd_rand random_;
  std::uint32_t order_ = 0;  ///< of the lanes of the warp that starts at `first_`
  int first_ = 0;
  int turn_ = 0;

  std::deque<Fiber> fibers_;
  std::vector<Fiber*> idle_;
};

constinit thread_local Scheduler* running = nullptr;

}  // namespace

int run_grid(const Program& program, const void* members, int threads, const Grid& grid) {
  if (grid.blocks == 0 || std::uint64_t{grid.blocks} * threads >> 32 != 0) {
    return misuse(to_text("a grid cannot have ", grid.blocks, " blocks of ", threads, " threads"));
  }
  running = &Scheduler::of_this_thread();
  std::string error = running->run(program, members, threads, grid);
  running = nullptr;
  return error.empty() ? 0 : misuse(std::move(error));
}

std::uint64_t meet(Place place, std::uint32_t word, int operand) { return running->meet(place, word, operand); }

int warp_size() { return running->warp_size(); }

// A library function in plain C++ may use device code outside a launch.
void note_access(const void* address, std::size_t bytes) {
  if (running != nullptr) running->note_access(address, bytes);
}

}  // namespace opdock::gpu::sim

// A Link over a communicator of the plugin's own, whose messages cannot meet the host's.
#include "../link.hpp"

#include <pthread.h>

#include <algorithm>
#include <boost/container/small_vector.hpp>
#include <future>
#include <opdock/error.hpp>
#include <thread>

#include "library.hpp"

namespace opdock::mpi {
namespace {

using namespace std::chrono_literals;
using Requests = boost::container::small_vector<MPI_Request, 16>;

/// MPI counts in `int`.
constexpr std::int64_t kLargestPiece = std::int64_t{1} << 30;

constinit bool is_forked_child = false;

template <class Start>
void start_pieces(void* data, std::int64_t bytes, Requests& requests, Start start) {
  for (std::int64_t done = 0; done < bytes; done += kLargestPiece) {
    start(static_cast<std::byte*>(data) + done, static_cast<int>(std::min(kLargestPiece, bytes - done)),
          &requests.emplace_back());
  }
}

/// A short wait never reads the clock.
template <class Ready>
bool poll(Awaited awaited, Seconds limit, Ready ready) {
  for (int attempt = 0; attempt < 256; ++attempt) {
    if (ready()) return true;
  }
  const auto start = std::chrono::steady_clock::now();
  while (!ready()) {
    const auto waited = std::chrono::steady_clock::now() - start;
    if (waited > limit) return false;
    if (awaited == Awaited::arrival && waited > 20ms) std::this_thread::sleep_for(50us);
  }
  return true;
}

/// For the calls of MPI that wait for other ranks and cannot be polled.
template <class Body>
void end_job_unless_done_within(Seconds limit, const char* task, Body body) {
  std::promise<void> done;
  const std::jthread watchdog([&, future = done.get_future()] {
    if (future.wait_for(limit) == std::future_status::ready) return;
    end_job(to_text("not every rank came to ", task, " within ", limit.count(), " s"));
  });
  const std::promise<void> abandoned_on_return = std::move(done);
  body();
}

class Communicator final : public Link {
 public:
  Communicator(const Library& library, MPI_Comm handle) : mpi_(library), handle_(handle) {
    mpi_.MPI_Comm_set_errhandler(handle_, mpi_.errors_are_fatal);
    mpi_.MPI_Comm_rank(handle_, &rank_);
    mpi_.MPI_Comm_size(handle_, &size_);
    mpi_.MPI_Query_thread(&thread_level_);
  }
  Communicator(const Communicator&) = delete;
  Communicator& operator=(const Communicator&) = delete;
  ~Communicator() override {
    if (obstacle() == nullptr) mpi_.MPI_Comm_free(&handle_);
  }

  static std::unique_ptr<Link> split_from(const Library& mpi, MPI_Comm parent, bool member) {
    MPI_Comm handle = nullptr;
    if (mpi.MPI_Comm_split(parent, member ? 0 : MPI_UNDEFINED, 0, &handle) != MPI_SUCCESS) {
      fail<DeviceError>("MPI cannot make a communicator");
    }
    return member ? std::make_unique<Communicator>(mpi, handle) : nullptr;
  }

  int rank() const override { return rank_; }
  int size() const override { return size_; }

  const char* obstacle() const override {
    if (is_forked_child) return "the forked child of a rank cannot use MPI";
    int answer = 0;
    mpi_.MPI_Finalized(&answer);
    if (answer != 0) return "MPI has been finalised";
    if (thread_level_ == MPI_THREAD_MULTIPLE) return nullptr;
    mpi_.MPI_Is_thread_main(&answer);
    return answer != 0 ? nullptr : "only the thread that initialised MPI may call, unless with MPI_THREAD_MULTIPLE";
  }

  bool transfer(std::span<const Message> sends, std::span<const Message> receives, Awaited awaited,
                Seconds limit) override {
    Requests requests;
    for (const Message& message : sends) {
      start_pieces(message.data, message.bytes, requests, [&](void* data, int bytes, MPI_Request* request) {
        mpi_.MPI_Isend(data, bytes, mpi_.byte, message.peer, message.tag, handle_, request);
      });
    }
    for (const Message& message : receives) {
      start_pieces(message.data, message.bytes, requests, [&](void* data, int bytes, MPI_Request* request) {
        mpi_.MPI_Irecv(data, bytes, mpi_.byte, message.peer, message.tag, handle_, request);
      });
    }
    return wait_for(requests, awaited, limit);
  }

  bool broadcast(void* data, std::int64_t bytes, int root, Seconds limit) override {
    Requests requests;
    start_pieces(data, bytes, requests, [&](void* piece, int count, MPI_Request* request) {
      mpi_.MPI_Ibcast(piece, count, mpi_.byte, root, handle_, request);
    });
    return wait_for(requests, Awaited::data, limit);
  }

  std::optional<int> next_sender(int tag, Seconds limit) override {
    MPI_Status status;
    const bool came = poll(Awaited::arrival, limit, [&] {
      int found = 0;
      mpi_.MPI_Iprobe(MPI_ANY_SOURCE, tag, handle_, &found, &status);
      return found != 0;
    });
    return came ? std::optional(status.MPI_SOURCE) : std::nullopt;
  }

  std::unique_ptr<Link> split(bool member, Seconds limit) override {
    std::unique_ptr<Link> link;
    end_job_unless_done_within(limit, "make a group", [&] { link = split_from(mpi_, handle_, member); });
    return link;
  }

  void finish() override { mpi_.MPI_Finalize(); }

 private:
  bool wait_for(Requests& requests, Awaited awaited, Seconds limit) const {
    return std::ranges::all_of(requests, [&](MPI_Request& request) {
      return poll(awaited, limit, [&] {
        int done = 0;
        mpi_.MPI_Test(&request, &done, MPI_STATUS_IGNORE);
        return done != 0;
      });
    });
  }

  const Library& mpi_;
  MPI_Comm handle_;
  int rank_ = 0;
  int size_ = 0;
  int thread_level_ = 0;
};

}  // namespace

Job join_open_mpi(Seconds limit) {
  static const Library mpi;
  int answer = 0;
  mpi.MPI_Finalized(&answer);
  if (answer != 0) fail<DeviceError>("MPI has been finalised");
  mpi.MPI_Initialized(&answer);
  Job job{.link = nullptr, .owns_mpi = answer == 0};
  end_job_unless_done_within(limit, "its first collective op", [&] {
    if (job.owns_mpi && mpi.MPI_Init_thread(nullptr, nullptr, MPI_THREAD_MULTIPLE, &answer) != MPI_SUCCESS) {
      fail<DeviceError>("MPI cannot be initialised");
    }
    job.link = Communicator::split_from(mpi, mpi.world, true);
  });
  pthread_atfork(nullptr, nullptr, [] { is_forked_child = true; });
  return job;
}

}  // namespace opdock::mpi

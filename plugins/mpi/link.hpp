// All that the collectives need of MPI: messages between the ranks of one communicator, within a time limit.
#pragma once

#include <chrono>
#include <cstddef>
#include <cstdint>
#include <memory>
#include <optional>
#include <span>
#include <string>

namespace opdock::mpi {

using Seconds = std::chrono::duration<double>;

/// In shared memory, Open MPI sends this much with no request, and this much with no handshake.
inline constexpr std::int64_t kInlineBytes = 256;
inline constexpr std::int64_t kEagerBytes = 4000;

struct Message {
  int peer;
  int tag;
  void* data;
  std::int64_t bytes;  ///< of any size, zero too; for a receive, the most that may come
};

/// What a wait is for. One for another rank's arrival may be long, and so sleeps.
enum class Awaited : std::uint8_t { arrival, data };

/// An error inside MPI ends the job. A function that gives up at its `limit` leaves MPI free to use the buffers.
class Link {
 public:
  Link() = default;
  Link(const Link&) = delete;
  Link& operator=(const Link&) = delete;
  virtual ~Link() = default;

  virtual int rank() const = 0;
  virtual int size() const = 0;
  /// Null if this thread may call the functions below.
  virtual const char* obstacle() const = 0;

  virtual bool transfer(std::span<const Message> sends, std::span<const Message> receives, Awaited awaited,
                        Seconds limit) = 0;
  virtual bool broadcast(void* data, std::int64_t bytes, int root, Seconds limit) = 0;
  virtual std::optional<int> next_sender(int tag, Seconds limit) = 0;
  /// A link between the ranks that pass true, and null for the others. At the limit the job ends.
  virtual std::unique_ptr<Link> split(bool member, Seconds limit) = 0;
  /// Finalises MPI.
  virtual void finish() = 0;
};

struct Job {
  std::unique_ptr<Link> link;
  bool owns_mpi = false;  ///< false if the host initialised it
};

/// Every process of the job calls it. At the limit the job ends.
Job join_open_mpi(Seconds limit);

/// For when there is no way back to the caller. The launcher then ends the other ranks.
[[noreturn]] void end_job(const std::string& cause);

}  // namespace opdock::mpi

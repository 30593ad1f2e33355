#include "world.hpp"

#include <cstdlib>
#include <string_view>
#include <utility>

namespace opdock::mpi {
namespace {

std::string_view variable(const char* name) {
  const char* const value = std::getenv(name);  // NOLINT(concurrency-mt-unsafe): opdock never sets one
  return value != nullptr ? value : "";
}

/// A lone process never opens MPI, whose start takes long. One of several must not act as if it were alone.
Job join_job([[maybe_unused]] Seconds limit) {
  if (variable("OMPI_COMM_WORLD_SIZE") == "1") return {};
  if (!variable("OMPI_COMM_WORLD_SIZE").empty() || !variable("PMIX_RANK").empty()) {
#ifdef OPDOCK_HAS_OPEN_MPI
    return join_open_mpi(limit);
#else
    fail<PluginError>("a launcher started this process, but opdock was built without Open MPI");
#endif
  }
  for (const char* name : {"PMI_SIZE", "SLURM_STEP_NUM_TASKS", "WORLD_SIZE"}) {
    if (variable(name).empty() || variable(name) == "1") continue;
    fail<PluginError>(name, " says that there are ", variable(name), " processes, but only those that Open MPI's ",
                      "mpirun or another PMIx launcher starts can reach each other");
  }
  return {};
}

}  // namespace

// Never destroyed: it is needed as the process exits.
World& World::get(Seconds limit) {
  static auto* const world = new World(limit);
  return *world;
}

World::World(Seconds limit) {
  Job job = join_job(limit);
  const int rank = job.link != nullptr ? job.link->rank() : 0;
  const int size = job.link != nullptr ? job.link->size() : 1;
  everyone_ = std::make_shared<Group>(std::move(job.link), rank, size, limit);
  // A failing process exits at once, so that the launcher ends the job.
  const auto at_exit = [](int status, void* world) {
    if (status == 0 && !Group::any_is_broken()) guard([&] { static_cast<World*>(world)->leave(); });
  };
  if (job.owns_mpi) on_exit(at_exit, this);
}

/// The others may work on for as long as they like. Whichever of their calls needs this rank fails at once.
void World::leave() {
  const std::unique_lock turn(everyone_->turn(), std::try_to_lock);
  if (!turn) return;
  while (!everyone_->attend({.call = {.kind = Kind::ending}}, Seconds::max())) continue;
  everyone_->link()->finish();
}

std::shared_ptr<Group> World::find(std::int64_t number) {
  if (number == 0) return everyone_;
  const std::scoped_lock lock(mutex_);
  const auto found = others_.find(number);
  return found != others_.end() ? found->second : nullptr;
}

std::int64_t World::add(std::shared_ptr<Group> group) {
  const std::scoped_lock lock(mutex_);
  others_.emplace(++latest_number_, std::move(group));
  return latest_number_;
}

void World::remove(std::int64_t number) {
  const std::scoped_lock lock(mutex_);
  if (number == 0) {
    others_.clear();
  } else if (others_.erase(number) == 0) {
    fail<ValueError>("there is no group ", number);
  }
}

std::shared_ptr<Group> group_numbered(std::int64_t number) {
  std::shared_ptr<Group> group = World::get().find(number);
  if (group == nullptr) fail<ValueError>("there is no group ", number);
  return group;
}

}  // namespace opdock::mpi

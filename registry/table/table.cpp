#include "table/table.hpp"

#include <algorithm>
#include <opdock/error.hpp>
#include <string>
#include <unordered_set>
#include <utility>

namespace opdock::core {
namespace {

template <class Map>
Map::mapped_type find_or_null(const Map& map, std::string_view key) {
  const auto found = map.find(key);
  return found != map.end() ? found->second : nullptr;
}

void link_overloads(const Offer& offer) {
  std::unordered_map<std::string_view, OpdockOp*> latest;
  for (const auto& op : offer.ops) {
    OpdockOp*& previous = latest[op->name];
    if ((previous == nullptr) != (op->name == op->def.name)) {
      fail<PluginError>("its overload '", op->def.name, "' does not follow an op '", op->name, "'");
    }
    // An op that is offered again is linked already, and other threads may be reading the link.
    if (previous != nullptr && previous->next_overload == nullptr) {
      previous->next_overload = op.get();
      op->first_overload = previous->first_overload;
    }
    previous = op.get();
  }
}

/// A depth-first walk over `uses` that throws on meeting its own path.
template <class Find>
class CycleSearch {
 public:
  explicit CycleSearch(Find find) : find_(find) {}

  void visit(const OpdockOp& root) {
    for (enter(root); !path_.empty();) {
      auto& [op, rest] = path_.back();
      if (rest.empty()) {
        is_cleared_[op] = true;
        path_.pop_back();
        continue;
      }
      const OpdockOp* used = find_(std::exchange(rest, rest.subspan(1)).front());
      const bool is_sibling = used == op && op->next_overload != nullptr;
      if (used != nullptr && !is_sibling) enter(*used);
    }
  }

 private:
  struct Stop {
    const OpdockOp* op;
    std::span<const char* const> rest;  ///< of its uses
  };

  void enter(const OpdockOp& op) {
    if (op.uses().empty()) return;
    const auto [state, is_new] = is_cleared_.emplace(&op, false);
    if (is_new) path_.push_back({.op = &op, .rest = op.uses()});
    if (is_new || state->second) return;
    std::string cycle;
    std::for_each(std::ranges::find(path_, &op, &Stop::op), path_.end(),
                  [&](const Stop& stop) { cycle += to_text(stop.op->def.name, " -> "); });
    fail<PluginError>("its decompositions form a cycle: ", cycle, op.def.name);
  }

  Find find_;
  std::vector<Stop> path_;                                ///< on the heap, since a plugin decides how long it gets
  std::unordered_map<const OpdockOp*, bool> is_cleared_;  ///< false while on the path
};

void refuse_tie(const Kernel& kernel, std::span<const Kernel* const> rivals) {
  for (const Kernel* rival : rivals) {
    const DTypeSet shared = kernel.dtypes & rival->dtypes;
    if ((kernel.layouts & rival->layouts) == 0) continue;
    if (shared.empty() || rival->priority != kernel.priority || rival->device != kernel.device) continue;
    fail<PluginError>("its kernel for ", kernel.op_name(), " on ", kernel.device, " (", shared, ") has priority ",
                      kernel.priority, ", as one of the plugin '", rival->plugin->manifest.name,
                      "' does; give one of them another");
  }
}

void refuse_tie(const Fuser& fuser, std::span<const Fuser* const> rivals) {
  for (const Fuser* rival : rivals) {
    if (rival->priority != fuser.priority || rival->device != fuser.device) continue;
    if (!fuser.competes_with(rival->plugin->manifest)) continue;
    fail<PluginError>("its fuser for ", fuser.device, " has priority ", fuser.priority, ", as one of the plugin '",
                      rival->plugin->manifest.name, "' does; give one of them another");
  }
}

bool chooses_before(const Fuser* first, const Fuser* second) {
  if (first->priority != second->priority) return first->priority > second->priority;
  return first->plugin->manifest.name < second->plugin->manifest.name;
}

void refuse_taken_devices(const Offer& offer) {
  std::unordered_set<std::string_view> names;
  for (const auto& type : offer.devices) {
    if (find_device_type(type->name()) || !names.insert(type->name()).second) {
      fail<PluginError>("there is a device '", type->name(), "' already");
    }
  }
  DeviceType::require_room(offer.devices.size());
}

/// It never takes room away, as a map's `reserve` may.
template <class Container>
void reserve_more(Container& container, std::size_t count) {
  const std::size_t needed = container.size() + count;
  if constexpr (requires { container.capacity(); }) {
    if (needed > container.capacity()) container.reserve(2 * needed);
  } else {
    if (needed >= container.bucket_count()) container.reserve(2 * needed);
  }
}

}  // namespace

const OpdockOp* Table::find(std::string_view name) const { return find_or_null(ops_by_name_, name); }

std::span<const Kernel* const> Table::kernels_for(std::string_view op_name) const {
  const auto found = kernels_by_op_.find(op_name);
  return found != kernels_by_op_.end() ? std::span(found->second) : std::span<const Kernel* const>();
}

Table::Entries Table::entries_of(const Offer& offer) {
  Entries entries;
  for (const auto& op : offer.ops) {
    const auto add_name = [&](std::string_view name) {
      if (!entries.ops.emplace(name, op.get()).second) fail<PluginError>("it defines '", name, "' twice");
    };
    add_name(op->def.name);
    std::ranges::for_each(op->aliases(), add_name);
  }
  for (const auto& kernel : offer.kernels) entries.kernels[kernel->op_name()].push_back(kernel.get());
  return entries;
}

void Table::refuse_taken_names(const Offer& offer) const {
  const auto refuse_if_taken = [&](std::string_view name) {
    if (const OpdockOp* taken = find(name)) {
      fail<PluginError>("it defines '", name, "', as the plugin '", taken->plugin->manifest.name, "' does");
    }
  };
  for (const auto& op : offer.ops) {
    refuse_if_taken(op->def.name);
    std::ranges::for_each(op->aliases(), refuse_if_taken);
  }
}

void Table::refuse_cycles(const Offer& offer, const OpsByName& offered) const {
  CycleSearch search([&](std::string_view name) {
    const OpdockOp* op = find_or_null(offered, name);
    return op != nullptr ? op : find(name);
  });
  for (const auto& op : offer.ops) search.visit(*op);
}

void Table::refuse_ties(const Offer& offer, const KernelsByOp& offered) const {
  for (const auto& kernel : offer.kernels) {
    const std::vector<const Kernel*>& siblings = offered.at(kernel->op_name());
    refuse_tie(*kernel, std::span(siblings.begin(), std::ranges::find(siblings, kernel.get())));
    refuse_tie(*kernel, kernels_for(kernel->op_name()));
  }
  for (const Fuser& fuser : offer.fusers) refuse_tie(fuser, fusers_);
}

void Table::accept(const Offer& offer) {
  refuse_taken_names(offer);
  Entries entries = entries_of(offer);
  link_overloads(offer);
  refuse_cycles(offer, entries.ops);
  refuse_ties(offer, entries.kernels);
  refuse_taken_devices(offer);
  make_room(offer, entries);
  add(offer, entries);
}

void Table::make_room(const Offer& offer, const Entries& entries) {
  for (std::int32_t index = 0; index < std::ssize(offer.devices); ++index) offer.devices[index]->prepare(index);
  for (const auto& [name, kernels] : entries.kernels) {
    const auto known = kernels_by_op_.find(name);
    if (known != kernels_by_op_.end()) reserve_more(known->second, kernels.size());
  }
  reserve_more(kernels_by_op_, entries.kernels.size());
  reserve_more(fusers_, offer.fusers.size());
  reserve_more(ops_by_name_, entries.ops.size());
  reserve_more(ops_, offer.ops.size());
}

void Table::add(const Offer& offer, Entries& entries) noexcept {
  for (const auto& type : offer.devices) type->offer();
  // Not `merge`, which may rehash.
  while (!entries.kernels.empty()) {
    auto [place, is_new, own] = kernels_by_op_.insert(entries.kernels.extract(entries.kernels.begin()));
    if (!is_new) place->second.insert(place->second.end(), own.mapped().begin(), own.mapped().end());
  }
  for (const Fuser& fuser : offer.fusers) {
    fusers_.insert(std::ranges::upper_bound(fusers_, &fuser, chooses_before), &fuser);
  }
  while (!entries.ops.empty()) ops_by_name_.insert(entries.ops.extract(entries.ops.begin()));
  for (const auto& op : offer.ops) ops_.push_back(op.get());
  forget_routes();
  for (const auto& op : offer.ops) {
    op->lead_to(op.get());
    lead_old_handles(op->def.schema, op.get());
  }
}

void Table::withdraw(const Offer& offer) {
  for (const auto& op : offer.ops) withdrawn_[op->def.schema].insert(op.get());
  for (const auto& op : offer.ops) lead_old_handles(op->def.schema, nullptr);
  for (const auto& kernel : offer.kernels) std::erase(kernels_by_op_[kernel->op_name()], kernel.get());
  for (const Fuser& fuser : offer.fusers) std::erase(fusers_, &fuser);
  for (const auto& type : offer.devices) type->withdraw();
  forget_routes();
  std::erase_if(ops_by_name_, [](const auto& named) { return named.second->current == nullptr; });
  std::erase_if(ops_, [](const OpdockOp* op) { return op->current == nullptr; });
}

void Table::replace(const Offer* old, const Offer& offer) {
  Entries old_entries = old != nullptr ? entries_of(*old) : Entries();
  if (old != nullptr) withdraw(*old);
  try {
    accept(offer);
  } catch (...) {
    if (old != nullptr) add(*old, old_entries);
    throw;
  }
}

void Table::lead_old_handles(std::string_view schema, const OpdockOp* op) const {
  const auto found = withdrawn_.find(schema);
  if (found == withdrawn_.end()) return;
  for (OpdockOp* old : found->second) old->lead_to(op);
}

// Routes are only worked out again under the lock that the caller holds, so no thread that has seen a new route can go
// on to see an old one.
void Table::forget_routes() const {
  for (const OpdockOp* op : ops_) op->routes.store(nullptr, std::memory_order_release);
}

}  // namespace opdock::core

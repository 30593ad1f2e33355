// Every op, kernel and fuser that is on offer, by name.
#pragma once

#include <span>
#include <string_view>
#include <unordered_map>
#include <unordered_set>
#include <vector>

#include "table/offer.hpp"

namespace opdock::core {

/// Not thread-safe: the Registry holds the lock.
class Table {
 public:
  /// By name, alias or NAME.LABEL; null if there is none.
  const OpdockOp* find(std::string_view name) const;
  /// A kernel may come before its op, or outlast the signature that it was built for.
  std::span<const Kernel* const> kernels_for(std::string_view op_name) const;
  std::span<OpdockOp* const> ops() const { return ops_; }
  /// Highest priority first, then by the name of the plugin.
  std::span<const Fuser* const> fusers() const { return fusers_; }

  /// Takes all of `offer`, which must then never be freed, or throws and takes nothing.
  void accept(const Offer& offer);
  void withdraw(const Offer& offer);
  /// Withdraws `old`, if not null, and accepts `offer`, or throws and leaves `old` in place.
  void replace(const Offer* old, const Offer& offer);

  /// Has each op's routes worked out afresh at its next call.
  void forget_routes() const;

 private:
  using OpsByName = std::unordered_map<std::string_view, const OpdockOp*>;
  using KernelsByOp = std::unordered_map<std::string_view, std::vector<const Kernel*>>;
  /// An offer's part of the maps, made in advance so that adding it needs no memory.
  struct Entries {
    OpsByName ops;
    KernelsByOp kernels;
  };

  static Entries entries_of(const Offer& offer);
  void refuse_taken_names(const Offer& offer) const;
  void refuse_cycles(const Offer& offer, const OpsByName& offered) const;
  void refuse_ties(const Offer& offer, const KernelsByOp& offered) const;
  void make_room(const Offer& offer, const Entries& entries);
  /// There must be room, as there still is for an offer that was withdrawn.
  void add(const Offer& offer, Entries& entries) noexcept;
  void lead_old_handles(std::string_view schema, const OpdockOp* op) const;

  std::vector<OpdockOp*> ops_;
  /// By schema, the ops that have ever been withdrawn.
  std::unordered_map<std::string_view, std::unordered_set<OpdockOp*>> withdrawn_;
  OpsByName ops_by_name_;
  KernelsByOp kernels_by_op_;
  std::vector<const Fuser*> fusers_;
};

}  // namespace opdock::core

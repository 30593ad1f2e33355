// Every op and kernel that has been accepted, by name.
#pragma once

#include <memory>
#include <span>
#include <string_view>
#include <unordered_map>
#include <vector>

#include "loader/offer.hpp"

namespace opdock::core {

/// Not thread-safe: the Registry holds the lock.
class Table {
 public:
  /// By name, alias or NAME.LABEL; null if there is none.
  const OpdockOp* find(std::string_view name) const;
  /// A kernel may come before its op, or outlast the signature that it was built for.
  std::span<const Kernel* const> kernels_for(std::string_view op_name) const;
  std::span<const std::unique_ptr<OpdockOp>> ops() const { return ops_; }

  /// Takes all of `offer`, or throws PluginError and takes nothing.
  void accept(Offer offer, Plugin& plugin);

 private:
  using OpsByName = std::unordered_map<std::string_view, const OpdockOp*>;

  OpsByName name_ops(const Offer& offer) const;
  void refuse_cycles(const Offer& offer, const OpsByName& offered) const;
  void refuse_ties(const Offer& offer) const;

  std::vector<std::unique_ptr<OpdockOp>> ops_;
  std::vector<std::unique_ptr<Kernel>> kernels_;
  OpsByName ops_by_name_;
  std::unordered_map<std::string_view, std::vector<const Kernel*>> kernels_by_op_;
};

}  // namespace opdock::core

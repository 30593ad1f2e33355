// A registered op: its definition, what calls need of it worked out in advance, and its routes.
#pragma once

#include <opdock/schema.h>

#include <array>
#include <atomic>
#include <bit>
#include <cstdint>
#include <memory>
#include <opdock/dtype.hpp>
#include <span>
#include <string_view>
#include <vector>

#include "hooks/dispatch.hpp"
#include "table/layouts.hpp"
#include "table/plugin.hpp"

namespace opdock::core {

struct Routes;

/// The one op that the core knows by name: it moves data for all the others.
inline constexpr const char* kCopyOp = "copy_";

/// A set of OPDOCK_VALUE_* kinds.
using KindSet = std::uint32_t;
constexpr KindSet kind_bit(std::int32_t kind) { return static_cast<std::uint32_t>(kind) < 32 ? KindSet{1} << kind : 0; }

inline constexpr KindSet kNumberKinds = kind_bit(OPDOCK_VALUE_BOOL) | kind_bit(OPDOCK_VALUE_INT) |
                                        kind_bit(OPDOCK_VALUE_UINT) | kind_bit(OPDOCK_VALUE_FLOAT) |
                                        kind_bit(OPDOCK_VALUE_COMPLEX);

constexpr bool holds_tensors(const OpdockArgDef& arg) { return arg.type <= OPDOCK_TYPE_TENSORS; }

/// Calls `visit` with the position of each set bit, lowest first.
template <class Visit>
void for_each_bit(std::uint32_t bits, Visit visit) {
  for (; bits != 0; bits &= bits - 1) visit(std::countr_zero(bits));
}

}  // namespace opdock::core

struct OpdockOp {
  /// Throws PluginError for a malformed definition.
  OpdockOp(const OpdockOpDef& given, const opdock::core::Plugin& from);
  OpdockOp(const OpdockOp&) = delete;
  OpdockOp& operator=(const OpdockOp&) = delete;
  ~OpdockOp();

  bool is(std::uint32_t flag) const { return (def.flags & flag) != 0; }
  opdock::DTypeSet dtypes() const { return opdock::DTypeSet(def.dtypes); }
  std::span<const char* const> uses() const;
  std::span<const char* const> aliases() const;

  /// For an elementwise op: what it gives for operands of dtype `compute`.
  opdock::DType result_dtype(opdock::DType compute) const {
    if (is(OPDOCK_OP_RETURNS_BOOL)) return opdock::DType::boolean;
    return is(OPDOCK_OP_RETURNS_REAL) ? real_part(compute) : compute;
  }

  bool takes_layout(int index, const OpdockTensor& tensor) const {
    return (arg_layouts[index] >> tensor.layout & 1) != 0;
  }
  /// Whether the results of the two are as many, and of the same types.
  bool returns_as(const OpdockOp& other) const;

  /// Sets `current`, and the entry to match.
  void lead_to(const OpdockOp* op);

  std::atomic<opdock::core::CallFn> entry{nullptr};
  /// A list with a node per device type and layout that has been asked for. Calls read it without a lock; the registry
  /// replaces it under its own.
  mutable std::atomic<const opdock::core::Routes*> routes{nullptr};
  OpdockOpDef def;
  /// Per argument, the kinds of value that a kernel can take just as they are.
  std::array<opdock::core::KindSet, OPDOCK_MAX_ARGS> ready_kinds{};
  std::array<opdock::core::LayoutSet, OPDOCK_MAX_ARGS> arg_layouts{};
  /// Those of `layout_arg`, the first sparse argument, whose layout selects the kernel. Just strided if there is none.
  opdock::core::LayoutSet layouts = opdock::core::kStrided;
  int layout_arg = -1;
  std::uint32_t tensor_args = 0;   ///< a bit per argument that may hold tensors
  std::uint32_t written_args = 0;  ///< and per argument that the op changes
  std::uint32_t condition_args = 0;
  bool has_divisor = false;
  bool is_copy = false;
  int new_results = 0;  ///< the tensors that a kernel is handed
  int device_arg = -1;
  int generator_arg = -1;

  std::string_view name;  ///< without the label
  std::vector<OpdockArgDef> args;
  std::vector<OpdockArgDef> results;
  const opdock::core::Plugin* plugin;
  const OpdockOp* first_overload = this;
  const OpdockOp* next_overload = nullptr;
  /// What a handle of this op stands for: itself while it is in the table, then its successor from a rebuilt plugin, or
  /// nothing.
  std::atomic<const OpdockOp*> current{nullptr};
  mutable std::atomic_flag warned_of_deprecation;
  mutable std::atomic_flag differed_in_shadow;
  /// Every node that `routes` has held: a call may still be reading any of them.
  mutable std::vector<std::unique_ptr<const opdock::core::Routes>> published_routes;
};

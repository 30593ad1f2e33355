// What a capture records, and passes rewrite: steps, in order, over storages.
#pragma once

#include <cstdint>
#include <memory>
#include <opdock/value.hpp>
#include <span>
#include <string>
#include <vector>

#include "capture/held_args.hpp"
#include "table/routes.hpp"

namespace opdock::core {

struct StripProgram;

/// Where a storage's memory comes from.
enum class Home : std::uint8_t {
  workspace,    ///< an intermediate: it shares the workspace with those whose lifetimes it does not meet
  result,       ///< allocated by each replay, for the caller
  input,        ///< the caller's, and other memory at each replay
  closed_over,  ///< the host's, and the same memory at each replay
  constant,     ///< the plan's own, and never written
};

/// One allocation. Passes may take it that no two overlap, unless neither is written.
struct Storage {
  bool moves_between_replays() const { return home == Home::input || home == Home::result; }
  bool is_made_by_replay() const { return home == Home::workspace || home == Home::result; }

  Home home;
  Device device;
  std::int64_t bytes;
  Tensor memory;  ///< for closed_over and constant: a real tensor, whose allocation this is
};

using StorageId = std::int32_t;

/// A strided view of a storage.
struct Use {
  /// In bytes, from the start of the storage.
  std::int64_t offset() const { return view.handle()->byte_offset; }

  Tensor view;  ///< a placeholder, for its shape, strides, dtype, device and offset. Its address means nothing.
  StorageId storage;
  bool reads = false;
  bool writes = false;
};

/// Several recorded steps, run as one.
class Fusion {
 public:
  Fusion() = default;
  Fusion(const Fusion&) = delete;
  Fusion& operator=(const Fusion&) = delete;
  virtual ~Fusion() = default;

  /// `tensors` has a real one for each use of the step. May run on several threads at once.
  virtual void run(std::span<const Tensor> tensors) const = 0;
  /// Such as "chain of mul, add, relu".
  virtual std::string name() const = 0;
  /// Whether what it writes may take the place of an operand with the same shape, strides and dtype.
  virtual bool works_in_place() const { return false; }
  /// If it can run on the bare addresses of its uses, which spares a replay making tensors: the program that does.
  virtual const StripProgram* direct_program() const { return nullptr; }
};

enum class StepKind : std::uint8_t {
  copy,      ///< copy_into(args[0], args[1])
  block,     ///< run_blocks. Its operands may be numbers, and have any dtype and strides; so has its result.
  kernel,    ///< `candidate`, with arguments as it takes them; if it declines, the rest of `route`
  dispatch,  ///< `route`, with staging left to the replay: a fallback, or the decomposition of a random op
  fused,     ///< `fusion`
  draw,      ///< steps the generator args[0], for a random op that is dead
  seed,      ///< sets the generator args[0] to the state args[1]
  call,      ///< `op`, as a host calls it; see Recording::careful
};

/// What it takes to hand a call on to other candidates.
struct Detour {
  const Route* route;
  DType dtype;                          ///< of the route
  HeldArgs given;                       ///< before the shape rule rewrote them; the tensors are those of `Step::args`
  std::vector<OpdockDType> convert_to;  ///< see Call
  std::vector<DType> result_dtypes;
};

struct Step {
  /// The uses past those of the arguments.
  std::span<const Use> results() const { return std::span(uses).subspan(args.tensor_count()); }
  /// Whether it does more than write its uses, so that it must keep its place among others that do.
  bool has_effects() const {
    return kind == StepKind::draw || kind == StepKind::seed ||
           (op != nullptr && (op->generator_arg >= 0 || op->is(OPDOCK_OP_COLLECTIVE)));
  }

  StepKind kind;
  Device device;
  const OpdockOp* op = nullptr;  ///< null for copy, fused, draw and seed
  Candidate candidate{};         ///< for block and kernel
  HeldArgs args{};
  std::vector<Use> uses{};  ///< the strided tensors of `args` in order, then the results. A fusion has its own order.
  std::shared_ptr<const Detour> detour{};  ///< for kernel and dispatch
  std::shared_ptr<const Fusion> fusion{};
  std::uint32_t out_slots = 0;              ///< for call: a bit per result that the host gave as `out=`
  HeldArgs outs{};                          ///< for call: those, whose uses follow the arguments'
  std::vector<std::int32_t> new_results{};  ///< for call: which of the strided tensors that it returns are new
};

struct Graph {
  StorageId add(Storage storage) {
    storages.push_back(std::move(storage));
    return static_cast<StorageId>(storages.size() - 1);
  }
  /// Whether the view has every byte of its storage, each once.
  bool covers(const Use& use) const;

  std::vector<Storage> storages;
  std::vector<Step> steps;
  HeldArgs inputs;  ///< one list of tensors
  std::vector<Use> input_uses;
  HeldArgs results;  ///< likewise
  std::vector<Use> result_uses;
};

/// A view with no memory, `offset` bytes into its storage.
Tensor make_bare_view(IntSpan shape, IntSpan strides, DType dtype, Device device, std::int64_t offset = 0);

/// The real tensor for a use of a closed-over or constant storage.
Tensor real_view(const Storage& storage, const Use& use);

}  // namespace opdock::core

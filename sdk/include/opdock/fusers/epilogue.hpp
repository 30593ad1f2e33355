// The steps that follow a convolution or a matrix product, run on each tile of its result while that is in the cache.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <opdock/fusers/claims.hpp>
#include <opdock/fusers/column_norm.hpp>
#include <opdock/fusers/row_layout.hpp>
#include <opdock/fusion.hpp>
#include <optional>
#include <string_view>
#include <vector>

namespace opdock::fusing::inline OPDOCK_ISA {

/// Takes any elementwise ops, outside ones too, and calls their own block functions, so each gives its eager bits.
/// Their other operands may be numbers, or tensors of any strides that broadcast. It takes a batch norm over the
/// columns too. T is float or double.
template <class T>
class Epilogue {
 public:
  /// Follows `sums`, the result of a node of `claim`, for as long as one such step alone needs the last result. Adds
  /// them, their names, reads and scratch to the claim, and the last result as its one write. `column_dim` is as in
  /// RowLayout.
  Epilogue(const FusionGraph& graph, Claim& claim, const Tensor& sums, int column_dim) {
    const Tensor* last = &sums;
    while (const std::optional<NodeId> next = graph.sole_reader(*last)) {
      if (steps_.size() == kMostSteps || !take(graph, claim, *next, *last, column_dim)) break;
      column_dim += graph.result(*next).ndim() - last->ndim();
      last = &graph.result(*next);
    }
    target_ = RowLayout(*last, last->shape(), column_dim);
    claim.writes = {*last};
  }

  bool empty() const { return steps_.empty(); }

  /// Call it once in each replay, before `finish`.
  void prepare(const FusedCall& call) const {
    for (const Step& step : steps_) {
      if (step.norm) step.norm->prepare(call);
    }
  }

  /// Takes a tile from `sums`, its first element, through all steps to the claim's write. `sums` may be that very part
  /// of the write, or else scratch, which it may overwrite. Threads may finish different tiles at once.
  void finish(const FusedCall& call, T* sums, std::int64_t row_stride, const RowTile& tile) const {
    T* const target = static_cast<T*>(call.writes.front().raw_data());
    if (empty() && sums == target + target_.offset_of(tile)) return;
    const RowLayout source(tile.rows, row_stride);
    Buffers buffers;
    for (std::int64_t column = 0; column < tile.columns; column += kPiece) {
      const std::int64_t columns = std::min(kPiece, tile.columns - column);
      buffers.holds = {};
      for (std::int64_t row = 0, rows = kPiece / columns; row < tile.rows; row += rows) {
        const RowTile within{row, column, std::min(rows, tile.rows - row), columns};
        const RowTile piece{tile.row + row, tile.column + column, within.rows, columns};
        T* values = buffers.values.data();
        source.is_contiguous(within) ? void(values = sums + source.offset_of(within))
                                     : source.gather(sums, within, values);
        const bool is_direct = !empty() && target_.is_contiguous(piece);
        for (const Step& step : steps_) {
          T* const to = is_direct && &step == &steps_.back() ? target + target_.offset_of(piece) : values;
          step.norm ? step.norm->apply(call, values, piece, to) : apply(step, call, values, piece, buffers, to);
        }
        if (!is_direct) target_.scatter(values, piece, target);
      }
    }
  }

 private:
  static constexpr std::int64_t kPiece = 4096 / sizeof(T);
  static constexpr std::size_t kMostOperands = 4;
  /// Longer chains are left to the core, which keeps the time to capture them linear.
  static constexpr std::size_t kMostSteps = 16;

  struct Source {
    bool is_running = false;          ///< the last step's result; otherwise one of the next two
    std::optional<std::size_t> read;  ///< in FusedCall::reads
    T number = 0;
    RowLayout layout;
    std::size_t buffer = 0;
  };

  struct Step {
    std::optional<ColumnNorm<T>> norm;
    OpdockBlockFn block = nullptr;
    std::vector<OpdockValue> settings;
    std::vector<Source> sources;
  };

  struct Buffers {  // NOLINT(cppcoreguidelines-pro-type-member-init): each is written before it is read
    alignas(64) std::array<T, kPiece> values;
    std::array<std::array<T, kPiece>, kMostOperands> operands;
    std::array<const Source*, kMostOperands> holds;  ///< so that equal rows are gathered once
  };

  /// Whether `operand` has the rows and columns of `last`, though perhaps in other dimensions.
  static bool continues(const FusionGraph& graph, const Tensor& operand, const Tensor& last, int column_dim) {
    return graph.is_same(operand, last) ||
           (column_dim == last.ndim() - 1 && graph.share_contents(operand, last) && operand.dtype() == last.dtype() &&
            operand.handle()->byte_offset == last.handle()->byte_offset && operand.is_contiguous() &&
            last.is_contiguous() && operand.numel() == last.numel() && operand.ndim() > 0 &&
            operand.size(-1) == last.size(-1));
  }

  bool take(const FusionGraph& graph, Claim& claim, NodeId id, const Tensor& last, int column_dim) {
    const OpdockNode& node = graph.node(id);
    if (node.is_offered == 0 || node.dtype != to_c(dtype_of<T>) || node.result_count != 1) return false;
    const Tensor& result = graph.result(id);
    if (result.dtype() != dtype_of<T> || result.numel() != last.numel()) return false;
    Claim longer = claim;
    longer.nodes.push_back(id);
    Step step;
    const int own_column_dim = column_dim + result.ndim() - last.ndim();
    const auto is_running = [&](const Tensor& operand) {
      return continues(graph, operand, last, column_dim) && std::ranges::equal(operand.shape(), result.shape());
    };
    if (const auto norm = graph.match<args::batch_norm_inference>(id)) {
      const bool is_built_in = node.plugin != nullptr && std::string_view(node.plugin) == "cpu";
      if (!is_built_in || own_column_dim != 1 || !is_running(norm->input) || !ColumnNorm<T>::takes(*norm)) return false;
      step.norm.emplace(graph, longer, *norm);
    } else if (node.block == nullptr ||
               !read_operands(node, longer, result.shape(), own_column_dim, is_running, step)) {
      return false;
    }
    const auto is_inside = [&](const Tensor& read) { return graph.share_contents(read, last); };
    if (std::ranges::any_of(longer.reads, is_inside) || !graph.can_claim(longer.nodes)) return false;
    longer.label += to_text(" + ", step.norm ? "batch_norm" : opdock_api->op_def(node.op)->name);
    claim = std::move(longer);
    steps_.push_back(std::move(step));
    return true;
  }

  template <class IsRunning>
  bool read_operands(const OpdockNode& node, Claim& claim, IntSpan shape, int column_dim, IsRunning is_running,
                     Step& step) {
    const OpdockOpDef& op = *opdock_api->op_def(node.op);
    // With `out=`, a step may convert its block's bools to T.
    if ((op.flags & OPDOCK_OP_RETURNS_BOOL) != 0) return false;
    step.block = node.block;
    step.settings.assign(node.args, node.args + op.arg_count);
    const auto* next_arg = reinterpret_cast<const std::byte*>(op.args);
    for (OpdockValue& value : step.settings) {
      const auto& arg = *reinterpret_cast<const OpdockArgDef*>(next_arg);
      next_arg += arg.struct_size;
      if (arg.type != OPDOCK_TYPE_TENSOR && arg.type != OPDOCK_TYPE_OPERAND) {
        const bool is_plain = arg.type == OPDOCK_TYPE_SCALAR || arg.type == OPDOCK_TYPE_FLOAT ||
                              arg.type == OPDOCK_TYPE_INT || arg.type == OPDOCK_TYPE_BOOL ||
                              arg.type == OPDOCK_TYPE_CHOICE || arg.type == OPDOCK_TYPE_NONE;
        if (!is_plain) return false;
        continue;
      }
      const auto& operand = read<Operand>(value);
      if (operand.is_none() || (operand.is_tensor() && operand.tensor().dtype() != dtype_of<T>)) return false;
      Source& source = step.sources.emplace_back();
      source.is_running = operand.is_tensor() && is_running(operand.tensor());
      if (!source.is_running) source.buffer = buffers_taken_++ % kMostOperands;
      if (!operand.is_tensor()) {
        source.number = operand.number().to<T>();
      } else if (!source.is_running) {
        source.read = add_read(claim, operand.tensor());
        source.layout = RowLayout(operand.tensor(), shape, column_dim);
      }
      value = {};
    }
    return step.sources.size() <= kMostOperands;
  }

  static void apply(const Step& step, const FusedCall& call, const T* values, const RowTile& piece, Buffers& buffers,
                    T* to) {
    std::array<const void*, kMostOperands> inputs{};
    for (std::size_t index = 0; index < step.sources.size(); ++index) {
      const Source& source = step.sources[index];
      const T* const data = source.read ? static_cast<const T*>(call.reads[*source.read].raw_data()) : &source.number;
      if (source.is_running || source.layout.is_contiguous(piece)) {
        inputs[index] = source.is_running ? values : data + source.layout.offset_of(piece);
        continue;
      }
      T* const buffer = buffers.operands[source.buffer].data();
      if (std::exchange(buffers.holds[source.buffer], &source) != &source || !source.layout.has_equal_rows()) {
        source.layout.gather(data, piece, buffer);
      }
      inputs[index] = buffer;
    }
    check(step.block(inputs.data(), to, piece.rows * piece.columns, step.settings.data(), 0));
  }

  std::vector<Step> steps_;
  RowLayout target_;
  std::size_t buffers_taken_ = 0;
};

}  // namespace opdock::fusing::inline OPDOCK_ISA

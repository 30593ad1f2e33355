// Cuts an elementwise walk over strided operands into tiles that suit the cache and the threads.
#pragma once

#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <opdock/plugin.hpp>

namespace opdock::core {

/// Work is counted in bytes of `add`; see OpdockOpDef::cost. This much is worth a thread of its own.
constexpr std::int64_t kWorkPerThread = std::int64_t{96} << 10;

constexpr std::int64_t work_per_element(std::int32_t cost, DType dtype) {
  return std::max(cost, 1) * size_of(widened(dtype));
}
constexpr bool wants_threads(std::int64_t numel, std::int64_t work_per_element) {
  return numel >= 2 * kWorkPerThread || numel * work_per_element >= 2 * kWorkPerThread;
}

constexpr DType dtype_of_number(const OpdockValue& number) {
  switch (number.kind) {
    case OPDOCK_VALUE_UINT: return DType::uint64;
    case OPDOCK_VALUE_FLOAT: return DType::float64;
    case OPDOCK_VALUE_COMPLEX: return DType::complex128;
    default: return DType::int64;
  }
}

/// A number, or a tensor as if it were contiguous, as a tile of one row.
inline OpdockTile as_run(const OpdockValue& value) {
  if (value.kind == OPDOCK_VALUE_TENSOR) {
    return {.data = value.as.tensor->data, .row_stride = 0, .column_stride = 1, .dtype = value.as.tensor->dtype};
  }
  void* const number = &const_cast<OpdockValue&>(value).as;
  return {.data = number, .row_stride = 0, .column_stride = 0, .dtype = to_c(dtype_of_number(value))};
}

/// The stride along the dimension that is `back` from the output's end.
inline std::int64_t broadcast_stride(const OpdockTensor* tensor, std::int64_t back) {
  if (tensor == nullptr || back > tensor->ndim) return 0;
  return tensor->shape[tensor->ndim - back] == 1 ? 0 : tensor->strides[tensor->ndim - back];
}

/// The outputs and the inputs of one walk, as tiles of rows and columns under any number of outer dimensions.
class Tiling {
 public:
  /// More than any one op has, for chains of them.
  static constexpr int kMaxOperands = 24;
  static_assert(kMaxOperands > OPDOCK_MAX_OPERANDS);
  using Tiles = std::array<OpdockTile, kMaxOperands>;

  /// `output` is operand 0, and must not be empty.
  explicit Tiling(const Tensor& output);
  /// Another of the same shape. Add these before any input.
  void add_output(const Tensor& output);
  /// A tensor that broadcasts to the output, or a number, which must outlive the walk.
  void add_input(const OpdockValue& input);

  /// Orders and merges the dimensions. Call it once, after adding the inputs.
  void simplify();
  /// Chooses the size of tiles. `buffered_bytes` is that of the widest element that must pass through a buffer, or 0;
  /// `gathered_inputs` counts the inputs that do, and are not broadcast.
  void cut(std::int64_t buffered_bytes, int gathered_inputs, std::int64_t work_per_element);

  int operand_count() const { return operand_count_; }
  int output_count() const { return output_count_; }
  DType dtype(int operand) const { return static_cast<DType>(origins_[operand].dtype); }
  /// Within a tile.
  bool is_broadcast(int operand) const { return strides_[0][operand] == 0 || strides_[1][operand] == 0; }
  /// Whether a block can use the operand's memory as it lies.
  bool is_dense(int operand) const;
  std::int64_t tile_elements() const { return tile_rows_ * tile_columns_; }
  std::int64_t tile_count() const { return tile_count_; }
  std::int64_t tiles_per_thread() const { return tiles_per_thread_; }
  /// OPDOCK_HINT_STREAM if the walk is too large for the cache, and does not read what it writes.
  std::uint32_t hints() const;

  /// Calls `visit(tiles, rows, columns)` for each of the tiles numbered [begin, end), of which there is at least one.
  template <class Visit>
  void for_each_tile(std::int64_t begin, std::int64_t end, Visit visit) const {
    Position position;
    seek(position, begin);
    const int inner = tile_columns_ < sizes_[0] ? 0 : 1;
    Strides leaps;
    for (int operand = 0; operand < operand_count_; ++operand) {
      leaps[operand] = step(inner) * strides_[inner][operand] * size_of(dtype(operand));
    }
    Tiles tiles;
    locate(position, tiles);
    for (std::int64_t tile = begin;;) {
      visit(tiles, std::min(tile_rows_, sizes_[1] - position[1]), std::min(tile_columns_, sizes_[0] - position[0]));
      if (++tile == end) return;
      if (position[inner] + step(inner) < sizes_[inner]) {
        position[inner] += step(inner);
        for (int operand = 0; operand < operand_count_; ++operand) {
          tiles[operand].data = static_cast<std::byte*>(tiles[operand].data) + leaps[operand];
        }
      } else {
        advance(position);
        locate(position, tiles);
      }
    }
  }

 private:
  /// An element's index in each dimension; dimension 0 is the columns and 1 the rows.
  using Position = std::array<std::int64_t, OPDOCK_MAX_RANK>;
  using Strides = std::array<std::int64_t, kMaxOperands>;

  struct Origin {
    std::byte* data;
    OpdockDType dtype;
    const OpdockTensor* tensor;  ///< null for a number
  };

  void append_dim(std::int64_t size, const Strides& strides);
  void pair_transposed_dim();
  bool has_padded_rows() const;
  bool exceeds_cache() const;
  std::int64_t step(int dim) const {
    if (dim >= 2) return 1;
    return dim == 0 ? tile_columns_ : tile_rows_;
  }
  void seek(Position& position, std::int64_t tile) const;
  void advance(Position& position) const;
  void locate(const Position& position, Tiles& tiles) const;

  std::array<Origin, kMaxOperands> origins_;
  int operand_count_ = 0;
  int output_count_ = 0;
  int rank_ = 0;
  bool transposed_ = false;
  bool by_row_ = true;  ///< Rows are worth a call each. If not, a tile's rows are packed end to end.
  Position sizes_;
  std::array<Strides, OPDOCK_MAX_RANK> strides_;
  std::int64_t tile_rows_ = 1;
  std::int64_t tile_columns_ = 1;
  std::int64_t tile_count_ = 1;
  std::int64_t tiles_per_thread_ = 1;
};

}  // namespace opdock::core

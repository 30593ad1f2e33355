// `grid_sample`. Vectors go across the points to find their taps, and then across the channels to blend them.
#include <algorithm>
#include <array>
#include <cstdint>
#include <opdock/families/channels_last.hpp>
#include <opdock/families/grid_sampling.hpp>
#include <opdock/families/mapped_axes.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/plugin.hpp>
#include <utility>

#include "copy/copy.hpp"
#include "order/buffer.hpp"
#include "resample/grid_blend.hpp"
#include "work.hpp"

namespace opdock::cpu::inline OPDOCK_ISA::resample {
namespace {

constexpr int kMostTaps = 16;
/// The positions of a picture that one tile copy makes channels-last.
constexpr std::int64_t kTilePositions = 256;
constexpr std::int64_t kMostRepeatedElements = 1 << 17;

/// A tensor whose dimensions from `first` up to `last` amount to one stride.
bool is_flat(const Tensor& tensor, int first, int last) {
  std::int64_t expected = 0;
  bool started = false;
  for (int dim = last - 1; dim >= first; --dim) {
    if (tensor.shape()[dim] == 1) continue;
    if (std::exchange(started, true) && tensor.strides()[dim] != expected) return false;
    expected = tensor.strides()[dim] * tensor.shape()[dim];
  }
  return true;
}

/// A tensor as a matrix of positions by channels, or by coordinates, for each picture of the batch.
class Matrices {
 public:
  /// The positions are in the dimensions from `first` up to `last`, which are flat.
  Matrices(const Tensor& tensor, int first, int last, int columns_dim)
      : tensor_(tensor), column_stride_(tensor.strides()[columns_dim]) {
    for (int dim = first; dim < last; ++dim) {
      rows_ *= tensor.shape()[dim];
      if (tensor.shape()[dim] > 1) row_stride_ = tensor.strides()[dim];
    }
  }

  std::int64_t rows() const { return rows_; }
  OpdockTile from(std::int64_t picture, std::int64_t row) const {
    return {run_at(tensor_, (picture * tensor_.strides()[0]) + (row * row_stride_)).data, row_stride_, column_stride_,
            to_c(tensor_.dtype())};
  }

 private:
  const Tensor& tensor_;
  std::int64_t rows_ = 1;
  std::int64_t row_stride_ = 0;
  std::int64_t column_stride_;
};

template <class T>
class Sampler {
 public:
  /// `grid` and `result` are flat in their spatial dimensions.
  Sampler(const args::grid_sample& args, const Tensor& grid, const Tensor& result)
      : input_(args.input),
        rank_(input_.ndim() - 2),
        channels_(input_.shape()[1]),
        points_(grid, 1, rank_ + 1, rank_ + 1),
        results_(result, 2, rank_ + 2, 1),
        zeros_(channels_) {
    for (int coordinate = 0; coordinate < rank_; ++coordinate) axes_[coordinate] = grid::Axis(args, coordinate);
    std::fill_n(zeros_.data(), channels_ + kShortVectorBytes, T{0});
    grid::visit_form(args, [&]<int Rank, int Count>() {
      taps_ = count_taps(Rank, Count);
      find_taps_ = find_taps<T, Rank, Count>;
      blend_channels_ = blend_channels<count_taps(Rank, Count), T>;
    });
    const bool is_own_dtype = input_.dtype() == dtype_of<T>;
    const bool is_sparse = 4 * points_.rows() * taps_ < count_elements(input_.shape().subspan(2));
    has_vectors_ = is_own_dtype && input_.strides()[1] == 1 && channels_ * std::int64_t{sizeof(T)} >= kShortVectorBytes;
    rearranges_ = !has_vectors_ && !(is_own_dtype && is_sparse);
    if (rearranges_ && !is_flat(input_, 2, rank_ + 2)) flatten_input();
  }

  /// A thread rearranges for itself each picture that it samples, unless threads would repeat that for large ones.
  void run() const {
    const std::int64_t batch = input_.shape()[0];
    const std::int64_t points = points_.rows();
    const std::int64_t grain = grain_for(50 + ((taps_ + 2) * (8 + (channels_ * std::int64_t{sizeof(T)} / 2))));
    const bool shares =
        input_.numel() / batch > kMostRepeatedElements && batch % num_threads() != 0 && batch < 4 * num_threads();
    parallel_for(batch * points, shares ? batch * points : grain, [&](std::int64_t point, std::int64_t end) {
      Buffer<T> copy;
      while (point < end) {
        const std::int64_t number = point / points;
        const std::int64_t skipped = point % points;
        const std::int64_t count = std::min(points - skipped, end - point);
        const Picture picture = rearranges_ ? rearranged(number, copy) : in_place(number);
        parallel_for(count, grain, [&](std::int64_t first, std::int64_t last) {
          sample(number, picture, skipped + first, skipped + last);
        });
        point += count;
      }
    });
  }

 private:
  /// Puts the spatial dimensions in the order of their strides, and copies the input if that is not enough.
  void flatten_input() {
    Dims shape(input_.shape().first(2));
    Dims strides(input_.strides().first(2));
    for (const std::int64_t dim : memory_order(input_, input_)) {
      if (dim < 2) continue;
      dims_[rank_ + 1 - dim] = shape.rank();
      shape.push_back(input_.shape()[dim]);
      strides.push_back(input_.strides()[dim]);
    }
    input_ = input_.as_strided(shape, strides);
    if (!is_flat(input_, 2, rank_ + 2)) input_ = contiguous(input_);
  }

  Picture picture_at(const void* start, IntSpan strides) const {
    Picture picture{reinterpret_cast<std::uintptr_t>(start), reinterpret_cast<std::uintptr_t>(zeros_.data()), {}};
    for (int axis = 0; axis < rank_; ++axis) picture.steps[axis] = strides[dims_[axis]] * std::int64_t{sizeof(T)};
    return picture;
  }

  Picture in_place(std::int64_t number) const {
    return picture_at(run_at(input_, number * input_.strides()[0]).data, input_.strides());
  }

  /// Channels-last, and of T.
  Picture rearranged(std::int64_t number, Buffer<T>& copy) const {
    const Matrices pictures(input_, 2, rank_ + 2, 1);
    copy.grow(pictures.rows() * channels_, 0);
    std::fill_n(&copy[pictures.rows() * channels_], kShortVectorBytes, T{0});
    parallel_for(pictures.rows(), grain_for(4 * channels_ * std::int64_t{sizeof(T)}),
                 [&](std::int64_t row, std::int64_t end) {
                   for (; row < end; row += kTilePositions) {
                     const OpdockTile from = pictures.from(number, row);
                     const OpdockTile to{&copy[row * channels_], channels_, 1, to_c(dtype_of<T>)};
                     copy_tile(&from, &to, std::min(kTilePositions, end - row), channels_, 0);
                   }
                 });
    return picture_at(copy.data(), channels_last_strides(input_.shape()));
  }

  void sample(std::int64_t number, const Picture& picture, std::int64_t first, std::int64_t last) const {
    const OpdockTile layout = results_.from(number, 0);
    const bool is_direct = layout.dtype == to_c(dtype_of<T>) && layout.column_stride == 1 &&
                           layout.row_stride == channels_ && channels_ * std::int64_t{sizeof(T)} >= kShortVectorBytes;
    const Buffer<T> blended(is_direct ? 0 : std::min(kBlockPoints, last - first) * channels_);
    alignas(kCacheLineBytes) Points points;
    alignas(kCacheLineBytes) std::array<TapRow<T>, kMostTaps> rows;
    for (; first < last; first += kBlockPoints) {
      const std::int64_t count = std::min(kBlockPoints, last - first);
      for (auto& row : points) store(&row[(count - 1) / Vec<double>::kLanes * Vec<double>::kLanes], Vec<double>(0));
      const OpdockTile given = points_.from(number, first);
      const OpdockTile split{points.data(), 1, kBlockPoints, OPDOCK_FLOAT64};
      copy_tile(&given, &split, count, rank_, 0);
      find_taps_(axes_, points, count, picture, rows.data());

      const OpdockTile target = results_.from(number, first);
      T* const to = is_direct ? static_cast<T*>(target.data) : blended.data();
      if (has_vectors_ || rearranges_) {
        blend_channels_(rows.data(), count, channels_, to);
      } else {
        blend_strided_channels(rows.data(), taps_, count, channels_, input_.strides()[1], picture.zeros, to);
      }
      const OpdockTile computed{to, channels_, 1, to_c(dtype_of<T>)};
      if (!is_direct) copy_tile(&computed, &target, count, channels_, 0);
    }
  }

  Tensor input_;
  int rank_;
  std::int64_t channels_;
  Matrices points_;
  Matrices results_;
  Buffer<T> zeros_;
  std::array<grid::Axis, 3> axes_;
  std::array<int, 3> dims_{rank_ + 1, rank_, rank_ - 1};  ///< of `input_`, for each axis
  int taps_ = 0;
  decltype(&find_taps<T, 2, 1>) find_taps_ = nullptr;
  decltype(&blend_channels<1, T>) blend_channels_ = nullptr;
  bool has_vectors_;  ///< whether the input's own channels can be read as vectors
  bool rearranges_;   ///< whether each picture is first copied so that they can
};

void grid_sample(const args::grid_sample& args, const Tensor& result) {
  const int rank = result.ndim();
  const Tensor grid = is_flat(args.grid, 1, rank - 1) ? args.grid : contiguous(args.grid);
  const Tensor target = is_flat(result, 2, rank) ? result : Tensor::allocate(result.shape(), result.dtype());
  visit_dtype<DType::float32 | DType::float64>(widened(result.dtype()),
                                               [&]<class T>() { Sampler<T>(args, grid, target).run(); });
  if (target.handle() != result.handle()) copy_(result, target);
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA::resample

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  registrar.add_kernel<cpu::resample::grid_sample>(dtypes::floating, {.takes = kAnyStrides});
}

// `cross`, `vecdot` and `outer`. Where each lane has a pair of vectors, their components are first laid out in rows.
#include <algorithm>
#include <array>
#include <cstddef>
#include <cstdint>
#include <cstdlib>
#include <opdock/families/matrix_product.hpp>
#include <opdock/families/vector_pairs.hpp>
#include <opdock/ops/binary.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/reductions.hpp>
#include <opdock/plugin.hpp>
#include <type_traits>

#include "batch.hpp"
#include "copy/copy.hpp"
#include "simd.hpp"
#include "work.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

constexpr std::int64_t kBufferBytes = 16 << 10;

/// Some vectors of a tensor as a tile, which has a row for each component.
struct Components {
  OpdockTile tile;

  Components transposed() const { return {{tile.data, tile.column_stride, tile.row_stride, tile.dtype}}; }

  OpdockTile from_row(std::int64_t row) const {
    OpdockTile rest = tile;
    rest.data = static_cast<std::byte*>(tile.data) + row * tile.row_stride * size_of(static_cast<DType>(tile.dtype));
    return rest;
  }

  /// Where rows of adjacent T are: in the tensor itself, or else in `buffer`.
  template <class T>
  Matrix<T> place(std::int64_t row, std::int64_t count, T* buffer) const {
    const bool is_direct = tile.dtype == to_c(dtype_of<T>) && tile.column_stride == 1;
    return is_direct ? Matrix<T>{static_cast<T*>(from_row(row).data), tile.row_stride, 1} : Matrix<T>{buffer, count, 1};
  }

  template <class T>
  Matrix<T> read(std::int64_t row, std::int64_t rows, std::int64_t count, T* buffer) const {
    const Matrix<T> placed = place(row, count, buffer);
    if (placed.data == buffer) {
      const OpdockTile from = from_row(row);
      const OpdockTile to{buffer, count, 1, to_c(dtype_of<T>)};
      copy_tile(&from, &to, rows, count, 0);
    }
    return placed;
  }

  template <class T>
  void write(std::int64_t rows, std::int64_t count, const T* buffer) const {
    const OpdockTile from{const_cast<T*>(buffer), count, 1, to_c(dtype_of<T>)};
    copy_tile(&from, &tile, rows, count, 0);
  }
};

/// The result and the two inputs, cut into blocks of pairs.
class PairBlocks {
 public:
  using Sides = std::array<Components, 3>;
  using Compute = void (*)(const Sides& sides, std::int64_t count, std::int64_t length);

  PairBlocks(const VectorPairs& pairs, const std::array<const Tensor*, 3>& tensors, IntSpan result_strides,
             std::int64_t result_step)
      : tensors_(tensors), steps_{result_step, pairs.left_step, pairs.right_step}, length_(pairs.length) {
    for (int dim = pairs.shape.rank() - 1; dim >= 0; --dim) {
      batch_.add(pairs.shape[dim], {result_strides[dim], pairs.left_strides[dim], pairs.right_strides[dim]});
    }
    run_ = batch_.take_run(64);
  }

  std::int64_t run_length() const { return run_.size; }
  /// Whether each input's components lie closer together than its vectors do.
  bool has_compact_vectors() const {
    const auto is_compact = [&](int side) {
      return run_.strides[side] == 0 || std::abs(steps_[side]) <= std::abs(run_.strides[side]);
    };
    return is_compact(1) && is_compact(2);
  }

  void run(std::int64_t widest, Compute compute) const {
    const std::int64_t size = size_of(tensors_[0]->dtype());
    const std::int64_t across = divide_up(run_.size, widest);
    const std::int64_t width = divide_up(run_.size, across);
    parallel_for(batch_.count() * across, grain_for(4 * width * length_ * size),
                 [&](std::int64_t begin, std::int64_t end) {
                   for (std::int64_t task = begin; task < end; ++task) {
                     const auto offsets = batch_.offsets(task / across);
                     const std::int64_t first = task % across * width;
                     Sides sides;
                     for (std::size_t side = 0; side < sides.size(); ++side) {
                       auto* const data = static_cast<std::byte*>(tensors_[side]->raw_data());
                       sides[side].tile = {data + (offsets[side] + first * run_.strides[side]) * size, steps_[side],
                                           run_.strides[side], to_c(tensors_[side]->dtype())};
                     }
                     if (first < run_.size) compute(sides, std::min(width, run_.size - first), length_);
                   }
                 });
  }

 private:
  std::array<const Tensor*, 3> tensors_;
  std::array<std::int64_t, 3> steps_;
  std::int64_t length_;
  Batch<3> batch_;
  Batch<3>::Dim run_;
};

/// Unlike an array of std::complex, it is not zeroed.
template <class T>
struct Buffer {
  alignas(kCacheLineBytes) std::array<std::byte, kBufferBytes> bytes;
  T* data() { return reinterpret_cast<T*>(bytes.data()); }
};

/// The products are rounded before they are subtracted, so that a vector crossed with itself gives exactly zero.
template <class T>
void cross_block(const PairBlocks::Sides& sides, std::int64_t count, std::int64_t /*length*/) {
  std::array<Buffer<T>, 3> buffers;
  const Matrix<T> result = sides[0].place(0, count, buffers[0].data());
  const Matrix<T> left = sides[1].read(0, 3, count, buffers[1].data());
  const Matrix<T> right = sides[2].read(0, 3, count, buffers[2].data());
  for (int axis = 0; axis < 3; ++axis) {
    const T* const a = left.at((axis + 1) % 3, 0);
    const T* const b = right.at((axis + 2) % 3, 0);
    const T* const c = left.at((axis + 2) % 3, 0);
    const T* const d = right.at((axis + 1) % 3, 0);
    T* const to = result.at(axis, 0);
    if constexpr (ComplexNumber<T>) {
      const auto times = [](T x, T y) {
        return T(x.real() * y.real() - x.imag() * y.imag(), x.real() * y.imag() + x.imag() * y.real());
      };
      for (std::int64_t at = 0; at < count; ++at) to[at] = times(a[at], b[at]) - times(c[at], d[at]);
    } else {
      map_row(to, count, [&](std::int64_t at, auto... part) OPDOCK_INLINED {
        return load(a + at, part...) * load(b + at, part...) - load(c + at, part...) * load(d + at, part...);
      });
    }
  }
  if (result.data == buffers[0].data()) sides[0].write(3, count, result.data);
}

void cross_products(const args::cross& args, const Tensor& result) {
  Dims strides(result.strides());
  strides.erase(*args.dim);
  const PairBlocks blocks(VectorPairs(args.input, args.other, *args.dim), {&result, &args.input, &args.other}, strides,
                          result.strides()[*args.dim]);
  const bool is_short_integer = category(result.dtype()) == Category::integer && result.dtype() != DType::int64;
  constexpr DTypeSet kComputed = DType::int32 | DType::int64 | DType::float32 | DType::float64 | dtypes::complex;
  visit_dtype<kComputed>(is_short_integer ? DType::int32 : widened(result.dtype()),
                         [&]<class T>() { blocks.run(kBufferBytes / 8 / sizeof(T), cross_block<T>); });
}

/// Terms are added in runs of `kRows`, those sums in groups, and the groups one after another.
constexpr std::int64_t kRows = 8;
constexpr std::int64_t kGroupRows = 32 * kRows;
constexpr std::int64_t kLongestAcross = 256 * kGroupRows;
/// From the first of these lengths a vector has registers to itself, and past the second a matrix product.
constexpr std::int64_t kShortestAlone = 24;
constexpr std::int64_t kLongestAlone = 512;

template <class T>
void dot_block(const PairBlocks::Sides& sides, std::int64_t count, std::int64_t length) {
  std::array<Buffer<T>, 3> buffers;
  T* const totals = buffers[0].data();
  constexpr std::int64_t kCapacity = kBufferBytes / sizeof(T);
  T* const group = totals + kCapacity / 2;
  for (std::int64_t row = 0; row < length; row += kRows) {
    const std::int64_t rows = std::min(kRows, length - row);
    const Matrix<T> left = sides[1].read(row, rows, count, buffers[1].data());
    const Matrix<T> right = sides[2].read(row, rows, count, buffers[2].data());
    T* const sums = row < kGroupRows ? totals : group;
    const bool opens_group = row % kGroupRows == 0;
    const bool closes_group = sums == group && ((row + rows) % kGroupRows == 0 || row + rows == length);
    for_each_vector<T>(count, [&](std::int64_t at, auto... part) OPDOCK_INLINED {
      Vec<T> sum = 0;
#pragma GCC unroll 8
      for (std::int64_t each = 0; each < rows; ++each) {
        sum = fma(load(left.at(each, 0) + at, part...), load(right.at(each, 0) + at, part...), sum);
      }
      if (!opens_group) sum += load(sums + at);
      store(sums + at, sum);
      if (closes_group) store(totals + at, sum + load(totals + at));
    });
  }
  sides[0].write(1, count, totals);
}

/// Here the lanes run along one pair at a time.
template <class T>
void dot_rows(const PairBlocks::Sides& sides, std::int64_t count, std::int64_t length) {
  constexpr std::int64_t kLanes = Vec<T>::kLanes;
  std::array<Buffer<T>, 3> buffers;
  const Matrix<T> left = sides[1].transposed().read(0, count, length, buffers[1].data());
  const Matrix<T> right = sides[2].transposed().read(0, count, length, buffers[2].data());
  for (std::int64_t pair = 0; pair < count; ++pair) {
    const T* const x = left.at(pair, 0);
    const T* const y = right.at(pair, 0);
    std::array<Vec<T>, 2> sums{0, 0};
    std::int64_t done = 0;
    for (; done + 2 * kLanes <= length; done += 2 * kLanes) {
      sums = {fma(load(x + done), load(y + done), sums[0]),
              fma(load(x + done + kLanes), load(y + done + kLanes), sums[1])};
    }
    for_each_vector<T>(length - done, [&](std::int64_t at, auto... part) OPDOCK_INLINED {
      sums[0] = fma(load(x + done + at, part...), load(y + done + at, part...), sums[0]);
    });
    buffers[0].data()[pair] = hn::ReduceSum(TagOf<T>(), (sums[0] + sums[1]).raw);
  }
  sides[0].write(1, count, buffers[0].data());
}

void dot_products(const args::vecdot& args, const Tensor& result) {
  const VectorPairs pairs(args.x, args.y, args.dim);
  const PairBlocks blocks(pairs, {&result, &args.x, &args.y}, result.strides(), 0);
  const bool is_long = pairs.length >= kShortestAlone;
  const bool is_broadcast = result.numel() * pairs.length > std::max(args.x.numel(), args.y.numel());
  if (pairs.length == 0) {
    copy_(result, 0);
  } else if (is_long && pairs.length <= kLongestAlone && !is_broadcast && blocks.has_compact_vectors()) {
    visit_dtype<DType::float32 | DType::float64>(
        widened(result.dtype()), [&]<class T>() { blocks.run(kBufferBytes / sizeof(T) / pairs.length, dot_rows<T>); });
  } else if (is_long && (is_broadcast || blocks.has_compact_vectors())) {
    dots_by_matmul(args.x, args.y, args.dim, result);
  } else if (pairs.length > kLongestAcross || (pairs.length > kGroupRows && blocks.run_length() < 32)) {
    // Few pairs are interleaved, which `sum` has a way to share among lanes and threads.
    const Tensor products = mul(to(args.x, widened(result.dtype())), args.y);
    sum_out(result, products, args.dim);
  } else {
    // Long vectors give few blocks, which must be narrow enough for each thread to have one.
    const std::int64_t share =
        is_long ? std::max<std::int64_t>(divide_up(blocks.run_length(), num_threads()), 64) : INT64_MAX;
    visit_dtype<DType::float32 | DType::float64>(widened(result.dtype()), [&]<class T>() {
      blocks.run(std::min<std::int64_t>(share, kBufferBytes / kRows / sizeof(T)), dot_block<T>);
    });
  }
}

/// `mul` would write each element of `input` out as a row before using it.
void outer_product(const args::outer& args, const Tensor& result) {
  const std::int64_t columns = args.vec2.numel();
  const std::int64_t bytes = result.numel() * size_of(result.dtype());
  constexpr DTypeSet kByRows = DType::float32 | DType::float64;
  if (!kByRows.contains(result.dtype()) || columns < 16 || args.input.numel() < 8 || hints_for(bytes) != 0) {
    mul_out(result, as_column(args.input), args.vec2);
    return;
  }
  visit_dtype<kByRows>(result.dtype(), [&]<class T>() {
    parallel_for(args.input.numel(), grain_for(2 * columns * sizeof(T)), [&](std::int64_t begin, std::int64_t end) {
      const T* const others = args.vec2.data<T>();
      for (std::int64_t row = begin; row < end; ++row) {
        const Vec<T> factor = args.input.data<T>()[row];
        map_row(result.data<T>() + row * columns, columns,
                [&](std::int64_t at, auto... part) OPDOCK_INLINED { return factor * load(others + at, part...); });
      }
    });
  });
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  const KernelOptions options{.takes = kAnyStrides};
  registrar.add_kernel<cpu::cross_products>(args::cross::kDTypes, options);
  registrar.add_kernel<cpu::outer_product>(args::outer::kDTypes);
  registrar.add_kernel<cpu::dot_products>(dtypes::floating, options);
}

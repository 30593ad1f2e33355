// `softmax`.
#include <array>
#include <cstdint>
#include <opdock/args.hpp>
#include <opdock/plugin.hpp>

#include "reduce/exponentials.hpp"
#include "reduce/fold.hpp"
#include "row_blocks.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

constexpr std::int64_t kCost = 8;

/// Each step runs over all rows before the next, so that short rows do not wait for their own statistics.
template <class T>
void softmax_of_rows(const RowBlock<T>& block) {
  constexpr std::int64_t kLanes = Vec<T>::kLanes;
  const auto [input, output, first_row, rows, first_column, columns] = block;
  // Rescaling short rows in place would make each load wait for the partial store of the row before.
  alignas(kCacheLineBytes) std::array<T, kBlockBytes / sizeof(T) + kMostBlockRows * kLanes> padded;
  T* const weights = rows > 1 ? padded.data() : output;
  const std::int64_t stride = divide_up(columns, kLanes) * kLanes;

  std::array<T, kMostBlockRows> statistics;
  fold_rows<Max<T>, T>(block.leaf(), statistics.data());
  for (std::int64_t row = 0; row < rows; ++row) {
    const Vec<T> peak = statistics[row];
    for_each_vector<T>(columns, [&](std::int64_t index, auto... left) OPDOCK_INLINED {
      Vec<T> excess = load(input + row * columns + index, left...) - peak;
      ((excess = where(first_lanes<T>(left), excess, Vec<T>(0))),
       ...);  // spare lanes must not underflow, which is slow
      store(weights + row * stride + index, exp(excess), left...);
    });
  }
  fold_rows<Add<T>, T>({weights, stride, rows, columns, 0}, statistics.data());
  for (std::int64_t row = 0; row < rows; ++row) {
    const Vec<T> scale = 1 / statistics[row];
    for_each_vector<T>(columns, [&](std::int64_t index, auto... left) OPDOCK_INLINED {
      store(output + row * columns + index, load(weights + row * stride + index, left...) * scale, left...);
    });
  }
}

/// `pairs` holds the peak and the sum of each row.
template <class T>
void weigh_rows(const RowBlock<T>& block, const T* pairs) {
  const auto [input, output, first_row, rows, first_column, columns] = block;
  for (std::int64_t row = 0; row < rows; ++row) {
    const Vec<T> peak = pairs[2 * (first_row + row)];
    const Vec<T> scale = 1 / pairs[2 * (first_row + row) + 1];
    for_each_vector<T>(columns, [&](std::int64_t index, auto... left) OPDOCK_INLINED {
      store(output + row * columns + index, exp(load(input + row * columns + index, left...) - peak) * scale, left...);
    });
  }
}

/// `pairs` holds the peak and the sum of each of `width` columns, anew for each slab of `height` rows.
template <class T>
void weigh_columns(const RowBlock<T>& block, const T* pairs, std::int64_t height, std::int64_t width) {
  const auto [input, output, first_row, rows, first_column, columns] = block;
  std::int64_t slab = first_row / height;
  for (std::int64_t top = 0; top < rows; ++slab) {
    const std::int64_t bottom = std::min(rows, (slab + 1) * height - first_row);
    for_each_vector<T>(columns, [&](std::int64_t index, auto... left) OPDOCK_INLINED {
      const auto [peak, sum] =
          ExponentialSum<T>::load_pairs(pairs + 2 * (slab * width + first_column + index), left...);
      const Vec<T> scale = 1 / sum;
      for (std::int64_t at = top * columns + index; at < bottom * columns; at += columns) {
        store(output + at, exp(load(input + at, left...) - peak) * scale, left...);
      }
    });
    top = bottom;
  }
}

template <class T>
void softmax(const args::softmax& args, const Tensor& result) {
  const Tensor& input = args.input;
  const std::int64_t length = input.size(args.dim);
  std::int64_t inner = 1;
  for (std::int64_t dim = args.dim + 1; dim < input.ndim(); ++dim) inner *= input.shape()[dim];
  const std::int64_t slices = input.numel() / length;
  if (inner == 1 && suits_one_pass(slices, length)) {
    for_each_row_block<T>(input, result, length, LongRows::whole, kCost, softmax_of_rows<T>);
    return;
  }

  const Reducer& reducer = ExponentialSum<T>::kReducer;
  const Tensor statistics = Tensor::allocate({slices}, reducer.output);
  reduce(reducer, input, DimSet{1} << args.dim, statistics);
  const auto* pairs = static_cast<const T*>(statistics.raw_data());
  for_each_row_block<T>(input, result, inner == 1 ? length : inner, LongRows::in_pieces, kCost,
                        [&](const RowBlock<T>& block) {
                          if (inner == 1) {
                            weigh_rows(block, pairs);
                          } else {
                            weigh_columns(block, pairs, length, inner);
                          }
                        });
}

}  // namespace
}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  registrar.add_kernel<cpu::softmax<float>>(dtypes::half | DType::float32);
  registrar.add_kernel<cpu::softmax<double>>(DType::float64);
}

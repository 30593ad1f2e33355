// `unique`: sorts, marks where each run of equal elements or slices starts, and reads all results off those marks.
#pragma once

#include <algorithm>
#include <cstdint>
#include <opdock/args/order.hpp>
#include <opdock/families/ordering.hpp>
#include <opdock/ops/binary.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/indexing.hpp>
#include <opdock/ops/order.hpp>
#include <opdock/ops/reductions.hpp>
#include <opdock/ops/scans.hpp>
#include <opdock/ops/shapes.hpp>
#include <opdock/ops/views.hpp>
#include <tuple>
#include <utility>
#include <vector>

namespace opdock::rules {

/// From this many elements on, marks for them are made in pieces.
inline constexpr std::int64_t kLongVector = 1 << 20;

/// The runs of equal elements in a sorted vector, or of equal rows in a sorted matrix. There is at least one.
class Runs {
 public:
  explicit Runs(const Tensor& sorted)
      : length_(sorted.size(0)), starts_(Tensor::allocate({length_}, DType::boolean, sorted.device())) {
    const Tensor later = narrow(sorted, 0, 1, length_ - 1);
    const Tensor earlier = narrow(sorted, 0, 0, length_ - 1);
    const Tensor changes = narrow(starts_, 0, 1, length_ - 1);
    if (sorted.ndim() == 1) {
      ne_out(changes, later, earlier);
    } else {
      // A comparison of all rows at once could take as much memory as they do.
      const std::int64_t step = std::max(length_ / 4, kLongVector / sorted.size(1)) + 1;
      for (std::int64_t first = 0; first < length_ - 1; first += step) {
        const auto piece = [&](const Tensor& all) {
          return narrow(all, 0, first, std::min(step, length_ - 1 - first));
        };
        any_out(piece(changes), ne(piece(later), piece(earlier)), 1);
      }
    }
    copy_(narrow(starts_, 0, 0, 1), true);
  }

  /// Of a vector with an entry for each sorted element, the first entry of each run.
  Tensor firsts_of(const Tensor& entries) const { return masked_select(entries, starts_); }

  /// The number of each element's run, for the elements as they were before `order` sorted them.
  Tensor numbers(const Tensor& order) const {
    const Tensor counted = cumsum(starts_, 0);
    return scatter_(order.allocate_like(DType::int64, order.device()), 0, order, sub_(counted, 1));
  }

  Tensor lengths(std::int64_t run_count) const {
    const Tensor edges = reshape(nonzero_static(starts_, run_count + 1, length_), {-1});
    return sub(narrow(edges, 0, 1, run_count), narrow(edges, 0, 0, run_count));
  }

 private:
  std::int64_t length_;
  Tensor starts_;
};

inline std::vector<Tensor> distinct_of_none(const args::unique& args, IntSpan values_shape, IntSpan inverse_shape) {
  const Device device = args.input.device();
  std::vector results{Tensor::allocate(values_shape, args.input.dtype(), device)};
  if (args.return_inverse) results.push_back(Tensor::allocate(inverse_shape, DType::int64, device));
  if (args.return_counts) results.push_back(Tensor::allocate({0}, DType::int64, device));
  return results;
}

/// Marks for all of a long vector of bytes would take as much memory as it does. Its halves leave at most 257 elements.
inline Tensor without_repeats(const Tensor& sorted) {
  const auto firsts = [](const Tensor& part) { return Runs(part).firsts_of(part); };
  const std::int64_t length = sorted.numel();
  if (size_of(sorted.dtype()) > 1 || length < kLongVector || !sorted.device().is_cpu()) return firsts(sorted);
  const std::int64_t half = length / 2;
  return firsts(cat({firsts(narrow(sorted, 0, 0, half)), firsts(narrow(sorted, 0, half, length - half))}));
}

inline std::vector<Tensor> distinct_elements(const args::unique& args) {
  const Tensor& input = args.input;
  if (input.numel() == 0) return distinct_of_none(args, {0}, input.shape());
  auto [sorted, order] =
      args.return_inverse ? sort(reshape(input, {-1})) : std::tuple(msort(reshape(input, {-1})), Tensor());
  if (!args.return_inverse && !args.return_counts) return {without_repeats(sorted)};
  const Runs runs(sorted);
  std::vector results{runs.firsts_of(std::exchange(sorted, {}))};
  if (args.return_inverse) results.push_back(reshape(runs.numbers(order), input.shape()));
  if (args.return_counts) results.push_back(runs.lengths(results[0].numel()));
  return results;
}

inline std::vector<Tensor> distinct_slices(const args::unique& args) {
  const Tensor& input = args.input;
  if (input.ndim() == 0) fail<IndexError>("'dim' is ", *args.dim, ", but 'input' has no dimensions");
  const std::int64_t dim = wrap_dim(*args.dim, input.ndim());
  Dims dims{dim};
  for (int other = 0; other < input.ndim(); ++other) {
    if (other == dim) continue;
    if (input.size(other) == 0) fail<ValueError>("the shape ", input.shape(), " has empty slices along 'dim' ", dim);
    dims.push_back(other);
  }
  if (input.numel() == 0) return distinct_of_none(args, input.shape(), {0});

  Tensor rows = reshape(permute(input, dims), {input.size(dim), -1});
  const Tensor order = argsort_rows(rows);
  const Runs runs(index_select(std::exchange(rows, {}), 0, order));
  std::vector results{index_select(input, dim, runs.firsts_of(order))};
  if (args.return_inverse) results.push_back(runs.numbers(order));
  if (args.return_counts) results.push_back(runs.lengths(results[0].size(dim)));
  return results;
}

inline std::vector<Tensor> distinct(const args::unique& args) {
  if (!kOrdered.contains(args.input.dtype())) fail<TypeError>("it takes ", kOrdered, "; got ", args.input.dtype());
  return args.dim ? distinct_slices(args) : distinct_elements(args);
}

}  // namespace opdock::rules

// `unique`: sorts, marks where each run of equal elements or slices starts, and reads all results off those marks.
#pragma once

#include <algorithm>
#include <cstdint>
#include <opdock/args/order.hpp>
#include <opdock/families/ordering.hpp>
#include <opdock/ops/binary.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/creation.hpp>
#include <opdock/ops/indexing.hpp>
#include <opdock/ops/order.hpp>
#include <opdock/ops/reductions.hpp>
#include <opdock/ops/scans.hpp>
#include <opdock/ops/shapes.hpp>
#include <opdock/ops/views.hpp>
#include <optional>
#include <tuple>
#include <utility>
#include <vector>

namespace opdock::rules {

/// From this many entries on, the work is done in pieces.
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

/// What is asked of the entries of a tensor, which are its elements, or its slices along `dim`.
struct DistinctQuery {
  std::optional<std::int64_t> dim;
  bool inverse;
  bool counts;
};

/// The last two are defined only if they were asked for.
struct Distinct {
  Tensor values;
  Tensor inverse;
  Tensor counts;
};

inline Distinct distinct_of_none(const Tensor& input, DistinctQuery query) {
  const auto allocate = [&](bool wanted, IntSpan shape, DType dtype) {
    return wanted ? Tensor::allocate(shape, dtype, input.device()) : Tensor();
  };
  const Dims empty{0};
  return {.values = allocate(true, query.dim ? input.shape() : IntSpan(empty), input.dtype()),
          .inverse = allocate(query.inverse, query.dim ? IntSpan(empty) : input.shape(), DType::int64),
          .counts = allocate(query.counts, empty, DType::int64)};
}

inline Distinct distinct_elements(const Tensor& input, DistinctQuery query) {
  auto [sorted, order] = query.inverse ? sort(reshape(input, {-1})) : std::tuple(msort(reshape(input, {-1})), Tensor());
  const Runs runs(sorted);
  Distinct found{.values = runs.firsts_of(std::exchange(sorted, {})), .inverse = {}, .counts = {}};
  if (query.inverse) found.inverse = reshape(runs.numbers(order), input.shape());
  if (query.counts) found.counts = runs.lengths(found.values.numel());
  return found;
}

/// Bools need no sorting: a count tells which of the two there are.
inline Distinct distinct_bools(const Tensor& input, DistinctQuery query) {
  const auto trues = item(count_nonzero(input)).to<std::int64_t>();
  const std::int64_t falses = input.numel() - trues;
  const auto for_each_present = [&](const Scalar& of_false, const Scalar& of_true, DType dtype) {
    const Tensor both = full({2}, of_true, dtype, input.device());
    copy_(narrow(both, 0, 0, 1), of_false);
    return narrow(both, 0, falses > 0 ? 0 : 1, falses > 0 && trues > 0 ? 2 : 1);
  };
  Distinct found{.values = for_each_present(false, true, DType::boolean), .inverse = {}, .counts = {}};
  if (query.inverse) {
    found.inverse = Tensor::allocate(input.shape(), DType::int64, input.device());
    falses > 0 ? copy_(found.inverse, input) : copy_(found.inverse, 0);
  }
  if (query.counts) found.counts = for_each_present(falses, trues, DType::int64);
  return found;
}

inline Distinct distinct_slices(const Tensor& input, DistinctQuery query) {
  const std::int64_t dim = *query.dim;
  Dims dims{dim};
  for (int other = 0; other < input.ndim(); ++other) {
    if (other != dim) dims.push_back(other);
  }
  Tensor rows = reshape(permute(input, dims), {input.size(dim), -1});
  const Tensor order = argsort_rows(rows);
  const Runs runs(index_select(std::exchange(rows, {}), 0, order));
  Distinct found{.values = index_select(input, dim, runs.firsts_of(order)), .inverse = {}, .counts = {}};
  if (query.inverse) found.inverse = runs.numbers(order);
  if (query.counts) found.counts = runs.lengths(found.values.size(dim));
  return found;
}

inline Distinct distinct_at_once(const Tensor& input, DistinctQuery query) {
  return query.dim ? distinct_slices(input, query) : distinct_elements(input, query);
}

/// Sorting all of a large input would take several times the memory of the call's tensors where few of its entries are
/// distinct. So each piece is first reduced to its own distinct ones. Gives up once those prove too many to merge.
inline std::optional<Distinct> distinct_in_pieces(const Tensor& input, DistinctQuery query) {
  constexpr std::int64_t kPieces = 32;
  const std::int64_t entries = query.dim ? input.size(*query.dim) : input.numel();
  // The inverse of elements is itself large enough.
  if (entries < kLongVector || !input.device().is_cpu() || (query.inverse && !query.dim)) return std::nullopt;
  const std::int64_t entry_bytes = input.numel() / entries * size_of(input.dtype());
  const std::int64_t merged_bytes = 3 * entry_bytes + (query.dim || query.counts ? 48 : 4);  // for each entry
  const IntSpan shape = input.shape();
  const std::int64_t cut = query.dim.value_or(std::ranges::max_element(shape) - shape.begin());
  const std::int64_t step = divide_up(input.size(cut), kPieces);
  const std::int64_t joined = query.dim.value_or(0);
  const auto piece_of = [&](const Tensor& whole, std::int64_t dim, std::int64_t number) {
    return narrow(whole, dim, number * step, std::min(step, whole.size(dim) - number * step));
  };

  const Tensor inverse = query.inverse ? Tensor::allocate({entries}, DType::int64) : Tensor();
  std::vector<Tensor> values;
  std::vector<Tensor> counts;
  std::int64_t spare_bytes = 0;
  for (std::int64_t number = 0; number * step < input.size(cut); ++number) {
    const Tensor piece = piece_of(input, cut, number);
    const Distinct own = distinct_at_once(piece, query);
    spare_bytes += piece.numel() * size_of(piece.dtype()) - own.values.size(joined) * merged_bytes;
    if (spare_bytes < 0) return std::nullopt;
    values.push_back(own.values);
    if (query.inverse) copy_(piece_of(inverse, 0, number), own.inverse);
    if (query.counts) counts.push_back(own.counts);
  }

  const Distinct merged = distinct_at_once(cat(values, joined), {query.dim, query.inverse || query.counts, false});
  Distinct found{.values = merged.values, .inverse = inverse, .counts = {}};
  for (std::int64_t number = 0, first = 0; query.inverse && number < std::ssize(values); ++number) {
    const Tensor places = piece_of(inverse, 0, number);
    copy_(places, index_select(merged.inverse, 0, add_(places, first)));
    first += values[number].size(joined);
  }
  if (query.counts) {
    found.counts = scatter_add_(zeros({merged.values.size(joined)}, DType::int64), 0, merged.inverse, cat(counts));
  }
  return found;
}

inline Distinct find_distinct(const Tensor& input, DistinctQuery query) {
  if (input.numel() == 0) return distinct_of_none(input, query);
  if (input.dtype() == DType::boolean && !query.dim && input.device().is_cpu()) return distinct_bools(input, query);
  const std::optional<Distinct> found = distinct_in_pieces(input, query);
  return found ? *found : distinct_at_once(input, query);
}

inline std::int64_t checked_slice_dim(const Tensor& input, std::int64_t given) {
  if (input.ndim() == 0) fail<IndexError>("'dim' is ", given, ", but 'input' has no dimensions");
  const std::int64_t dim = wrap_dim(given, input.ndim());
  for (int other = 0; other < input.ndim(); ++other) {
    if (other != dim && input.size(other) == 0) {
      fail<ValueError>("the shape ", input.shape(), " has empty slices along 'dim' ", dim);
    }
  }
  return dim;
}

inline std::vector<Tensor> distinct(const args::unique& args) {
  const Tensor& input = args.input;
  if (!kOrdered.contains(input.dtype())) fail<TypeError>("it takes ", kOrdered, "; got ", input.dtype());
  DistinctQuery query{.dim = std::nullopt, .inverse = args.return_inverse, .counts = args.return_counts};
  if (args.dim) query.dim = checked_slice_dim(input, *args.dim);
  const Distinct found = find_distinct(input, query);
  std::vector results{found.values};
  if (query.inverse) results.push_back(found.inverse);
  if (query.counts) results.push_back(found.counts);
  return results;
}

}  // namespace opdock::rules

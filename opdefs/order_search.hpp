// `searchsorted`. Kernels get both tensors in one dtype.
#pragma once

#include <cstdint>
#include <opdock/args/order.hpp>
#include <opdock/families/ordering.hpp>
#include <opdock/limits.hpp>
#include <opdock/ops/binary.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/creation.hpp>
#include <opdock/ops/indexing.hpp>
#include <opdock/ops/order.hpp>
#include <opdock/ops/scans.hpp>
#include <opdock/ops/shapes.hpp>
#include <opdock/ops/views.hpp>
#include <opdock/plan.hpp>
#include <opdock/promotion.hpp>

namespace opdock::rules {

template <class Args>
void check_side(const Args& args) {
  if (args.right && args.side && *args.side == Args::Side::left) {
    fail<ValueError>("'side' is 'left', but 'right' is True");
  }
}

inline void one_place_per_element(const args::searchsorted& args, Plan& plan) {
  const IntSpan sequence = args.sorted_sequence.shape();
  const IntSpan shape = args.input.shape();
  if (sequence.empty()) fail<ValueError>("'sorted_sequence' must have at least one dimension");
  const IntSpan batch = sequence.first(sequence.size() - 1);
  if (!batch.empty() && (shape.size() != sequence.size() || IntSpan(shape.first(batch.size())) != batch)) {
    fail<ValueError>("'input' must have the shape of 'sorted_sequence', ", sequence, ", but for the last size; got ",
                     shape);
  }
  if (args.sorter && args.sorter->dtype() != DType::int64) {
    fail<TypeError>("'sorter' must be int64, got ", args.sorter->dtype());
  }
  if (args.sorter && args.sorter->shape() != sequence) {
    fail<ValueError>("'sorter' must have the shape ", sequence, ", got ", args.sorter->shape());
  }
  if (args.out_int32 && sequence.back() > INT32_MAX) {
    fail<ValueError>("'out_int32' cannot count the ", sequence.back(), " elements of 'sorted_sequence'");
  }
  check_side(args);

  Promotion promotion;
  promotion.add(args.sorted_sequence);
  promotion.add(args.input);
  plan.convert(args.sorted_sequence, promotion.dtype());
  plan.convert(args.input, promotion.dtype());
  plan.dispatch_on(promotion.dtype());
  plan.result(shape, args.out_int32 ? DType::int32 : DType::int64);
}

/// Sorts each row of the input together with its sequence, and counts the sequence's elements along the way.
inline Tensor places_by_merging(const args::searchsorted& args) {
  const Tensor& input = args.input;
  const std::int64_t length = args.sorted_sequence.size(-1);
  if (length == 0) return zeros(input.shape(), DType::int64, input.device());
  const Tensor sequence =
      reshape(args.sorter ? gather(args.sorted_sequence, -1, *args.sorter) : args.sorted_sequence, {-1, length});
  const Tensor sought = reshape(input, {sequence.size(0), -1});
  const std::int64_t count = sought.size(1);
  const bool right = searches_right(args);
  const Tensor order = argsort(right ? cat({sequence, sought}, 1) : cat({sought, sequence}, 1));
  const Tensor passed = cumsum(right ? lt(order, length) : ge(order, count), 1);
  const Tensor places = scatter_(order.allocate_like(DType::int64, order.device()), 1, order, passed);
  return reshape(narrow(places, 1, right ? length : 0, count), input.shape());
}

inline Tensor place_of_number(const args::searchsorted_number& args) {
  const Tensor& sequence = args.sorted_sequence;
  if (sequence.ndim() != 1) {
    fail<ValueError>("for a number, 'sorted_sequence' must have one dimension; got the shape ", sequence.shape());
  }
  check_side(args);
  Promotion promotion;
  promotion.add(sequence);
  promotion.add(args.input);
  const auto place_of = [&](IntSpan shape, DType dtype) {
    const Tensor sought = copy_(Tensor::allocate(shape, dtype, sequence.device()), args.input);
    return searchsorted(sequence, sought, args.out_int32, searches_right(args), std::nullopt, args.sorter);
  };
  if (in_range(args.input, promotion.dtype())) return place_of({}, promotion.dtype());
  // With a dimension, the number's dtype counts as much as the sequence's.
  return select(place_of({1}, category(promotion.dtype()) == Category::integer ? DType::int64 : DType::float64), 0, 0);
}

}  // namespace opdock::rules

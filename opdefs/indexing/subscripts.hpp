// NumPy's indexing by arrays: `index` and `index_put_` turn masks into integers, which the static ops then follow.
#pragma once

#include <algorithm>
#include <cstdint>
#include <opdock/args/indexing.hpp>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/creation.hpp>
#include <opdock/ops/indexing.hpp>
#include <opdock/ops/views.hpp>
#include <opdock/plan.hpp>
#include <vector>

#include "../broadcasting.hpp"
#include "../composing.hpp"
#include "masks.hpp"
#include "shared.hpp"

namespace opdock::rules {

inline void check_index_count(const Tensor& input, std::int64_t dim, std::int64_t count) {
  if (dim + count > input.ndim()) {
    fail<IndexError>("too many indices for the shape ", input.shape(), ": ", count, " from dimension ", dim);
  }
}

/// The shape of what the indices pick.
template <class Args>
Dims plan_subscript(const Args& args, Plan& plan) {
  if (args.indices.empty()) fail<ValueError>("'indices' is empty");
  const std::int64_t dim = plan.normalise_dim(args.dim, args.input.ndim());
  check_index_count(args.input, dim, args.indices.count);
  const Dims positions = broadcast_indices(args.indices);
  const bool picks_any = count_elements(positions) > 0;
  for (int each = 0; each < args.indices.count; ++each) {
    check_index(args.indices[each], "indices", picks_any ? args.input.shape()[dim + each] : 1);
  }
  return subscript_shape(args.input, dim, args.indices.count, positions);
}

inline void subscript_read(const args::index_static& args, Plan& plan) {
  plan.result(plan_subscript(args, plan), args.input.dtype());
}

inline void subscript_written(const args::index_put_static_& args, Plan& plan) {
  require_broadcast_to("values", args.values, plan_subscript(args, plan));
  check_source(args.values, "values", args.input, combine_of(args));
}

/// The arguments of `index` as the static ops take them.
struct Subscript {
  Subscript(const Tensor& indexed, const Tensors& given, std::int64_t first_dim)
      : input(indexed), dim(first_dim == indexed.ndim() ? first_dim : wrap_dim(first_dim, indexed.ndim())) {
    std::int64_t spanned = 0;
    for (const Tensor& each : given) spanned += each.dtype() == DType::boolean ? each.ndim() : 1;
    check_index_count(input, dim, spanned);
    for (const Tensor& each : given) {
      if (each.dtype() == DType::boolean) {
        add_mask(each);
      } else if (category(each.dtype()) == Category::integer) {
        add(is_index_dtype(each.dtype()) ? each : to(each, DType::int64));
      } else {
        fail<TypeError>("'indices' must hold integers or bools, got ", each.dtype());
      }
    }
  }

  /// Where nothing is picked, no kernel looks at the indices. NumPy excuses only arrays that broadcast to no position.
  void check_if_unread() const {
    if (indices.empty()) return;
    const bool has_positions = count_elements(broadcast_indices(indices)) > 0;
    if (has_positions && input.numel() > 0) return;
    const Tensor element = Tensor::allocate({}, DType::uint8, input.device());
    for (int each = 0; each < std::ssize(indices); ++each) {
      if (!has_positions && indices[each].ndim() > 0) continue;
      index_static(element.as_strided({input.size(dim + each)}, {0}), {indices[each]});
    }
  }

  Tensor input;
  std::int64_t dim;
  std::vector<Tensor> indices;

 private:
  void add(const Tensor& positions) {
    const bool moves = positions.device().is_cpu() && !input.device().is_cpu();
    indices.push_back(moves ? to(positions, input.device()) : positions);
  }

  void add_mask(const Tensor& mask) {
    const std::int64_t first = dim + std::ssize(indices);
    if (mask.ndim() == 0) {
      input = unsqueeze(input, first);
      add_mask(unsqueeze(mask, 0));
      return;
    }
    const IntSpan covered = input.shape().subspan(first, mask.ndim());
    if (mask.shape() != covered) {
      fail<IndexError>("'indices' has a mask of the shape ", mask.shape(), " for dimensions of the shape ", covered);
    }
    // One index for each element takes a fraction of the memory of one for each of its dimensions.
    const Tensor rows = nonzero(mask.ndim() > 1 && merge_dims(first, mask.ndim()) ? reshape(mask, mask.numel()) : mask);
    const std::int64_t columns = rows.size(1);
    for (std::int64_t column = 0; column < columns; ++column) add(rows.as_strided({rows.size(0)}, {columns}, column));
  }

  /// Makes one dimension of the `count` from `first` on, if the strides of `input` allow.
  bool merge_dims(std::int64_t first, std::int64_t count) {
    std::int64_t size = 1;
    std::int64_t stride = 1;
    for (std::int64_t each = first + count - 1; each >= first; --each) {
      if (input.size(each) == 1) continue;
      if (size == 1) stride = input.stride(each);
      if (input.stride(each) != stride * size) return false;
      size *= input.size(each);
    }
    Dims strides(input.strides().first(first));
    strides.push_back(stride);
    strides.append(input.strides().subspan(first + count));
    input = input.as_strided(subscript_shape(input, first, count, {size}), strides);
    return true;
  }
};

template <class Args>
bool is_static(const Args& args) {
  return args.input.numel() > 0 && std::ranges::all_of(args.indices, [&](const Tensor& each) {
           return is_index_dtype(each.dtype()) && each.numel() > 0 && each.device() == args.input.device();
         });
}

/// Whether the only index is a mask on the device of `input` that fits its dimensions.
template <class Args>
bool is_one_mask(const Args& args) {
  if (args.indices.size() != 1 || args.indices[0].dtype() != DType::boolean) return false;
  const Tensor& mask = args.indices[0];
  return mask.device() == args.input.device() && args.dim >= 0 &&
         args.dim <= args.input.ndim() - std::max(mask.ndim(), 1) &&
         mask.shape() == args.input.shape().subspan(args.dim, mask.ndim());
}

inline Tensor subscripted(const args::index& args, const Tensor& out) {
  const auto read = [&](const Tensor& input, const Tensors& indices, std::int64_t dim) {
    return out.defined() ? index_static_out(out, input, indices, dim) : index_static(input, indices, dim);
  };
  if (is_static(args)) return read(args.input, args.indices, args.dim);
  if (is_one_mask(args) && args.indices[0].ndim() == args.input.ndim()) {
    return masked_select(args.input, args.indices[0]);
  }
  const Subscript subscript(args.input, args.indices, args.dim);
  subscript.check_if_unread();
  return read(subscript.input, subscript.indices, subscript.dim);
}

/// Writes under one large mask a piece at a time, since its positions can take eight times the memory that it does.
class PiecewisePut {
 public:
  PiecewisePut(const args::index_put_& args, const Tensor& values)
      : args_(args),
        values_(values),
        along_(values.ndim() - 1 - (args.input.ndim() - args.dim - args.indices[0].ndim())),
        has_value_for_each_(along_ >= 0 && values.size(along_) != 1) {}

  /// False also where one piece could change what a later one reads, or where `values` is to be refused for its shape.
  bool suits() const {
    const Tensor& input = args_.input;
    const Tensor& mask = args_.indices[0];
    if (!input.device().is_cpu() || !values_.device().is_cpu() || input.numel() == 0) return false;
    if (may_overlap(input, mask) || may_overlap(input, values_) || repeats_elements(input)) return false;
    const std::int64_t count = has_value_for_each_ ? values_.size(along_) : 1;
    const Dims picked = subscript_shape(input, args_.dim, mask.ndim(), {count});
    if (values_.ndim() > picked.rank()) return false;
    for (int dim = 0; dim < values_.ndim(); ++dim) {
      if (values_.size(dim) != 1 && values_.size(dim) != picked[picked.rank() - values_.ndim() + dim]) return false;
    }
    return !has_value_for_each_ || (count > mask.numel() / kPieces && count == count_set(mask));
  }

  /// `input` and `mask` are matching parts of the arguments. Parts must come in row-major order.
  void write(const Tensor& input, const Tensor& mask) {
    if (mask.numel() <= std::max(kLargestWhole, args_.indices[0].numel() / kPieces)) {
      const Subscript subscript(input, {mask}, args_.dim);
      const std::int64_t count = subscript.indices[0].numel();
      const Tensor values = has_value_for_each_ ? narrow(values_, along_, written_, count) : values_;
      index_put_static_(subscript.input, subscript.indices, values, args_.accumulate, subscript.dim);
      written_ += count;
      return;
    }
    int cut = 0;
    while (mask.size(cut) == 1) ++cut;
    const auto write_part = [&](std::int64_t start, std::int64_t end) {
      write(narrow(input, args_.dim + cut, start, end - start), narrow(mask, cut, start, end - start));
    };
    write_part(0, mask.size(cut) / 2);
    write_part(mask.size(cut) / 2, mask.size(cut));
  }

  static constexpr std::int64_t kLargestWhole = 1 << 18;

 private:
  static constexpr std::int64_t kPieces = 16;

  static bool repeats_elements(const Tensor& tensor) {
    for (int dim = 0; dim < tensor.ndim(); ++dim) {
      if (tensor.stride(dim) == 0 && tensor.size(dim) > 1) return true;
    }
    return false;
  }

  const args::index_put_& args_;
  const Tensor& values_;
  std::int64_t along_;  ///< the dimension of `values` that runs over the mask's positions; negative if it has none
  bool has_value_for_each_;
  std::int64_t written_ = 0;
};

inline Tensor put_by_subscript(const args::index_put_& args) {
  const Tensor& input = args.input;
  const bool is_one_value =
      !args.values.is_tensor() || (args.values.tensor().ndim() == 0 && args.values.tensor().dtype() == input.dtype() &&
                                   args.values.tensor().device() == input.device());
  if (is_one_value && !args.accumulate && is_one_mask(args)) {
    Tensor mask = args.indices[0];
    while (args.dim + mask.ndim() < input.ndim()) mask = unsqueeze(mask, -1);
    return masked_fill_(input, mask, args.values);
  }
  Tensor values = args.values.is_tensor() ? args.values.tensor()
                                          : full(Ints(), args.values.number(), input.dtype(), input.device());
  if (values.device().is_cpu() && !input.device().is_cpu()) values = to(values, input.device());
  while (values.ndim() > 0 && values.shape()[0] == 1) values = select(values, 0, 0);
  if (is_static(args)) return index_put_static_(input, args.indices, values, args.accumulate, args.dim);
  if (is_one_mask(args) && args.indices[0].numel() > PiecewisePut::kLargestWhole) {
    if (PiecewisePut put(args, values); put.suits()) {
      put.write(input, args.indices[0]);
      return input;
    }
  }
  const Subscript subscript(input, args.indices, args.dim);
  subscript.check_if_unread();
  index_put_static_(subscript.input, subscript.indices, values, args.accumulate, subscript.dim);
  return input;
}

}  // namespace opdock::rules

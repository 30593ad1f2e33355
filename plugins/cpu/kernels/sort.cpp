// `sort`, `argsort`, `msort` and `argsort_rows`.
#include <algorithm>
#include <cstddef>
#include <cstdint>
#include <limits>
#include <numeric>
#include <opdock/args/order.hpp>
#include <opdock/plugin.hpp>
#include <vector>

#include "order/codecs.hpp"
#include "order/panels.hpp"
#include "order/row_sort.hpp"

namespace opdock::cpu::inline OPDOCK_ISA {
namespace {

constexpr std::int64_t kCost = 128;

template <class Key>
void sort_slices(const Tensor& input, std::int64_t dim, bool descending, const Tensor& values, const Tensor& indices) {
  const std::int64_t length = input.size(dim);
  const Codec<Key>& codec = codec_of<Key>(input.dtype());
  Panels(input, dim, values, indices, length).for_each(kCost, [&](const Panel& panel) {
    sort_rows<Key>({panel.input, &codec, descending}, panel.rows, length, panel.values, panel.indices);
  });
}

template <class Key>
void sort(const args::sort& args, const Tensor& values, const Tensor& indices) {
  sort_slices<Key>(args.input, args.dim, args.descending, values, indices);
}

template <class Key>
void argsort(const args::argsort& args, const Tensor& indices) {
  sort_slices<Key>(args.input, args.dim, args.descending, {}, indices);
}

template <class Key>
void msort(const args::msort& args, const Tensor& values) {
  sort_slices<Key>(args.input, 0, false, values, {});
}

/// Rows of a matrix that tie in the columns before `column`.
struct Tie {
  std::int64_t* rows;
  std::int64_t count;
  std::int64_t column;
};

/// The first column from `tie.column` on in which the rows' bits differ, or `width`.
std::int64_t first_difference(const Tensor& matrix, Tie tie) {
  const std::int64_t size = size_of(matrix.dtype());
  const std::int64_t width = matrix.shape()[1];
  const auto rest_of = [&](std::int64_t row) {
    return static_cast<const std::byte*>(matrix.raw_data()) + (tie.rows[row] * width + tie.column) * size;
  };
  std::int64_t same = (width - tie.column) * size;
  for (std::int64_t row = 1; row < tie.count && same >= size; ++row) {
    same = std::mismatch(rest_of(0), rest_of(0) + same, rest_of(row)).first - rest_of(0);
  }
  return tie.column + same / size;
}

/// Makes keys that order the rows by the columns from `tie.column` on, and gives the column after those. Columns of a
/// small range share a key as its digits, until few ties can be left.
template <class Key>
std::int64_t read_columns(const Tensor& matrix, Tie tie, Key* keys) {
  const std::int64_t width = matrix.shape()[1];
  const auto read_column = [&](Key* to) {
    Row<Key>::of(matrix)
        .from(tie.column)
        .gather_keys(tie.count, [=](std::int64_t index) { return tie.rows[index] * width; }, to);
  };
  read_column(keys);
  if (++tie.column == width || tie.count < kSlack) return tie.column;
  constexpr std::uint64_t kMostKeys = std::numeric_limits<std::int32_t>::max();
  const std::uint64_t enough = std::min<std::uint64_t>(tie.count * 256, kMostKeys / 2);
  Range<Key> range = Range<Key>::of(keys, tie.count);
  Buffer<Key> digits;
  for (; tie.column < width && range.span() < enough; ++tie.column) {
    digits.grow(tie.count, 0);
    read_column(digits.data());
    const Range<Key> own = Range<Key>::of(digits.data(), tie.count);
    if (own.span() >= kMostKeys / (range.span() + 1)) break;
    const std::uint64_t base = own.span() + 1;
    for (std::int64_t index = 0; index < tie.count; index += Vec<Key>::kLanes) {
      store(keys + index, (load(keys + index) - range.low) * base + (load(&digits[index]) - own.low));
    }
    range = {0, static_cast<Key>((range.span() + 1) * base - 1)};
  }
  return tie.column;
}

/// Sorts the rows by the first columns that tell them apart, and adds those that tie in these to `ties`.
template <class Key>
void break_tie(const Tensor& matrix, Tie tie, std::vector<Tie>& ties) {
  const std::int64_t width = matrix.shape()[1];
  tie.column = first_difference(matrix, tie);
  if (tie.column == width) return;
  const Buffer<Key> keys(tie.count);
  const std::int64_t next_column = read_columns(matrix, tie, keys.data());
  const Buffer<std::int64_t> order(tie.count);
  sort_rows(Row<Key>::of_keys(keys.data()), 1, tie.count, nullptr, order.data());
  for (std::int64_t begin = 0, end = 1; next_column < width && begin < tie.count; begin = end++) {
    while (end < tie.count && keys[order[end]] == keys[order[begin]]) ++end;
    if (end - begin > 1) ties.push_back({tie.rows + begin, end - begin, next_column});
  }
  for (std::int64_t index = 0; index < tie.count; ++index) order[index] = tie.rows[order[index]];
  std::copy_n(order.data(), tie.count, tie.rows);
}

template <class Key>
void argsort_rows(const args::argsort_rows& args, const Tensor& result) {
  auto* const rows = result.data<std::int64_t>();
  std::iota(rows, rows + result.numel(), std::int64_t{0});
  std::vector<Tie> first_ties;
  break_tie<Key>(args.input, {rows, result.numel(), 0}, first_ties);
  const std::int64_t grain = result.numel() < grain_for(kCost) ? result.numel() : 8;
  parallel_for(std::ssize(first_ties), grain, [&](std::int64_t begin, std::int64_t end) {
    std::vector<Tie> ties(first_ties.begin() + begin, first_ties.begin() + end);
    while (!ties.empty()) {
      const Tie tie = ties.back();
      ties.pop_back();
      break_tie<Key>(args.input, tie, ties);
    }
  });
}

}  // namespace

template <class Key>
void sort_rows(Row<Key> row, std::int64_t rows, std::int64_t length, std::byte* values, std::int64_t* indices) {
  const auto values_of = [&](std::int64_t number) {
    return values != nullptr ? values + number * length * row.codec->size : nullptr;
  };
  if (length > (indices != nullptr ? kMostInCache : 256)) {
    for (std::int64_t number = 0; number < rows; ++number) {
      sort_row(row.from(number * length), length, values_of(number),
               indices != nullptr ? indices + number * length : nullptr);
    }
    return;
  }
  for_each_ordered(row, rows, length, [&](const OrderedRows<Key>& some) {
    if (indices != nullptr) copy_run(run_at(some.order), run_at(indices + some.first * length), some.count * length);
    if (values == nullptr) return;
    if (!some.lossy) return row.codec->decode(some.sorted, values_of(some.first), some.count * length, row.descending);
    for (std::int64_t number = 0; number < some.count; ++number) {
      const auto source = [order = some.order + number * length](std::int64_t index) { return order[index]; };
      row.from((some.first + number) * length).gather_elements(length, source, values_of(some.first + number));
    }
  });
}

template void order_keys(const std::int32_t*, std::int64_t, std::int64_t, bool, std::int32_t*, std::int32_t*);
template void order_keys(const std::int64_t*, std::int64_t, std::int64_t, bool, std::int64_t*, std::int32_t*);
template void sort_keys(const std::int32_t*, std::int64_t, std::int32_t*, bool);
template void sort_keys(const std::int64_t*, std::int64_t, std::int64_t*, bool);
template void sort_rows(Row<std::int32_t>, std::int64_t, std::int64_t, std::byte*, std::int64_t*);
template void sort_rows(Row<std::int64_t>, std::int64_t, std::int64_t, std::byte*, std::int64_t*);

}  // namespace opdock::cpu::inline OPDOCK_ISA

OPDOCK_REGISTER(registrar) {
  using namespace opdock;
  cpu::add_keyed_kernel<cpu::sort<std::int32_t>, cpu::sort<std::int64_t>>(registrar, kOrdered, kAnyInputStrides);
  cpu::add_keyed_kernel<cpu::argsort<std::int32_t>, cpu::argsort<std::int64_t>>(registrar, kOrdered, kAnyInputStrides);
  cpu::add_keyed_kernel<cpu::msort<std::int32_t>, cpu::msort<std::int64_t>>(registrar, kOrdered, kAnyInputStrides);
  cpu::add_keyed_kernel<cpu::argsort_rows<std::int32_t>, cpu::argsort_rows<std::int64_t>>(registrar, kOrdered);
}

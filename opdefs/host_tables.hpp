// Tables that a decomposition works out on the host, and uses on its device.
#pragma once

#include <cstdint>
#include <opdock/ops/copies.hpp>
#include <opdock/ops/indexing.hpp>

namespace opdock::rules {

/// `count` slices along `dim`, where the one at each position is `input`'s at `source(position)`.
template <class Source>
Tensor select_sources(const Tensor& input, int dim, std::int64_t count, Source source) {
  const Tensor table = Tensor::allocate({count}, DType::int64);
  auto* const sources = table.data<std::int64_t>();
  for (std::int64_t position = 0; position < count; ++position) sources[position] = source(position);
  return index_select(input, dim, to(table, input.device()));
}

}  // namespace opdock::rules

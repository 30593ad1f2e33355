// Which cases an op gets. A recipe is cheap; only `Case` makes tensors.
#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "cases/arena.hpp"
#include "cases/fill.hpp"
#include "cases/subject.hpp"

namespace opdock::cases {

/// Where the result goes. An op that writes an argument has that for its output.
enum class Output : std::uint8_t {
  returned,
  fresh,
  strided,
  converted,  ///< of another dtype that can take the result
  in_place,   ///< starting where the first input does
  ahead,      ///< overlapping that input, and starting after it
  behind,
  // Those from here on must be refused.
  misshapen,
  narrower,  ///< of a lower category than the result
  read_only,
  broadcast,
};

struct Setting {
  int position;
  Argument value;
};

struct Recipe {
  std::string name;  ///< unique among the op's, and the same for every seed
  std::uint64_t seed;
  int sample;
  DType dtype;
  std::optional<DType> other_dtype{};  ///< of the tensors after the first
  std::int64_t elements = 150;
  Symbols fixed_symbols{};
  std::vector<Layout> layouts{Layout::contiguous};  ///< each tensor takes one at random
  bool channels_last = false;                       ///< for the output, and for the tensors that the sample names
  std::optional<TensorLayout> sparse_layout{};      ///< of the sparse tensors that may have either; unset, at random
  Values values = Values::ordinary;
  Output output = Output::returned;
  std::optional<Setting> setting{};
  OpdockStatus error = OPDOCK_OK;  ///< that which the setting must cause
};

/// The small ones come first, so that the first failure is easy to read. Those that draw a dtype draw it from
/// `drawn`, which must hold one that the op accepts.
std::vector<Recipe> list_recipes(const Subject& subject, std::uint64_t seed, DTypeSet drawn = dtypes::all);

}  // namespace opdock::cases

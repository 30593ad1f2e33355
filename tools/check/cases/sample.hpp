// An entry of an op's `samples`: a call whose sizes are symbols. See docs/checking.md.
#pragma once

#include <cstdint>
#include <map>
#include <optional>
#include <string>
#include <string_view>
#include <variant>
#include <vector>

#include "cases/argument.hpp"
#include "cases/random.hpp"

namespace opdock::cases {

using Symbols = std::map<std::string, std::int64_t>;

/// A product such as `3`, `n` or `2*m*n`.
struct Size {
  static Size parse(std::string_view text);
  std::int64_t value(const Symbols& values) const;

  std::int64_t factor = 1;
  std::vector<std::string> symbols{};
};
using Sizes = std::vector<Size>;
std::vector<std::int64_t> values_of(const Sizes& sizes, const Symbols& values);

/// What a sample takes of a sparse tensor.
enum class Part : std::uint8_t { none, whole, crow_indices, col_indices, indices, values };

struct TensorPattern {
  Sizes shape;                   ///< for a part, that of the whole
  std::optional<DType> dtype{};  ///< unset where it follows the case
  Sizes range{};                 ///< empty, or the lowest value and the first that is too high
  bool distinct = false;         ///< no value of `range` comes twice
  double density = 1;            ///< the share of the elements that are not zero, if it is below 1
  bool sorted = false;           ///< along the last dimension, with NaN last
  bool invertible = false;       ///< each matrix is square and well conditioned
  Part part = Part::none;
  std::optional<TensorLayout> layout{};  ///< of a whole one; unset where any will do that the argument takes
  std::optional<DType> index{};          ///< the dtype of its indices, likewise
  int which = 0;                         ///< tells apart the tensors of one shape whose parts a sample takes
  bool shuffled = false;                 ///< the parts are out of order, and repeat positions
};

using Pattern = std::variant<Argument, Size, Sizes, TensorPattern, std::vector<TensorPattern>>;

/// How large a sample's symbols are to be.
struct Scale {
  std::int64_t elements;  ///< at most this many in the largest tensor
  std::int64_t work;      ///< the limit of the product of all symbols, which is the cost of a product of matrices
  double skew;            ///< from 0, for equal symbols, to 1
};

struct Sample {
  /// Each symbol that occurs, with the value 1.
  Symbols symbols() const;
  /// The largest symbols that `scale` allows, in random proportions.
  Symbols draw_symbols(const Scale& scale, Random& random) const;

  /// That of the tensor at `position`, or of the one with this `number` in a list; null if the sample has none.
  const TensorPattern* tensor_at(std::size_t position, std::size_t number) const;

  std::vector<Pattern> arguments;  ///< one per argument of the op
  OpdockStatus error = OPDOCK_OK;  ///< that which the call must give
  bool timed = false;
  bool large = false;                        ///< whether it is also tried at sizes past the cache
  std::vector<std::size_t> channels_last{};  ///< the positions of the tensors that are also tried in that layout
  Sizes extent{};  ///< a further shape that must fit the scale, as that of a result larger than the inputs
  Sizes cost{};    ///< if not empty, their product is the work, in place of that of the symbols
};

/// `pattern` with its symbols replaced. Its tensors are on `meta`, and of `dtype` unless they name their own.
Argument instantiate(const Pattern& pattern, const Symbols& symbols, DType dtype);

}  // namespace opdock::cases

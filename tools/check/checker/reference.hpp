// What a case must give: the CPU's result for contiguous inputs, computed in float64 where it is rounded.
#pragma once

#include <string>
#include <string_view>
#include <vector>

#include "cases/judge.hpp"
#include "checker/survey.hpp"

namespace opdock::checker {

struct Expectation {
  OpdockStatus status;
  std::string error;
  std::vector<cases::Reference> outputs;
};

enum class Authority : std::uint8_t {
  cpu,            ///< the CPU's kernel, with the plugin out of the way
  decomposition,  ///< an outside op's formula or decomposition
  itself,         ///< the plugin's own code, for want of any other
};

Authority authority_for(const Share& share);

/// Where that is `itself`, an overload for sparse tensors is held to the op's overload for dense ones, if the case
/// `is_plain`: with an infinite factor, a zero that is not stored differs from one that is.
///
/// With `trusts_own_precision`, the very result that the authority gives in the case's own dtype is right too. That
/// settles ties, and overflow on the way.
Expectation expect(const Share& share, const cases::Case& posed, bool trusts_own_precision, bool is_plain);

}  // namespace opdock::checker

// The steps from YAML to a checked Pack.
#pragma once

#include <string_view>
#include <vector>

#include "mistakes.hpp"
#include "pack.hpp"
#include "read/yaml.hpp"

namespace opgen {

/// Reads one entry, and checks all that does not depend on other ops. The result is whole only if that adds no mistake.
Op read_op(const Node& entry, Mistakes& mistakes);

/// Reads the keys that only an elementwise op has into `op`, whose signature and dtypes are known.
void read_elementwise(const Node& entry, Op& op, Mistakes& mistakes);

/// Likewise for `examples`, `samples`, `bound` and `oracle`.
void read_checking(const Node& entry, Op& op, Mistakes& mistakes);

/// The ops that the keys `sparse` and `sparse_aliases` of `entry`, which has been read as `dense`, stand for.
std::vector<Op> read_sparse_forms(const Node& entry, const Op& dense);

/// The position of the node's text among `known`.
int read_choice(const Node& node, const std::vector<std::string_view>& known);

/// What a formula's text calls.
struct FormulaCalls {
  std::vector<Word> functions;
  std::vector<Word> operators;  ///< by the names of their ops
};
FormulaCalls scan_formula(const Op& op);

/// Refuses a formula that would compile for some dtype, but not compute what it says.
void check_arithmetic(const Op& op);

/// Resolves the names by which ops refer to each other, and checks the packs as a whole. `imported` holds the built-in
/// ops if `pack` is an outside one.
void link(Pack& pack, Pack& imported, Mistakes& mistakes);

/// Refuses ops for which the generated code would define one name twice. `pack` is linked.
void check_generated_names(const Pack& pack, Mistakes& mistakes);

}  // namespace opgen

// The ops that an elementwise op's `sparse` key stands for.
#include <algorithm>

#include "read/read.hpp"
#include "signature/dtypes.hpp"
#include "signature/names.hpp"

namespace opgen {
namespace {

/// `dense` on the stored values of a tensor of these layouts, under its own name.
Op on_values(const Op& dense, const SparseType& type) {
  Op op;
  op.name = dense.name;
  op.label = dense.label;
  op.doc = fmt::format("Applies `{}` to the stored values, and shares the indices.", dense.name.text);
  op.signature = dense.signature;
  op.kind = Kind::composite;
  op.dtypes = dtype_set("all");
  op.method = dense.method;
  op.deprecated = dense.deprecated;
  op.listed_uses = {{dense.full_name(), dense.name.at}};
  op.on_values_of = dense.identifier();

  Argument& input = op.signature.arguments.front();
  op.checking = fmt::format(R"({{"oracle": "on_values", "samples": [{{"{}": ["m", "n"]}}]}})", input.name);
  std::string& text = op.signature.text;
  text.replace(text.rfind("Tensor"), spelling(Type::tensor).yaml.size(), type.yaml);
  text.replace(text.find(spelling(input.type).yaml), spelling(input.type).yaml.size(), type.yaml);
  input.type = Type::tensor;
  input.divisor = false;
  input.layouts = op.signature.results.front().layouts = type.layouts;
  return op;
}

Op prefixed(Op op, const std::string& prefix, const Node* aliases) {
  op.name.text.insert(0, prefix);
  op.method = false;
  if (aliases == nullptr) return op;
  for (const Node& alias : aliases->list()) {
    check_identifier(alias.scalar(), "an alias", alias.at);
    op.aliases.push_back({prefix + alias.text, alias.at});
  }
  return op;
}

}  // namespace

std::vector<Op> read_sparse_forms(const Node& entry, const Op& dense) {
  const Node* aliases = entry.find("sparse_aliases");
  if (entry.find("sparse") == nullptr && aliases == nullptr) return {};
  const Node& sparse = entry.require("sparse");
  const bool keeps_zero = read_choice(sparse, {"keeps_zero", "values_only"}) == 0;
  const std::vector<Argument>& arguments = dense.signature.arguments;
  if (std::ranges::count_if(arguments, &Argument::is_tensor_like) != 1 || !arguments.front().is_operand() ||
      arguments.front().optional) {
    refuse(sparse.key_at, "'sparse' needs an op whose first argument is its only tensor, and is not optional");
  }

  const auto& [csr, coo, either] = kSparseTypes;
  std::vector<Op> forms{prefixed(on_values(dense, csr), "csr_", aliases),
                        prefixed(on_values(dense, coo), "coo_", aliases)};
  if (keeps_zero) forms.emplace_back(on_values(dense, either)).label += dense.label.empty() ? "sparse" : "_sparse";
  return forms;
}

}  // namespace opgen

// reference.md: the ops of a pack, family by family.
#include <map>

#include "emit/emit.hpp"
#include "signature/dtypes.hpp"

namespace opgen {
namespace {

Strings other_forms(const Op& op, const std::vector<const Op*>& sparse_forms) {
  Strings forms;
  if (op.is_method()) forms.emplace_back("method");
  if (op.has_out()) forms.emplace_back("`out=`");
  if (op.has_in_place()) forms.push_back("`" + op.scope + op.name.text + "_`");
  for (const Op* form : sparse_forms) {
    if (form->name.text == op.name.text) {
      forms.emplace_back("sparse input");
    } else {
      for (const Word& name : form->names) forms.push_back("`" + op.scope + name.text + "`");
    }
  }
  return forms;
}

void write_section(Code& code, const Op& op, const std::vector<const Op*>& sparse_forms) {
  const std::string name = op.scope + op.name.text;
  code.line("\n### `{}`\n", op.full_name());
  code.append(markdown_block(name + op.signature.text));
  code.line("\n{}", markdown_text(op.doc));
  if (op.deprecated) {
    code.line("\nDeprecated since {}: use `{}`.", markdown_text(op.deprecated->since), op.replacement);
  }
  Strings aliases;
  for (const Word& alias : op.aliases) aliases.push_back("`" + op.scope + alias.text + "`");
  if (!aliases.empty()) code.line("\nAliases: {}", join(aliases));
  if (op.kind != Kind::composite) {
    const auto dtypes = dtype_names(op.dtypes);
    code.line("\nDtypes: {}", join(Strings(dtypes.begin(), dtypes.end())));
  }
  if (const Strings forms = other_forms(op, sparse_forms); !forms.empty()) code.line("\nForms: {}", join(forms));
  if (!op.examples.empty()) code.append("\n" + markdown_block(name + join(op.examples, "\n" + name)));
}

}  // namespace

std::string emit_reference(const Pack& pack) {
  Code code;
  code.line("<!-- {} -->\n# The {} ops", kNotice, markdown_text(pack.name));
  for (const Family& family : pack.families) {
    code.line("\n## {}", markdown_text(family.name));
    std::map<std::string, std::vector<const Op*>> sparse_forms;  // by the identifier of the dense op
    for (const Op& op : family.ops) sparse_forms[op.on_values_of].push_back(&op);
    for (const Op& op : family.ops) {
      if (op.on_values_of.empty()) write_section(code, op, sparse_forms[op.identifier()]);
    }
  }
  return code.take();
}

}  // namespace opgen

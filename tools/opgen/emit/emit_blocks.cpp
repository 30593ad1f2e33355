// FAMILY_blocks.cpp: registers a CPU block function for each formula and dtype.
#include "emit/emit.hpp"
#include "signature/dtypes.hpp"

namespace opgen {

std::string emit_blocks(const Pack& pack, const Family& family) {
  const bool has_formula = family.has_formulas();
  Code code;
  code.line("// The CPU kernels made from the formulas of one family of {} ops. {}", pack.name, kNotice);
  if (has_formula) {
    code.line("#include <opdock/formula/block.hpp>");
    code.include_lanes(pack, family);
  }
  code.line("#include <opdock/plugin.hpp>\n\nOPDOCK_REGISTER(registrar) {{");
  if (has_formula) {
    code.line("  namespace args = {0}::args;\n  namespace formula = {0}::formula;", pack.name);
    code.line("  using opdock::DType;\n  using opdock::formula::register_block;");
  } else {
    code.line("  static_cast<void>(registrar);");
  }
  for (const Op& op : family.ops) {
    if (op.kind != Kind::elementwise) continue;
    code.line("");
    for (const std::string_view dtype : dtype_names(op.dtypes)) {
      code.line("  register_block<args::{0}, formula::{0}_formula, {1}>(registrar);", op.identifier(),
                dtype_constant(dtype));
    }
  }
  code.line("}}");
  return code.take();
}

}  // namespace opgen

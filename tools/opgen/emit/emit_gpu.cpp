// FAMILY_gpu.cu: registers a GPU kernel for each formula and dtype.
#include "emit/emit.hpp"
#include "signature/dtypes.hpp"

namespace opgen {

std::string emit_gpu(const Pack& pack, const Family& family) {
  Code code;
  code.line("// The GPU kernels made from the formulas of one family of {} ops. {}", pack.name, kNotice);
  if (!family.has_formulas()) {
    code.line("namespace opdock {{\nclass Registrar;\n}}\n\nvoid OPDOCK_REGISTER_FUNCTION(opdock::Registrar&) {{}}");
    return code.take();
  }
  code.line("#include <opdock/gpu/formula.hpp>");
  code.include_lanes(pack, family);
  code.line("\nOPDOCK_REGISTER(registrar) {{");
  code.line("  namespace formula = {}::formula;\n  using opdock::DType;\n  using opdock::gpu::add_formula;", pack.name);
  for (const Op& op : family.ops) {
    if (op.kind != Kind::elementwise) continue;
    code.line("");
    for (const std::string_view dtype : dtype_names(op.dtypes)) {
      code.line("  add_formula<formula::{}_formula, {}>(registrar);", op.identifier(), dtype_constant(dtype));
    }
  }
  code.line("}}");
  return code.take();
}

}  // namespace opgen

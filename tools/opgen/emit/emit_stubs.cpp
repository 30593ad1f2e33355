// PACK/ops/FAMILY.hpp: the functions that call ops.
#include "emit/emit.hpp"
#include "stubs.hpp"

namespace opgen {
namespace {

/// Every stub names its op itself. Forwarding to another stub would leave the choice of overload to the compiler.
void write_stub(Code& code, const Op& op, const Stub& stub) {
  Strings parameters;
  bool is_template = false;
  for (const auto& [type, name, default_value] : stub.parameters) {
    parameters.push_back(fmt::format("{} {}{}{}", type, name, default_value.empty() ? "" : " = ", default_value));
    is_template |= type.ends_with(" auto");
  }
  const auto names = op.signature.argument_names();
  const std::string arguments = join(Strings(names.begin(), names.end()));
  const std::string local = op.signature.unused_name("op");
  std::string result = op.signature.result_type();
  if (!stub.outputs.empty()) result = stub.outputs.size() == 1 ? "const Tensor&" : "void";

  code.line("inline {} {}({}) {{", result, stub.name.text, join(parameters));
  // nvcc refuses `constinit` in a template. The variable is initialised at compile time all the same.
  code.line("  static {}Op {}({});", is_template ? "" : "constinit ", local, string_literal(op.full_name()));
  if (stub.outputs.empty()) {
    code.line("  return {}.call{}({{{}}});", local, result == "Tensor" ? "" : "<" + result + ">", arguments);
  } else {
    code.line("  {}.call_out({{{}}}, {{{}}});", local, join(stub.outputs), arguments);
    if (stub.outputs.size() == 1) code.line("  return {};", stub.outputs.front());
  }
  code.line("}}");
}

}  // namespace

std::string emit_stubs(const Pack& pack, const Family& family) {
  Code code;
  code.line("// The functions that call one family of {} ops. {}", pack.name, kNotice);
  code.line("#pragma once\n\n#include <opdock/op.hpp>");
  code.include_generators(family);
  code.open_namespace(pack);
  for (const Op& op : family.ops) {
    if (op.is_overload_by_layout()) continue;
    code.append("\n" + doc_comment(op.doc));
    if (op.deprecated) {
      code.append(doc_comment(fmt::format("Deprecated since {}: use {}.", op.deprecated->since, op.replacement)));
    }
    for (const Stub& stub : stubs_of(op)) write_stub(code, op, stub);
  }
  code.close_namespace(pack);
  return code.take();
}

}  // namespace opgen

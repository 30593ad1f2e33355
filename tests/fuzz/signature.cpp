// The input is an op's signature.
#include "signature/parse.hpp"
#include "target.hpp"

void fuzz(std::string_view input) {
  const opgen::Location at{.file = "ops.yaml"};
  opgen::Signature signature;
  try {
    signature = opgen::parse_signature(input, at);
  } catch (const opgen::Mistake& refusal) {
    require_one_line(refusal.what());
    return;
  }
  // Kernels are matched to ops by the canonical spelling, and the docs show the text.
  const std::string canonical = signature.canonical();
  require(opgen::parse_signature(signature.text, at).canonical() == canonical, "the text means the same");
  if (canonical.size() > opgen::kMaxCodeLength) return;
  require(opgen::parse_signature(canonical, at).canonical() == canonical, "the canonical spelling means the same");
}

- op: product
  doc: Does the work of the built-in `mul`.
  signature: "(Operand input, Operand other) -> Tensor"
  dtypes: [float32]
  formula: input * other

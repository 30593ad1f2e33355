# Formulas with each kind of argument, as an outside pack would have them.

- op: wrap
  doc: The remainder of the scaled input where the condition holds, and else the input.
  signature: "(Operand input, Scalar scale, Operand period, Condition chosen, bool negated = False) -> Tensor"
  dtypes: [int8, int64]
  divisor: period
  formula: "where(chosen, remainder(scale * (negated ? -input : input), period), input)"
  examples:
    - {input: [4, 4], scale: 2, period: [5, 5], chosen: [true, false], result: [3, 4]}

- op: swish
  doc: The input times its scaled sigmoid.
  signature: "(Tensor input, float beta = 1.0) -> Tensor"
  dtypes: [float16, float32]
  formula: input * sigmoid(beta * input)

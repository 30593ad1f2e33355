# yaml-language-server: $schema=../../ops.schema.json
- op: swiglu
  doc: Splits `input` into halves `gate` and `up` along `dim`, and gives `gate * sigmoid(gate) * up`.
  signature: "(Tensor input, int dim = -1) -> Tensor"
  dtypes: [floating]
  shape: halved_along_dim
  decompose: swiglu_by_parts
  uses: [narrow, sigmoid, mul]
  examples:
    - {input: [0.0, 40.0, 7.0, 0.5], result: [0.0, 20.0]}
  bound: {ulp: 8, reason: Two products are rounded after a sigmoid that is within 4 ulp until it underflows.}
  samples:
    - {input: [m, 2*n], timed: true}
    - {input: [a, 2*b, c], dim: 1}
    - {input: [2, 3], error: value}
    - {input: [2, 4], dim: 2, error: index}

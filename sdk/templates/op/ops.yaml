# yaml-language-server: $schema=ops.schema.json
- op: swish
  doc: Scales each element by the sigmoid of `beta` times itself.
  signature: "(Tensor input, float beta = 1.0) -> Tensor"
  dtypes: [floating]
  formula: input * sigmoid(beta * input)
  examples:
    - {input: [-2.0, 3.0], beta: 2.0, result: [-0.0360, 2.9926]}

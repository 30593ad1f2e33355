- op: swish
  doc: A formula, and so a kernel and a decomposition.
  signature: "(Tensor input, float beta = 1.0) -> Tensor"
  dtypes: [floating]
  formula: input / (1 + exp(input * beta * -1))

- op: scale
  doc: A formula on integers.
  signature: "(Tensor input, Scalar by) -> Tensor"
  dtypes: [uint8]
  formula: input * by

- op: silu
  doc: An old name.
  signature: "(Tensor input) -> Tensor"
  deprecated: {since: "0.1", use: swish}
  compose: by_swish
  uses: [swish]

- op: shift
  doc: Has a decomposition and no kernel, and has gained `by`.
  signature: "(Tensor input, int by = 1) -> Tensor"
  dtypes: [floating]
  shape: same_as_input
  decompose: shift_by_add
  uses: [add]

- op: bare
  doc: Has neither.
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating]
  shape: same_as_input
  primitive: true

- op: twice_bare
  doc: Has a decomposition whose leaf has no kernel.
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating]
  shape: same_as_input
  decompose: bare_twice
  uses: [bare]

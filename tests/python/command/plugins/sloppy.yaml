# Definitions as a newcomer writes them. Each doc says what `opdock check` must make of it.
- op: forgotten
  doc: Wrong, since it has no kernel.
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating]
  shape: same_as_input
  primitive: true
  samples: [{input: [n]}]

- op: partial
  doc: Right, but has a kernel only for float32.
  signature: "(Tensor input) -> Tensor"
  dtypes: [float32, float64]
  shape: same_as_input
  primitive: true
  examples: [{input: [1.0], result: [1.0]}]
  samples: [{input: [n]}]

- op: misshapen
  doc: Wrong. Its kernel is right, but its decomposition flattens.
  signature: "(Tensor input) -> Tensor"
  dtypes: [float32]
  shape: same_as_input
  decompose: flattened
  uses: [flatten]
  examples: [{input: [1.0], result: [1.0]}]
  samples: [{input: [m, n]}]

- op: fussy
  doc: Wrong, since its rule refuses its second sample.
  signature: "(Tensor input, int dim = 1) -> Tensor"
  dtypes: [float32]
  shape: same_along_dim
  decompose: cloned
  uses: [clone]
  samples: [{input: [m, n]}, {input: [n]}]

- op: narrow_integers
  doc: Right, and takes no int64.
  signature: "(Tensor input) -> Tensor"
  dtypes: [int32]
  shape: same_as_input
  decompose: cloned
  uses: [clone]
  examples: [{input: [1, -2], result: [1, -2]}]

- op: narrow_floats
  doc: Right, and takes no float32.
  signature: "(Tensor input) -> Tensor"
  dtypes: [bfloat16]
  shape: same_as_input
  decompose: cloned
  uses: [clone]
  examples: [{input: [0.3333], result: [0.3333]}]

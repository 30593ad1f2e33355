# Products of matrices.

- op: matmul
  doc: >-
    Multiplies matrices in the last two dimensions and broadcasts the others. A vector on the left is a row and on the
    right a column, and that dimension is dropped from the result. Both inputs have one dtype.
  signature: "(Tensor input, Tensor other) -> Tensor"
  dtypes: [integer, floating, complex]
  shape: matrix_product
  primitive: true
  examples:
    - {input: [[1.0, 2.0], [3.0, 4.0]], other: [1.0, 1.0], result: [3.0, 7.0]}
  bound: {terms: true, reason: Terms of opposite signs cancel.}
  samples:
    - {input: [m, k], other: [k, n], timed: true, large: true}
    - {input: [m, k], other: [k], timed: true}
    - {input: [b, m, k], other: [b, k, n]}
    - {input: [b, m, k], other: [k, n]}
    - {input: [a, 1, m, k], other: [b, k, n]}
    - {input: [k], other: [k, n]}
    - {input: [k], other: [b, k, n]}
    - {input: [k], other: [k]}
    - {input: [2, 3], other: [2, 3], error: value}
    - {input: [], other: [2], error: value}

- op: linear
  doc: Multiplies `input` by the transpose of `weight`, a matrix or a vector, and adds `bias`.
  signature: "(Tensor input, Tensor weight, Tensor? bias = None) -> Tensor"
  dtypes: [integer, floating, complex]
  shape: affine_map
  decompose: linear_by_matmul
  uses: [transpose, matmul, add]
  method: false
  examples:
    - {input: [[1.0, 2.0]], weight: [[1.0, 1.0], [0.0, 2.0]], bias: [10.0, 20.0], result: [[13.0, 24.0]]}
  bound: {terms: true, reason: Terms of opposite signs cancel.}
  samples:
    - {input: [m, k], weight: [n, k], bias: [n], large: true}
    - {input: [b, m, k], weight: [n, k]}
    - {input: [k], weight: [n, k], bias: [n]}
    - {input: [m, k], weight: [k]}
    - {input: [2, 3], weight: [3, 2], error: value}

# Ops that keep or write the diagonals of matrices.

- op: tril
  doc: Zeroes the elements above a diagonal of each matrix. Diagonal 0 is the main one, and 1 the next above it.
  signature: "(Tensor input, int diagonal = 0) -> Tensor"
  dtypes: [bool, integer, floating, complex]
  shape: same_matrices
  decompose: band_by_mask
  uses: [arange, unsqueeze, ge, le, logical_and, where]
  examples:
    - {input: [[1, 2], [3, 4]], result: [[1, 0], [3, 4]]}
  bound: {ulp: 0, reason: Elements are only moved.}
  samples:
    - {input: [m, n], diagonal: 0, timed: true, large: true}
    - {input: [b, 4, 4], diagonal: -1, timed: true}
    - {input: [m, 8], diagonal: 1, timed: true}
    - {input: [a, b, m, n], diagonal: 2}
    - {input: [3, n], diagonal: 1}
    - {input: [3], error: value}

- op: tril_
  doc: "`tril` in place."
  signature: "(Tensor! input, int diagonal = 0) -> Tensor!"
  dtypes: [bool, integer, floating, complex]
  shape: holds_matrices
  decompose: tril_by_copy
  uses: [tril, copy_]
  examples:
    - {input: [[1, 2], [3, 4]], result: [[1, 0], [3, 4]]}
  bound: {ulp: 0, reason: Elements are only moved.}
  samples:
    - {input: [m, n], diagonal: 0, timed: true}
    - {input: [b, 4, 4], diagonal: -1, timed: true}
    - {input: [a, b, m, n], diagonal: 1}
    - {input: [3], error: value}

- op: triu
  doc: Zeroes the elements below a diagonal of each matrix. Diagonal 0 is the main one, and 1 the next above it.
  signature: "(Tensor input, int diagonal = 0) -> Tensor"
  dtypes: [bool, integer, floating, complex]
  shape: same_matrices
  decompose: band_by_mask
  uses: [arange, unsqueeze, ge, le, logical_and, where]
  examples:
    - {input: [[1, 2], [3, 4]], result: [[1, 2], [0, 4]]}
  bound: {ulp: 0, reason: Elements are only moved.}
  samples:
    - {input: [m, n], diagonal: 0, timed: true}
    - {input: [b, 4, 4], diagonal: -1, timed: true}
    - {input: [m, 8], diagonal: 1, timed: true}
    - {input: [a, b, m, n], diagonal: 2}
    - {input: [3, n], diagonal: 1}
    - {input: [3], error: value}

- op: triu_
  doc: "`triu` in place."
  signature: "(Tensor! input, int diagonal = 0) -> Tensor!"
  dtypes: [bool, integer, floating, complex]
  shape: holds_matrices
  decompose: triu_by_copy
  uses: [triu, copy_]
  examples:
    - {input: [[1, 2], [3, 4]], result: [[1, 2], [0, 4]]}
  bound: {ulp: 0, reason: Elements are only moved.}
  samples:
    - {input: [m, n], diagonal: 0, timed: true}
    - {input: [b, 4, 4], diagonal: -1, timed: true}
    - {input: [a, b, m, n], diagonal: 1}
    - {input: [3], error: value}

- op: matrix_band_part
  doc: >-
    Keeps the main diagonal of each matrix, `lower` diagonals below it and `upper` above it, and zeroes the rest. A
    negative number keeps that whole side.
  signature: "(Tensor input, int lower, int upper) -> Tensor"
  dtypes: [bool, integer, floating, complex]
  shape: same_matrices
  decompose: band_by_mask
  uses: [arange, unsqueeze, ge, le, logical_and, where]
  examples:
    - {input: [[1, 2, 3], [4, 5, 6], [7, 8, 9]], lower: 1, upper: 0, result: [[1, 0, 0], [4, 5, 0], [0, 8, 9]]}
  bound: {ulp: 0, reason: Elements are only moved.}
  oracle:
    call: input.triu(-lower if lower >= 0 else -input.size(-2)).tril(upper if upper >= 0 else input.size(-1))
    timed: input.triu(-lower).tril_(upper)
  samples:
    - {input: [m, n], lower: 2, upper: 1, timed: true}
    - {input: [b, 4, 4], lower: 1, upper: 1, timed: true}
    - {input: [a, b, m, n], lower: -1, upper: 1}
    - {input: [m, n], lower: m, upper: 0}
    - {input: [3], lower: 0, upper: 0, error: value}

- op: diag_embed
  doc: >-
    Makes matrices in `dim1` and `dim2` of the result, with the last dimension of `input` on their diagonal, or on one
    `offset` above it, and zeros elsewhere.
  signature: "(Tensor input, int offset = 0, int dim1 = -2, int dim2 = -1) -> Tensor"
  compose: on_diagonals
  uses: [diagonal, copy_]
  examples:
    - {input: [1, 2], offset: 1, result: [[0, 1, 0], [0, 0, 2], [0, 0, 0]]}
  samples:
    - {input: [n], extent: [n, n], timed: true}
    - {input: [b, 4], extent: [b, 4, 4], timed: true}
    - {input: [a, b, n], offset: -2, dim1: 2, dim2: 0, extent: [a, b, n, n]}
    - {input: [2], dim1: 1, error: value}
    - {input: [], error: index}

- op: diagonal_scatter
  doc: A copy of `input` with `src`, converted, in place of the view that `diagonal` gives.
  signature: "(Tensor input, Tensor src, int offset = 0, int dim1 = 0, int dim2 = 1) -> Tensor"
  compose: with_diagonal
  uses: [diagonal, copy_]
  examples:
    - {input: [[0, 0], [0, 0]], src: [1, 2], result: [[1, 0], [0, 2]]}
  samples:
    - {input: [n, n], src: [n], timed: true}
    - {input: [b, 4, 4], src: [b, 3], offset: 1, dim1: 1, dim2: 2, timed: true}
    - {input: [2*n, b, n], src: [b, n], offset: -1, dim2: -1}
    - {input: [2, 2], src: [1], error: value}
    - {input: [2], src: [2], error: index}

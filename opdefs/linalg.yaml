# Products of matrices and vectors, inverses and distances.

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

- op: bmm
  doc: Multiplies two batches of as many matrices.
  signature: "(Tensor input, Tensor mat2) -> Tensor"
  compose: product_of_batches
  uses: [matmul]
  examples:
    - {input: [[[1, 2]]], mat2: [[[3], [4]]], result: [[[11]]]}
  bound: {terms: true, reason: Terms of opposite signs cancel.}
  samples:
    - {input: [b, m, k], mat2: [b, k, n], timed: true}
    - {input: [b, 4, 4], mat2: [b, 4, 4], timed: true}
    - {input: [b, 3, 7], mat2: [b, 7, 1]}
    - {input: [2, 2], mat2: [2, 2], error: value}
    - {input: [1, 2, 2], mat2: [3, 2, 2], error: value}

- op: addmm
  doc: >-
    `beta * input + alpha * (mat1 @ mat2)` for two matrices, with `input` broadcast. A term whose factor is 0 is
    left out, NaN and all.
  signature: "(Tensor input, Tensor mat1, Tensor mat2, *, Scalar beta = 1, Scalar alpha = 1) -> Tensor"
  dtypes: [integer, floating, complex]
  shape: scaled_product
  decompose: scaled_product_by_matmul
  uses: [matmul, mul, add, copy_]
  examples:
    - {input: [[.nan]], mat1: [[1.0, 2.0]], mat2: [[3.0], [4.0]], beta: 0, alpha: 2, result: [[22.0]]}
  bound: {terms: true, reason: Terms of opposite signs cancel.}
  oracle:
    call: >-
      torch.addmm(input, mat1, mat2, beta=beta, alpha=alpha) if alpha - alpha == 0
      else torch.addmm(input, mat1, mat2, beta=beta, alpha=0) + alpha * (mat1 @ mat2)
    timed: torch.addmm(input, mat1, mat2, beta=beta, alpha=alpha)
  samples:
    - {input: [n], mat1: [m, k], mat2: [k, n], beta: 1, alpha: 1, timed: true}
    - {input: [m, n], mat1: [m, k], mat2: [k, n], beta: 2, alpha: -3, timed: true}
    - {input: [m, 1], mat1: [m, k], mat2: [k, n]}
    - {input: [], mat1: [m, k], mat2: [k, n], beta: -1}
    - {input: [m, n], mat1: [m, k], mat2: [k, n], beta: 0}
    - {input: [3], mat1: [2, 2], mat2: [2, 2], error: value}
    - {input: [2], mat1: [2], mat2: [2, 2], error: value}

- op: addmm_
  doc: "`addmm` in place."
  signature: "(Tensor! input, Tensor mat1, Tensor mat2, *, Scalar beta = 1, Scalar alpha = 1) -> Tensor!"
  compose: addmm_in_place
  uses: [copy_, addmm]
  examples:
    - {input: [[.nan]], mat1: [[1.0, 2.0]], mat2: [[3.0], [4.0]], beta: 0, alpha: 2, result: [[22.0]]}
  bound: {terms: true, reason: Terms of opposite signs cancel.}
  oracle:
    call: >-
      input.addmm_(mat1, mat2, beta=beta, alpha=alpha) if alpha - alpha == 0
      else input.addmm_(mat1, mat2, beta=beta, alpha=0) + alpha * (mat1 @ mat2)
    timed: input.addmm_(mat1, mat2, beta=beta, alpha=alpha)
  samples:
    - {input: [m, n], mat1: [m, k], mat2: [k, n], beta: 1, alpha: 1, timed: true}
    - {input: [m, n], mat1: [m, k], mat2: [k, n], beta: 0, alpha: -2}
    - {input: [2], mat1: [2, 2], mat2: [2, 2], error: value}

- op: baddbmm
  doc: >-
    `beta * input + alpha * (batch1 @ batch2)` for two batches of matrices, with `input` broadcast. A term whose factor is 0 is
    left out, NaN and all.
  signature: "(Tensor input, Tensor batch1, Tensor batch2, *, Scalar beta = 1, Scalar alpha = 1) -> Tensor"
  dtypes: [integer, floating, complex]
  shape: scaled_product
  decompose: scaled_product_by_matmul
  uses: [matmul, mul, add, copy_]
  examples:
    - {input: [[[10]]], batch1: [[[1, 2]]], batch2: [[[3], [4]]], beta: 2, result: [[[31]]]}
  bound: {terms: true, reason: Terms of opposite signs cancel.}
  oracle:
    call: >-
      torch.baddbmm(input, batch1, batch2, beta=beta, alpha=alpha) if alpha - alpha == 0
      else torch.baddbmm(input, batch1, batch2, beta=beta, alpha=0) + alpha * (batch1 @ batch2)
    timed: torch.baddbmm(input, batch1, batch2, beta=beta, alpha=alpha)
  samples:
    - {input: [b, m, n], batch1: [b, m, k], batch2: [b, k, n], beta: 1, alpha: 1, timed: true}
    - {input: [m, n], batch1: [b, m, k], batch2: [b, k, n], beta: 0, alpha: 2, timed: true}
    - {input: [b, 1, n], batch1: [b, m, k], batch2: [b, k, n], beta: -2}
    - {input: [b, 2, 1], batch1: [b, 2, 5], batch2: [b, 5, 3]}
    - {input: [n], batch1: [b, m, k], batch2: [b, k, n]}
    - {input: [2], batch1: [1, 2, 2], batch2: [3, 2, 2], error: value}

- op: baddbmm_
  doc: "`baddbmm` in place."
  signature: "(Tensor! input, Tensor batch1, Tensor batch2, *, Scalar beta = 1, Scalar alpha = 1) -> Tensor!"
  compose: baddbmm_in_place
  uses: [copy_, baddbmm]
  examples:
    - {input: [[[10]]], batch1: [[[1, 2]]], batch2: [[[3], [4]]], beta: 2, result: [[[31]]]}
  bound: {terms: true, reason: Terms of opposite signs cancel.}
  oracle:
    call: >-
      input.baddbmm_(batch1, batch2, beta=beta, alpha=alpha) if alpha - alpha == 0
      else input.baddbmm_(batch1, batch2, beta=beta, alpha=0) + alpha * (batch1 @ batch2)
    timed: input.baddbmm_(batch1, batch2, beta=beta, alpha=alpha)
  samples:
    - {input: [b, m, n], batch1: [b, m, k], batch2: [b, k, n], beta: 1, alpha: 1, timed: true}
    - {input: [b, m, n], batch1: [b, m, k], batch2: [b, k, n], beta: 0, alpha: -2}
    - {input: [2], batch1: [1, 2, 2], batch2: [1, 2, 2], error: value}

- op: dot
  doc: The sum of the products of two vectors' elements. Neither is conjugated.
  signature: "(Tensor input, Tensor tensor) -> Tensor"
  compose: product_of_vectors
  uses: [matmul]
  examples:
    - {input: [2, 3], tensor: [2, 1], result: 7}
  bound: {terms: true, reason: Terms of opposite signs cancel.}
  samples:
    - {input: [n], tensor: [n]}
    - {input: [2, 2], tensor: [2], error: value}
    - {input: [2], tensor: [3], error: value}

- op: vecdot
  doc: The sums along `dim` of the conjugate of `x` times `y`, which broadcast together.
  signature: "(Tensor x, Tensor y, *, int dim = -1) -> Tensor"
  dtypes: [floating, complex]
  shape: dots_along_dim
  decompose: vecdot_by_matmul
  uses: [clone, imag, neg, matmul]
  method: false
  examples:
    - {x: [[1.0, 2.0], [3.0, 4.0]], y: [1.0, 10.0], result: [21.0, 43.0]}
  bound: {terms: true, reason: Terms of opposite signs cancel.}
  oracle:
    call: torch.linalg.vecdot(*torch.broadcast_tensors(x, y), dim=range(max(x.ndim, y.ndim, 1))[dim])
    timed: torch.linalg.vecdot(x, y, dim=dim)
  samples:
    - {x: [m, n], y: [m, n], dim: -1, timed: true, large: true}
    - {x: [m, n], y: [m, n], dim: 0, timed: true}
    - {x: [m, 3], y: [m, 3], dim: -1, timed: true}
    - {x: [m, 4], y: [m, 4], dim: 0, timed: true}
    - {x: [n], y: [n]}
    - {x: [a, b, c], y: [b, 1], dim: 1}
    - {x: [a, 1, c], y: [b, c]}
    - {x: [], y: []}
    - {x: [2], y: [3], error: value}
    - {x: [2, 2], y: [2], dim: 2, error: index}

- op: outer
  doc: The matrix of each element of one vector times each of another, in their common dtype.
  signature: "(Tensor input, Tensor vec2) -> Tensor"
  dtypes: [bool, integer, floating, complex]
  shape: outer_product
  decompose: outer_by_mul
  uses: [mul]
  examples:
    - {input: [1, 2], vec2: [1, 10, 100], result: [[1, 10, 100], [2, 20, 200]]}
  bound: {ulp: 1, complex: {ulp: 4}, reason: It is that of `mul`.}
  samples:
    - {input: [m], vec2: [n], extent: [m, n], timed: true}
    - {input: [m], vec2: [4], extent: [m, 4], timed: true}
    - {input: [2, 2], vec2: [2], error: value}

- op: trace
  doc: The sum of a matrix's main diagonal. Integers give int64.
  signature: "(Tensor input) -> Tensor"
  compose: diagonal_sum
  uses: [diagonal, sum]
  examples:
    - {input: [[1, 2], [3, 4]], result: 5}
  bound: {terms: true, reason: Terms of opposite signs cancel.}
  samples:
    - {input: [m, n]}
    - {input: [2, 2, 2], error: value}

- op: cross
  doc: >-
    The cross products of vectors along `dim`, by default the first dimension of `input` that has size 3. The other
    dimensions broadcast. Both inputs have one dtype and rank.
  signature: "(Tensor input, Tensor other, int? dim = None) -> Tensor"
  dtypes: [integer, floating, complex]
  shape: cross_products
  decompose: cross_by_components
  uses: [select, mul, sub]
  examples:
    - {input: [1, 0, 0], other: [0, 1, 0], result: [0, 0, 1]}
  bound: {product_eps: 2, complex: {product_eps: 4}, reason: The two rounded products may cancel.}
  samples:
    - {input: [n, 3], other: [n, 3], dim: 1, timed: true, large: true}
    - {input: [3, n], other: [3, n], dim: 0, timed: true}
    - {input: [a, 3, b], other: [a, 3, 1], dim: -2}
    - {input: [a, 1, 3], other: [1, b, 3], dim: 2, extent: [a, b, 3]}
    - {input: [3], other: [3]}
    - {input: [2, 2], other: [2, 2], error: value}
    - {input: [2, 3], other: [3], error: value}

- op: inverse
  doc: >-
    The inverse of each square matrix, by elimination with partial pivoting. A singular matrix, in which that meets a
    pivot of exactly zero, is an error.
  signature: "(Tensor input) -> Tensor"
  dtypes: [float32, float64, complex]
  shape: square_matrices
  primitive: true
  examples:
    - {input: [[1.0, 2.0], [3.0, 4.0]], result: [[-2.0, 1.0], [1.5, -0.5]]}
  bound: {peak_eps: 32, reason: 'The error grows with the condition number, which is under 4 in the samples.'}
  samples:
    - {input: {shape: [n, n], invertible: true}, cost: [n, n, n], timed: true, large: true}
    - {input: {shape: [b, 4, 4], invertible: true}, timed: true}
    - {input: {shape: [b, 24, 24], invertible: true}, cost: [b, 24, 24, 24], timed: true}
    - {input: {shape: [a, b, n, n], invertible: true}, cost: [a, b, n, n, n]}
    - {input: [2, 3], error: value}
    - {input: [2], error: value}

- op: pdist
  doc: The `p`-norm of the difference of each row of a matrix from each later one.
  signature: "(Tensor input, float p = 2) -> Tensor"
  dtypes: [float32, float64]
  shape: pairs_of_rows
  decompose: pdist_row_by_row
  uses: [select, narrow, sub, abs, ceil, clamp, norm, copy_]
  method: false
  examples:
    - {input: [[0.0, 0.0], [3.0, 4.0], [0.0, 4.0]], result: [5.0, 4.0, 3.0]}
  bound:
    ulp: 256
    log_eps: 4
    reason: It sums many terms of one sign, and then takes a root, whose exponent is rounded and may be above 1.
  samples:
    - {input: [n, m], cost: [n, n, m, 8], timed: true}
    - {input: [n, 3], extent: [n, n], timed: true}
    - {input: [4, m], timed: true, large: true}
    - {input: [n, m], p: 1, cost: [n, n, m, 8], timed: true}
    - {input: [n, m], p: 3, cost: [n, n, m, 256], timed: true}
    - {input: [n, m], p: .inf, cost: [n, n, m]}
    - {input: [n, m], p: 0, cost: [n, n, m]}
    - {input: [3], error: value}
    - {input: [2, 2], p: -1, error: value}

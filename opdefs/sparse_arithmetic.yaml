# Sums and products with sparse operands. What a sparse tensor does not store is a zero that no factor changes.

- op: add
  overload: csr
  doc: Adds CSR matrices of one shape. The result stores each position that either does.
  signature: "(Csr input, Csr other, *, Scalar alpha = 1) -> Csr"
  compose: sparse_sum
  uses: [merge_entries, add, item, copy_]
  examples:
    - {input: [[1.0, 0.0, 2.0]], other: [[0.0, 0.0, 3.0]], alpha: 2, result: [[1.0, 0.0, 8.0]]}
  bound: &cancelling {terms: true, reason: Terms of opposite signs cancel.}
  oracle: sparse.add(input, other, alpha)
  samples:
    - {input: [m, n], other: [m, n]}
    - {input: [2, 3], other: [3, 2], error: value}

- op: add
  overload: coo
  doc: Likewise for COO tensors.
  signature: "(Coo input, Coo other, *, Scalar alpha = 1) -> Coo"
  compose: sparse_sum
  uses: [merge_entries, add, item, copy_]
  examples:
    - {input: [1.0, 0.0, 2.0], other: [0.0, 0.0, 3.0], result: [1.0, 0.0, 5.0]}
  bound: *cancelling
  oracle: sparse.add(input, other, alpha)
  samples:
    - {input: [m, n], other: [m, n]}
    - {input: [a, b, c], other: [a, b, c], alpha: 3}

- op: add
  overload: sparse_dense
  doc: Adds a sparse tensor and a strided one of the same shape. The result is strided.
  signature: "(Sparse input, Tensor other, *, Scalar alpha = 1) -> Tensor"
  dtypes: [bool, integer, floating, complex]
  shape: strided_sum
  decompose: sum_by_densifying
  uses: [to_dense.sparse, add]
  examples:
    - {input: [[1.0, 0.0]], other: [[10.0, 20.0]], result: [[11.0, 20.0]]}
  bound: *cancelling
  oracle: sparse.add(input, other, alpha)
  samples:
    - {input: [m, n], other: [m, n]}
    - {input: {shape: [a, b, c], layout: coo}, other: [a, b, c], alpha: 2}
    - {input: [2, 3], other: [3], error: value}

- op: add
  overload: dense_sparse
  doc: Likewise in the other order.
  signature: "(Tensor input, Sparse other, *, Scalar alpha = 1) -> Tensor"
  dtypes: [bool, integer, floating, complex]
  shape: strided_sum
  decompose: sum_by_densifying
  uses: [to_dense.sparse, add]
  examples:
    - {input: [[10.0, 20.0]], other: [[1.0, 0.0]], alpha: 2, result: [[12.0, 20.0]]}
  bound: *cancelling
  oracle: sparse.add(input, other, alpha)
  samples:
    - {input: [m, n], other: [m, n]}

- op: merge_entries
  doc: >-
    The parts of the sum of two sparse tensors that agree in layout, shape and dtypes. `indices` and `values` have room
    for the entries of both, and end in zeros. The last of `crow_indices` is the number of entries; for COO it has only
    that and a 0 before it. It need not wait for a device.
  signature: "(Sparse input, Sparse other) -> (Tensor crow_indices, Tensor indices, Tensor values)"
  dtypes: [bool, integer, floating, complex]
  shape: room_for_both
  decompose: merge_by_sorting
  uses: [cat, zeros, arange, sparse_coo_tensor]
  method: false
  examples:
    - {input: [1.0, 0.0, 2.0], other: [0.0, 0.0, 3.0], result: [[0, 2], [[0, 2, 0]], [1.0, 5.0, 0.0]]}
  bound: *cancelling
  oracle: sparse.merge_entries(input, other)
  samples:
    - {input: {shape: [m, n], layout: csr}, other: {shape: [m, n], layout: csr}}
    - {input: {shape: [a, b, c], layout: coo, index: int64}, other: {shape: [a, b, c], layout: coo}}
    - {input: {shape: [2, 2], layout: csr}, other: {shape: [2, 2], layout: coo}, error: type}

- op: mul
  overload: sparse_dense
  doc: >-
    Multiplies the stored values by a number, or by the elements of a strided tensor that broadcasts to the shape of
    `input`. The result shares its indices.
  signature: "(Sparse input, Operand other) -> Sparse"
  compose: scaled_entries
  uses: [mul, index_static, count_below]
  examples:
    - {input: [[1.0, 0.0], [0.0, 2.0]], other: [10.0, 20.0], result: [[10.0, 0.0], [0.0, 40.0]]}
  bound: &product {ulp: 4, reason: It is that of `mul`.}
  oracle: sparse.scale_stored(input, other)
  samples:
    - {input: [m, n], other: [m, n]}
    - {input: [m, n], other: [m, 1]}
    - {input: {shape: [a, b, c], layout: coo}, other: [c]}
    - {input: [m, n], other: []}
    - {input: [1, 3], other: [2, 3], error: value}

- op: mul
  overload: dense_sparse
  doc: Likewise in the other order.
  signature: "(Operand input, Sparse other) -> Sparse"
  compose: scaled_entries
  uses: [mul, index_static, count_below]
  examples:
    - {input: 3, other: [[1.0, 0.0]], result: [[3.0, 0.0]]}
  bound: *product
  oracle: sparse.scale_stored(other, input)
  samples:
    - {input: [n], other: [m, n]}

- op: matmul
  overload: csr
  doc: Multiplies a CSR matrix by a strided vector or matrix of its dtype. The result is strided.
  signature: "(Csr input, Tensor other) -> Tensor"
  dtypes: [integer, floating, complex]
  shape: rows_of_product
  decompose: product_by_indexing
  uses: [zeros, count_below, index_select, mul, index_add_]
  examples:
    - {input: [[1.0, 0.0], [3.0, 4.0]], other: [1.0, 2.0], result: [1.0, 11.0]}
  bound: *cancelling
  oracle: sparse.multiply_stored(input, other)
  samples:
    - {input: [m, k], other: [k]}
    - {input: [m, k], other: [k, n]}
    - {input: {shape: [2, k], layout: csr, density: 0.9}, other: [k, 3]}
    - {input: [2, 3], other: [2], error: value}

- op: matmul
  overload: coo
  doc: Likewise for a COO matrix.
  signature: "(Coo input, Tensor other) -> Tensor"
  compose: product_through_csr
  uses: [count_below, matmul.csr]
  examples:
    - {input: [[1.0, 0.0], [3.0, 4.0]], other: [[1.0], [2.0]], result: [[1.0], [11.0]]}
  bound: *cancelling
  oracle: sparse.multiply_stored(input, other)
  samples:
    - {input: [m, k], other: [k, n]}
    - {input: [2, 2, 2], other: [2], error: value}

- op: matmul
  overload: dense_sparse
  doc: Multiplies a strided vector or matrix by a sparse matrix, which it transposes first.
  signature: "(Tensor input, Sparse other) -> Tensor"
  compose: product_by_transposing
  uses: [transpose.sparse, count_below, matmul.csr]
  examples:
    - {input: [1.0, 2.0], other: [[1.0, 0.0], [3.0, 4.0]], result: [7.0, 8.0]}
  bound: *cancelling
  oracle: sparse.multiply_stored(other, input.t(), transposed=True).t()
  samples:
    - {input: [m, k], other: [k, n]}
    - {input: [k], other: [k, n]}

- op: sum
  overload: sparse
  doc: >-
    Adds up a sparse tensor. Over all dimensions the result is strided. Over some it is sparse: CSR for a CSR `input` with
    `keepdim`, and otherwise COO.
  signature: "(Sparse input, int[1]? dim = None, bool keepdim = False, *, DType? dtype = None) -> Tensor"
  compose: entries_summed
  uses: [sum, zeros, sparse_coo_tensor]
  examples:
    - {input: [[1.0, 0.0], [3.0, 4.0]], result: 8.0}
  bound: *cancelling
  oracle: sparse.total(input, dim, keepdim, dtype)
  samples:
    - {input: [m, n]}
    - {input: [m, n], dim: 0}
    - {input: [m, n], dim: 1, keepdim: true}
    - {input: {shape: [a, b, c], layout: coo}, dim: 1}

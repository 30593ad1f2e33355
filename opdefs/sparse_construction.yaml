# Making sparse tensors, and converting between layouts.

- op: sparse_csr_tensor
  doc: >-
    A CSR matrix, whose row r has the entries from `crow_indices[r]` up to `crow_indices[r + 1]`. It checks the indices,
    sorts each row and sums the entries of one position. Parts that need none of that are shared and not copied, so the
    indices must not be changed afterwards. With no `size`, the last column is the greatest in use.
  signature: >-
    (Tensor crow_indices, Tensor col_indices, Tensor values, int[]? size = None, *, DType? dtype = None,
    Device? device = None) -> Csr
  compose: checked_csr
  uses: &coalescing [survey_indices, count_below, unravel_positions, sort, add, ne, count_nonzero, item, ones, copy_,
                     masked_select_static, nonzero_static, index_select, matmul.csr]
  method: false
  examples:
    - {crow_indices: [0, 3, 3], col_indices: [2, 0, 2], values: [1.0, 2.0, 3.0], result: [[2.0, 0.0, 4.0], [0.0, 0.0, 0.0]]}
  bound: &cancelling {terms: true, reason: Entries of one position may cancel in their sum.}
  oracle: sparse.checked_csr(crow_indices, col_indices, values, size, dtype, device)
  samples:
    - crow_indices: {part: crow_indices, of: [m, n]}
      col_indices: {part: col_indices, of: [m, n]}
      values: {part: values, of: [m, n]}
      size: [m, n]
    - crow_indices: {part: crow_indices, of: [m, n], shuffled: true}
      col_indices: {part: col_indices, of: [m, n], shuffled: true}
      values: {part: values, of: [m, n], shuffled: true}
    - crow_indices: {shape: [2], dtype: int64, range: [1, 2]}
      col_indices: {shape: [1], dtype: int64, range: [0, 1]}
      values: [1]
      error: value

- op: sparse_coo_tensor
  doc: >-
    A COO tensor whose entries have `indices` [ndim, nnz]. It checks them, sorts the entries and sums those of one
    position. Parts that need none of that are shared and not copied, so the indices must not be changed afterwards. With
    no `size`, each dimension ends at its greatest index.
  signature: "(Tensor indices, Tensor values, int[]? size = None, *, DType? dtype = None, Device? device = None) -> Coo"
  compose: checked_coo
  uses: *coalescing
  method: false
  examples:
    - {indices: [[1, 0, 1], [0, 1, 0]], values: [1.0, 2.0, 3.0], size: [2, 2], result: [[0.0, 2.0], [4.0, 0.0]]}
  bound: *cancelling
  oracle: sparse.checked_coo(indices, values, size, dtype, device)
  samples:
    - {indices: {part: indices, of: [m, n]}, values: {part: values, of: [m, n]}, size: [m, n]}
    - {indices: {shape: [3, n], dtype: int32, range: [0, 4]}, values: [n]}
    - {indices: {shape: [2, 1], dtype: int64, range: [2, 3]}, values: [1], size: [3, 2], error: index}

- op: to_sparse_csr
  doc: The elements of a matrix that are not zero, as a CSR tensor.
  signature: "(Tensor input) -> Csr"
  compose: in_csr
  uses: [to_sparse_coo, count_below, copy_]
  examples:
    - {input: [[0.0, 2.0], [3.0, 0.0]], result: [[0.0, 2.0], [3.0, 0.0]]}
  oracle: sparse.to_sparse(input, as_csr=True)
  samples:
    - {input: {shape: [m, n], density: 0.2}}
    - {input: [2], error: value}

- op: to_sparse_csr
  overload: sparse
  doc: A sparse matrix as a CSR tensor, which shares its values and columns.
  signature: "(Sparse input) -> Csr"
  compose: in_csr
  uses: [count_below]
  examples:
    - {input: [[0.0, 2.0], [3.0, 0.0]], result: [[0.0, 2.0], [3.0, 0.0]]}
  samples:
    - {input: [m, n]}
    - {input: {shape: [2, 2, 2], layout: coo}, error: value}

- op: to_sparse_coo
  doc: The elements that are not zero, as a COO tensor.
  signature: "(Tensor input) -> Coo"
  compose: in_coo
  uses: [count_nonzero, item, nonzero_static, masked_select_static, copy_]
  examples:
    - {input: [0.0, 2.0, 0.0], result: [0.0, 2.0, 0.0]}
  oracle: sparse.to_sparse(input, as_csr=False)
  samples:
    - {input: {shape: [m, n], density: 0.2}}
    - {input: {shape: [a, b, c], density: 0.5}}
    - {input: [], error: value}

- op: to_sparse_coo
  overload: sparse
  doc: A sparse tensor as a COO one, which shares its values.
  signature: "(Sparse input) -> Coo"
  compose: in_coo
  uses: [count_below, copy_]
  examples:
    - {input: [[0.0, 2.0], [3.0, 0.0]], result: [[0.0, 2.0], [3.0, 0.0]]}
  samples:
    - {input: [m, n]}

- op: to_dense
  doc: A tensor that is not sparse is given back as it is.
  signature: "(Tensor input) -> Tensor"
  view: dense_already
  examples:
    - {input: [1.0, 0.0], result: [1.0, 0.0]}
  samples:
    - {input: [n]}

- op: to_dense
  overload: sparse
  doc: A new strided tensor, with zeros where `input` stores nothing.
  signature: "(Sparse input) -> Tensor"
  dtypes: [all]
  shape: every_element
  decompose: dense_by_scatter
  uses: [zeros, count_below, add, index_copy_, copy_]
  examples:
    - {input: [[0.0, 2.0], [3.0, 0.0]], result: [[0.0, 2.0], [3.0, 0.0]]}
  bound: {ulp: 0, reason: Elements are only moved.}
  oracle: sparse.to_dense(input)
  samples:
    - {input: [m, n]}
    - {input: {shape: [a, b, c], layout: coo}}

- op: transpose
  overload: sparse
  doc: Swaps two dimensions of a sparse tensor, and sorts its entries anew. The result has the same layout and is no view.
  signature: "(Sparse input, int dim0, int dim1) -> Sparse"
  compose: entries_transposed
  uses: [count_below, add, sort, unravel_positions, index_select, clone, copy_]
  examples:
    - {input: [[0.0, 2.0, 1.0], [3.0, 0.0, 0.0]], dim0: 0, dim1: 1, result: [[0.0, 3.0], [2.0, 0.0], [1.0, 0.0]]}
  oracle: sparse.transpose(input, dim0, dim1)
  samples:
    - {input: [m, n], dim0: 0, dim1: 1}
    - {input: {shape: [a, b, c], layout: coo}, dim0: -1, dim1: 1}
    - {input: [2, 2], dim0: 0, dim1: 2, error: index}

- op: zeros_like
  overload: sparse
  doc: A sparse tensor that shares the indices of `input`, and stores a zero at each.
  signature: "(Sparse input, *, DType? dtype = None, Device? device = None) -> Sparse"
  compose: stored_zeros
  uses: [full, copy_]
  method: false
  examples:
    - {input: [[0.0, 2.0]], result: [[0.0, 0.0]]}
  oracle: sparse.stored_like(torch.zeros_like, input, dtype, device)
  samples:
    - {input: [m, n]}

- op: ones_like
  overload: sparse
  doc: A sparse tensor that shares the indices of `input`, and stores a one at each.
  signature: "(Sparse input, *, DType? dtype = None, Device? device = None) -> Sparse"
  compose: stored_ones
  uses: [full, copy_]
  method: false
  examples:
    - {input: [[0.0, 2.0]], result: [[0.0, 1.0]]}
  oracle: sparse.stored_like(torch.ones_like, input, dtype, device)
  samples:
    - {input: [m, n]}

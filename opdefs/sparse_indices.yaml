# Steps on the indices of sparse tensors, of which the constructors and conversions are made.

- op: survey_indices
  doc: >-
    Examines the `indices` [ndim, nnz] of COO entries, or the columns [nnz] and `crow_indices` of CSR ones. The result
    starts with 0 if they are in row-major order with no position twice, with 2 if an index is negative or the pointers
    do not rise from 0 to nnz, and otherwise with 1. The greatest of each row of `indices` follows, or 0 if that is more.
  signature: "(Tensor indices, Tensor? crow_indices = None) -> Tensor"
  dtypes: [int32, int64]
  shape: verdict_and_greatest
  decompose: survey_by_comparing
  uses: [count_below, reshape, narrow, select, zeros, amax, maximum, any, all, lt, gt, eq, ne, logical_and, logical_or,
         where, copy_]
  method: false
  examples:
    - {indices: [[0, 2, 1], [5, 0, 3]], result: [1, 2, 5]}
    - {indices: [1, 4, 0], crow_indices: [0, 2, 2, 3], result: [0, 4]}
  bound: {ulp: 0, reason: The results are whole numbers.}
  oracle: sparse.survey_indices(indices, crow_indices)
  samples:
    - {indices: {shape: [2, n], range: [0, n]}}
    - {indices: {shape: [1, n], range: [0, 4*n], sorted: true, distinct: true}}
    - {indices: {shape: [3, 4], range: [-1, 9]}}
    - {indices: {shape: [3], range: [0, 9]}, crow_indices: {shape: [n], range: [0, 4], sorted: true}}
    - {indices: {shape: [3], dtype: int64, range: [0, 9]}, error: value}

- op: count_below
  doc: >-
    For each whole number from 0 to `size` - 1, how many elements of the rising vector `input` are less, or with
    `inclusive` not greater. It turns the rows of entries into row pointers, and the reverse.
  signature: "(Tensor input, int size, *, bool inclusive = False) -> Tensor"
  dtypes: [int32, int64]
  shape: one_count_per_number
  decompose: counts_by_search
  uses: [searchsorted, arange]
  method: false
  examples:
    - {input: [0, 0, 2], size: 4, result: [0, 2, 2, 3]}
    - {input: [2, 2, 3], size: 3, inclusive: true, result: [0, 0, 2]}
  bound: {ulp: 0, reason: The results are whole numbers.}
  oracle: sparse.count_below(input, size, inclusive)
  samples:
    - {input: {shape: [8*n], range: [0, n], sorted: true}, size: n, timed: true}
    - {input: {shape: [n], range: [-3, 9*n], sorted: true}, size: 8*n, inclusive: true, extent: [8*n], timed: true}
    - {input: {shape: [2, 2], dtype: int64, range: [0, 1]}, size: 1, error: value}

- op: unravel_positions
  doc: >-
    The indices [ndim, n], as `dtype` or else int64, of the elements that have the n row-major positions `input` in a tensor of
    `shape`. The first index is not held to its size.
  signature: "(Tensor input, int[1] shape, *, DType? dtype = None) -> Tensor"
  dtypes: [int32, int64]
  shape: one_index_per_dimension
  decompose: indices_by_division
  uses: [to, remainder, floor_divide, select, copy_]
  method: false
  examples:
    - {input: [1, 5], shape: [2, 3], result: [[0, 1], [1, 2]]}
  bound: {ulp: 0, reason: The results are whole numbers.}
  oracle: sparse.unravel_positions(input, shape, dtype)
  samples:
    - {input: {shape: [n], range: [0, 1000000]}, shape: [1000, 1000], extent: [2, n], timed: true}
    - {input: [n], shape: [2, 7, 1, 4096], extent: [4, n]}
    - {input: {shape: [n], range: [0, 9]}, shape: [9], dtype: int32}
    - {input: {shape: [2], dtype: int64, range: [0, 1]}, shape: [2, 0], dtype: int64, error: value}

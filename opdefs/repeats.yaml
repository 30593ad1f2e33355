# Ops that repeat each element beside itself.

- op: repeat_interleave
  doc: >-
    Repeats each position along `dim`, or each element of the flattened tensor, `repeats` times. `output_size`, if given,
    must be the length that results.
  signature: "(Tensor input, int repeats, int? dim = None, *, int? output_size = None) -> Tensor"
  compose: repeated_evenly
  uses: [contiguous, stack, copy_]
  examples:
    - {input: [[1, 2], [3, 4]], repeats: 2, result: [1, 1, 2, 2, 3, 3, 4, 4]}
    - {input: [[1, 2]], repeats: 2, dim: 0, result: [[1, 2], [1, 2]]}
  samples:
    - {input: [m, n], repeats: 2, dim: 1, extent: [m, 2*n], timed: true}
    - {input: [m, n], repeats: 4, dim: 0, extent: [4*m, n], timed: true}
    - {input: [n], repeats: 5, dim: 0, extent: [5*n], timed: true}
    - {input: [a, b, c], repeats: 3, dim: -2, output_size: 3*b}
    - {input: [m, n], repeats: 3}
    - {input: [], repeats: n}
    - {input: [2], repeats: -1, error: value}
    - {input: [2], repeats: 2, output_size: 5, error: value}

- op: repeat_interleave
  overload: tensor
  doc: >-
    Likewise with an int32 or int64 count for each position, or one for all. The host reads the counts, to check them and
    to size the result.
  signature: "(Tensor input, Tensor repeats, int? dim = None, *, int? output_size = None) -> Tensor"
  compose: repeated_by_counts
  uses: [item, contiguous, stack, copy_, reshape, select, amin, amax, sum, to, repeat_interleave_static]
  examples:
    - {input: [[1, 2], [3, 4]], repeats: [0, 2], dim: 1, result: [[2, 2], [4, 4]]}
  samples:
    - {input: [n], repeats: {shape: [n], dtype: int64, range: [0, 5]}, dim: 0, extent: [2*n], timed: true}
    - {input: [m, n], repeats: {shape: [m], dtype: int64, range: [0, 5]}, dim: 0, extent: [2*m, n], timed: true}
    - {input: [m, n], repeats: {shape: [n], dtype: int64, range: [0, 5]}, dim: 1, extent: [m, 2*n], timed: true}
    - {input: [m, n], repeats: {shape: [m*n], dtype: int32, range: [0, 3]}}
    - {input: [a, b, c], repeats: {shape: [b], dtype: int32, range: [2, 3]}, dim: 1, output_size: 2*b}
    - {input: [m, n], repeats: {shape: [], dtype: int64, range: [0, 4]}, dim: -1}
    - {input: [3], repeats: {shape: [2], dtype: int64, range: [0, 3]}, error: value}
    - {input: [3], repeats: {shape: [3], dtype: int64, range: [-2, 0]}, error: value}
    - {input: [0], repeats: {shape: [1], dtype: int64, range: [-2, 0]}, error: value}
    - {input: [3], repeats: {shape: [3], dtype: float32}, error: type}

- op: repeat_interleave
  overload: indices
  doc: Each position of the vector `repeats`, as often as it says, and in its dtype.
  signature: "(Tensor repeats, *, int? output_size = None) -> Tensor"
  compose: repeated_positions
  uses: [arange, select, amin, amax, sum, to, repeat_interleave_static]
  examples:
    - {repeats: [1, 0, 2], result: [0, 2, 2]}
  samples:
    - {repeats: {shape: [n], dtype: int64, range: [0, 5]}, extent: [2*n]}
    - {repeats: {shape: [n], dtype: int32, range: [3, 4]}, output_size: 3*n}
    - {repeats: {shape: [2, 2], dtype: int64, range: [0, 3]}, error: value}

- op: repeat_interleave_static
  doc: >-
    `repeat_interleave` with a known length `size`, so that the host need not wait for the counts. It stops there, or
    goes on repeating the last position. A negative count is taken for 0.
  signature: "(Tensor input, Tensor repeats, int dim = 0, *, int size) -> Tensor"
  dtypes: [all]
  shape: repeats_to_size
  decompose: repeats_by_search
  uses: [narrow, clamp, cumsum, arange, searchsorted, index_select]
  examples:
    - {input: [1, 2, 3], repeats: [2, 0, 1], size: 5, result: [1, 1, 3, 3, 3]}
    - {input: [1, 2, 3], repeats: [2, 2, 2], size: 3, result: [1, 1, 2]}
  bound: {ulp: 0, reason: Elements are only moved.}
  oracle:
    call: repeat_to_size(input, repeats, dim, size)
    timed: input.repeat_interleave(repeats, dim).narrow(dim, 0, size)
  samples:
    - {input: [n], repeats: {shape: [n], dtype: int64, range: [2, 3]}, dim: 0, size: 2*n, extent: [2*n], timed: true}
    - {input: [n], repeats: {shape: [n], dtype: int64, range: [-1, 7]}, size: 2*n, large: true}
    - {input: [m, n], repeats: {shape: [n], dtype: int32, range: [0, 4]}, dim: 1, size: 2*n}
    - {input: [a, b, c], repeats: {shape: [b], dtype: int64}, dim: -2, size: b}
    - {input: [m, 2], repeats: {shape: [m], dtype: int64, range: [0, 40]}, size: 20*m, extent: [40*m]}
    - {input: [0], repeats: {shape: [0], dtype: int64}, size: 1, error: value}
    - {input: [3], repeats: {shape: [1], dtype: int64}, size: 3, error: value}

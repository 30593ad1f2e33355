# Ops whose every result combines the elements along `dim` up to and including its own.

- op: cumsum
  doc: Running sums. Bool and integers give int64, unless `dtype` is given, to which the input is converted first.
  signature: "(Tensor input, int dim, *, DType? dtype = None) -> Tensor"
  dtypes: [bool, integer, floating, complex]
  shape: running_total
  decompose: sums_by_doubling
  uses: [add, narrow, copy_]
  examples:
    - {input: [[1, 2], [3, 4]], dim: 1, result: [[1, 3], [3, 7]]}
  bound: &sums {terms: true, reason: Terms of opposite signs cancel.}
  samples: &samples
    - {input: [n], dim: 0, timed: true}
    - {input: [m, n], dim: -1, timed: true}
    - {input: [m, n], dim: 0, timed: true}
    - {input: [n, 6], dim: -1, timed: true}
    - {input: [n, 6], dim: 0, timed: true}
    - {input: [3, n], dim: 0, timed: true}
    - {input: [a, b, c], dim: 1}
    - {input: [n, 3, 2], dim: 1}
    - {input: [], dim: 0}
    - {input: [2, 3], dim: 2, error: index}

- op: cumsum_
  doc: Replaces the elements with their running sums. `dtype` must be theirs, if it is given.
  signature: "(Tensor! input, int dim, *, DType? dtype = None) -> Tensor!"
  dtypes: [integer, floating, complex]
  shape: running_total_in_place
  decompose: sums_in_place
  uses: [cumsum]
  examples:
    - {input: [[1, 2], [3, 4]], dim: 1, result: [[1, 3], [3, 7]]}
  bound: *sums
  oracle: input.cumsum_(dim, dtype=dtype)
  samples: &in_place_samples
    - {input: [m, n], dim: -1}
    - {input: [m, n], dim: 0}
    - {input: [n], dim: 0}
    - {input: [2, 3], dim: 0, dtype: float64, error: type}
    - {input: [2, 3], dim: 2, error: index}

- op: cumprod
  doc: Running products. Bool and integers give int64, unless `dtype` is given, to which the input is converted first.
  signature: "(Tensor input, int dim, *, DType? dtype = None) -> Tensor"
  dtypes: [bool, integer, floating, complex]
  shape: running_total
  primitive: true
  examples:
    - {input: [[1, 2], [3, 4]], dim: 1, result: [[1, 2], [3, 12]]}
  bound: &products {ulp: 1, factor_eps: 1, complex: {ulp: 1, factor_eps: 2}, reason: Each factor adds a rounding.}
  samples: *samples

- op: cumprod_
  doc: Replaces the elements with their running products. `dtype` must be theirs, if it is given.
  signature: "(Tensor! input, int dim, *, DType? dtype = None) -> Tensor!"
  dtypes: [integer, floating, complex]
  shape: running_total_in_place
  decompose: products_in_place
  uses: [cumprod]
  examples:
    - {input: [[1, 2], [3, 4]], dim: 1, result: [[1, 2], [3, 12]]}
  bound: *products
  oracle: input.cumprod_(dim, dtype=dtype)
  samples: *in_place_samples

- op: cummax
  doc: The largest element so far, NaN being the largest, and the last position at which it stands.
  signature: "(Tensor input, int dim) -> (Tensor values, Tensor indices)"
  dtypes: [bool, integer, floating]
  shape: running_extreme
  decompose: largest_by_doubling
  uses: [ge, ne, logical_or, where, arange, reshape, narrow, copy_]
  examples:
    - {input: [2, 1, 3, 3], dim: 0, result: [[2, 2, 3, 3], [0, 0, 2, 3]]}
  bound: {ulp: 0, reason: The result is one of the elements.}
  samples: *samples

- op: cummin
  doc: The smallest element so far, NaN being the smallest, and the last position at which it stands.
  signature: "(Tensor input, int dim) -> (Tensor values, Tensor indices)"
  dtypes: [bool, integer, floating]
  shape: running_extreme
  decompose: smallest_by_doubling
  uses: [le, ne, logical_or, where, arange, reshape, narrow, copy_]
  examples:
    - {input: [2, 1, 3, 3], dim: 0, result: [[2, 1, 1, 1], [0, 1, 1, 1]]}
  bound: {ulp: 0, reason: The result is one of the elements.}
  samples: *samples

# `to` and `clone` for sparse tensors.

- op: clone
  overload: sparse
  doc: A copy of the indices and the stored values.
  signature: "(Sparse input) -> Sparse"
  compose: sparse_clone
  uses: [clone]
  oracle: on_values
  samples:
    - {input: [m, n]}
    - {input: [a, b, c]}

- op: to
  overload: sparse
  doc: Converts the stored values to `dtype`.
  signature: "(Sparse input, DType dtype, *, bool copy = False) -> Sparse"
  view: to_dtype
  uses: [copy_]
  oracle: on_values
  samples:
    - {input: [m, n], dtype: float32}
    - {input: [n], dtype: int32}

- op: to
  overload: sparse_device
  doc: Moves the indices and the stored values to `device`, and converts the values to `dtype`.
  signature: "(Sparse input, Device? device = None, DType? dtype = None, *, bool copy = False) -> Sparse"
  view: to_device
  uses: [copy_]
  oracle: on_values
  samples:
    - {input: [m, n], device: cpu, dtype: float64}

- op: to
  overload: sparse_like
  doc: Moves and converts to the device and dtype of `other`, which is dense.
  signature: "(Sparse input, Tensor other, *, bool copy = False) -> Sparse"
  view: to_match
  uses: [copy_]
  oracle: on_values
  samples:
    - {input: [m, n], other: [2]}

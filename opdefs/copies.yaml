# Ops that move elements between tensors, dtypes and devices.

- op: copy_
  doc: >-
    Writes `src`, broadcast and converted, into `input`. The two may overlap. Floats become integers by dropping the
    fraction, and complex elements become real by dropping the imaginary part. A number must be in the dtype's range.
  signature: "(Tensor! input, Operand src) -> Tensor!"
  dtypes: [all]
  shape: copy_fits
  primitive: true
  examples:
    - {input: [[0, 0], [0, 0]], src: [1.5, -2.5], result: [[1, -2], [1, -2]]}
  bound: {ulp: 0, reason: A conversion rounds to the nearest.}
  samples:
    - {input: [m, n], src: [m, n], large: true}
    - {input: [a, b, c], src: [b, 1]}
    - {input: [n], src: [n]}
    - {input: [m, n], src: []}
    - {input: [], src: []}
    - {input: [2], src: [3], error: value}

- op: fill_
  doc: Sets every element to `value`, a number or a 0-d tensor.
  signature: "(Tensor! input, Operand value) -> Tensor!"
  compose: filled_in_place
  uses: [copy_]
  examples:
    - {input: [1, 2], value: 7, result: [7, 7]}
  samples:
    - {input: [m, n], value: 2, large: true}
    - {input: [a, b, c], value: []}
    - {input: [], value: 1}
    - {input: [2], value: [2], error: value}

- op: clone
  doc: A copy, with its dimensions laid out in the same order.
  signature: "(Tensor input) -> Tensor"
  compose: cloned
  uses: [copy_]
  examples:
    - {input: [1, 2], result: [1, 2]}
  samples:
    - {input: [m, n]}
    - {input: [a, b, c]}
    - {input: [n]}
    - {input: []}

- op: contiguous
  doc: The tensor itself if it is row-major with no gaps, or else such a copy.
  signature: "(Tensor input) -> Tensor"
  view: made_contiguous
  uses: [copy_]
  examples:
    - {input: [1, 2], result: [1, 2]}
  samples:
    - {input: [m, n]}
    - {input: [a, b, c]}
    - {input: [n]}
    - {input: []}

- op: to
  doc: Converts to `dtype`, as `copy_` does. If there is nothing to change it gives the tensor itself, unless `copy`.
  signature: "(Tensor input, DType dtype, *, bool copy = False) -> Tensor"
  aliases: [astype]
  view: to_dtype
  uses: [copy_]
  examples:
    - {input: [1.9, -1.9], dtype: int64, result: [1, -1]}
  oracle: input.to(dtype, copy=copy)
  samples:
    - {input: [m, n], dtype: float32, timed: true, large: true}
    - {input: [m, n], dtype: bfloat16, timed: true}
    - {input: [n], dtype: int32}
    - {input: [], dtype: float64}

- op: to
  overload: device
  doc: Moves to `device` and converts to `dtype`.
  signature: "(Tensor input, Device? device = None, DType? dtype = None, *, bool copy = False) -> Tensor"
  view: to_device
  uses: [copy_]
  oracle: input.to(device, dtype, copy=copy)
  samples:
    - {input: [m, n], device: cpu}
    - {input: [n], device: cpu, dtype: float64}

- op: to
  overload: like
  doc: Moves and converts to the device and dtype of `other`.
  signature: "(Tensor input, Tensor other, *, bool copy = False) -> Tensor"
  view: to_match
  uses: [copy_]
  oracle: input.to(other, copy=copy)
  samples:
    - {input: [m, n], other: [2]}
    - {input: [], other: [n]}

- op: item
  doc: The value of a tensor of one element, as a number.
  signature: "(Tensor input) -> Scalar"
  compose: only_element
  uses: [copy_]
  examples:
    - {input: [2.5], result: 2.5}
  samples:
    - {input: []}
    - {input: [1, 1]}
    - {input: [2], error: value}

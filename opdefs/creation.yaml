# Ops that make tensors. Unless `dtype` and `device` say otherwise, a tensor is float32 on the CPU; a `_like` op follows
# its input, in the order of its strides too.

- op: empty
  doc: A tensor whose elements are not set.
  signature: "(int[1] size, *, DType? dtype = None, Device? device = None) -> Tensor"
  compose: unset
  bound: {ulp: .inf, reason: The elements are not set.}
  samples:
    - {size: [m, n]}
    - {size: [n]}
    - {size: []}
    - {size: [2, -1], error: value}

- op: zeros
  doc: A tensor of zeros.
  signature: "(int[1] size, *, DType? dtype = None, Device? device = None) -> Tensor"
  compose: all_zero
  uses: [copy_]
  examples:
    - {size: [2], result: [0.0, 0.0]}
  samples:
    - {size: [m, n]}
    - {size: [n]}
    - {size: []}
    - {size: [2, -1], error: value}

- op: ones
  doc: A tensor of ones.
  signature: "(int[1] size, *, DType? dtype = None, Device? device = None) -> Tensor"
  compose: all_one
  uses: [copy_]
  examples:
    - {size: [1, 2], result: [[1.0, 1.0]]}
  samples:
    - {size: [m, n]}
    - {size: [n]}
    - {size: []}
    - {size: [2, -1], error: value}

- op: full
  doc: A tensor of `fill_value`, whose kind gives the dtype unless `dtype` does.
  signature: "(int[1] size, Scalar fill_value, *, DType? dtype = None, Device? device = None) -> Tensor"
  compose: all_alike
  uses: [copy_]
  examples:
    - {size: [2], fill_value: 7, result: [7, 7]}
  samples:
    - {size: [m, n]}
    - {size: [n]}
    - {size: []}
    - {size: [2, -1], error: value}

- op: empty_like
  doc: A tensor like `input` whose elements are not set.
  signature: "(Tensor input, *, DType? dtype = None, Device? device = None) -> Tensor"
  compose: unset
  method: false
  bound: {ulp: .inf, reason: The elements are not set.}
  samples:
    - {input: [m, n]}
    - {input: [a, b, c]}
    - {input: [n]}
    - {input: []}

- op: zeros_like
  doc: A tensor of zeros, like `input`.
  signature: "(Tensor input, *, DType? dtype = None, Device? device = None) -> Tensor"
  compose: all_zero
  uses: [copy_]
  method: false
  examples:
    - {input: [3, 4], result: [0, 0]}
  samples:
    - {input: [m, n]}
    - {input: [a, b, c]}
    - {input: [n]}
    - {input: []}

- op: ones_like
  doc: A tensor of ones, like `input`.
  signature: "(Tensor input, *, DType? dtype = None, Device? device = None) -> Tensor"
  compose: all_one
  uses: [copy_]
  method: false
  examples:
    - {input: [3.0, 4.0], result: [1.0, 1.0]}
  samples:
    - {input: [m, n]}
    - {input: [a, b, c]}
    - {input: [n]}
    - {input: []}

- op: full_like
  doc: A tensor of `fill_value`, like `input`.
  signature: "(Tensor input, Scalar fill_value, *, DType? dtype = None, Device? device = None) -> Tensor"
  compose: all_alike
  uses: [copy_]
  method: false
  examples:
    - {input: [3.0, 4.0], fill_value: 2, result: [2.0, 2.0]}
  samples:
    - {input: [m, n]}
    - {input: [a, b, c]}
    - {input: [n]}
    - {input: []}

- op: eps
  doc: A tensor like `input`, filled with the gap between 1 and the next number of its floating dtype.
  signature: "(Tensor input) -> Tensor"
  compose: machine_epsilon
  uses: [copy_]
  method: false
  examples:
    - {input: [5.0], result: [1.1920928955078125e-07]}
  oracle: torch.full_like(input, torch.finfo(input.dtype).eps)
  samples:
    - {input: [m, n]}
    - {input: [a, b, c]}
    - {input: [n]}
    - {input: []}

- op: eye
  doc: A matrix of `n` rows and `m` columns (by default `n`), with ones on its diagonal and zeros elsewhere.
  signature: "(int n, int? m = None, *, DType? dtype = None, Device? device = None) -> Tensor"
  compose: identity_matrix
  uses: [copy_, diagonal]
  examples:
    - {n: 2, m: 3, result: [[1.0, 0.0, 0.0], [0.0, 1.0, 0.0]]}
  oracle: torch.eye(n, n if m is None else m, dtype=dtype, device=device)
  samples:
    - {n: n, m: m}
    - {n: 5}
    - {n: -1, error: value}

- op: arange
  doc: The numbers from `start` up to but not including `end`, `step` apart. They are int64 if all three are integers.
  signature: "(Scalar start, Scalar end, Scalar step = 1, *, DType? dtype = None, Device? device = None) -> Tensor"
  dtypes: [integer, floating]
  shape: range_length
  primitive: true
  examples:
    - {start: 1, end: 6, step: 2, result: [1, 3, 5]}
    - {start: 1.0, end: 0.0, step: -0.5, result: [1.0, 0.5]}
  bound: {ulp: 1, peak_eps: 1, reason: A range that crosses zero cancels there.}
  samples:
    - {start: 0, end: n, large: true}
    - {start: n, end: -2*n, step: -3}
    - {start: -0.3, end: n, step: 0.7}
    - {start: 0, end: 3, step: 0, error: value}
    - {start: 3, end: 0, error: value}

- op: arange
  overload: end
  doc: The numbers from 0 up to but not including `end`.
  signature: "(Scalar end, *, DType? dtype = None, Device? device = None) -> Tensor"
  compose: range_from_zero
  uses: [arange]
  examples:
    - {end: 3, result: [0, 1, 2]}
  bound: {ulp: 1, reason: It is rounded as a range from any start is.}
  samples:
    - {end: n}
    - {end: 4.5}

- op: linspace
  doc: "`steps` evenly spaced numbers from `start` to `end`, both included."
  signature: "(Scalar start, Scalar end, int steps, *, DType? dtype = None, Device? device = None) -> Tensor"
  dtypes: [integer, floating, complex]
  shape: step_count
  primitive: true
  examples:
    - {start: 0, end: 1, steps: 3, result: [0.0, 0.5, 1.0]}
  bound: {ulp: 1, peak_eps: 2, reason: A range that crosses zero cancels there.}
  samples:
    - {start: 0, end: 100, steps: n}
    - {start: 7.3, end: 0.1, steps: n}
    - {start: 0, end: 1, steps: -1, error: value}

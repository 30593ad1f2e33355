# Reductions that measure spread and size. `dim` and `keepdim` are as in reductions.yaml.

- op: var
  doc: >-
    The sum of squared distances from the mean, divided by their number less `correction`. That is 1 by default, and 0
    with `unbiased=False`.
  signature: &spread >-
    (Tensor input, int[1]? dim = None, bool? unbiased = None, bool keepdim = False, *, float? correction = None)
    -> Tensor
  dtypes: [floating, complex]
  shape: spread
  decompose: variance_by_parts
  uses: [mean, sum, sub, mul, div, add, real, imag]
  examples:
    - {input: [1.0, 2.0, 6.0], result: 7.0}
    - {input: [[1.0, 3.0], [2.0, 2.0]], dim: 1, correction: 0, result: [1.0, 0.0]}
  bound: &long_sum {ulp: 32, reason: It rests on a long sum of rounded squares.}
  oracle:
    call: >-
      torch.var(input, dim, correction=correction, keepdim=keepdim) if unbiased is None
      else torch.var(input, dim, unbiased, keepdim, **({} if correction is None else {"correction": correction}))
    timed: torch.var(input, dim)
  samples: &spread_samples
    - {input: [m, n], timed: true}
    - {input: [m, n], dim: -1, timed: true}
    - {input: [m, n], dim: 0, timed: true}
    - {input: [n, 6], dim: -1, timed: true}
    - {input: [n, 6], dim: 0, timed: true}
    - {input: [3, n], dim: 0, timed: true}
    - {input: [a, b, c], dim: 1, unbiased: false, keepdim: true}
    - {input: {shape: [a, b, c, d], range: [1000, 1001]}, dim: [0, 2], correction: 0.5}
    - {input: []}
    - {input: [2, 3], unbiased: true, correction: 0, error: type}
    - {input: [2, 3], dim: [0, -2], error: value}
    - {input: [2, 3], dim: 2, error: index}

- op: var
  overload: whole
  doc: The variance of all elements.
  signature: "(Tensor input, bool unbiased) -> Tensor"
  compose: variance_of_all
  uses: [var]
  bound: *long_sum
  samples: &whole_samples
    - {input: [m, n], unbiased: false}

- op: std
  doc: The square root of `var`.
  signature: *spread
  dtypes: [floating, complex]
  shape: spread
  decompose: root_of_variance
  uses: [var, sqrt]
  examples:
    - {input: [1.0, 3.0, 5.0], result: 2.0}
  bound: *long_sum
  oracle:
    call: >-
      torch.std(input, dim, correction=correction, keepdim=keepdim) if unbiased is None
      else torch.std(input, dim, unbiased, keepdim, **({} if correction is None else {"correction": correction}))
    timed: torch.std(input, dim)
  samples: *spread_samples

- op: std
  overload: whole
  doc: The standard deviation of all elements.
  signature: "(Tensor input, bool unbiased) -> Tensor"
  compose: deviation_of_all
  uses: [std]
  bound: *long_sum
  samples: *whole_samples

- op: logsumexp
  doc: The logarithm of the sum of exponentials, with no overflow on the way. Bool and integers give float32.
  signature: "(Tensor input, int[1]? dim = None, bool keepdim = False) -> Tensor"
  dtypes: [bool, integer, floating]
  shape: log_of_sum
  decompose: logsumexp_by_parts
  uses: [amax, maximum, minimum, sub, exp, sum, log, add, reshape, full, to]
  examples:
    - {input: [1000.0, 1000.0], result: 1000.693147}
    - {input: [[0.0, -.inf], [-.inf, -.inf]], dim: 1, result: [0.0, -.inf]}
  bound: {ulp: 4, absolute_eps: 32, reason: The logarithm turns the relative error of the sum into an absolute one.}
  oracle:
    call: torch.logsumexp(input, dim or list(range(input.ndim)) or 0 if dim != 0 else 0, keepdim)
    timed: torch.logsumexp(input, (0, 1) if dim is None else dim)
  samples:
    - {input: [m, n], timed: true}
    - {input: [m, n], dim: -1, timed: true}
    - {input: [m, n], dim: 0, timed: true}
    - {input: [n, 6], dim: -1, timed: true}
    - {input: [n, 6], dim: 0, timed: true}
    - {input: [3, n], dim: 0, timed: true}
    - {input: {shape: [a, b, c], range: [-120, 120]}, dim: 1, keepdim: true}
    - {input: [a, b, c, d], dim: [0, 2]}
    - {input: []}
    - {input: [2, 3], dim: [0, -2], error: value}
    - {input: [2, 3], dim: 2, error: index}

- op: norm
  doc: >-
    `sum(abs(input) ** p) ** (1 / p)`, with no overflow or underflow on the way. `p` is 2 by default; 0 counts the
    elements that are not zero, and `inf` and `-inf` give the largest and smallest magnitude. `dtype` widens the input.
  signature: "(Tensor input, float? p = None, int[1]? dim = None, bool keepdim = False, DType? dtype = None) -> Tensor"
  dtypes: [floating, complex]
  shape: normed
  decompose: norm_by_parts
  uses: [abs, amax, amin, maximum, minimum, pow, div, mul, sum, count_nonzero, reshape]
  examples:
    - {input: [3.0, -4.0], result: 5.0}
    - {input: [[3.0, -4.0], [0.0, 1.0]], p: .inf, dim: 1, result: [4.0, 1.0]}
  bound: &root_of_sum {ulp: 32, log_eps: 4, reason: It is a rounded power of a long sum.}
  oracle:
    call: torch.norm(input, p, dim, keepdim, dtype=dtype)
    timed: torch.linalg.vector_norm(input, 2 if p is None else p, dim)
  samples:
    - {input: [m, n], timed: true}
    - {input: [m, n], dim: -1, timed: true}
    - {input: [m, n], dim: 0, timed: true}
    - {input: [n, 6], dim: -1, timed: true}
    - {input: [n, 6], dim: 0, timed: true}
    - {input: [3, n], dim: 0, timed: true}
    - {input: [m, n], p: 1, dim: -1, timed: true}
    - {input: [m, n], p: 3, dim: 0, timed: true}
    - {input: [m, n], p: .inf, timed: true}
    - {input: [a, b, c], p: -.inf, dim: 1, keepdim: true}
    - {input: [a, b, c, d], p: 0, dim: [0, 2], keepdim: true}
    - {input: [m, n], p: -2.5, dim: 1}
    - {input: []}
    - {input: [0, 3], p: .inf, dim: 0, error: index}
    - {input: [2, 3], dtype: float16, error: type}
    - {input: [2, 3], dim: [0, -2], error: value}
    - {input: [2, 3], dim: 2, error: index}

- op: norm
  overload: named
  doc: The Frobenius norm, which is that with `p=2`.
  signature: "(Tensor input, Choice[fro] p, int[1]? dim = None, bool keepdim = False, DType? dtype = None) -> Tensor"
  compose: frobenius_norm
  uses: [norm]
  examples:
    - {input: [[3.0, 0.0], [0.0, 4.0]], p: fro, result: 5.0}
  bound: *root_of_sum
  oracle:
    call: torch.norm(input, p, dim, keepdim, dtype=dtype)
    timed: torch.linalg.vector_norm(input)
  samples:
    - {input: [m, n], p: fro}
    - {input: [a, b, c], p: fro, dim: [0, 2], keepdim: true}

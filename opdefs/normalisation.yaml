# Ops that rescale each slice of a tensor by that slice's own statistics.

- op: softmax
  doc: Turns each slice along `dim` into probabilities, after converting the input to `dtype` if that is given.
  signature: "(Tensor input, int dim = -1, DType? dtype = None) -> Tensor"
  dtypes: [floating]
  shape: same_along_dim
  decompose: softmax_by_parts
  uses: [amax, sub, exp, sum, div]
  examples:
    - {input: [[0.0, 0.0], [0.0, -.inf]], result: [[0.5, 0.5], [1.0, 0.0]]}
  oracle: torch.softmax(input, dim, dtype)
  bound: &probabilities {ulp: 16, log_eps: 1, reason: The difference from the largest element is rounded before it is an exponent.}
  samples:
    - {input: [m, n], timed: true, large: true}
    - {input: [m, n], dim: 0, timed: true}
    - {input: [a, b, c], dim: 1}
    - {input: {shape: [m, n], range: [-90, 120]}}
    - {input: [n]}
    - {input: []}
    - {input: [2, 3], dim: 2, error: index}

- op: softmin
  doc: Gives `softmax` of the negated input, so that the smallest element of a slice gets the largest probability.
  signature: "(Tensor input, int dim = -1, DType? dtype = None) -> Tensor"
  dtypes: [floating]
  shape: same_along_dim
  decompose: softmin_by_parts
  uses: [neg, softmax]
  examples:
    - {input: [[0.0, 0.0], [0.0, .inf]], result: [[0.5, 0.5], [1.0, 0.0]]}
  oracle: torch.softmax(-(input if dtype is None else input.to(dtype)), dim)
  bound: *probabilities
  samples: &fewer_slices
    - {input: [m, n], timed: true}
    - {input: [m, n], dim: 0, timed: true}
    - {input: [a, b, c], dim: 1}
    - {input: {shape: [m, n], range: [-90, 120]}}
    - {input: []}
    - {input: [2, 3], dim: 2, error: index}

- op: log_softmax
  doc: Gives the logarithm of `softmax`, which stays finite where the probability itself would round to zero.
  signature: "(Tensor input, int dim = -1, DType? dtype = None) -> Tensor"
  dtypes: [floating]
  shape: same_along_dim
  decompose: log_softmax_by_parts
  uses: [amax, sub, exp, sum, log]
  examples:
    - {input: [[0.0, 0.0], [0.0, -1000.0]], result: [[-0.693147181, -0.693147181], [0.0, -1000.0]]}
  oracle: torch.log_softmax(input, dim, dtype)
  bound: {ulp: 4, absolute_eps: 16, reason: The result for the largest element is the logarithm of a sum that may be near 1.}
  samples: *fewer_slices

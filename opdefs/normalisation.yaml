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
  bound: {ulp: 16, log_eps: 1, reason: The difference from the largest element is rounded before it is an exponent.}
  samples:
    - {input: [m, n], timed: true, large: true}
    - {input: [m, n], dim: 0, timed: true}
    - {input: [a, b, c], dim: 1}
    - {input: {shape: [m, n], range: [-90, 120]}}
    - {input: [n]}
    - {input: []}
    - {input: [2, 3], dim: 2, error: index}

- op: layer_norm
  doc: >-
    Gives the last dimensions, whose sizes are `normalized_shape`, mean 0 and variance 1, then scales by `weight` and
    shifts by `bias`. Those two are converted to the dtype in which it computes.
  signature: "(Tensor input, int[1] normalized_shape, Tensor? weight = None, Tensor? bias = None, float eps = 1e-05) -> Tensor"
  dtypes: [floating]
  shape: normalised_over_last_dims
  decompose: layer_norm_by_parts
  uses: [mean, sub, square, add, rsqrt, mul]
  method: false
  examples:
    - {input: [[1.0, 3.0]], normalized_shape: [2], bias: [10.0, 10.0], eps: 0.0, result: [[9.0, 11.0]]}
  bound: {ulp: 4, input_eps: 8, peak_eps: 16, reason: Centring cancels and so does adding the bias.}
  samples:
    - {input: [m, 8*n], normalized_shape: [8*n], weight: [8*n], bias: [8*n], large: true}
    - {input: [m, n], normalized_shape: [n], eps: 0.25}
    - {input: [a, b, c], normalized_shape: [b, c], weight: [b, c], eps: 0.25}
    - {input: [n], normalized_shape: [n], bias: [n], eps: 0.25}
    - {input: {shape: [m, 8*n], range: [1000, 1008]}, normalized_shape: [8*n]}
    - {input: [2, 3], normalized_shape: [2], error: value}
    - {input: [2, 3], normalized_shape: [3], weight: [2], error: value}

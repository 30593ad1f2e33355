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

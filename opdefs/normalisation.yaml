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

# Ops that combine the elements along `dim`; None means all dimensions. `keepdim` keeps those dimensions, with size 1.

- op: sum
  doc: Adds up elements. Bool and integers give int64, unless `dtype` is given, to which the input is converted first.
  signature: "(Tensor input, int[1]? dim = None, bool keepdim = False, *, DType? dtype = None) -> Tensor"
  dtypes: [bool, integer, floating, complex]
  shape: summed
  primitive: true
  examples:
    - {input: [[1, 2], [3, 4]], dim: 0, result: [4, 6]}
    - {input: [[1.0, 2.0], [3.0, 4.0]], keepdim: true, result: [[10.0]]}
  bound: {terms: true, reason: Terms of opposite signs cancel.}
  samples:
    - {input: [m, n], timed: true}
    - {input: [m, n], dim: -1, timed: true}
    - {input: [m, n], dim: 0, timed: true, large: true}
    - {input: [n], dim: 0}
    - {input: [a, b, c], dim: 1, keepdim: true}
    - {input: [a, b, c, d], dim: [0, 2]}
    - {input: [a, b, c], dim: [-1, 1]}
    - {input: [2, 3], dim: [0, -2], error: value}
    - {input: []}
    - {input: [2, 3], dim: 2, error: index}

- op: mean
  doc: Averages elements, after converting them to `dtype` if that is given. The mean of none is NaN.
  signature: "(Tensor input, int[1]? dim = None, bool keepdim = False, *, DType? dtype = None) -> Tensor"
  dtypes: [floating, complex]
  shape: averaged
  decompose: mean_by_sum
  uses: [sum, div]
  examples:
    - {input: [[1.0, 2.0], [3.0, 5.0]], dim: -1, result: [1.5, 4.0]}
  bound: {terms: true, reason: Terms of opposite signs cancel.}
  samples:
    - {input: [m, n], timed: true}
    - {input: [m, n], dim: -1, timed: true}
    - {input: [m, n], dim: 0, timed: true}
    - {input: [n], dim: 0}
    - {input: [a, b, c], dim: 1, keepdim: true}
    - {input: [a, b, c, d], dim: [0, 2]}
    - {input: [a, b, c], dim: [-1, 1]}
    - {input: [2, 3], dim: [0, -2], error: value}
    - {input: []}
    - {input: [2, 3], dim: 2, error: index}

- op: amax
  doc: The largest element, or NaN if there is one.
  signature: "(Tensor input, int[1]? dim = None, bool keepdim = False) -> Tensor"
  dtypes: [bool, integer, floating]
  shape: extreme_value
  primitive: true
  examples:
    - {input: [[1.0, 5.0], [.nan, 2.0]], dim: 1, result: [5.0, .nan]}
  bound: {ulp: 0, reason: The result is one of the elements.}
  samples:
    - {input: [m, n], timed: true}
    - {input: [m, n], dim: -1, timed: true}
    - {input: [m, n], dim: 0, timed: true}
    - {input: [n], dim: 0}
    - {input: [a, b, c], dim: 1, keepdim: true}
    - {input: [a, b, c, d], dim: [0, 2]}
    - {input: [a, b, c], dim: [-1, 1]}
    - {input: [0, 3], dim: 0, error: index}
    - {input: []}
    - {input: [2, 3], dim: 2, error: index}

- op: argmax
  doc: The position of the first largest element, NaN being the largest. With no `dim`, it counts through all elements.
  signature: "(Tensor input, int? dim = None, bool keepdim = False) -> Tensor"
  dtypes: [integer, floating]
  shape: extreme_position
  primitive: true
  examples:
    - {input: [[1, 7], [7, 2]], result: 1}
    - {input: [[1, 7], [7, 2]], dim: 0, result: [1, 0]}
  samples:
    - {input: [m, n], timed: true}
    - {input: [m, n], dim: -1, timed: true}
    - {input: [m, n], dim: 0, timed: true}
    - {input: [n], dim: 0}
    - {input: [a, b, c], dim: 1, keepdim: true}
    - {input: [0, 3], dim: 0, error: index}
    - {input: []}
    - {input: [2, 3], dim: 2, error: index}

- op: allclose
  doc: Whether `isclose` holds everywhere.
  signature: "(Operand input, Operand other, float rtol = 1e-05, float atol = 1e-08, bool equal_nan = False) -> bool"
  compose: close_everywhere
  uses: [isclose, sum, item]
  examples:
    - {input: [1.0, 2.0], other: [1.0, 2.000001], result: true}
  samples:
    - {input: [m, n], other: [m, n]}
    - {input: [m, n], other: [n], atol: 20.0}
    - {input: [], other: [], rtol: 1.0}

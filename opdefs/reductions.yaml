# Ops that combine the elements along `dim`; None means all dimensions. `keepdim` keeps those dimensions, with size 1.

- op: sum
  doc: Adds up elements. Bool and integers give int64, unless `dtype` is given, to which the input is converted first.
  signature: "(Tensor input, int[1]? dim = None, bool keepdim = False, *, DType? dtype = None) -> Tensor"
  dtypes: [bool, integer, floating, complex]
  shape: totalled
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

- op: prod
  doc: Multiplies elements. Bool and integers give int64, unless `dtype` is given, to which the input is converted first.
  signature: "(Tensor input, int? dim = None, bool keepdim = False, *, DType? dtype = None) -> Tensor"
  dtypes: [bool, integer, floating, complex]
  shape: totalled
  decompose: last_running_product
  uses: [cumprod, select, reshape, full, all, isfinite, isnan, logical_and, logical_not, where]
  examples:
    - {input: [[1, 2], [3, 4]], dim: 0, result: [3, 8]}
    - {input: [0.5, 3.0], result: 1.5}
  bound: {ulp: 1, factor_eps: 1, complex: {ulp: 1, factor_eps: 2}, reason: Each factor adds a rounding.}
  oracle:
    call: >-
      torch.prod(input, dim, keepdim, dtype=dtype) if dim is not None
      else torch.prod(input, dtype=dtype).reshape([1] * input.ndim * keepdim)
    timed: (torch.prod(input) if dim is None else torch.prod(input, dim))
  samples:
    - {input: [m, n], timed: true}
    - {input: [m, n], dim: -1, timed: true}
    - {input: [m, n], dim: 0, timed: true}
    - {input: [n, 6], dim: -1, timed: true}
    - {input: [n, 6], dim: 0, timed: true}
    - {input: [3, n], dim: 0, timed: true}
    - {input: [a, b, c], dim: 1, keepdim: true}
    - {input: []}
    - {input: [2, 3], dim: 2, error: index}

- op: any
  doc: Whether some element is not zero. An empty list for `dim` reduces nothing.
  signature: "(Tensor input, int[1]? dim = None, bool keepdim = False) -> Tensor"
  dtypes: [bool, integer, floating, complex]
  shape: truth_value
  decompose: any_by_count
  uses: [count_nonzero, ne, reshape]
  examples:
    - {input: [[0, 2], [0, 0]], dim: 1, result: [true, false]}
  samples: &truth_samples
    - {input: [m, n], timed: true}
    - {input: [m, n], dim: -1, timed: true}
    - {input: [m, n], dim: 0, timed: true}
    - {input: [n, 6], dim: -1, timed: true}
    - {input: [n, 6], dim: 0, timed: true}
    - {input: [3, n], dim: 0, timed: true}
    - {input: {shape: [m, n], dtype: bool}, timed: true}
    - {input: {shape: [m, n], dtype: bool}, dim: 0, timed: true}
    - {input: {shape: [m, n], range: [0, 0]}}
    - {input: {shape: [m, n], range: [1, 3]}, dim: 1}
    - {input: [a, b, c, d], dim: [0, 2], keepdim: true}
    - {input: []}
    - {input: [2, 3], dim: [0, -2], error: value}
    - {input: [2, 3], dim: 2, error: index}

- op: all
  doc: Whether no element is zero. An empty list for `dim` reduces nothing.
  signature: "(Tensor input, int[1]? dim = None, bool keepdim = False) -> Tensor"
  dtypes: [bool, integer, floating, complex]
  shape: truth_value
  decompose: all_by_count
  uses: [count_nonzero, eq, ne, reshape]
  examples:
    - {input: [[1, 2], [3, 0]], dim: 1, result: [true, false]}
  samples: *truth_samples

- op: count_nonzero
  doc: Counts the elements that are not zero. NaN is not, and -0 is.
  signature: "(Tensor input, int[1]? dim = None) -> Tensor"
  dtypes: [bool, integer, floating, complex]
  shape: counted
  decompose: count_by_sum
  uses: [ne, sum]
  examples:
    - {input: [[0.0, .nan], [2.0, 3.0]], dim: 1, result: [1, 2]}
  samples:
    - {input: [m, n], timed: true}
    - {input: [m, n], dim: -1, timed: true}
    - {input: [m, n], dim: 0, timed: true}
    - {input: [n, 6], dim: -1, timed: true}
    - {input: [n, 6], dim: 0, timed: true}
    - {input: [3, n], dim: 0, timed: true}
    - {input: {shape: [m, n], dtype: bool}, timed: true}
    - {input: [a, b, c, d], dim: [0, 2]}
    - {input: []}
    - {input: [2, 3], dim: [0, -2], error: value}
    - {input: [2, 3], dim: 2, error: index}

- op: amax
  doc: The largest element, or NaN if there is one.
  signature: "(Tensor input, int[1]? dim = None, bool keepdim = False) -> Tensor"
  dtypes: [bool, integer, floating]
  shape: extreme_value
  primitive: true
  examples:
    - {input: [[1.0, 5.0], [.nan, 2.0]], dim: 1, result: [5.0, .nan]}
  bound: &an_element {ulp: 0, either_zero: true, reason: The result is one of the elements.}
  samples: &value_samples
    - {input: [m, n], timed: true}
    - {input: [m, n], dim: -1, timed: true}
    - {input: [m, n], dim: 0, timed: true}
    - {input: [n, 6], dim: -1, timed: true}
    - {input: [n, 6], dim: 0, timed: true}
    - {input: [3, n], dim: 0, timed: true}
    - {input: [a, b, c], dim: 1, keepdim: true}
    - {input: [a, b, c, d], dim: [0, 2]}
    - {input: [a, b, c], dim: [-1, 1]}
    - {input: [0, 3], dim: 0, error: index}
    - {input: []}
    - {input: [2, 3], dim: 2, error: index}

- op: amin
  doc: The smallest element, or NaN if there is one.
  signature: "(Tensor input, int[1]? dim = None, bool keepdim = False) -> Tensor"
  dtypes: [bool, integer, floating]
  shape: extreme_value
  decompose: amin_by_amax
  uses: [amax, neg, eq, sub]
  examples:
    - {input: [[1.0, 5.0], [.nan, 2.0]], dim: 1, result: [1.0, .nan]}
  bound: *an_element
  samples: *value_samples

- op: argmax
  doc: The position of the first largest element, NaN being the largest. With no `dim`, it counts through all elements.
  signature: "(Tensor input, int? dim = None, bool keepdim = False) -> Tensor"
  dtypes: [integer, floating]
  shape: extreme_position
  primitive: true
  examples:
    - {input: [[1, 7], [7, 2]], result: 1}
    - {input: [[1, 7], [7, 2]], dim: 0, result: [1, 0]}
  samples: &position_samples
    - {input: [m, n], timed: true}
    - {input: [m, n], dim: -1, timed: true}
    - {input: [m, n], dim: 0, timed: true}
    - {input: [n, 6], dim: -1, timed: true}
    - {input: [n, 6], dim: 0, timed: true}
    - {input: [3, n], dim: 0, timed: true}
    - {input: [a, b, c], dim: 1, keepdim: true}
    - {input: [0, 3], dim: 0, error: index}
    - {input: []}
    - {input: [2, 3], dim: 2, error: index}

- op: argmin
  doc: The position of the first smallest element, NaN being the smallest. With no `dim`, it counts through all elements.
  signature: "(Tensor input, int? dim = None, bool keepdim = False) -> Tensor"
  dtypes: [integer, floating]
  shape: extreme_position
  decompose: argmin_by_argmax
  uses: [argmax, neg, sub]
  examples:
    - {input: [[4, 1], [1, 2]], dim: 0, result: [1, 0]}
  samples: *position_samples

- op: max
  doc: The largest of all elements, or NaN if there is one.
  signature: "(Tensor input, None dim = None, bool keepdim = False) -> Tensor"
  compose: largest_of_all
  uses: [amax]
  examples:
    - {input: [[1, 7], [3, 2]], result: 7}
  bound: *an_element
  oracle:
    call: torch.max(input).reshape([1] * input.ndim * keepdim)
    timed: torch.max(input)
  samples: &whole_samples
    - {input: [m, n], timed: true}
    - {input: [a, b, c], keepdim: true}
    - {input: []}
    - {input: [0, 3], error: index}

- op: max
  overload: dim
  doc: The first largest element along `dim`, NaN being the largest, and its position.
  signature: "(Tensor input, int dim, bool keepdim = False) -> (Tensor values, Tensor indices)"
  dtypes: [bool, integer, floating]
  shape: extreme_value_and_position
  decompose: largest_along_dim
  uses: [amax, argmax, to]
  examples:
    - {input: [[1, 7], [7, 7]], dim: 1, result: [[7, 7], [1, 0]]}
  bound: *an_element
  samples: &dim_samples
    - {input: [n], dim: 0, timed: true}
    - {input: [m, n], dim: -1, timed: true}
    - {input: [m, n], dim: 0, timed: true}
    - {input: [n, 6], dim: -1, timed: true}
    - {input: [n, 6], dim: 0, timed: true}
    - {input: [3, n], dim: 0, timed: true}
    - {input: [a, b, c], dim: 1, keepdim: true}
    - {input: [], dim: 0}
    - {input: [0, 3], dim: 0, error: index}
    - {input: [2, 3], dim: 2, error: index}

- op: max
  overload: other
  doc: The same as `maximum`.
  signature: "(Tensor input, Tensor other) -> Tensor"
  compose: larger_of_two
  uses: [maximum]
  examples:
    - {input: [1, 7], other: [3, 2], result: [3, 7]}
  bound: *an_element
  samples: &pair_samples
    - {input: [m, n], other: [m, n]}
    - {input: [m, n], other: [n]}
    - {input: [2], other: [3], error: value}

- op: min
  doc: The smallest of all elements, or NaN if there is one.
  signature: "(Tensor input, None dim = None, bool keepdim = False) -> Tensor"
  compose: smallest_of_all
  uses: [amin]
  examples:
    - {input: [[1, 7], [3, 2]], result: 1}
  bound: *an_element
  oracle:
    call: torch.min(input).reshape([1] * input.ndim * keepdim)
    timed: torch.min(input)
  samples: *whole_samples

- op: min
  overload: dim
  doc: The first smallest element along `dim`, NaN being the smallest, and its position.
  signature: "(Tensor input, int dim, bool keepdim = False) -> (Tensor values, Tensor indices)"
  dtypes: [bool, integer, floating]
  shape: extreme_value_and_position
  decompose: smallest_along_dim
  uses: [amin, argmin, to]
  examples:
    - {input: [[1, 7], [7, 7]], dim: 1, result: [[1, 7], [0, 0]]}
  bound: *an_element
  samples: *dim_samples

- op: min
  overload: other
  doc: The same as `minimum`.
  signature: "(Tensor input, Tensor other) -> Tensor"
  compose: smaller_of_two
  uses: [minimum]
  examples:
    - {input: [1, 7], other: [3, 2], result: [1, 2]}
  bound: *an_element
  samples: *pair_samples

- op: allclose
  doc: Whether `isclose` holds everywhere.
  signature: "(Operand input, Operand other, float rtol = 1e-05, float atol = 1e-08, bool equal_nan = False) -> bool"
  compose: close_everywhere
  uses: [isclose, all, item]
  examples:
    - {input: [1.0, 2.0], other: [1.0, 2.000001], result: true}
  samples:
    - {input: [m, n], other: [m, n]}
    - {input: [m, n], other: [n], atol: 20.0}
    - {input: [], other: [], rtol: 1.0}

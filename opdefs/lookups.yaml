# From the numbers of words or classes to vectors.

- op: embedding
  doc: The row of `weight` for each index in `input`. `padding_idx` and the last two arguments concern gradients alone.
  signature: >-
    (Tensor input, Tensor weight, int? padding_idx = None, None max_norm = None, float norm_type = 2.0,
    bool scale_grad_by_freq = False, bool sparse = False) -> Tensor
  dtypes: [all]
  shape: rows_looked_up
  decompose: embedding_by_selection
  uses: [reshape, index_select]
  examples:
    - {input: [[2, 0]], weight: [[1, 2], [3, 4], [5, 6]], result: [[[5, 6], [1, 2]]]}
  bound: {ulp: 0, reason: Elements are only moved.}
  oracle:
    call: embed(input, weight, padding_idx, None, norm_type)
    timed: F.embedding(input, weight)
  samples:
    - {input: {shape: [4, t], dtype: int64, range: [0, 4*t]}, weight: [4*t, d], timed: true}
    - {input: {shape: [n], dtype: int64, range: [0, n]}, weight: [n, 16], timed: true}
    - {input: {shape: [a, b, c], dtype: int32, range: [0, v]}, weight: [v, d], padding_idx: -1, extent: [a, b, c, d]}
    - {input: {shape: [], dtype: int64, range: [0, v]}, weight: [v, d]}
    - {input: {shape: [3], dtype: int64, range: [4, 6]}, weight: [4, 2], error: index}
    - {input: {shape: [3], dtype: int32, range: [-2, 0]}, weight: [4, 2], error: index}
    - {input: {shape: [3], dtype: int64, range: [0, 4]}, weight: [4, 2], padding_idx: 4, error: index}
    - {input: {shape: [3], dtype: int64, range: [0, 4]}, weight: [4], error: value}
    - {input: [3], weight: [4, 2], error: type}

- op: embedding
  overload: max_norm
  doc: A row whose `norm_type`-norm is above `max_norm` is scaled down to that in the result. `weight` is not changed.
  signature: >-
    (Tensor input, Tensor weight, int? padding_idx = None, float max_norm = inf, float norm_type = 2.0,
    bool scale_grad_by_freq = False, bool sparse = False) -> Tensor
  compose: rows_of_limited_norm
  uses: [embedding, norm, gt, add, div, where, mul]
  examples:
    - {input: [0, 1], weight: [[3.0, 4.0], [0.5, 0.0]], max_norm: 1.0, result: [[0.6, 0.8], [0.5, 0.0]]}
  bound: {ulp: 64, log_eps: 8, reason: "A row takes on the error of its norm, which is a power."}
  oracle:
    call: embed(input, weight, padding_idx, max_norm, norm_type)
    timed: F.embedding(input, weight.clone(), None, max_norm)
  samples:
    - {input: {shape: [n], dtype: int64, range: [0, n]}, weight: [n, d], max_norm: 4.1}
    - {input: {shape: [2], dtype: int64, range: [0, 2]}, weight: {shape: [2, 2], dtype: int64}, max_norm: 1.0, error: type}

- op: one_hot
  doc: >-
    Adds a last dimension of `num_classes` int64 elements, of which the one that `input` names is 1 and the others 0. With
    -1 the host reads the largest index, and takes one more.
  signature: "(Tensor input, int num_classes = -1) -> Tensor"
  compose: one_hot_of_counted_classes
  uses: [amax, item, one_hot_static]
  examples:
    - {input: [2, 0], result: [[0, 0, 1], [1, 0, 0]]}
    - {input: 1, num_classes: 4, result: [0, 1, 0, 0]}
  oracle:
    call: one_hot(input, num_classes)
    timed: F.one_hot(input, num_classes)
  samples:
    - {input: {shape: [n], dtype: int64, range: [0, k]}, num_classes: k, extent: [n, k], timed: true}
    - {input: {shape: [m, n], dtype: int64, range: [0, 10]}, extent: [m, n, 10], timed: true}
    - {input: {shape: [3], dtype: int64, range: [-3, 0]}, error: index}
    - {input: {shape: [0], dtype: int64}, error: value}
    - {input: [3], error: type}

- op: one_hot_static
  doc: "`one_hot` with a known number of classes, so that the host need not wait for the indices."
  signature: "(Tensor input, int num_classes) -> Tensor"
  dtypes: [int32, int64]
  shape: one_element_per_class
  decompose: one_hot_by_scatter
  uses: [zeros, unsqueeze, scatter_.value]
  examples:
    - {input: [2, 0], num_classes: 3, result: [[0, 0, 1], [1, 0, 0]]}
  oracle:
    call: one_hot(input, 0 if num_classes == -1 else num_classes)
    timed: F.one_hot(input, num_classes)
  samples:
    - {input: {shape: [n], range: [0, k]}, num_classes: k, extent: [n, k]}
    - {input: {shape: [a, b], range: [0, 3]}, num_classes: 3, extent: [a, b, 3], large: true}
    - {input: {shape: [], dtype: int64, range: [0, k]}, num_classes: k, extent: [k]}
    - {input: {shape: [3], dtype: int64, range: [4, 6]}, num_classes: 4, error: index}
    - {input: {shape: [3], dtype: int32, range: [-2, 0]}, num_classes: 4, error: index}
    - {input: {shape: [3], dtype: int64, range: [0, 2]}, num_classes: -2, error: value}

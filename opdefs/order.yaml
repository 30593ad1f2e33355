# Ops that depend on the order of elements. In all of them NaN is the largest element and -0 ties with 0. Of elements
# that tie, the earlier one comes first, whichever way the order runs.

- op: sort
  doc: Sorts each slice along `dim`, and gives the position from which each element came. It is stable whatever `stable` is.
  signature: "(Tensor input, int dim = -1, bool descending = False, *, bool stable = False) -> (Tensor values, Tensor indices)"
  dtypes: [bool, integer, floating]
  shape: sorted_with_positions
  primitive: true
  examples:
    - {input: [2.0, .nan, 1.0, 2.0], result: [[1.0, 2.0, 2.0, .nan], [2, 0, 3, 1]]}
    - {input: [[1, 5], [3, 5]], dim: 0, descending: true, result: [[[3, 5], [1, 5]], [[1, 0], [0, 1]]]}
  oracle: torch.sort(input, dim=dim, descending=descending, stable=True)
  bound: &chosen {ulp: 0, reason: The result holds elements of the input.}
  samples: &slices
    - {input: [m, n], timed: true}
    - {input: [m, n], dim: 0, timed: true}
    - {input: [n], timed: true, large: true}
    - {input: [m, 8], timed: true}
    - {input: [n], descending: true}
    - {input: [m, n], descending: true}
    - {input: [n, 3], dim: 0}
    - {input: [a, b, c], dim: 1}
    - {input: []}
    - {input: [2, 3], dim: 2, error: index}

- op: argsort
  doc: The `indices` of `sort`.
  signature: "(Tensor input, int dim = -1, bool descending = False, *, bool stable = False) -> Tensor"
  dtypes: [bool, integer, floating]
  shape: sorted_positions
  decompose: indices_of_sort
  uses: [sort]
  examples:
    - {input: [2, 0, 2, 1], result: [1, 3, 0, 2]}
  oracle: torch.argsort(input, dim=dim, descending=descending, stable=True)
  bound: *chosen
  samples: *slices

- op: msort
  doc: The `values` of `sort` along the first dimension, which are quicker to find without the indices.
  signature: "(Tensor input) -> Tensor"
  dtypes: [bool, integer, floating]
  shape: same_as_input
  decompose: values_of_sort
  uses: [sort]
  examples:
    - {input: [[3, 1], [2, 4]], result: [[2, 1], [3, 4]]}
  oracle: {call: "torch.sort(input, dim=0, stable=True).values", timed: torch.msort(input)}
  bound: *chosen
  samples:
    - {input: [n], large: true}
    - {input: [m, n]}
    - {input: [5, a, b]}
    - {input: []}

- op: argsort_rows
  doc: The positions of a matrix's rows in rising order, where the first column in which two rows differ decides.
  signature: "(Tensor input) -> Tensor"
  dtypes: [bool, integer, floating]
  shape: one_position_per_row
  decompose: rows_by_each_column
  uses: [arange, select, index_select, argsort]
  method: false
  examples:
    - {input: [[2, 1], [1, 9], [2, 0]], result: [1, 2, 0]}
  oracle:
    call: >-
      torch.tensor([row for _, row in sorted(([(x != x, x if x == x else 0) for x in values], row)
      for row, values in enumerate(input.tolist()))], dtype=torch.int64)
    timed: torch.unique(input, dim=0, return_inverse=True)[1].argsort(stable=True)
  bound: *chosen
  samples:
    - {input: [m, 4]}
    - {input: [m, n]}
    - {input: [3], error: value}

- op: topk
  doc: >-
    The `k` largest or smallest elements of each slice along `dim`, and their positions. They are the first `k` of `sort`,
    whatever `sorted` is.
  signature: "(Tensor input, int k, int dim = -1, bool largest = True, bool sorted = True) -> (Tensor values, Tensor indices)"
  dtypes: [integer, floating]
  shape: first_k
  decompose: head_of_sort
  uses: [sort, narrow]
  examples:
    - {input: [1, 7, 3, 7], k: 3, result: [[7, 7, 3], [1, 3, 2]]}
    - {input: [2.0, .nan, 1.0], k: 1, largest: false, result: [[1.0], [2]]}
  oracle:
    call: >-
      torch.topk(input, k, dim) and [each.narrow(dim, 0, k) if each.ndim else each
      for each in torch.sort(input, dim=dim, descending=largest, stable=True)]
    timed: torch.topk(input, k, dim, largest)
  bound: *chosen
  samples:
    - {input: [m, 4*n], k: 4, timed: true}
    - {input: [4*m, n], k: 4, dim: 0, timed: true}
    - {input: [10*n], k: 10, timed: true, large: true}
    - {input: [m, 8], k: 2, timed: true}
    - {input: [m, 4*n], k: n}
    - {input: [m*n], k: m, largest: false}
    - {input: [3*n], k: n}
    - {input: [n], k: n}
    - {input: [a, b, c], k: 1, dim: 1, largest: false}
    - {input: [], k: 1}
    - {input: [2, 3], k: 4, error: value}
    - {input: [2, 3], k: 1, dim: 2, error: index}

- op: median
  doc: The middle element, or the lower of the two. It is NaN if any element is, or if there are none.
  signature: "(Tensor input) -> Tensor"
  dtypes: [integer, floating]
  shape: middle_of_all
  decompose: middle_of_flattened
  uses: [median.dim, reshape, full]
  examples:
    - {input: [[4, 1], [3, 2]], result: 2}
    - {input: [1.0, .nan, 2.0], result: .nan}
  bound: &either_zero {ulp: 0, either_zero: true, reason: The result holds elements of the input.}
  samples:
    - {input: [m, n], large: true}
    - {input: [n]}
    - {input: []}

- op: median
  overload: dim
  doc: The median of each slice along `dim`, and its position. A slice that holds NaN gives the first of them.
  signature: "(Tensor input, int dim, bool keepdim = False) -> (Tensor values, Tensor indices)"
  dtypes: [integer, floating]
  shape: middle_of_slices
  decompose: middle_of_sort
  uses: [sort, isnan, sum, eq, sub, where, gather, squeeze]
  examples:
    - {input: [[4, 1, 3], [2, 2, 2]], dim: 1, result: [[3, 2], [2, 1]]}
  # PyTorch misreads a broadcast input.
  oracle: {call: "torch.median(input.contiguous(), dim, keepdim)", timed: "torch.median(input, dim)"}
  bound: *chosen
  samples:
    - {input: [m, n], dim: -1, timed: true}
    - {input: [m, n], dim: 0, timed: true}
    - {input: [m, 8], dim: 1, timed: true}
    - {input: [n], dim: 0}
    - {input: [a, b, c], dim: 1, keepdim: true}
    - {input: [], dim: 0}
    - {input: [0, 3], dim: 0, error: index}
    - {input: [2, 3], dim: 2, error: index}

- op: unique
  doc: >-
    The distinct elements, or the distinct slices along `dim`, in rising order whatever `sorted` is. No NaN equals another.
    After them come, if asked for, the position among them of each element or slice of the input, and how often each occurs.
  signature: "(Tensor input, bool sorted = True, bool return_inverse = False, bool return_counts = False, int? dim = None) -> Tensor[1]"
  compose: distinct
  uses: [sort, msort, argsort_rows, reshape, narrow, unsqueeze, permute, copy_, ne, any, masked_select, index_select, cumsum,
         scatter_, nonzero_static, sub, item, cat, add, zeros, full, count_nonzero, scatter_add_]
  examples:
    - {input: [3, 1, 3, 2], return_inverse: true, return_counts: true, result: [[1, 2, 3], [2, 0, 2, 1], [1, 1, 2]]}
    - {input: [[1, 2], [0, 5], [1, 2]], dim: 0, return_counts: true, result: [[[0, 5], [1, 2]], [1, 2]]}
  bound: *either_zero
  samples:
    - {input: [n], timed: true}
    - {input: [m, n], return_inverse: true, return_counts: true, timed: true}
    - {input: [m, n], return_counts: true}
    - {input: [m, 8], dim: 0, return_inverse: true, return_counts: true}
    - {input: [2, n, 1], dim: -2, return_counts: true}
    - {input: [], return_inverse: true}
    - {input: [2, 3], dim: 2, error: index}

- op: histc
  doc: >-
    Counts the elements in each of `bins` equal parts of the range from `min` to `max`, both included. If those two are equal,
    the range is that of the elements, which must then be finite.
  signature: "(Tensor input, int bins = 100, float min = 0.0, float max = 0.0) -> Tensor"
  dtypes: [floating]
  shape: one_count_per_bin
  decompose: histogram_by_scatter
  uses: [amin, amax, item, reshape, mul, sub, div, lt, ge, le, logical_and, where, to, zeros, scatter_add_]
  examples:
    - {input: [1.0, 2.0, 1.0, 9.0], bins: 4, min: 0.0, max: 3.0, result: [0.0, 2.0, 1.0, 0.0]}
    - {input: [1.0, 2.0, 4.0], bins: 3, result: [1.0, 1.0, 1.0]}
  bound: {ulp: 0, reason: Counts are whole numbers and are rounded once.}
  samples:
    - {input: [m, n], bins: 64, min: -2.0, max: 30.0, timed: true, large: true}
    - {input: [n], timed: true}
    - {input: [m, n], bins: m, min: -3.0, max: 0.7}
    - {input: [n], bins: n}
    - {input: [], bins: 3}
    - {input: [2], bins: 0, error: value}
    - {input: [2], min: 2.0, max: 1.0, error: value}
    - {input: [2], max: .inf, error: value}

- op: searchsorted
  doc: >-
    For each element of `input`, how many of `sorted_sequence` are less, or with `right` or `side='right'` not greater. A
    sequence of several dimensions holds one row for each row of `input`. `sorter` gives the positions of its elements in
    rising order, if they are not sorted.
  signature: >-
    (Tensor sorted_sequence, Tensor input, *, bool out_int32 = False, bool right = False, Choice[left|right]? side = None,
    Tensor? sorter = None) -> Tensor
  dtypes: [integer, floating]
  shape: one_place_per_element
  decompose: places_by_merging
  uses: [gather, reshape, cat, argsort, lt, ge, cumsum, scatter_, narrow, zeros]
  method: false
  examples:
    - {sorted_sequence: [1, 3, 3, 7], input: [[3, 8], [0, 4]], result: [[1, 4], [0, 3]]}
    - {sorted_sequence: [7, 1, 3], input: [3], side: right, sorter: [1, 2, 0], result: [2]}
  bound: {ulp: 0, reason: The results are whole numbers.}
  samples:
    - {sorted_sequence: {shape: [n], sorted: true}, input: [m, n], timed: true}
    - {sorted_sequence: {shape: [n], range: [0, n], sorted: true}, input: {shape: [n], range: [0, n]}, timed: true}
    - {sorted_sequence: {shape: [m, n], sorted: true}, input: [m, k]}
    - {sorted_sequence: {shape: [m, 8], sorted: true}, input: [m, 8], timed: true}
    - {sorted_sequence: {shape: [n], sorted: true}, input: [3], right: true, out_int32: true}
    - sorted_sequence: {shape: [a, b, n], sorted: true}
      input: [a, b, k]
      sorter: {shape: [a, b, n], dtype: int64, range: [0, n], sorted: true}
    - {sorted_sequence: {shape: [n], sorted: true}, input: []}
    - {sorted_sequence: [], input: [2], error: value}
    - {sorted_sequence: [2, 1], input: [3, 1], error: value}
    - {sorted_sequence: [1], input: [2], side: left, right: true, error: value}
    - {sorted_sequence: [1], input: [2], sorter: [1], error: type}
    - {sorted_sequence: [1], input: [2], sorter: {shape: [2], dtype: int64, range: [0, 1]}, error: value}
    - {sorted_sequence: [2], input: [2], sorter: {shape: [2], dtype: int64, range: [2, 4]}, error: index}

- op: searchsorted
  overload: number
  doc: The same for a number, in a sequence of one dimension.
  signature: >-
    (Tensor sorted_sequence, Scalar input, *, bool out_int32 = False, bool right = False, Choice[left|right]? side = None,
    Tensor? sorter = None) -> Tensor
  compose: place_of_number
  uses: [searchsorted, copy_, select]
  method: false
  examples:
    - {sorted_sequence: [1, 3, 7], input: 2.5, result: 1}
  samples:
    - {sorted_sequence: {shape: [n], sorted: true}, input: 2}
    - {sorted_sequence: [1, 1], input: 2, error: value}

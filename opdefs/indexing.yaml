# Ops that read and write the elements that indices or masks pick. Indices are int32 or int64, and each is checked.
# A bad one changes no input, but an `out=` tensor may be partly written.
# Where several name one element, the last write wins. Half types add up in float32 and round once.

- op: gather
  doc: Reads, for each element of `index`, the element of `input` at the same position but for `dim`, where it is at that index.
  signature: "(Tensor input, int dim, Tensor index) -> Tensor"
  dtypes: [all]
  shape: gathered
  primitive: true
  examples:
    - {input: [[1, 2], [3, 4]], dim: 1, index: [[0, 0], [1, 0]], result: [[1, 1], [4, 3]]}
  bound: &moved {ulp: 0, reason: Elements are only moved.}
  samples:
    - {input: [m, n], dim: -1, index: {shape: [m, n], dtype: int64, range: [0, n]}, timed: true, large: true}
    - {input: [m, n], dim: 0, index: {shape: [m, n], dtype: int64, range: [0, m]}, timed: true, large: true}
    - {input: [n], dim: 0, index: {shape: [n], dtype: int64, range: [0, n]}, timed: true}
    - {input: [m, 4], dim: 1, index: {shape: [m, 4], dtype: int64, range: [0, 4]}, timed: true}
    - {input: [a, b, 2*c], dim: 1, index: {shape: [a, k, c], dtype: int32, range: [0, b]}}
    - {input: [], dim: 0, index: {shape: [], dtype: int64, range: [0, 1]}}
    - {input: [2, 3], dim: 1, index: {shape: [2, 40], dtype: int64, range: [0, 5]}, error: index}
    - {input: [2, 3], dim: 1, index: {shape: [2, 40], dtype: int32, range: [-1, 3]}, error: index}
    - {input: [2, 3], dim: 1, index: {shape: [3, 3], dtype: int64, range: [0, 3]}, error: value}
    - {input: [2, 3], dim: 1, index: [2, 3], error: type}

- op: scatter_
  doc: >-
    Writes each element of `src` where `gather` would read it from. With `reduce`, it is added to or multiplied with the
    element that is there.
  signature: "(Tensor! input, int dim, Tensor index, Tensor src, *, Choice[add|multiply]? reduce = None) -> Tensor!"
  dtypes: [all]
  shape: scattered
  primitive: true
  examples: &scatter_examples
    - {input: [1, 2, 3], dim: 0, index: [2, 0, 2], src: [7, 8, 9], result: [8, 2, 9]}
    - {input: [1, 2, 3], dim: 0, index: [2, 0, 2], src: [7, 8, 9], reduce: multiply, result: [8, 2, 189]}
  bound: &summed {terms: true, reason: Terms of opposite signs cancel.}
  oracle:
    call: torch.Tensor.scatter_(input, dim, index, src, **(dict(reduce=reduce) if reduce else dict()))
    timed: torch.Tensor.scatter_(input, dim, index, src)
  samples: &scatter_samples
    - &along_rows {input: [m, n], dim: -1, index: {shape: [m, n], dtype: int64, range: [0, n]}, src: [m, n], timed: true, large: true}
    - &along_columns {input: [m, n], dim: 0, index: {shape: [m, n], dtype: int64, range: [0, m]}, src: [m, n], timed: true, large: true}
    - &along_one_row {input: [n], dim: 0, index: {shape: [n], dtype: int64, range: [0, n]}, src: [n], timed: true, large: true}
    - &along_part {input: [a, b, 2*c], dim: 1, index: {shape: [a, 3, c], dtype: int32, range: [0, b]}, src: [a, 4, 3*c]}
    - &along_nothing {input: [], dim: 0, index: {shape: [], dtype: int64, range: [0, 1]}, src: []}
    - {input: [m, n], dim: 0, index: {shape: [2*m, n], dtype: int64, range: [0, m]}, src: [2*m, n], reduce: add}
    - {input: [m, n], dim: 1, index: {shape: [m, n], dtype: int64, range: [0, n]}, src: [m, n], reduce: multiply}
    - &too_high {input: [2, 3], dim: 1, index: {shape: [2, 40], dtype: int64, range: [0, 4]}, src: [2, 40], error: index}
    - &negative {input: [2, 3], dim: 1, index: {shape: [2, 40], dtype: int32, range: [-1, 3]}, src: [2, 40], error: index}
    - &short_source {input: [2, 3], dim: 1, index: {shape: [2, 3], dtype: int64, range: [0, 3]}, src: [2, 2], error: value}

- op: scatter_
  overload: value
  doc: Likewise, with one number for every element of `src`.
  signature: "(Tensor! input, int dim, Tensor index, Scalar value, *, Choice[add|multiply]? reduce = None) -> Tensor!"
  compose: scatter_value_in_place
  uses: [scatter_, full]
  examples: &value_examples
    - {input: [1, 2, 3], dim: 0, index: [2, 0, 2], value: 5, reduce: add, result: [6, 2, 13]}
  bound: *summed
  oracle:
    call: torch.Tensor.scatter_(input, dim, index, value, **(dict(reduce=reduce) if reduce else dict()))
    timed: torch.Tensor.scatter_(input, dim, index, value)
  samples: &value_samples
    - {input: [m, n], dim: -1, index: {shape: [m, n], dtype: int64, range: [0, n]}, value: 2, timed: true}
    - {input: [a, b, c], dim: 1, index: {shape: [a, 2, c], dtype: int32, range: [0, b]}, value: 1}
    - {input: [2, 3], dim: 1, index: {shape: [2, 40], dtype: int64, range: [0, 4]}, value: 1, error: index}

- op: scatter
  doc: A copy of `input` after `scatter_`.
  signature: "(Tensor input, int dim, Tensor index, Tensor src, *, Choice[add|multiply]? reduce = None) -> Tensor"
  dtypes: [all]
  shape: scattered
  decompose: scatter_into_copy
  uses: [scatter_, clone]
  examples: *scatter_examples
  bound: *summed
  oracle:
    call: torch.scatter(input, dim, index, src, **(dict(reduce=reduce) if reduce else dict()))
    timed: torch.scatter(input, dim, index, src)
  samples: *scatter_samples

- op: scatter
  overload: value
  doc: Likewise, with one number for every element of `src`.
  signature: "(Tensor input, int dim, Tensor index, Scalar value, *, Choice[add|multiply]? reduce = None) -> Tensor"
  compose: scatter_value
  uses: [scatter, full]
  examples: *value_examples
  bound: *summed
  oracle:
    call: torch.scatter(input, dim, index, value, **(dict(reduce=reduce) if reduce else dict()))
    timed: torch.scatter(input, dim, index, value)
  samples: *value_samples

- op: scatter_add_
  doc: Adds each element of `src` to the element of `input` that `gather` would read it from.
  signature: "(Tensor! input, int dim, Tensor index, Tensor src) -> Tensor!"
  dtypes: [bool, integer, floating, complex]
  shape: scattered
  decompose: add_by_scatter
  uses: [scatter_]
  examples: &scatter_add_examples
    - {input: [1, 2, 3], dim: 0, index: [2, 0, 2], src: [7, 8, 9], result: [9, 2, 19]}
  bound: *summed
  samples: &scatter_add_samples
    - *along_rows
    - *along_columns
    - *along_one_row
    - {input: [m, 4], dim: 1, index: {shape: [m, 4], dtype: int64, range: [0, 4]}, src: [m, 4], timed: true}
    - {input: [m, 40*n], dim: 1, index: {shape: [m, n], dtype: int64, range: [0, n]}, src: [m, n]}
    - {input: [3], dim: 0, index: {shape: [n], dtype: int64, range: [0, 3]}, src: {shape: [n], range: [-2, 2]}}
    - *along_part
    - *along_nothing
    - *too_high
    - *negative
    - *short_source

- op: scatter_add
  doc: A copy of `input` after `scatter_add_`.
  signature: "(Tensor input, int dim, Tensor index, Tensor src) -> Tensor"
  dtypes: [bool, integer, floating, complex]
  shape: scattered
  decompose: add_by_scatter
  uses: [scatter_, clone]
  examples: *scatter_add_examples
  bound: *summed
  samples: *scatter_add_samples

- op: index_select
  doc: The slices along `dim` that the vector `index` names.
  signature: "(Tensor input, int dim, Tensor index) -> Tensor"
  dtypes: [all]
  shape: slices_selected
  decompose: select_by_gather
  uses: [gather]
  examples:
    - {input: [[1, 2], [3, 4]], dim: 0, index: [1, 1, 0], result: [[3, 4], [3, 4], [1, 2]]}
  bound: *moved
  samples:
    - {input: [m, n], dim: 0, index: {shape: [m], dtype: int64, range: [0, m]}, timed: true, large: true}
    - {input: [m, n], dim: 1, index: {shape: [n], dtype: int64, range: [0, n]}, timed: true}
    - {input: [m, 3], dim: 0, index: {shape: [m], dtype: int64, range: [0, m]}, timed: true}
    - {input: [n], dim: 0, index: {shape: [n], dtype: int64, range: [0, n]}, timed: true}
    - {input: [a, b, c], dim: -2, index: {shape: [k], dtype: int32, range: [0, b]}}
    - {input: [m, 2], dim: 0, index: {shape: [k], dtype: int32, range: [0, m]}}
    - {input: [m, n], dim: 1, index: {shape: [], dtype: int64, range: [0, n]}}
    - {input: [], dim: 0, index: {shape: [1], dtype: int64, range: [0, 1]}}
    - {input: [2, 30], dim: 0, index: {shape: [40], dtype: int64, range: [0, 3]}, error: index}
    - {input: [2, 3], dim: 1, index: {shape: [40], dtype: int64, range: [-1, 3]}, error: index}
    - {input: [2, 3], dim: 1, index: {shape: [2, 2], dtype: int64, range: [0, 3]}, error: value}

- op: index_add_
  doc: Adds each slice of `source` along `dim`, times `alpha`, to the slice of `input` that the vector `index` names.
  signature: "(Tensor! input, int dim, Tensor index, Tensor source, *, Scalar alpha = 1) -> Tensor!"
  dtypes: [bool, integer, floating, complex]
  shape: slices_written
  decompose: add_slices_by_scatter
  uses: [scatter_, mul, to]
  examples: &index_add_examples
    - {input: [[1, 2], [3, 4]], dim: 0, index: [1, 1], source: [[1, 1], [2, 3]], alpha: 10, result: [[1, 2], [33, 44]]}
  bound: *summed
  samples: &index_add_samples
    - {input: [m, n], dim: 0, index: {shape: [m], dtype: int64, range: [0, m]}, source: [m, n], timed: true, large: true}
    - {input: [m, n], dim: 1, index: {shape: [n], dtype: int64, range: [0, n]}, source: [m, n], timed: true}
    - {input: [m, 3], dim: 0, index: {shape: [m], dtype: int64, range: [0, m]}, source: [m, 3], timed: true}
    - {input: [n], dim: 0, index: {shape: [n], dtype: int64, range: [0, n]}, source: [n], timed: true}
    - &middle {input: [a, b, c], dim: -2, index: {shape: [k], dtype: int32, range: [0, b]}, source: [a, k, c]}
    - &pairs {input: [m, 2], dim: 0, index: {shape: [2*m], dtype: int64, range: [0, m]}, source: [2*m, 2]}
    - &one_slice {input: [m, n], dim: 1, index: {shape: [], dtype: int64, range: [0, n]}, source: [m, 1]}
    - &one_element {input: [], dim: 0, index: {shape: [1], dtype: int64, range: [0, 1]}, source: []}
    - &high_slice {input: [2, 30], dim: 0, index: {shape: [40], dtype: int64, range: [0, 3]}, source: [40, 30], error: index}
    - &negative_slice {input: [2, 3], dim: 1, index: {shape: [40], dtype: int64, range: [-1, 3]}, source: [2, 40], error: index}
    - &misshapen {input: [2, 3], dim: 1, index: {shape: [2], dtype: int64, range: [0, 3]}, source: [2, 3], error: value}

- op: index_add
  doc: A copy of `input` after `index_add_`.
  signature: "(Tensor input, int dim, Tensor index, Tensor source, *, Scalar alpha = 1) -> Tensor"
  dtypes: [bool, integer, floating, complex]
  shape: slices_written
  decompose: add_slices_by_scatter
  uses: [scatter_, mul, to, clone]
  examples: *index_add_examples
  bound: *summed
  samples: *index_add_samples

- op: index_copy_
  doc: Writes each slice of `source` along `dim` over the slice of `input` that the vector `index` names.
  signature: "(Tensor! input, int dim, Tensor index, Tensor source) -> Tensor!"
  dtypes: [all]
  shape: slices_written
  decompose: copy_slices_by_scatter
  uses: [scatter_]
  examples: &index_copy_examples
    - {input: [[1, 2], [3, 4]], dim: 1, index: [0], source: [[7], [8]], result: [[7, 2], [8, 4]]}
  bound: *moved
  samples: &index_copy_samples
    - {input: [2*m, n], dim: 0, index: {shape: [m], dtype: int64, range: [0, 2*m], distinct: true}, source: [m, n], timed: true}
    - {input: [m, 2*n], dim: 1, index: {shape: [n], dtype: int64, range: [0, 2*n], distinct: true}, source: [m, n], timed: true}
    - {input: [2*n], dim: 0, index: {shape: [n], dtype: int64, range: [0, 2*n], distinct: true}, source: [n], timed: true}
    - {input: [m, n], dim: 0, index: {shape: [m], dtype: int64, range: [0, m]}, source: [m, n], large: true}
    - *middle
    - *pairs
    - *one_slice
    - *one_element
    - *high_slice
    - *negative_slice
    - *misshapen

- op: index_copy
  doc: A copy of `input` after `index_copy_`.
  signature: "(Tensor input, int dim, Tensor index, Tensor source) -> Tensor"
  dtypes: [all]
  shape: slices_written
  decompose: copy_slices_by_scatter
  uses: [scatter_, clone]
  examples: *index_copy_examples
  bound: *moved
  samples: *index_copy_samples

- op: index
  doc: >-
    NumPy's indexing by arrays. `indices` apply to the dimensions from `dim` on, which the shape that they broadcast to
    replaces. A negative index counts from the end, and a bool mask stands for the columns of its `nonzero`. Indices on
    the CPU serve any device.
  signature: "(Tensor input, Tensor[] indices, *, int dim = 0) -> Tensor"
  method: false
  compose: subscripted
  uses: [index_static, masked_select, reshape, nonzero, to]
  examples: &index_examples
    - {input: [[1, 2, 3], [4, 5, 6]], indices: [[1, 0], [-1, 1]], result: [6, 2]}
    - {input: [[1, 2, 3], [4, 5, 6]], indices: [[2, 0]], dim: 1, result: [[3, 1], [6, 4]]}
  oracle: &subscript
    call: input[(slice(None),) * range(input.ndim)[dim] + (*indices,)]
    timed: input[*indices]
  samples:
    - &rows {input: [m, n], indices: [{shape: [m], dtype: int64, range: [0, m]}], timed: true}
    - &points {input: [m, n], indices: [{shape: [m*n], dtype: int64, range: [0, m]}, {shape: [m*n], dtype: int64, range: [0, n]}], timed: true}
    - &elements {input: [n], indices: [{shape: [n], dtype: int64, range: [0, n]}], timed: true}
    - {input: [m, n], indices: [{shape: [m], dtype: bool}], timed: true}
    - &grid {input: [a, b, c, d], indices: [{shape: [k, 1], dtype: int32, range: [-1*b, b]}, {shape: [3], dtype: int64, range: [-1*c, c]}], dim: 1}
    - {input: [a, b, c], indices: [{shape: [a, b], dtype: bool}, {shape: [], dtype: int64, range: [0, c]}]}
    - {input: [m, n], indices: [{shape: [m, n], dtype: bool}]}
    - &past_end {input: [2, 3], indices: [{shape: [40], dtype: int64, range: [0, 2]}, {shape: [40], dtype: int64, range: [0, 4]}], error: index}
    - &before_start {input: [2, 3], indices: [{shape: [40], dtype: int64, range: [-3, 2]}], error: index}
    - {input: [2, 3], indices: [{shape: [3], dtype: bool}], error: index}

- op: index_static
  doc: "`index` for int32 and int64 indices on the device of `input`, so that the result's shape follows from theirs."
  signature: "(Tensor input, Tensor[] indices, *, int dim = 0) -> Tensor"
  method: false
  dtypes: [all]
  shape: subscript_read
  decompose: subscript_by_gather
  uses: [gather, reshape, to, amax, item, bitwise_not, remainder, add]
  examples: *index_examples
  bound: *moved
  oracle: *subscript
  samples: [*rows, *points, *elements, *grid, *past_end, *before_start]

- op: index_put_
  doc: >-
    Writes `values`, a number or a tensor that is broadcast, to the elements that `index` would read. With `accumulate`
    they are added to those.
  signature: "(Tensor! input, Tensor[] indices, Operand values, bool accumulate = False, *, int dim = 0) -> Tensor!"
  compose: put_by_subscript
  uses: [index_put_static_, index_static, masked_fill_, reshape, narrow, nonzero, count_nonzero, item, to, full]
  examples: &put_examples
    - {input: [[1, 2], [3, 4]], indices: [[1, 0], [-1, 0]], values: [7, 8], result: [[8, 2], [3, 7]]}
    - {input: [1, 2], indices: [[1, 1]], values: [10], accumulate: true, result: [1, 22]}
  bound: *summed
  oracle: &put
    call: >-
      torch.ops.aten.index_put_(input, [None] * range(input.ndim)[dim] + indices,
      values if torch.is_tensor(values) else input.new_tensor(values), accumulate)
    timed: input.index_put_(indices, values, accumulate)
  samples:
    - &put_rows {input: [2*m, n], indices: [{shape: [m], dtype: int64, range: [0, 2*m], distinct: true}], values: [m, n], timed: true}
    - &put_elements {input: [2*n], indices: [{shape: [n], dtype: int64, range: [0, 2*n], distinct: true}], values: [n], timed: true}
    - &add_points {input: [m, n], indices: [{shape: [m*n], dtype: int64, range: [0, m]}, {shape: [m*n], dtype: int64, range: [0, n]}], values: [m*n], accumulate: true, timed: true}
    - &put_grid {input: [a, b, c, d], indices: [{shape: [k, 1], dtype: int32, range: [-1*b, b]}, {shape: [3], dtype: int64, range: [-1*c, c]}], values: [k, 3, d], dim: 1}
    - &put_one_row {input: [m, n], indices: [{shape: [m], dtype: int64, range: [-1*m, m]}], values: [n]}
    - {input: [m, n], indices: [{shape: [m], dtype: bool}], values: [n]}
    - {input: [a, b, c], indices: [{shape: [a, b], dtype: bool}], values: []}
    - &put_past_end {input: [2, 3], indices: [{shape: [40], dtype: int64, range: [0, 2]}, {shape: [40], dtype: int64, range: [0, 4]}], values: [40], error: index}
    - &put_misshapen {input: [2, 3], indices: [{shape: [2], dtype: int64, range: [0, 2]}], values: [2], error: value}

- op: index_put_static_
  doc: "`index_put_` for int32 and int64 indices and a tensor of `values`, all on the device of `input`."
  signature: "(Tensor! input, Tensor[] indices, Tensor values, bool accumulate = False, *, int dim = 0) -> Tensor!"
  method: false
  dtypes: [all]
  shape: subscript_written
  decompose: put_by_scatter
  uses: [scatter_, contiguous, copy_, reshape, to, amax, item, bitwise_not, remainder, add]
  examples: *put_examples
  bound: *summed
  oracle: *put
  samples: [*put_rows, *put_elements, *add_points, *put_grid, *put_one_row, *put_past_end, *put_misshapen]

- op: masked_fill
  doc: Takes `value`, a number or a 0-d tensor, where `mask` holds, and `input` elsewhere. The two broadcast together.
  signature: "(Tensor input, Tensor mask, Operand value) -> Tensor"
  compose: filled_under_mask
  uses: [where, item, full]
  examples: &fill_examples
    - {input: [1, 2, 3], mask: [true, false, true], value: 0, result: [0, 2, 0]}
  samples: &fill_samples
    - {input: [m, n], mask: {shape: [m, n], dtype: bool}, value: 2, timed: true}
    - {input: [m, n], mask: {shape: [m, n], dtype: bool, density: 0.01}, value: 2, timed: true}
    - {input: [m, n], mask: {shape: [n], dtype: bool}, value: 2, timed: true}
    - {input: [a, b, c], mask: {shape: [b, 1], dtype: bool}, value: []}
    - {input: [], mask: {shape: [], dtype: bool}, value: 1}
    - {input: [2], mask: {shape: [2], dtype: bool}, value: [2], error: value}
    - {input: [2], mask: {shape: [3], dtype: bool}, value: 1, error: value}
    - {input: [2], mask: [2], value: 1, error: type}

- op: masked_fill_
  doc: Sets the elements of `input` to `value` where `mask`, broadcast to its shape, holds.
  signature: "(Tensor! input, Tensor mask, Operand value) -> Tensor!"
  compose: filled_under_mask_in_place
  uses: [where, item, full]
  examples: *fill_examples
  samples: *fill_samples

- op: masked_select
  doc: A vector of the elements of `input` where `mask` holds, in row-major order. The two broadcast together.
  signature: "(Tensor input, Tensor mask) -> Tensor"
  compose: selected_by_mask
  uses: [masked_select_static, count_nonzero, item]
  examples:
    - {input: [[1, 2], [3, 4]], mask: [false, true], result: [2, 4]}
  samples:
    - {input: [m, n], mask: {shape: [m, n], dtype: bool}, timed: true, large: true}
    - {input: [m, n], mask: {shape: [m, n], dtype: bool, density: 0.01}, timed: true}
    - {input: [n], mask: {shape: [n], dtype: bool, density: 0.99}, timed: true}
    - {input: [a, b, c], mask: {shape: [b, 1], dtype: bool}}
    - {input: [n], mask: {shape: [m, n], dtype: bool}}
    - {input: [], mask: {shape: [], dtype: bool}}
    - {input: [2], mask: {shape: [3], dtype: bool}, error: value}
    - {input: [2], mask: [2], error: type}

- op: masked_select_static
  doc: The first `size` elements of `masked_select`, and zeros if it has fewer. It need not wait for a device.
  signature: "(Tensor input, Tensor mask, *, int size) -> Tensor"
  method: false
  dtypes: [all]
  shape: selected_to_size
  decompose: select_by_scatter
  uses: [scatter_, cumsum, where, sub, minimum, zeros, reshape]
  examples:
    - {input: [1, 2, 3], mask: [true, false, true], size: 3, result: [1, 3, 0]}
  bound: *moved
  oracle: torch.cat([input.masked_select(mask), input.new_zeros(size)])[:size]
  samples:
    - {input: [m, 2*n], mask: {shape: [m, 2*n], dtype: bool}, size: m*n, timed: true}
    - {input: [n], mask: {shape: [n], dtype: bool, density: 0.02}, size: n}
    - {input: [m, n], mask: {shape: [m, n], dtype: bool, density: 0.99}, size: n}
    - {input: [a, 1, c], mask: {shape: [b, 1], dtype: bool}, size: a*b*c}
    - {input: [], mask: {shape: [], dtype: bool}, size: 2}
    - {input: [2], mask: {shape: [2], dtype: bool}, size: -1, error: value}

- op: nonzero
  doc: >-
    The positions of the elements that are not zero, one per row, in row-major order. NaN is not zero. In Python,
    `as_tuple=True` gives the columns instead.
  signature: "(Tensor input) -> Tensor"
  compose: nonzero_positions
  uses: [nonzero_static, count_nonzero, item]
  examples:
    - {input: [[0, 7], [5, 0]], result: [[0, 1], [1, 0]]}
  samples:
    - {input: {shape: [m, n], density: 0.5}, timed: true, large: true}
    - {input: {shape: [n], density: 0.01}, timed: true}
    - {input: {shape: [n], dtype: bool}, timed: true}
    - {input: {shape: [m, 4], dtype: bool, density: 0.99}, timed: true}
    - {input: [a, b, c]}
    - {input: []}

- op: where
  overload: alone
  doc: The columns of `nonzero`, which together index the elements that are not zero. A 0-d tensor counts as a vector.
  signature: "(Tensor condition) -> Tensor[]"
  method: false
  compose: nonzero_columns
  uses: [nonzero, unsqueeze, unbind]
  examples:
    - {condition: [[0, 7], [5, 0]], result: [[0, 1], [1, 0]]}
  samples:
    - {condition: {shape: [m, n], dtype: bool}, timed: true}
    - {condition: {shape: [a, b, c], density: 0.5}}
    - {condition: []}

- op: nonzero_static
  doc: The first `size` rows of `nonzero`, and rows of `fill_value` if it has fewer. It need not wait for a device.
  signature: "(Tensor input, *, int size, int fill_value = -1) -> Tensor"
  dtypes: [bool, integer, floating, complex]
  shape: positions_to_size
  decompose: positions_by_scatter
  uses: [scatter_, cumsum, where, sub, minimum, zeros, reshape, to, arange, floor_divide, remainder, lt, full]
  examples:
    - {input: [[0, 7], [5, 0]], size: 3, result: [[0, 1], [1, 0], [-1, -1]]}
  samples:
    - {input: {shape: [m, 2*n], density: 0.5}, size: m*n, timed: true}
    - {input: {shape: [n], density: 0.02}, size: n}
    - {input: [a, b, c], size: a*b, fill_value: 7}
    - {input: [a, b, c, d], size: a*b*c*d}
    - {input: [], size: 2}
    - {input: [2], size: -1, error: value}

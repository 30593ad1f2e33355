# Ops that copy elements into another arrangement.

- op: cat
  doc: >-
    Joins tensors along `dim`, in their common dtype. Their other sizes must agree, but one of the shape [0] is passed
    over. The result is channels-last if they all are.
  signature: "(Tensor[] tensors, int dim = 0) -> Tensor"
  aliases: [concat]
  dtypes: [all]
  shape: concatenation
  decompose: cat_by_copies
  uses: [copy_]
  examples:
    - {tensors: [[[1, 2]], [[3, 4], [5, 6]]], result: [[1, 2], [3, 4], [5, 6]]}
    - {tensors: [[[1], [2]], [[3], [4]]], dim: 1, result: [[1, 3], [2, 4]]}
  bound: {ulp: 0, reason: Elements are only moved.}
  samples:
    - {tensors: [[m, n], [2*m, n]], dim: 0, extent: [3*m, n], timed: true, large: true}
    - {tensors: [[m, n], [m, 2*n], [m, n]], dim: 1, extent: [m, 4*n], timed: true}
    - {tensors: [[m, 3], [m, 1]], dim: -1, extent: [m, 4], timed: true}
    - {tensors: [[n], [n], [n], [n], [n], [n], [n], [n]], dim: 0, extent: [8*n], timed: true}
    - {tensors: [[a, b, c], [a, d, c]], dim: 1}
    - {tensors: [[a, 3, b, c], [a, 2, b, c]], dim: 1}
    - {tensors: [[0], [m, n], [m, 0]], dim: 1}
    - {tensors: [[n]]}
    - {tensors: [{shape: [n], dtype: int8}, [m], {shape: [2], dtype: bool}]}
    - {tensors: [[2, 3], [2, 2]], error: value}
    - {tensors: [[2, 3], [3]], error: value}
    - {tensors: [[], []], error: value}
    - {tensors: [], error: value}
    - {tensors: [[2], [2]], dim: 1, error: index}

- op: stack
  doc: Joins tensors of one shape along a new dimension `dim`, in their common dtype.
  signature: "(Tensor[] tensors, int dim = 0) -> Tensor"
  dtypes: [all]
  shape: stacking
  decompose: stack_by_copies
  uses: [copy_]
  examples:
    - {tensors: [[1, 2], [3, 4]], dim: 1, result: [[1, 3], [2, 4]]}
  bound: {ulp: 0, reason: Elements are only moved.}
  samples:
    - {tensors: [[m, n], [m, n]], dim: 0, extent: [2, m, n], timed: true}
    - {tensors: [[m, n], [m, n], [m, n], [m, n]], dim: 1, extent: [m, 4, n], timed: true}
    - {tensors: [[m, n], [m, n], [m, n]], dim: -1, extent: [m, n, 3], timed: true, large: true}
    - {tensors: [[n], [n], [n], [n], [n], [n], [n], [n], [n]], dim: 1, extent: [9*n]}
    - {tensors: [[], []]}
    - {tensors: [[n], {shape: [n], dtype: int16}], dim: 1}
    - {tensors: [[2], [3]], error: value}
    - {tensors: [], error: value}
    - {tensors: [[2]], dim: 2, error: index}

- op: flip
  doc: A copy with the order reversed along each of `dims`.
  signature: "(Tensor input, int[1] dims) -> Tensor"
  compose: flipped
  uses: [copy_]
  examples:
    - {input: [[1, 2], [3, 4]], dims: [1], result: [[2, 1], [4, 3]]}
  samples:
    - {input: [m, n], dims: [0], timed: true}
    - {input: [m, n], dims: [1], timed: true}
    - {input: [m, 3], dims: [1], timed: true}
    - {input: [a, b, c], dims: [0, -1]}
    - {input: [], dims: [0]}
    - {input: [2, 3], dims: [0, -2], error: value}
    - {input: [2], dims: [1], error: index}

- op: roll
  doc: >-
    Moves the elements on by `shifts` along `dims`; those that pass the end come back at the start. With no `dims`, it
    rolls the flattened tensor.
  signature: "(Tensor input, int[1] shifts, int[1] dims = []) -> Tensor"
  compose: rolled
  uses: [reshape, copy_]
  examples:
    - {input: [[1, 2], [3, 4]], shifts: 1, result: [[4, 1], [2, 3]]}
    - {input: [[1, 2, 3], [4, 5, 6]], shifts: [1, -1], dims: [0, 1], result: [[5, 6, 4], [2, 3, 1]]}
  samples:
    - {input: [m, n], shifts: [3], dims: [], timed: true}
    - {input: [m, n], shifts: [1], dims: [0], timed: true}
    - {input: [m, n], shifts: [-3], dims: [1], timed: true}
    - {input: [m, 4], shifts: [1], dims: [1], timed: true}
    - {input: [a, b, c], shifts: [2, -7], dims: [1, 2]}
    - {input: [m, n], shifts: [1, 2], dims: [0, -2]}
    - {input: [], shifts: [1]}
    - {input: [2, 3], shifts: [1, 1], error: value}
    - {input: [2], shifts: [1], dims: [1], error: index}

- op: tile
  doc: Repeats the whole tensor `dims` times along each dimension. The shorter of `dims` and the shape gains leading ones.
  signature: "(Tensor input, int[1] dims) -> Tensor"
  compose: tiled
  uses: [cat, copy_]
  examples:
    - {input: [1, 2], dims: [2, 2], result: [[1, 2, 1, 2], [1, 2, 1, 2]]}
  samples:
    - {input: [m, n], dims: [2, 2], extent: [2*m, 2*n], timed: true}
    - {input: [m, 3], dims: [1, 2], extent: [m, 6], timed: true}
    - {input: [a, b, c], dims: [3]}
    - {input: [m, 2, 2], dims: [2, 3, 2, 1]}
    - {input: [n], dims: [m, 1], extent: [m, n]}
    - {input: [], dims: [n]}
    - {input: [2], dims: [-1], error: value}

- op: batch_to_space_nd
  doc: >-
    Interleaves blocks of the first dimension into the last ones, of which each grows by its factor in `block_shape`,
    and then loses its pair of `crops` at its start and its end. One factor stands for all. `crops` is a flat list, or in
    Python also a list of pairs.
  signature: "(Tensor input, int[1] block_shape, int[2] crops) -> Tensor"
  compose: batch_in_space
  uses: [copy_]
  examples:
    - {input: [[[[1]]], [[[2]]], [[[3]]], [[[4]]]], block_shape: [2, 2], crops: [0, 0, 0, 0], result: [[[[1, 2], [3, 4]]]]}
    - {input: [[1, 3], [2, 4]], block_shape: 2, crops: [1, 0], result: [[2, 3, 4]]}
  oracle:
    call: batch_to_space(input, block_shape, crops)
    timed: >-
      input.unflatten(0, (2, 2, -1)).permute(2, 3, 4, 0, 5, 1).flatten(4).flatten(2, 3)[..., crops[0]:, crops[2]:]
      .contiguous()
  samples:
    - {input: [4, c, h, w], block_shape: [2, 2], crops: [0, 0, 0, 0], timed: true}
    - {input: [4, c, h, w], block_shape: [2, 2], crops: [1, 0, 1, 0], timed: true}
    - {input: [6*n, 2*h, w], block_shape: [2, 3], crops: [1, 2, 1, 1]}
    - {input: [5*n, c, w], block_shape: [5], crops: [1, 2]}
    - {input: [8, a, b, c], block_shape: [2], crops: [0, 1, 1, 0, 0, 0]}
    - {input: [3, 2, 2], block_shape: [2, 2], crops: [0, 0, 0, 0], error: value}
    - {input: [2, 2], block_shape: [2], crops: [3, 2], error: value}
    - {input: [2, 2], block_shape: [2], crops: [0, 0, 0], error: value}

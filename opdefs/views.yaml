# Ops that give another view of their input's memory. They work on every device.

- op: reshape
  doc: Gives the elements another shape, in which one size may be -1. It copies only if no strides can express that.
  signature: "(Tensor input, int[1] shape) -> Tensor"
  view: reshaped
  uses: [contiguous]
  examples:
    - {input: [[1, 2, 3], [4, 5, 6]], shape: [-1, 2], result: [[1, 2], [3, 4], [5, 6]]}
  samples:
    - {input: [m, n], shape: [n, m]}
    - {input: [a, b, c], shape: [a*b, -1]}
    - {input: [2*m, n], shape: [m, 1, 2, n]}
    - {input: [], shape: [1, 1]}
    - {input: [2, 3], shape: [4, -1], error: value}

- op: flatten
  doc: Merges the dimensions from `start_dim` to `end_dim` into one, as `reshape` would.
  signature: "(Tensor input, int start_dim = 0, int end_dim = -1) -> Tensor"
  view: flattened
  uses: [reshape]
  examples:
    - {input: [[1, 2], [3, 4]], result: [1, 2, 3, 4]}
  samples:
    - {input: [m, n]}
    - {input: [a, b, c, d], start_dim: 1, end_dim: 2}
    - {input: []}
    - {input: [2, 3], start_dim: 2, error: index}

- op: squeeze
  doc: Removes dimensions of size 1, or only those among `dim`.
  signature: "(Tensor input, int[1]? dim = None) -> Tensor"
  view: squeezed
  examples:
    - {input: [[1], [2]], result: [1, 2]}
  oracle: torch.squeeze(input) if dim is None else torch.squeeze(input, dim)
  samples:
    - {input: [m, 1, n]}
    - {input: [1, n, 1], dim: [0, 1]}
    - {input: []}

- op: unsqueeze
  doc: Inserts a dimension of size 1.
  signature: "(Tensor input, int dim) -> Tensor"
  view: unsqueezed
  examples:
    - {input: [1, 2], dim: -1, result: [[1], [2]]}
  samples:
    - {input: [m, n], dim: 1}
    - {input: [], dim: 0}
    - {input: [2], dim: 2, error: index}

- op: permute
  doc: Puts the dimensions in the order `dims`.
  signature: "(Tensor input, int[1] dims) -> Tensor"
  view: permuted
  examples:
    - {input: [[1, 2, 3]], dims: [1, 0], result: [[1], [2], [3]]}
  oracle: input.permute(dims)
  samples:
    - {input: [a, b, c], dims: [2, 0, 1]}
    - {input: [m, n], dims: [-1, 0]}
    - {input: [], dims: []}
    - {input: [2, 3], dims: [0, 0], error: value}

- op: transpose
  doc: Swaps two dimensions.
  signature: "(Tensor input, int dim0, int dim1) -> Tensor"
  aliases: [swapaxes]
  view: transposed
  examples:
    - {input: [[1, 2], [3, 4]], dim0: 0, dim1: 1, result: [[1, 3], [2, 4]]}
  samples:
    - {input: [m, n], dim0: 0, dim1: 1}
    - {input: [a, b, c], dim0: -1, dim1: 0}
    - {input: [], dim0: 0, dim1: -1}

- op: broadcast_to
  doc: Repeats dimensions of size 1, and adds leading ones, without copying. A size of -1 keeps the input's.
  signature: "(Tensor input, int[1] size) -> Tensor"
  view: broadcast
  examples:
    - {input: [1, 2], size: [2, -1], result: [[1, 2], [1, 2]]}
  oracle: input.broadcast_to(size)
  samples:
    - {input: [1, n], size: [m, n]}
    - {input: [m, 1], size: [b, -1, n]}
    - {input: [], size: [n]}
    - {input: [2], size: [3], error: value}

- op: narrow
  doc: Keeps `length` positions along `dim`, from `start`.
  signature: "(Tensor input, int dim, int start, int length) -> Tensor"
  view: narrowed
  examples:
    - {input: [1, 2, 3, 4], dim: 0, start: -3, length: 2, result: [2, 3]}
  samples:
    - {input: [m, 2*n], dim: 1, start: 1, length: n}
    - {input: [3*n], dim: 0, start: -2*n, length: n}
    - {input: [3], dim: 0, start: 2, length: 2, error: value}

- op: select
  doc: Keeps one position along `dim`, and drops that dimension.
  signature: "(Tensor input, int dim, int index) -> Tensor"
  view: selected
  examples:
    - {input: [[1, 2], [3, 4]], dim: 1, index: -1, result: [2, 4]}
  samples:
    - {input: [m, n], dim: 1, index: 0}
    - {input: [4*n], dim: 0, index: -2}
    - {input: [3], dim: 0, index: 3, error: index}

- op: slice
  doc: Python's `start:end:step` along `dim`. The step may be negative.
  signature: "(Tensor input, int dim = 0, int? start = None, int? end = None, int step = 1) -> Tensor"
  view: sliced
  examples:
    - {input: [1, 2, 3, 4, 5], start: 1, step: 2, result: [2, 4]}
    - {input: [1, 2, 3], step: -1, result: [3, 2, 1]}
  oracle:
    call: input[(slice(None),) * range(input.ndim)[dim] + (slice(start, end, step),)]
    timed: input[start:end:step]
  samples:
    - {input: [m, n], start: 1}
    - {input: [m, 2*n], dim: 1, start: 1, end: n, step: 2}
    - {input: [n], end: -1}
    - {input: [3], step: 0, error: value}

- op: diagonal
  doc: Replaces `dim1` and `dim2` with a last dimension that runs along their diagonal, or one `offset` above it.
  signature: "(Tensor input, int offset = 0, int dim1 = 0, int dim2 = 1) -> Tensor"
  view: diagonal_of
  examples:
    - {input: [[1, 2, 3], [4, 5, 6]], offset: 1, result: [2, 6]}
  samples:
    - {input: [m, n]}
    - {input: [a, b, c], offset: 1, dim1: 2, dim2: 0}
    - {input: [2, 2], dim1: 1, error: value}

- op: split
  doc: Cuts along `dim` into pieces of one size; the last may be smaller.
  signature: "(Tensor tensor, int split_size_or_sections, int dim = 0) -> Tensor[]"
  view: split_evenly
  examples:
    - {tensor: [1, 2, 3], split_size_or_sections: 2, result: [[1, 2], [3]]}
  samples:
    - {tensor: [3*m, n], split_size_or_sections: m}
    - {tensor: [m, 5*n], split_size_or_sections: 2*n, dim: 1}

- op: split
  overload: sections
  doc: Cuts along `dim` into pieces of the given sizes.
  signature: "(Tensor tensor, int[] split_size_or_sections, int dim = 0) -> Tensor[]"
  view: split_by_sizes
  examples:
    - {tensor: [1, 2, 3], split_size_or_sections: [1, 2], result: [[1], [2, 3]]}
  samples:
    - {tensor: [3*m, n], split_size_or_sections: [m, 2*m]}
    - {tensor: [m, 2*n], split_size_or_sections: [n, 0, n], dim: -1}
    - {tensor: [3], split_size_or_sections: [1, 1], error: value}

- op: chunk
  doc: Cuts along `dim` into at most `chunks` pieces of one size; the last may be smaller.
  signature: "(Tensor input, int chunks, int dim = 0) -> Tensor[]"
  view: chunked
  examples:
    - {input: [1, 2, 3, 4, 5], chunks: 2, result: [[1, 2, 3], [4, 5]]}
  samples:
    - {input: [m, n], chunks: 3}
    - {input: [a, b, c], chunks: 4, dim: -1}
    - {input: [3], chunks: 0, error: value}

- op: unbind
  doc: Gives every position along `dim`, without that dimension.
  signature: "(Tensor input, int dim = 0) -> Tensor[]"
  view: unbound
  examples:
    - {input: [[1, 2], [3, 4]], dim: 1, result: [[1, 3], [2, 4]]}
  samples:
    - {input: [3, n]}
    - {input: [m, 2, n], dim: 1}
    - {input: [], error: index}

- op: real
  doc: The real parts of a complex tensor; any other tensor itself.
  signature: "(Tensor input) -> Tensor"
  view: real_parts
  method: false
  examples:
    - {input: [1.5, -2.0], result: [1.5, -2.0]}
  samples:
    - {input: [m, n]}
    - {input: [a, b, c]}
    - {input: [n]}
    - {input: []}

- op: imag
  doc: The imaginary parts of a complex tensor.
  signature: "(Tensor input) -> Tensor"
  view: imaginary_parts
  method: false
  samples:
    - {input: [m, n]}
    - {input: [a, b, c]}
    - {input: [n]}
    - {input: []}

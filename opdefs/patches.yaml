# Between images and the columns that hold their sliding windows.

- op: unfold
  doc: >-
    Each window of the images `[batch, channels, height, width]` as a column of the result,
    `[batch, channels * cells of a window, windows]`. Padding is zeros, and the batch may be left out.
  signature: "(Tensor input, int[2] kernel_size, int[2] dilation = 1, int[2] padding = 0, int[2] stride = 1) -> Tensor"
  dtypes: [bool, integer, floating, complex]
  shape: unfolded
  decompose: unfold_by_copy
  uses: [full, copy_]
  method: false
  examples:
    - {input: [[[1, 2, 3], [4, 5, 6]]], kernel_size: 2, result: [[1, 2], [2, 3], [4, 5], [5, 6]]}
  bound: {ulp: 0, reason: It only moves elements.}
  oracle:
    call: pools.unfold(input, kernel_size, dilation, padding, stride)
    timed: F.unfold(input, kernel_size, dilation, padding, stride)
  samples:
    - {input: [n, c, 2*h, 2*w], kernel_size: [3, 3], padding: [1, 1], extent: [9*n, c, 2*h, 2*w], timed: true}
    - {input: [n, 3, 2*h, 2*w], kernel_size: [2, 2], stride: [2, 2], timed: true}
    - {input: [c, 3*h, 2*w], kernel_size: [2, 3], dilation: [2, 1], padding: [0, 4], stride: [1, 3]}
    - {input: [n, c, 2, w], kernel_size: [3, 2], dilation: [4, 1], padding: [5, 1], stride: [2, 1]}
    - {input: [1, 2, 2], kernel_size: [3, 3], error: value}
    - {input: [2, 2], kernel_size: [1, 1], error: value}

- op: fold
  doc: >-
    Adds each column of `[batch, channels * cells of a window, windows]` to its window of images of `output_size`: the
    transpose of `unfold`. The batch may be left out.
  signature: >-
    (Tensor input, int[2] output_size, int[2] kernel_size, int[2] dilation = 1, int[2] padding = 0, int[2] stride = 1) -> Tensor
  dtypes: [bool, floating, complex]
  shape: folded
  decompose: fold_by_taps
  uses: [zeros, add]
  method: false
  examples:
    - {input: [[1.0, 2.0], [3.0, 4.0]], output_size: [1, 3], kernel_size: [1, 2], result: [[[1.0, 5.0, 4.0]]]}
  bound: {terms: true, reason: Terms of opposite signs cancel.}
  oracle:
    call: pools.fold(input, output_size, kernel_size, dilation, padding, stride)
    timed: F.fold(input, output_size, kernel_size, dilation, padding, stride)
  samples:
    - {input: [n, 9*c, h*w], output_size: [h, w], kernel_size: [3, 3], padding: [1, 1], timed: true}
    - {input: [n, 12, h*w], output_size: [2*h, 2*w], kernel_size: [2, 2], stride: [2, 2], timed: true}
    - {input: [6*c, h*w], output_size: [h, 3*w], kernel_size: [3, 2], dilation: [2, 1], padding: [2, 0], stride: [1, 3]}
    - {input: [3, 4], output_size: [3, 3], kernel_size: [2, 2], error: value}
    - {input: [4, 5], output_size: [3, 3], kernel_size: [2, 2], error: value}

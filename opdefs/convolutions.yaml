# Convolutions and their transposes. The ops of each rank are composites over `convolution`.

- op: convolution
  doc: >-
    Slides each filter of `weight`, of the shape [output channels, input channels / groups, *kernel], over the last one to
    three dimensions of `input`, which is [batch, channels, *sizes] or has no batch. Padding is zeros; `same` pads for
    ceil(size / stride) results instead, with the odd cell at the end. If `transposed`, `weight` is [input channels, output
    channels / groups, *kernel], each input cell adds its filters to the result, and `same` gives size * stride cells. The
    result keeps the input's order of strides, so channels-last stays channels-last.
  signature: >-
    (Tensor input, Tensor weight, Tensor? bias = None, int[1] stride = 1, int[1] padding = 0, int[1] dilation = 1,
    bool transposed = False, int[1] output_padding = 0, int groups = 1, bool same = False) -> Tensor
  dtypes: [floating]
  shape: convolved_shape
  decompose: convolution_by_matmul
  uses: [reshape, transpose, select, narrow, slice, matmul, add, copy_]
  method: false
  examples:
    - {input: [[1.0, 2.0, 3.0]], weight: [[[1.0, 10.0]]], same: true, result: [[21.0, 32.0, 3.0]]}
  bound: &terms {terms: true, reason: Terms of opposite signs cancel.}
  oracle: convolve(input, weight, bias, stride, padding, dilation, groups, transposed, output_padding, same)
  samples:
    - {input: [b, c, h, w], weight: [n, c, 3, 3], bias: [n], padding: 1, extent: [b, n, h, w], channels_last: [input, weight]}
    - {input: [b, 3*c, w], weight: [3*n, c, k], stride: 2, dilation: 3, groups: 3, same: true, extent: [b, 3*n, w]}
    - {input: [b, 19, h, w], weight: [19, 1, 3, 2], bias: [19], groups: 19, same: true, channels_last: [input]}
    - {input: [b, c, h, w], weight: [n, c, 1, 1], bias: [n], extent: [b, n, h, w], channels_last: [input]}
    - {input: [c, d, h, w], weight: [n, c, 2, 3, 2], stride: [1, 2, 3], same: true, extent: [n, d, h, w]}
    - {input: [b, 2*c, h, w], weight: [2*c, n, 3, 2], bias: [2*n], stride: [2, 3], dilation: [1, 2], transposed: true, groups: 2, extent: [b, 12*n, h, w], channels_last: [input]}
    - {input: [b, 9, w], weight: [9, 1, 4], stride: 2, transposed: true, groups: 9, same: true, channels_last: [input]}
    - {input: [1, 16, 34, 34], weight: [32, 16, 3, 3], bias: [32], channels_last: [input]}  # enough for a vendor's library
    - {input: [1, 1, 2, 2, 2, 2], weight: [1, 1, 1, 1, 1, 1], error: value}
    - {input: [1, 1, 4], weight: [1, 1, 3], output_padding: 1, stride: 2, error: value}
    - {input: [1, 1, 4], weight: [1, 1, 3], dilation: 9223372036854775807, error: value}

- op: conv1d
  doc: The `convolution` over one dimension.
  signature: >-
    (Tensor input, Tensor weight, Tensor? bias = None, int[1] stride = 1, int[1] padding = 0,
    int[1] dilation = 1, int groups = 1) -> Tensor
  compose: convolution_1d
  uses: [convolution]
  method: false
  examples:
    - {input: [[[1.0, 2.0, 3.0]]], weight: [[[1.0, -1.0]]], bias: [0.5], result: [[[-0.5, -0.5]]]}
  bound: *terms
  oracle:
    call: convolve(input, weight, bias, stride, padding, dilation, groups)
    timed: F.conv1d(input, weight, bias, stride, padding, dilation, groups)
  samples:
    - {input: [b, c, w], weight: [n, c, 3], bias: [n], padding: 1, extent: [b, n, w], cost: [16*b, c, w, n], timed: true}
    - {input: [2*c, 7*w], weight: [2*n, c, 4], stride: 3, dilation: 2, groups: 2, extent: [6*n, w], cost: [16*c, w, n]}
    - {input: [1, 2, 3], weight: [1, 2, 4], error: value}

- op: conv1d
  overload: padding
  doc: Likewise with no padding, or with that which gives ceil(size / stride) cells.
  signature: >-
    (Tensor input, Tensor weight, Tensor? bias = None, int[1] stride = 1, Choice[valid|same] padding = valid,
    int[1] dilation = 1, int groups = 1) -> Tensor
  compose: convolution_1d
  uses: [convolution]
  method: false
  examples:
    - {input: [[1.0, 2.0, 3.0]], weight: [[[1.0, 10.0]]], stride: 2, padding: same, result: [[21.0, 3.0]]}
  bound: *terms
  oracle: convolve(input, weight, bias, stride, padding, dilation, groups)
  samples:
    - {input: [b, c, 4*w], weight: [n, c, 4], padding: same, extent: [b, n, 4*w], cost: [16*b, c, w, n]}

- op: conv2d
  doc: The `convolution` over two dimensions.
  signature: >-
    (Tensor input, Tensor weight, Tensor? bias = None, int[2] stride = 1, int[2] padding = 0,
    int[2] dilation = 1, int groups = 1) -> Tensor
  compose: convolution_2d
  uses: [convolution]
  method: false
  examples:
    - {input: [[[1.0, 2.0], [3.0, 4.0]]], weight: [[[[1.0, 1.0]]]], result: [[[3.0], [7.0]]]}
  bound: *terms
  oracle:
    call: convolve(input, weight, bias, stride, padding, dilation, groups)
    timed: F.conv2d(input, weight, bias, stride, padding, dilation, groups)
  samples:
    - {input: [b, c, h, w], weight: [n, c, 3, 3], bias: [n], padding: 1, extent: [b, n, h, w], cost: [16*b, c, h, w, n], timed: true, channels_last: [input]}
    - {input: [b, 32, h, w], weight: [32, 1, 3, 3], stride: 2, padding: 1, groups: 32, cost: [288*b, h, w], timed: true, channels_last: [input]}
    - {input: [1, 3, 4, 4], weight: [2, 2, 1, 1], error: value}
    - {input: [1, 2, 4, 4], weight: [2, 2, 1, 1], bias: [3], error: value}
    - {input: [1, 2, 4], weight: [2, 2, 1], error: value}

- op: conv2d
  overload: padding
  doc: Likewise with no padding, or with that which gives ceil(size / stride) cells.
  signature: >-
    (Tensor input, Tensor weight, Tensor? bias = None, int[2] stride = 1, Choice[valid|same] padding = valid,
    int[2] dilation = 1, int groups = 1) -> Tensor
  compose: convolution_2d
  uses: [convolution]
  method: false
  examples:
    - {input: [[[1.0, 2.0], [3.0, 4.0]]], weight: [[[[1.0, 1.0]]]], padding: same, result: [[[3.0, 2.0], [7.0, 4.0]]]}
  bound: *terms
  oracle: convolve(input, weight, bias, stride, padding, dilation, groups)
  samples:
    - {input: [b, c, 3*h, 2*w], weight: [n, c, 3, 2], stride: 2, padding: same, extent: [b, n, 2*h, w], cost: [16*b, c, h, w, n]}

- op: conv3d
  doc: The `convolution` over three dimensions.
  signature: >-
    (Tensor input, Tensor weight, Tensor? bias = None, int[3] stride = 1, int[3] padding = 0,
    int[3] dilation = 1, int groups = 1) -> Tensor
  compose: convolution_3d
  uses: [convolution]
  method: false
  examples:
    - {input: [[[[1.0]], [[2.0]]]], weight: [[[[[1.0]], [[10.0]]]]], result: [[[[21.0]]]]}
  bound: *terms
  oracle:
    call: convolve(input, weight, bias, stride, padding, dilation, groups)
    timed: F.conv3d(input, weight, bias, stride, padding, dilation, groups)
  samples:
    - {input: [b, c, d, h, w], weight: [n, c, 3, 3, 3], bias: [n], padding: 1, extent: [b, n, d, h, w], cost: [32*b, c, d, h, w, n], timed: true, channels_last: [input]}

- op: conv3d
  overload: padding
  doc: Likewise with no padding, or with that which gives ceil(size / stride) cells.
  signature: >-
    (Tensor input, Tensor weight, Tensor? bias = None, int[3] stride = 1, Choice[valid|same] padding = valid,
    int[3] dilation = 1, int groups = 1) -> Tensor
  compose: convolution_3d
  uses: [convolution]
  method: false
  examples:
    - {input: [[[[1.0]], [[2.0]]]], weight: [[[[[1.0]], [[10.0]]]]], padding: same, result: [[[[21.0]], [[2.0]]]]}
  bound: *terms
  oracle: convolve(input, weight, bias, stride, padding, dilation, groups)
  samples:
    - {input: [c, 2*d, h, 3*w], weight: [n, c, 2, 1, 2], dilation: 2, padding: same, extent: [n, 2*d, h, 3*w], cost: [16*c, d, h, w, n]}

- op: conv_transpose1d
  doc: The transposed `convolution` over one dimension.
  signature: >-
    (Tensor input, Tensor weight, Tensor? bias = None, int[1] stride = 1, int[1] padding = 0,
    int[1] output_padding = 0, int groups = 1, int[1] dilation = 1) -> Tensor
  compose: convolution_1d
  uses: [convolution]
  method: false
  examples:
    - {input: [[1.0, 2.0]], weight: [[[1.0, 10.0, 100.0]]], stride: 2, result: [[1.0, 10.0, 102.0, 20.0, 200.0]]}
  bound: *terms
  samples:
    - {input: [b, c, w], weight: [c, n, 5], bias: [n], stride: 3, padding: 2, output_padding: 1, extent: [b, n, 3*w], cost: [16*b, c, w, n], timed: true}
    - {input: [1, 1, 2], weight: [1, 1, 2], stride: 2, output_padding: 2, error: value}
    - {input: [1, 1, 2], weight: [1, 1, 2], padding: 2, error: value}

- op: conv_transpose1d
  overload: padding
  doc: Likewise with no padding, or with that which gives size * stride cells.
  signature: >-
    (Tensor input, Tensor weight, Tensor? bias = None, int[1] stride = 1, Choice[valid|same] padding = valid,
    int[1] output_padding = 0, int groups = 1, int[1] dilation = 1) -> Tensor
  compose: convolution_1d
  uses: [convolution]
  method: false
  examples:
    - {input: [[1.0, 2.0]], weight: [[[1.0, 10.0, 100.0]]], stride: 2, padding: same, result: [[1.0, 10.0, 102.0, 20.0]]}
  bound: *terms
  oracle: convolve(input, weight, bias, stride, padding, dilation, groups, True, output_padding)
  samples:
    - {input: [b, c, w], weight: [c, n, 2], stride: 3, padding: same, extent: [b, n, 3*w], cost: [16*b, c, w, n]}

- op: conv_transpose2d
  doc: The transposed `convolution` over two dimensions.
  signature: >-
    (Tensor input, Tensor weight, Tensor? bias = None, int[2] stride = 1, int[2] padding = 0,
    int[2] output_padding = 0, int groups = 1, int[2] dilation = 1) -> Tensor
  compose: convolution_2d
  uses: [convolution]
  method: false
  examples:
    - {input: [[[1.0, 2.0]]], weight: [[[[1.0], [10.0]]]], result: [[[1.0, 2.0], [10.0, 20.0]]]}
  bound: *terms
  samples:
    - {input: [b, c, h, w], weight: [c, n, 4, 4], bias: [n], stride: 2, padding: 1, extent: [b, 4*n, h, w], cost: [16*b, c, h, w, n], timed: true, channels_last: [input]}
    - {input: [1, 2, 2, 2], weight: [3, 1, 2, 2], error: value}

- op: conv_transpose2d
  overload: padding
  doc: Likewise with no padding, or with that which gives size * stride cells.
  signature: >-
    (Tensor input, Tensor weight, Tensor? bias = None, int[2] stride = 1, Choice[valid|same] padding = valid,
    int[2] output_padding = 0, int groups = 1, int[2] dilation = 1) -> Tensor
  compose: convolution_2d
  uses: [convolution]
  method: false
  examples:
    - {input: [[[1.0, 2.0]]], weight: [[[[1.0, 10.0]]]], padding: same, result: [[[1.0, 12.0]]]}
  bound: *terms
  oracle: convolve(input, weight, bias, stride, padding, dilation, groups, True, output_padding)
  samples:
    - {input: [c, h, w], weight: [c, n, 3, 4], stride: 2, padding: same, extent: [4*n, h, w], cost: [16*c, h, w, n]}

- op: conv_transpose3d
  doc: The transposed `convolution` over three dimensions.
  signature: >-
    (Tensor input, Tensor weight, Tensor? bias = None, int[3] stride = 1, int[3] padding = 0,
    int[3] output_padding = 0, int groups = 1, int[3] dilation = 1) -> Tensor
  compose: convolution_3d
  uses: [convolution]
  method: false
  examples:
    - {input: [[[[2.0]]]], weight: [[[[[1.0]], [[10.0]]]]], result: [[[[2.0]], [[20.0]]]]}
  bound: *terms
  samples:
    - {input: [b, c, d, h, w], weight: [c, n, 2, 2, 2], bias: [n], stride: 2, extent: [b, 8*n, d, h, w], cost: [32*b, c, d, h, w, n], timed: true, channels_last: [input]}

- op: conv_transpose3d
  overload: padding
  doc: Likewise with no padding, or with that which gives size * stride cells.
  signature: >-
    (Tensor input, Tensor weight, Tensor? bias = None, int[3] stride = 1, Choice[valid|same] padding = valid,
    int[3] output_padding = 0, int groups = 1, int[3] dilation = 1) -> Tensor
  compose: convolution_3d
  uses: [convolution]
  method: false
  examples:
    - {input: [[[[2.0]]]], weight: [[[[[1.0]], [[10.0]]]]], padding: same, result: [[[[2.0]]]]}
  bound: *terms
  oracle: convolve(input, weight, bias, stride, padding, dilation, groups, True, output_padding)
  samples:
    - {input: [c, d, h, w], weight: [c, n, 3, 1, 2], stride: [2, 1, 1], padding: same, extent: [2*n, d, h, w], cost: [16*c, d, h, w, n]}

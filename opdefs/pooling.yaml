# The pools of `[batch, channels, ...]`, where the batch may be left out. They call the general ones of pooling_nd.yaml.

- op: max_pool1d
  doc: The `max_pool` of `[batch, channels, length]`.
  signature: >-
    (Tensor input, int[1] kernel_size, int[1]? stride = None, int[1] padding = 0, int[1] dilation = 1, bool ceil_mode = False)
    -> Tensor
  compose: max_pooled
  uses: [max_pool]
  method: false
  examples:
    - {input: [[1, 5, 4, 2]], kernel_size: [2], result: [[5, 4]]}
  bound: &a_cell {ulp: 0, either_zero: true, reason: The result is one of the cells.}
  oracle:
    call: pools.max_pool(1, input, kernel_size, stride, padding, dilation, ceil_mode)
    timed: torch.max_pool1d(input, kernel_size, stride, padding)
  samples:
    - {input: [n, 4*c, 4*w], kernel_size: [2], stride: [2], channels_last: [input], timed: true}
    - {input: [2, 8*w], kernel_size: [3], stride: [1], padding: [1], timed: true}
    - {input: [4], kernel_size: [2], error: value}

- op: max_pool1d
  overload: padding
  doc: With the padding `valid`, which is none, or `same`, which gives ceil(size / stride) windows.
  signature: >-
    (Tensor input, int[1] kernel_size, int[1]? stride = None, Choice[valid|same] padding = valid, int[1] dilation = 1, bool
    ceil_mode = False) -> Tensor
  compose: max_pooled
  uses: [max_pool]
  method: false
  examples:
    - {input: [[1, 5, 4]], kernel_size: [2], padding: same, result: [[5, 4]]}
  bound: *a_cell
  oracle:
    call: pools.max_pool(1, input, kernel_size, stride, padding, dilation, ceil_mode)
    timed: torch.max_pool1d(input, kernel_size, stride, 1)
  samples:
    - {input: [n, 4*c, 4*w], kernel_size: [3], stride: [1], padding: same, channels_last: [input], timed: true}

- op: max_pool1d
  overload: return_indices
  doc: With `return_indices`, the values and indices of `max_pool_with_indices`.
  signature: >-
    (Tensor input, int[1] kernel_size, int[1]? stride = None, int[1] padding = 0, int[1] dilation = 1, bool ceil_mode = False,
    bool return_indices = False) -> Tensor[1]
  compose: max_pooled_and_indices
  uses: [max_pool, max_pool_with_indices]
  method: false
  examples:
    - {input: [[1, 5, 4, 2]], kernel_size: [2], return_indices: true, result: [[[5, 4]], [[1, 2]]]}
  bound: *a_cell
  oracle:
    call: pools.max_pool(1, input, kernel_size, stride, padding, dilation, ceil_mode, return_indices)
    timed: F.max_pool1d_with_indices(input, kernel_size, stride, padding)
  samples:
    - {input: [n, 4*c, 4*w], kernel_size: [2], stride: [2], return_indices: true, channels_last: [input], timed: true}

- op: max_pool1d
  overload: padding_and_return_indices
  doc: With both.
  signature: >-
    (Tensor input, int[1] kernel_size, int[1]? stride = None, Choice[valid|same] padding = valid, int[1] dilation = 1, bool
    ceil_mode = False, bool return_indices = False) -> Tensor[1]
  compose: max_pooled_and_indices
  uses: [max_pool, max_pool_with_indices]
  method: false
  examples:
    - {input: [[1, 5, 4]], kernel_size: [2], padding: same, return_indices: true,
       result: [[[5, 4]], [[1, 2]]]}
  bound: *a_cell
  oracle:
    call: pools.max_pool(1, input, kernel_size, stride, padding, dilation, ceil_mode, return_indices)
    timed: F.max_pool1d_with_indices(input, kernel_size, stride, 1)
  samples:
    - {input: [n, 4*c, 4*w], kernel_size: [3], stride: [1], padding: same, return_indices: true}

- op: max_pool2d
  doc: The `max_pool` of `[batch, channels, height, width]`.
  signature: >-
    (Tensor input, int[2] kernel_size, int[2]? stride = None, int[2] padding = 0, int[2] dilation = 1, bool ceil_mode = False)
    -> Tensor
  compose: max_pooled
  uses: [max_pool]
  method: false
  examples:
    - {input: [[[1, 5, 4, 2]]], kernel_size: [1, 2], result: [[[5, 4]]]}
  bound: *a_cell
  oracle:
    call: pools.max_pool(2, input, kernel_size, stride, padding, dilation, ceil_mode)
    timed: torch.max_pool2d(input, kernel_size, stride, padding)
  samples:
    - {input: [n, 2*c, 2*h, 2*w], kernel_size: [3, 3], stride: [2, 2], padding: [1, 1], channels_last: [input], timed: true}
    - {input: [n, 2*c, 2*h, 2*w], kernel_size: [2, 2], stride: [2, 2], channels_last: [input], timed: true}
    - {input: [4, 4], kernel_size: [2], error: value}

- op: max_pool2d
  overload: padding
  doc: With the padding `valid`, which is none, or `same`, which gives ceil(size / stride) windows.
  signature: >-
    (Tensor input, int[2] kernel_size, int[2]? stride = None, Choice[valid|same] padding = valid, int[2] dilation = 1, bool
    ceil_mode = False) -> Tensor
  compose: max_pooled
  uses: [max_pool]
  method: false
  examples:
    - {input: [[[1, 5, 4]]], kernel_size: [1, 2], padding: same, result: [[[5, 4]]]}
  bound: *a_cell
  oracle:
    call: pools.max_pool(2, input, kernel_size, stride, padding, dilation, ceil_mode)
    timed: torch.max_pool2d(input, kernel_size, stride, 1)
  samples:
    - {input: [n, 2*c, 2*h, 2*w], kernel_size: [3, 3], stride: [1, 1], padding: same, channels_last: [input], timed: true}

- op: max_pool2d
  overload: return_indices
  doc: With `return_indices`, the values and indices of `max_pool_with_indices`.
  signature: >-
    (Tensor input, int[2] kernel_size, int[2]? stride = None, int[2] padding = 0, int[2] dilation = 1, bool ceil_mode = False,
    bool return_indices = False) -> Tensor[1]
  compose: max_pooled_and_indices
  uses: [max_pool, max_pool_with_indices]
  method: false
  examples:
    - {input: [[[1, 5, 4, 2]]], kernel_size: [1, 2], return_indices: true, result: [[[[5, 4]]], [[[1, 2]]]]}
  bound: *a_cell
  oracle:
    call: pools.max_pool(2, input, kernel_size, stride, padding, dilation, ceil_mode, return_indices)
    timed: F.max_pool2d_with_indices(input, kernel_size, stride, padding)
  samples:
    - {input: [n, 2*c, 2*h, 2*w], kernel_size: [2, 2], stride: [2, 2], return_indices: true, channels_last: [input], timed: true}

- op: max_pool2d
  overload: padding_and_return_indices
  doc: With both.
  signature: >-
    (Tensor input, int[2] kernel_size, int[2]? stride = None, Choice[valid|same] padding = valid, int[2] dilation = 1, bool
    ceil_mode = False, bool return_indices = False) -> Tensor[1]
  compose: max_pooled_and_indices
  uses: [max_pool, max_pool_with_indices]
  method: false
  examples:
    - {input: [[[1, 5, 4]]], kernel_size: [1, 2], padding: same, return_indices: true,
       result: [[[[5, 4]]], [[[1, 2]]]]}
  bound: *a_cell
  oracle:
    call: pools.max_pool(2, input, kernel_size, stride, padding, dilation, ceil_mode, return_indices)
    timed: F.max_pool2d_with_indices(input, kernel_size, stride, 1)
  samples:
    - {input: [n, 2*c, 2*h, 2*w], kernel_size: [3, 3], stride: [1, 1], padding: same, return_indices: true}

- op: max_pool3d
  doc: The `max_pool` of `[batch, channels, depth, height, width]`.
  signature: >-
    (Tensor input, int[3] kernel_size, int[3]? stride = None, int[3] padding = 0, int[3] dilation = 1, bool ceil_mode = False)
    -> Tensor
  compose: max_pooled
  uses: [max_pool]
  method: false
  examples:
    - {input: [[[[1, 5, 4, 2]]]], kernel_size: [1, 1, 2], result: [[[[5, 4]]]]}
  bound: *a_cell
  oracle:
    call: pools.max_pool(3, input, kernel_size, stride, padding, dilation, ceil_mode)
    timed: torch.max_pool3d(input, kernel_size, stride, padding)
  samples:
    - {input: [n, 2*c, 2*d, 2*h, 2*w], kernel_size: [2, 2, 2], stride: [2, 2, 2], channels_last: [input], timed: true}
    - {input: [c, 2*d, 2*h, 2*w], kernel_size: [3], padding: [1], ceil_mode: true}
    - {input: [4, 4, 4], kernel_size: [2], error: value}

- op: max_pool3d
  overload: padding
  doc: With the padding `valid`, which is none, or `same`, which gives ceil(size / stride) windows.
  signature: >-
    (Tensor input, int[3] kernel_size, int[3]? stride = None, Choice[valid|same] padding = valid, int[3] dilation = 1, bool
    ceil_mode = False) -> Tensor
  compose: max_pooled
  uses: [max_pool]
  method: false
  examples:
    - {input: [[[[1, 5, 4]]]], kernel_size: [1, 1, 2], padding: same, result: [[[[5, 4]]]]}
  bound: *a_cell
  oracle:
    call: pools.max_pool(3, input, kernel_size, stride, padding, dilation, ceil_mode)
    timed: torch.max_pool3d(input, kernel_size, stride, 0, 1, True)
  samples:
    - {input: [n, 2*c, 2*d, 2*h, 2*w], kernel_size: [3, 3, 3], stride: [2, 2, 2], padding: same, channels_last: [input], timed: true}

- op: max_pool3d
  overload: return_indices
  doc: With `return_indices`, the values and indices of `max_pool_with_indices`.
  signature: >-
    (Tensor input, int[3] kernel_size, int[3]? stride = None, int[3] padding = 0, int[3] dilation = 1, bool ceil_mode = False,
    bool return_indices = False) -> Tensor[1]
  compose: max_pooled_and_indices
  uses: [max_pool, max_pool_with_indices]
  method: false
  examples:
    - {input: [[[[1, 5, 4, 2]]]], kernel_size: [1, 1, 2], return_indices: true, result: [[[[[5, 4]]]], [[[[1, 2]]]]]}
  bound: *a_cell
  oracle:
    call: pools.max_pool(3, input, kernel_size, stride, padding, dilation, ceil_mode, return_indices)
    timed: F.max_pool3d_with_indices(input, kernel_size, stride, padding)
  samples:
    - {input: [n, 2*c, 2*d, 2*h, 2*w], kernel_size: [2, 2, 2], stride: [2, 2, 2], return_indices: true, channels_last: [input], timed: true}

- op: max_pool3d
  overload: padding_and_return_indices
  doc: With both.
  signature: >-
    (Tensor input, int[3] kernel_size, int[3]? stride = None, Choice[valid|same] padding = valid, int[3] dilation = 1, bool
    ceil_mode = False, bool return_indices = False) -> Tensor[1]
  compose: max_pooled_and_indices
  uses: [max_pool, max_pool_with_indices]
  method: false
  examples:
    - {input: [[[[1, 5, 4]]]], kernel_size: [1, 1, 2], padding: same, return_indices: true,
       result: [[[[[5, 4]]]], [[[[1, 2]]]]]}
  bound: *a_cell
  oracle:
    call: pools.max_pool(3, input, kernel_size, stride, padding, dilation, ceil_mode, return_indices)
    timed: F.max_pool3d_with_indices(input, kernel_size, stride, 0, 1, True)
  samples:
    - {input: [n, 2*c, 2*d, 2*h, 2*w], kernel_size: [3, 3, 3], stride: [2, 2, 2], padding: same, return_indices: true}

- op: avg_pool1d
  doc: The `avg_pool` of `[batch, channels, length]`.
  signature: >-
    (Tensor input, int[1] kernel_size, int[1]? stride = None, int[1] padding = 0, bool ceil_mode = False, bool count_include_pad
    = True, int? divisor_override = None) -> Tensor
  compose: avg_pooled
  uses: [avg_pool]
  method: false
  examples:
    - {input: [[1.0, 5.0, 4.0, 6.0]], kernel_size: [2], result: [[3.0, 5.0]]}
  bound: &terms {terms: true, reason: Terms of opposite signs cancel.}
  oracle:
    call: pools.avg_pool(1, input, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override)
    timed: F.avg_pool1d(input, kernel_size, stride)
  samples:
    - {input: [n, 4*c, 4*w], kernel_size: [2], stride: [2], channels_last: [input], timed: true}
    - {input: [2, 2, 2, 2], kernel_size: [2], error: value}

- op: avg_pool1d
  overload: padding
  doc: With the padding `valid`, which is none, or `same`, which gives ceil(size / stride) windows.
  signature: >-
    (Tensor input, int[1] kernel_size, int[1]? stride = None, Choice[valid|same] padding = valid, bool ceil_mode = False, bool
    count_include_pad = True, int? divisor_override = None) -> Tensor
  compose: avg_pooled
  uses: [avg_pool]
  method: false
  examples:
    - {input: [[1.0, 5.0, 4.0]], kernel_size: [2], padding: same, result: [[3.0, 2.0]]}
  bound: *terms
  oracle:
    call: pools.avg_pool(1, input, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override)
    timed: F.avg_pool1d(input, kernel_size, stride, 1)
  samples:
    - {input: [n, 4*c, 4*w], kernel_size: [3], stride: [1], padding: same, channels_last: [input], timed: true}

- op: avg_pool2d
  doc: The `avg_pool` of `[batch, channels, height, width]`.
  signature: >-
    (Tensor input, int[2] kernel_size, int[2]? stride = None, int[2] padding = 0, bool ceil_mode = False, bool count_include_pad
    = True, int? divisor_override = None) -> Tensor
  compose: avg_pooled
  uses: [avg_pool]
  method: false
  examples:
    - {input: [[[1.0, 5.0, 4.0, 6.0]]], kernel_size: [1, 2], result: [[[3.0, 5.0]]]}
  bound: *terms
  oracle:
    call: pools.avg_pool(2, input, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override)
    timed: F.avg_pool2d(input, kernel_size, stride)
  samples:
    - {input: [n, 2*c, 2*h, 2*w], kernel_size: [2, 2], stride: [2, 2], channels_last: [input], timed: true}
    - {input: [2, 2, 2, 2, 2], kernel_size: [2], error: value}

- op: avg_pool2d
  overload: padding
  doc: With the padding `valid`, which is none, or `same`, which gives ceil(size / stride) windows.
  signature: >-
    (Tensor input, int[2] kernel_size, int[2]? stride = None, Choice[valid|same] padding = valid, bool ceil_mode = False, bool
    count_include_pad = True, int? divisor_override = None) -> Tensor
  compose: avg_pooled
  uses: [avg_pool]
  method: false
  examples:
    - {input: [[[1.0, 5.0, 4.0]]], kernel_size: [1, 2], padding: same, result: [[[3.0, 2.0]]]}
  bound: *terms
  oracle:
    call: pools.avg_pool(2, input, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override)
    timed: F.avg_pool2d(input, kernel_size, stride, 1)
  samples:
    - {input: [n, 2*c, 2*h, 2*w], kernel_size: [3, 3], stride: [1, 1], padding: same, channels_last: [input], timed: true}

- op: avg_pool3d
  doc: The `avg_pool` of `[batch, channels, depth, height, width]`.
  signature: >-
    (Tensor input, int[3] kernel_size, int[3]? stride = None, int[3] padding = 0, bool ceil_mode = False, bool count_include_pad
    = True, int? divisor_override = None) -> Tensor
  compose: avg_pooled
  uses: [avg_pool]
  method: false
  examples:
    - {input: [[[[1.0, 5.0, 4.0, 6.0]]]], kernel_size: [1, 1, 2], result: [[[[3.0, 5.0]]]]}
  bound: *terms
  oracle:
    call: pools.avg_pool(3, input, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override)
    timed: F.avg_pool3d(input, kernel_size, stride)
  samples:
    - {input: [n, 2*c, 2*d, 2*h, 2*w], kernel_size: [2, 2, 2], stride: [2, 2, 2], channels_last: [input], timed: true}
    - {input: [2, 2, 2, 2, 2, 2], kernel_size: [2], error: value}

- op: avg_pool3d
  overload: padding
  doc: With the padding `valid`, which is none, or `same`, which gives ceil(size / stride) windows.
  signature: >-
    (Tensor input, int[3] kernel_size, int[3]? stride = None, Choice[valid|same] padding = valid, bool ceil_mode = False, bool
    count_include_pad = True, int? divisor_override = None) -> Tensor
  compose: avg_pooled
  uses: [avg_pool]
  method: false
  examples:
    - {input: [[[[1.0, 5.0, 4.0]]]], kernel_size: [1, 1, 2], padding: same, result: [[[[3.0, 2.0]]]]}
  bound: *terms
  oracle:
    call: pools.avg_pool(3, input, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override)
    timed: F.avg_pool3d(input, kernel_size, stride, 1)
  samples:
    - {input: [n, c, 3*d, 3*h, 3*w], kernel_size: [3, 3, 3], stride: [1, 1, 1], padding: same, channels_last: [input], timed: true}

- op: adaptive_avg_pool1d
  doc: The `adaptive_avg_pool` of `[batch, channels, length]`.
  signature: "(Tensor input, int?[1] output_size) -> Tensor"
  compose: adaptive_avg_pooled
  uses: [adaptive_avg_pool, mean]
  method: false
  examples:
    - {input: [[1.0, 3.0, 7.0]], output_size: [2], result: [[2.0, 5.0]]}
  bound: *terms
  oracle:
    call: pools.adaptive("avg", 1, input, output_size)
    timed: F.adaptive_avg_pool1d(input, output_size)
  samples:
    - {input: [n, 4*c, 4*w], output_size: [1], channels_last: [input], timed: true}
    - {input: [n, 4*c, 4*w], output_size: [3], channels_last: [input], timed: true}

- op: adaptive_avg_pool2d
  doc: The `adaptive_avg_pool` of `[batch, channels, height, width]`.
  signature: "(Tensor input, int?[2] output_size) -> Tensor"
  compose: adaptive_avg_pooled
  uses: [adaptive_avg_pool, mean]
  method: false
  examples:
    - {input: [[[1.0, 3.0, 7.0]]], output_size: [1, 2], result: [[[2.0, 5.0]]]}
  bound: *terms
  oracle:
    call: pools.adaptive("avg", 2, input, output_size)
    timed: F.adaptive_avg_pool2d(input, output_size)
  samples:
    - {input: [n, 2*c, 2*h, 2*w], output_size: [1, 1], channels_last: [input], timed: true}
    - {input: [n, c, 7, 7], output_size: [1, 1], channels_last: [input], timed: true}
    - {input: [n, 2*c, 2*h, 2*w], output_size: [3, 3], channels_last: [input], timed: true}

- op: adaptive_avg_pool3d
  doc: The `adaptive_avg_pool` of `[batch, channels, depth, height, width]`.
  signature: "(Tensor input, int?[3] output_size) -> Tensor"
  compose: adaptive_avg_pooled
  uses: [adaptive_avg_pool, mean]
  method: false
  examples:
    - {input: [[[[1.0, 3.0, 7.0]]]], output_size: [1, 1, 2], result: [[[[2.0, 5.0]]]]}
  bound: *terms
  oracle:
    call: pools.adaptive("avg", 3, input, output_size)
    timed: F.adaptive_avg_pool3d(input, output_size)
  samples:
    - {input: [n, 2*c, 2*d, 2*h, 2*w], output_size: [1, 1, 1], channels_last: [input], timed: true}
    - {input: [n, 2*c, 2*d, 2*h, 2*w], output_size: [3, 3, 3], channels_last: [input], timed: true}

- op: adaptive_max_pool1d
  doc: The `adaptive_max_pool` of `[batch, channels, length]`.
  signature: "(Tensor input, int?[1] output_size) -> Tensor"
  compose: adaptive_max_pooled
  uses: [adaptive_max_pool, amax]
  method: false
  examples:
    - {input: [[1.0, 3.0, 7.0]], output_size: [2], result: [[3.0, 7.0]]}
  bound: *a_cell
  oracle:
    call: pools.adaptive("max", 1, input, output_size)
    timed: F.adaptive_max_pool1d_with_indices(input, output_size)[0]
  samples:
    - {input: [n, 4*c, 4*w], output_size: [1], channels_last: [input], timed: true}
    - {input: [n, 4*c, 4*w], output_size: [3], channels_last: [input], timed: true}

- op: adaptive_max_pool1d
  overload: return_indices
  doc: With `return_indices`, the values and indices of `adaptive_max_pool_with_indices`.
  signature: "(Tensor input, int?[1] output_size, bool return_indices) -> Tensor[1]"
  compose: adaptive_max_pooled_and_indices
  uses: [adaptive_max_pool, adaptive_max_pool_with_indices, amax]
  method: false
  examples:
    - {input: [[1.0, 3.0, 7.0]], output_size: [2], return_indices: true, result: [[[3.0, 7.0]], [[1, 2]]]}
  bound: *a_cell
  oracle:
    call: pools.adaptive("max", 1, input, output_size, return_indices)
    timed: F.adaptive_max_pool1d_with_indices(input, output_size)
  samples:
    - {input: [n, 4*c, 4*w], output_size: [3], return_indices: true, channels_last: [input], timed: true}

- op: adaptive_max_pool2d
  doc: The `adaptive_max_pool` of `[batch, channels, height, width]`.
  signature: "(Tensor input, int?[2] output_size) -> Tensor"
  compose: adaptive_max_pooled
  uses: [adaptive_max_pool, amax]
  method: false
  examples:
    - {input: [[[1.0, 3.0, 7.0]]], output_size: [1, 2], result: [[[3.0, 7.0]]]}
  bound: *a_cell
  oracle:
    call: pools.adaptive("max", 2, input, output_size)
    timed: F.adaptive_max_pool2d_with_indices(input, output_size)[0]
  samples:
    - {input: [n, 2*c, 2*h, 2*w], output_size: [1, 1], channels_last: [input], timed: true}
    - {input: [n, 2*c, 2*h, 2*w], output_size: [3, 3], channels_last: [input], timed: true}

- op: adaptive_max_pool2d
  overload: return_indices
  doc: With `return_indices`, the values and indices of `adaptive_max_pool_with_indices`.
  signature: "(Tensor input, int?[2] output_size, bool return_indices) -> Tensor[1]"
  compose: adaptive_max_pooled_and_indices
  uses: [adaptive_max_pool, adaptive_max_pool_with_indices, amax]
  method: false
  examples:
    - {input: [[[1.0, 3.0, 7.0]]], output_size: [1, 2], return_indices: true, result: [[[[3.0, 7.0]]], [[[1, 2]]]]}
  bound: *a_cell
  oracle:
    call: pools.adaptive("max", 2, input, output_size, return_indices)
    timed: F.adaptive_max_pool2d_with_indices(input, output_size)
  samples:
    - {input: [n, 2*c, 2*h, 2*w], output_size: [1, 1], return_indices: true, channels_last: [input], timed: true}

- op: adaptive_max_pool3d
  doc: The `adaptive_max_pool` of `[batch, channels, depth, height, width]`.
  signature: "(Tensor input, int?[3] output_size) -> Tensor"
  compose: adaptive_max_pooled
  uses: [adaptive_max_pool, amax]
  method: false
  examples:
    - {input: [[[[1.0, 3.0, 7.0]]]], output_size: [1, 1, 2], result: [[[[3.0, 7.0]]]]}
  bound: *a_cell
  oracle:
    call: pools.adaptive("max", 3, input, output_size)
    timed: F.adaptive_max_pool3d_with_indices(input, output_size)[0]
  samples:
    - {input: [n, 2*c, 2*d, 2*h, 2*w], output_size: [1, 1, 1], channels_last: [input], timed: true}
    - {input: [n, 2*c, 2*d, 2*h, 2*w], output_size: [3, 3, 3], channels_last: [input], timed: true}

- op: adaptive_max_pool3d
  overload: return_indices
  doc: With `return_indices`, the values and indices of `adaptive_max_pool_with_indices`.
  signature: "(Tensor input, int?[3] output_size, bool return_indices) -> Tensor[1]"
  compose: adaptive_max_pooled_and_indices
  uses: [adaptive_max_pool, adaptive_max_pool_with_indices, amax]
  method: false
  examples:
    - {input: [[[[1.0, 3.0, 7.0]]]], output_size: [1, 1, 2], return_indices: true, result: [[[[[3.0, 7.0]]]], [[[[1, 2]]]]]}
  bound: *a_cell
  oracle:
    call: pools.adaptive("max", 3, input, output_size, return_indices)
    timed: F.adaptive_max_pool3d_with_indices(input, output_size)
  samples:
    - {input: [n, 2*c, 2*d, 2*h, 2*w], output_size: [3, 3, 3], return_indices: true, channels_last: [input], timed: true}

- op: fractional_max_pool2d
  doc: >-
    The `fractional_max_pool` of `[batch, channels, height, width]`, to `output_size`, or else to the sizes times
    `output_ratio`, rounded down. `random_samples` is `[batch, channels, 2]`, and by default drawn with one step of `generator`.
    The first of a pair is for the width, as in PyTorch. With `return_indices` it gives values and indices.
  signature: >-
    (Tensor input, int[2] kernel_size, int[2]? output_size = None, float[]? output_ratio = None, bool return_indices = False,
    Tensor? random_samples = None, *, Generator? generator = None) -> Tensor[1]
  compose: fractional_max_pooled
  uses: [fractional_max_pool, fractional_max_pool_with_indices, rand, slice, select]
  method: false
  examples:
    - {input: [[[1.0, 3.0, 7.0, 5.0]]], kernel_size: [1, 2], output_size: [1, 2], result: [[[3.0, 7.0]]]}
  bound: *a_cell
  oracle:
    call: pools.fractional_of_rank(2, input, kernel_size, output_size, output_ratio, return_indices, random_samples)
    timed: F.fractional_max_pool2d(input, kernel_size, output_size, _random_samples=random_samples)
  samples:
    - {input: [n, c, 4*h, 4*w], kernel_size: [2, 2], output_size: [2*h, 2*w],
       random_samples: {shape: [n, c, 2], range: [0, 1]}, channels_last: [input], timed: true}
    - {input: [c, 5*h, 5*w], kernel_size: [3], output_ratio: [0.4], return_indices: true,
       random_samples: {shape: [1, c, 2], range: [0, 1]}}
    - {input: [4, 4, 4], kernel_size: [2], error: value}

- op: fractional_max_pool2d
  overload: output_ratio
  doc: With one ratio for all dimensions.
  signature: >-
    (Tensor input, int[2] kernel_size, None output_size = None, float output_ratio = 0.5, bool return_indices = False, Tensor?
    random_samples = None, *, Generator? generator = None) -> Tensor[1]
  compose: fractional_max_pooled
  uses: [fractional_max_pool, fractional_max_pool_with_indices, rand, slice, select]
  method: false
  examples:
    - {input: [[[1.0, 3.0]]], kernel_size: 1, output_ratio: 1.0, result: [[[1.0, 3.0]]]}
  bound: *a_cell
  oracle:
    call: pools.fractional_of_rank(2, input, kernel_size, None, [output_ratio], return_indices, random_samples)
    timed: F.fractional_max_pool2d(input, kernel_size, None, [output_ratio] * 2, True, random_samples)
  samples:
    - {input: [n, c, 4*h, 4*w], kernel_size: [2, 2], output_ratio: 0.625, return_indices: true,
       random_samples: {shape: [n, c, 2], range: [0, 1]}}

- op: fractional_max_pool3d
  doc: >-
    The `fractional_max_pool` of `[batch, channels, depth, height, width]`, to `output_size`, or else to the sizes times
    `output_ratio`, rounded down. `random_samples` is `[batch, channels, 3]`, and by default drawn with one step of `generator`.
    With `return_indices` it gives values and indices.
  signature: >-
    (Tensor input, int[3] kernel_size, int[3]? output_size = None, float[]? output_ratio = None, bool return_indices = False,
    Tensor? random_samples = None, *, Generator? generator = None) -> Tensor[1]
  compose: fractional_max_pooled
  uses: [fractional_max_pool, fractional_max_pool_with_indices, rand, slice, select]
  method: false
  examples:
    - {input: [[[[1.0, 3.0, 7.0, 5.0]]]], kernel_size: [1, 1, 2], output_size: [1, 1, 2], result: [[[[3.0, 7.0]]]]}
  bound: *a_cell
  oracle:
    call: pools.fractional_of_rank(3, input, kernel_size, output_size, output_ratio, return_indices, random_samples)
    timed: F.fractional_max_pool3d(input, kernel_size, output_size, _random_samples=random_samples)
  samples:
    - {input: [n, c, 4*d, 4*h, 4*w], kernel_size: [2, 2, 2], output_size: [2*d, 2*h, 2*w],
       random_samples: {shape: [n, c, 3], range: [0, 1]}, channels_last: [input], timed: true}
    - {input: [c, 5*d, 5*h, 5*w], kernel_size: [3], output_ratio: [0.4], return_indices: true,
       random_samples: {shape: [1, c, 3], range: [0, 1]}}
    - {input: [4, 4, 4, 4], kernel_size: [2], error: value}

- op: fractional_max_pool3d
  overload: output_ratio
  doc: With one ratio for all dimensions.
  signature: >-
    (Tensor input, int[3] kernel_size, None output_size = None, float output_ratio = 0.5, bool return_indices = False, Tensor?
    random_samples = None, *, Generator? generator = None) -> Tensor[1]
  compose: fractional_max_pooled
  uses: [fractional_max_pool, fractional_max_pool_with_indices, rand, slice, select]
  method: false
  examples:
    - {input: [[[[1.0, 3.0]]]], kernel_size: 1, output_ratio: 1.0, result: [[[[1.0, 3.0]]]]}
  bound: *a_cell
  oracle:
    call: pools.fractional_of_rank(3, input, kernel_size, None, [output_ratio], return_indices, random_samples)
    timed: F.fractional_max_pool3d(input, kernel_size, None, [output_ratio] * 3, True, random_samples)
  samples:
    - {input: [n, c, 4*d, 4*h, 4*w], kernel_size: [2, 2, 2], output_ratio: 0.625, return_indices: true,
       random_samples: {shape: [n, c, 3], range: [0, 1]}}

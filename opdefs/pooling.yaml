# The pools of `[batch, channels, ...]`, where the batch may be left out. They call the general ones of pooling_nd.yaml.

- op: max_pool1d
  doc: The `max_pool` of `[batch, channels, length]`.
  signature: >-
    (Tensor input, int[1] kernel_size, int[1]? stride = None, int[1] padding = 0, int[1] dilation = 1, bool ceil_mode = False)
    -> Tensor
  <<: &max_pooled
    compose: max_pooled
    uses: [max_pool]
    method: false
    bound: &a_cell {ulp: 0, either_zero: true, reason: The result is one of the cells.}
  examples:
    - {input: [[1, 5, 4, 2]], kernel_size: [2], result: [[5, 4]]}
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
  <<: *max_pooled
  examples:
    - {input: [[1, 5, 4]], kernel_size: [2], padding: same, result: [[5, 4]]}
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
  <<: &max_pooled_and_indices
    compose: max_pooled_and_indices
    uses: [max_pool, max_pool_with_indices]
    method: false
    bound: *a_cell
  examples:
    - {input: [[1, 5, 4, 2]], kernel_size: [2], return_indices: true, result: [[[5, 4]], [[1, 2]]]}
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
  <<: *max_pooled_and_indices
  examples:
    - {input: [[1, 5, 4]], kernel_size: [2], padding: same, return_indices: true,
       result: [[[5, 4]], [[1, 2]]]}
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
  <<: *max_pooled
  examples:
    - {input: [[[1, 5, 4, 2]]], kernel_size: [1, 2], result: [[[5, 4]]]}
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
  <<: *max_pooled
  examples:
    - {input: [[[1, 5, 4]]], kernel_size: [1, 2], padding: same, result: [[[5, 4]]]}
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
  <<: *max_pooled_and_indices
  examples:
    - {input: [[[1, 5, 4, 2]]], kernel_size: [1, 2], return_indices: true, result: [[[[5, 4]]], [[[1, 2]]]]}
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
  <<: *max_pooled_and_indices
  examples:
    - {input: [[[1, 5, 4]]], kernel_size: [1, 2], padding: same, return_indices: true,
       result: [[[[5, 4]]], [[[1, 2]]]]}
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
  <<: *max_pooled
  examples:
    - {input: [[[[1, 5, 4, 2]]]], kernel_size: [1, 1, 2], result: [[[[5, 4]]]]}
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
  <<: *max_pooled
  examples:
    - {input: [[[[1, 5, 4]]]], kernel_size: [1, 1, 2], padding: same, result: [[[[5, 4]]]]}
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
  <<: *max_pooled_and_indices
  examples:
    - {input: [[[[1, 5, 4, 2]]]], kernel_size: [1, 1, 2], return_indices: true, result: [[[[[5, 4]]]], [[[[1, 2]]]]]}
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
  <<: *max_pooled_and_indices
  examples:
    - {input: [[[[1, 5, 4]]]], kernel_size: [1, 1, 2], padding: same, return_indices: true,
       result: [[[[[5, 4]]]], [[[[1, 2]]]]]}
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
  <<: &avg_pooled
    compose: avg_pooled
    uses: [avg_pool]
    method: false
    bound: &terms {terms: true, reason: Terms of opposite signs cancel.}
  examples:
    - {input: [[1.0, 5.0, 4.0, 6.0]], kernel_size: [2], result: [[3.0, 5.0]]}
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
  <<: *avg_pooled
  examples:
    - {input: [[1.0, 5.0, 4.0]], kernel_size: [2], padding: same, result: [[3.0, 2.0]]}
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
  <<: *avg_pooled
  examples:
    - {input: [[[1.0, 5.0, 4.0, 6.0]]], kernel_size: [1, 2], result: [[[3.0, 5.0]]]}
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
  <<: *avg_pooled
  examples:
    - {input: [[[1.0, 5.0, 4.0]]], kernel_size: [1, 2], padding: same, result: [[[3.0, 2.0]]]}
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
  <<: *avg_pooled
  examples:
    - {input: [[[[1.0, 5.0, 4.0, 6.0]]]], kernel_size: [1, 1, 2], result: [[[[3.0, 5.0]]]]}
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
  <<: *avg_pooled
  examples:
    - {input: [[[[1.0, 5.0, 4.0]]]], kernel_size: [1, 1, 2], padding: same, result: [[[[3.0, 2.0]]]]}
  oracle:
    call: pools.avg_pool(3, input, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override)
    timed: F.avg_pool3d(input, kernel_size, stride, 1)
  samples:
    - {input: [n, c, 3*d, 3*h, 3*w], kernel_size: [3, 3, 3], stride: [1, 1, 1], padding: same, channels_last: [input], timed: true}

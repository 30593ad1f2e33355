# The pools of `[batch, channels, ...]` that are told the size of their result: adaptive and fractional ones.

- op: adaptive_avg_pool1d
  doc: The `adaptive_avg_pool` of `[batch, channels, length]`.
  signature: "(Tensor input, int?[1] output_size) -> Tensor"
  <<: &adaptive_avg_pooled
    compose: adaptive_avg_pooled
    uses: [adaptive_avg_pool, mean]
    method: false
    bound: &terms {terms: true, reason: Terms of opposite signs cancel.}
  examples:
    - {input: [[1.0, 3.0, 7.0]], output_size: [2], result: [[2.0, 5.0]]}
  oracle:
    call: pools.adaptive("avg", 1, input, output_size)
    timed: F.adaptive_avg_pool1d(input, output_size)
  samples:
    - {input: [n, 4*c, 4*w], output_size: [1], channels_last: [input], timed: true}
    - {input: [n, 4*c, 4*w], output_size: [3], channels_last: [input], timed: true}

- op: adaptive_avg_pool2d
  doc: The `adaptive_avg_pool` of `[batch, channels, height, width]`.
  signature: "(Tensor input, int?[2] output_size) -> Tensor"
  <<: *adaptive_avg_pooled
  examples:
    - {input: [[[1.0, 3.0, 7.0]]], output_size: [1, 2], result: [[[2.0, 5.0]]]}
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
  <<: *adaptive_avg_pooled
  examples:
    - {input: [[[[1.0, 3.0, 7.0]]]], output_size: [1, 1, 2], result: [[[[2.0, 5.0]]]]}
  oracle:
    call: pools.adaptive("avg", 3, input, output_size)
    timed: F.adaptive_avg_pool3d(input, output_size)
  samples:
    - {input: [n, 2*c, 2*d, 2*h, 2*w], output_size: [1, 1, 1], channels_last: [input], timed: true}
    - {input: [n, 2*c, 2*d, 2*h, 2*w], output_size: [3, 3, 3], channels_last: [input], timed: true}

- op: adaptive_max_pool1d
  doc: The `adaptive_max_pool` of `[batch, channels, length]`.
  signature: "(Tensor input, int?[1] output_size) -> Tensor"
  <<: &adaptive_max_pooled
    compose: adaptive_max_pooled
    uses: [adaptive_max_pool, amax]
    method: false
    bound: &a_cell {ulp: 0, either_zero: true, reason: The result is one of the cells.}
  examples:
    - {input: [[1.0, 3.0, 7.0]], output_size: [2], result: [[3.0, 7.0]]}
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
  <<: &adaptive_max_pooled_and_indices
    compose: adaptive_max_pooled_and_indices
    uses: [adaptive_max_pool, adaptive_max_pool_with_indices, amax]
    method: false
    bound: *a_cell
  examples:
    - {input: [[1.0, 3.0, 7.0]], output_size: [2], return_indices: true, result: [[[3.0, 7.0]], [[1, 2]]]}
  oracle:
    call: pools.adaptive("max", 1, input, output_size, return_indices)
    timed: F.adaptive_max_pool1d_with_indices(input, output_size)
  samples:
    - {input: [n, 4*c, 4*w], output_size: [3], return_indices: true, channels_last: [input], timed: true}

- op: adaptive_max_pool2d
  doc: The `adaptive_max_pool` of `[batch, channels, height, width]`.
  signature: "(Tensor input, int?[2] output_size) -> Tensor"
  <<: *adaptive_max_pooled
  examples:
    - {input: [[[1.0, 3.0, 7.0]]], output_size: [1, 2], result: [[[3.0, 7.0]]]}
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
  <<: *adaptive_max_pooled_and_indices
  examples:
    - {input: [[[1.0, 3.0, 7.0]]], output_size: [1, 2], return_indices: true, result: [[[[3.0, 7.0]]], [[[1, 2]]]]}
  oracle:
    call: pools.adaptive("max", 2, input, output_size, return_indices)
    timed: F.adaptive_max_pool2d_with_indices(input, output_size)
  samples:
    - {input: [n, 2*c, 2*h, 2*w], output_size: [1, 1], return_indices: true, channels_last: [input], timed: true}

- op: adaptive_max_pool3d
  doc: The `adaptive_max_pool` of `[batch, channels, depth, height, width]`.
  signature: "(Tensor input, int?[3] output_size) -> Tensor"
  <<: *adaptive_max_pooled
  examples:
    - {input: [[[[1.0, 3.0, 7.0]]]], output_size: [1, 1, 2], result: [[[[3.0, 7.0]]]]}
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
  <<: *adaptive_max_pooled_and_indices
  examples:
    - {input: [[[[1.0, 3.0, 7.0]]]], output_size: [1, 1, 2], return_indices: true, result: [[[[[3.0, 7.0]]]], [[[[1, 2]]]]]}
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
  <<: &fractional_max_pooled
    compose: fractional_max_pooled
    uses: [fractional_max_pool, fractional_max_pool_with_indices, rand, slice, select]
    method: false
    bound: *a_cell
  examples:
    - {input: [[[1.0, 3.0, 7.0, 5.0]]], kernel_size: [1, 2], output_size: [1, 2], result: [[[3.0, 7.0]]]}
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
  <<: *fractional_max_pooled
  examples:
    - {input: [[[1.0, 3.0]]], kernel_size: 1, output_ratio: 1.0, result: [[[1.0, 3.0]]]}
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
  <<: *fractional_max_pooled
  examples:
    - {input: [[[[1.0, 3.0, 7.0, 5.0]]]], kernel_size: [1, 1, 2], output_size: [1, 1, 2], result: [[[[3.0, 7.0]]]]}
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
  <<: *fractional_max_pooled
  examples:
    - {input: [[[[1.0, 3.0]]]], kernel_size: 1, output_ratio: 1.0, result: [[[[1.0, 3.0]]]]}
  oracle:
    call: pools.fractional_of_rank(3, input, kernel_size, None, [output_ratio], return_indices, random_samples)
    timed: F.fractional_max_pool3d(input, kernel_size, None, [output_ratio] * 3, True, random_samples)
  samples:
    - {input: [n, c, 4*d, 4*h, 4*w], kernel_size: [2, 2, 2], output_ratio: 0.625, return_indices: true,
       random_samples: {shape: [n, c, 3], range: [0, 1]}}

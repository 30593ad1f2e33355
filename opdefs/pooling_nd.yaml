# The general pools, over the last one, two or three dimensions. Each keeps the order of its input's strides.

- op: max_pool
  doc: >-
    The largest cell of each window, or NaN if it holds one. It pools as many of the last dimensions as `kernel_size` has
    numbers, up to three. `stride` is by default the kernel's size, and `padding` at most half of that. `ceil_mode` keeps a
    last window that passes the end. `same` pads for ceil(size / stride) windows, with the odd cell at the end.
  signature: >-
    (Tensor input, int[] kernel_size, int[1]? stride = None, int[1] padding = 0, int[1] dilation = 1, bool ceil_mode = False,
    bool same = False) -> Tensor
  dtypes: [integer, floating]
  shape: pooled
  decompose: largest_of_views
  uses: [full, copy_, amax]
  method: false
  examples:
    - {input: [1, 5, 2, 4, 3], kernel_size: [2], ceil_mode: true, result: [5, 4, 3]}
  bound: &a_cell {ulp: 0, either_zero: true, reason: The result is one of the cells.}
  oracle:
    call: pools.max_pool(None, input, kernel_size, stride, padding, dilation, ceil_mode, same=same)
    timed: torch.max_pool2d(input, kernel_size, stride, padding)
  samples: &sliding_samples
    - {input: [n, c, 2*h, 2*w], kernel_size: [3, 3], stride: [2], padding: [1], channels_last: [input]}
    - {input: [c, 5*w], kernel_size: [3], stride: [3], dilation: [2], ceil_mode: true}
    - {input: [c, d, h, w], kernel_size: [2, 3, 2], stride: [1, 2, 1], dilation: [1, 1, 3], same: true}
    - {input: [c, 2, w], kernel_size: [2, 1], stride: [1], padding: [1, 0], dilation: [3]}
    - {input: [3, 2], kernel_size: [3], error: value}
    - {input: [3, 8], kernel_size: [3], padding: [2], error: value}

- op: max_pool_with_indices
  doc: >-
    As `max_pool`, with the position of each result in the flattened pooled dimensions. Of equal cells it names the first,
    and of several NaNs the last. A dilated window that has only padding gets -1.
  signature: >-
    (Tensor input, int[] kernel_size, int[1]? stride = None, int[1] padding = 0, int[1] dilation = 1, bool ceil_mode = False,
    bool same = False) -> (Tensor values, Tensor indices)
  dtypes: [integer, floating]
  shape: pooled
  decompose: largest_and_index_by_parts
  uses: &indexing_parts [zeros, ones, arange, to, select, unsqueeze, reshape, flatten, broadcast_to, gather, add, sub, mul, minimum,
                         lt, gt, eq, bitwise_and, where, isnan, amax, amin]
  method: false
  examples:
    - {input: [[1, 5], [5, 4]], kernel_size: [2, 2], result: [[[5]], [[1]]]}
  bound: *a_cell
  oracle:
    call: pools.max_pool(None, input, kernel_size, stride, padding, dilation, ceil_mode, True, same)
    timed: F.max_pool2d_with_indices(input, kernel_size, stride, padding)
  samples: *sliding_samples

- op: avg_pool
  doc: >-
    The mean of each window, with the windows of `max_pool`. Padding counts as zeros, or not at all without
    `count_include_pad`; `divisor_override` replaces the count. Integers round towards zero.
  signature: >-
    (Tensor input, int[] kernel_size, int[1]? stride = None, int[1] padding = 0, bool ceil_mode = False,
    bool count_include_pad = True, int? divisor_override = None, bool same = False) -> Tensor
  dtypes: [int64, floating]
  shape: pooled
  decompose: average_by_parts
  uses: &averaging_parts [full, copy_, zeros, ones, arange, to, reshape, flatten, broadcast_to, gather, add, mul, minimum, lt,
                          bitwise_and, where, sum, div, div.rounded]
  method: false
  examples:
    - {input: [2.0, 4.0, 6.0], kernel_size: [2], padding: 1, result: [1.0, 5.0]}
  bound: &terms {terms: true, reason: Terms of opposite signs cancel.}
  oracle:
    call: pools.avg_pool(None, input, kernel_size, stride, padding, ceil_mode, count_include_pad, divisor_override, same)
    timed: F.avg_pool2d(input, kernel_size, stride, padding, ceil_mode)
  samples:
    - {input: [n, c, 2*h, 2*w], kernel_size: [3, 3], stride: [2], padding: [1], ceil_mode: true, channels_last: [input]}
    - {input: [c, d, h, w], kernel_size: [2, 3, 2], stride: [1, 2, 1], count_include_pad: false, same: true}
    - {input: [c, 30*w], kernel_size: [30*w]}
    - {input: [3, 8], kernel_size: [2], divisor_override: 0, error: value}

- op: adaptive_max_pool
  doc: >-
    As `max_pool`, with `output_size` windows in each of the last dimensions, or one for each cell where that is None or -1.
    Window `i` of `n` covers the cells from floor(i * size / n) up to ceil((i + 1) * size / n).
  signature: "(Tensor input, int?[] output_size) -> Tensor"
  dtypes: [floating]
  shape: pooled
  decompose: largest_by_parts
  uses: &largest_parts [full, copy_, zeros, ones, arange, to, select, unsqueeze, reshape, flatten, broadcast_to, gather, add, sub, mul,
                        minimum, lt, gt, bitwise_and, where, amax]
  method: false
  examples:
    - {input: [1.0, 5.0, 2.0, 4.0, 3.0], output_size: [2], result: [5.0, 4.0]}
  bound: *a_cell
  oracle:
    call: pools.adaptive("max", None, input, output_size)
    timed: F.adaptive_max_pool2d_with_indices(input, output_size)[0]
  samples: &adaptive_samples
    - {input: [n, c, 3*h, 3*w], output_size: [2*h, w], channels_last: [input]}
    - {input: [c, d, h, w], output_size: [2, -1, 5]}
    - {input: [3, 8], output_size: [-2], error: value}

- op: adaptive_max_pool_with_indices
  doc: As `adaptive_max_pool`, with positions as `max_pool_with_indices` gives them.
  signature: "(Tensor input, int?[] output_size) -> (Tensor values, Tensor indices)"
  dtypes: [floating]
  shape: pooled
  decompose: largest_and_index_by_parts
  uses: *indexing_parts
  method: false
  examples:
    - {input: [1.0, 5.0, 2.0, 4.0, 3.0], output_size: [2], result: [[5.0, 4.0], [1, 3]]}
  bound: *a_cell
  oracle:
    call: pools.adaptive("max", None, input, output_size, True)
    timed: F.adaptive_max_pool2d_with_indices(input, output_size)
  samples: *adaptive_samples

- op: adaptive_avg_pool
  doc: The mean of each window, with the windows of `adaptive_max_pool`.
  signature: "(Tensor input, int?[] output_size) -> Tensor"
  dtypes: [floating]
  shape: pooled
  decompose: average_by_parts
  uses: *averaging_parts
  method: false
  examples:
    - {input: [1.0, 3.0, 7.0], output_size: [2], result: [2.0, 5.0]}
  bound: *terms
  oracle:
    call: pools.adaptive("avg", None, input, output_size)
    timed: F.adaptive_avg_pool2d(input, output_size)
  samples: *adaptive_samples

- op: fractional_max_pool
  doc: >-
    As `max_pool`, with `output_size` windows at uneven steps. `random_samples` has the input's other dimensions and then a
    number `u` for each pooled one, which is held to [0, 1]. With `step = (size - kernel) / (output_size - 1)`, window `i`
    starts at floor((i + u) * step) - floor(u * step), and the last one ends with the input.
  signature: "(Tensor input, int[] kernel_size, int[] output_size, Tensor random_samples) -> Tensor"
  dtypes: [floating]
  shape: pooled
  decompose: largest_by_parts
  uses: *largest_parts
  method: false
  examples:
    - {input: [1.0, 2.0, 3.0, 4.0, 5.0, 6.0, 7.0], kernel_size: [2], output_size: [3], random_samples: [0.25], result: [2.0, 5.0, 7.0]}
  bound: *a_cell
  oracle:
    call: pools.fractional_max_pool(input, kernel_size, output_size, random_samples)
    timed: F.fractional_max_pool3d(input, kernel_size, output_size, _random_samples=random_samples)
  samples: &fractional_samples
    - {input: [n, c, 3*d, 3*h, 3*w], kernel_size: [2, 2, 1], output_size: [d, h, 2*w],
       random_samples: {shape: [n, c, 3], range: [0, 1]}, channels_last: [input]}
    - {input: [3*h, 3*w], kernel_size: [2, 3], output_size: [2*h, w], random_samples: [2]}
    - {input: [4], kernel_size: [2], output_size: [4], random_samples: [1], error: value}
    - {input: [3, 4], kernel_size: [2], output_size: [2], random_samples: [1], error: value}

- op: fractional_max_pool_with_indices
  doc: As `fractional_max_pool`, with positions as `max_pool_with_indices` gives them.
  signature: "(Tensor input, int[] kernel_size, int[] output_size, Tensor random_samples) -> (Tensor values, Tensor indices)"
  dtypes: [floating]
  shape: pooled
  decompose: largest_and_index_by_parts
  uses: *indexing_parts
  method: false
  examples:
    - {input: [4.0, 3.0, 2.0, 1.0], kernel_size: [2], output_size: [2], random_samples: [0.5], result: [[4.0, 2.0], [0, 2]]}
  bound: *a_cell
  oracle:
    call: pools.fractional_max_pool(input, kernel_size, output_size, random_samples, True)
    timed: F.fractional_max_pool3d_with_indices(input, kernel_size, output_size, _random_samples=random_samples)
  samples: *fractional_samples

# Reading pictures, signals and volumes between their elements.

- op: interpolate
  doc: >-
    Resizes the one to three dimensions after the batch and the channels, to `size` or by `scale_factor`. The nearest
    modes take any dtype, `bilinear` and `bicubic` also uint8, and the others floats. `align_corners` maps the centres of
    the corner elements onto each other, rather than their outer edges. `recompute_scale_factor` takes the step from the
    rounded size, and `antialias` widens the filter of `bilinear` or `bicubic` where it shrinks, as Pillow does.
    `area` is `adaptive_avg_pool`.
  signature: >-
    (Tensor input, int[1]? size = None, float[]? scale_factor = None,
    Choice[nearest|nearest-exact|linear|bilinear|trilinear|bicubic|area] mode = nearest, bool? align_corners = None,
    bool? recompute_scale_factor = None, bool antialias = False) -> Tensor
  dtypes: [all]
  shape: resized
  decompose: resize_by_selection
  uses: [index_select, to, reshape, mul, where, sum, add, floor_divide, clamp, adaptive_avg_pool]
  examples:
    - {input: [[[1, 2]]], size: 4, result: [[[1, 1, 2, 2]]]}
    - {input: [[[1.0, 2.0]]], size: 4, mode: linear, result: [[[1.0, 1.25, 1.75, 2.0]]]}
    - {input: [[[[0.0, 3.0]]]], scale_factor: [1, 2], mode: bilinear, align_corners: true,
       result: [[[[0.0, 1.0, 2.0, 3.0]]]]}
  bound: &blended {sampling_eps: 16, reason: Neighbours of either sign are blended at a rounded position.}
  oracle: &resized
    call: resize(input, size, scale_factor, mode, align_corners, recompute_scale_factor, antialias)
    timed: F.interpolate(input, size, scale_factor, mode, align_corners, recompute_scale_factor, antialias)
  samples:
    - {input: [2, c, h, w], size: [2*h, 2*w], mode: bilinear, extent: [2, c, 2*h, 2*w], channels_last: [input],
       timed: true}
    - {input: [2, c, h, w], scale_factor: [2, 2], mode: nearest, extent: [2, c, 2*h, 2*w], channels_last: [input],
       timed: true}
    - {input: [1, 3, 2*h, 2*w], size: [3*h, 3*w], mode: bicubic, extent: [3, 3*h, 3*w], channels_last: [input],
       timed: true}
    - {input: [1, 3, 7*h, 5*w], size: [2*h, 2*w], mode: bilinear, antialias: true, channels_last: [input], timed: true}
    - {input: [1, 3, 5*h, 5*w], size: [3*h, 3*w], mode: nearest-exact, channels_last: [input], timed: true}
    - {input: [1, c, d, h, w], scale_factor: [2, 2, 2], mode: trilinear, extent: [c, 2*d, 2*h, 2*w],
       channels_last: [input], timed: true}
    - {input: [n, c, 2*w], size: [3*w], mode: linear, align_corners: true, extent: [n, c, 3*w], timed: true}
    - {input: [2, c, 3*h, 3*w], size: [2*h, h], mode: area, channels_last: [input], timed: true}
    - {input: [n, 2, h, w], size: [i, j], mode: bicubic, antialias: true, extent: [n, 2, i, j]}
    - {input: [n, 2, 3*h, w], scale_factor: [0.4, 1.7], mode: bicubic}
    - {input: [1, 2, d, h, w], size: [i, h, k], extent: [2, i, h, k]}
    - {input: [n, 2, 19], scale_factor: [1.05], mode: nearest-exact}
    - {input: [1, 1, 4], error: value}
    - {input: [1, 1, 4], size: [2], scale_factor: [2], error: value}
    - {input: [1, 1, 4], size: [2, 2], error: value}
    - {input: [1, 1, 4], size: [0], error: value}
    - {input: [1, 1, 4], scale_factor: [.nan], error: value}
    - {input: [1, 1, 4], scale_factor: [1.0e+30], error: value}
    - {input: [1, 1, 4], size: [2], mode: bilinear, error: value}
    - {input: [1, 1, 4], size: [2], align_corners: true, error: value}
    - {input: [4, 4], size: [2], error: value}
    - {input: {shape: [1, 1, 4], dtype: int64}, size: [2], mode: linear, error: type}

- op: interpolate
  overload: factor
  doc: Likewise with one factor for all those dimensions.
  signature: >-
    (Tensor input, None size = None, float scale_factor = 1.0,
    Choice[nearest|nearest-exact|linear|bilinear|trilinear|bicubic|area] mode = nearest, bool? align_corners = None,
    bool? recompute_scale_factor = None, bool antialias = False) -> Tensor
  compose: resized_by_one_factor
  uses: [interpolate]
  examples:
    - {input: [[[[1, 2]]]], scale_factor: 2, result: [[[[1, 1, 2, 2], [1, 1, 2, 2]]]]}
  bound: *blended
  oracle: *resized
  samples:
    - {input: [1, c, 2*h, 2*w], scale_factor: 0.5, mode: bilinear, channels_last: [input]}

- op: grid_sample
  doc: >-
    Reads the 4-d or 5-d `input` at the points in `grid`, whose last dimension is (x, y) or (x, y, z), from -1 to 1 across
    the input. `padding_mode` says what lies outside. `bicubic` is for 4-d alone. A coordinate that is NaN counts as -1,
    and one beyond 2^30 as that.
  signature: >-
    (Tensor input, Tensor grid, Choice[bilinear|nearest|bicubic] mode = bilinear,
    Choice[zeros|border|reflection] padding_mode = zeros, bool? align_corners = None) -> Tensor
  dtypes: [floating]
  shape: sampled_at_grid
  decompose: sample_by_gather
  uses: [to, reshape, select, broadcast_to, gather, add, sub, mul, floor, abs, where, eq, lt, le, gt, ge, bitwise_and]
  examples:
    - {input: [[[[1.0, 2.0], [3.0, 4.0]]]], grid: [[[[0.0, 0.0], [1.0, -1.0]]]], result: [[[[2.5, 0.5]]]]}
    - {input: [[[[1.0, 2.0]]]], grid: [[[[5.0, 0.0]]]], padding_mode: border, result: [[[[2.0]]]]}
  bound: {sampling_eps: 32, reason: Neighbours of either sign are blended at a rounded position.}
  oracle:
    call: sample_grid(input, grid, mode, padding_mode, align_corners)
    timed: F.grid_sample(input, grid, mode, padding_mode, bool(align_corners))
  samples:
    - {input: [2, c, h, w], grid: {shape: [2, h, w, 2], range: [-1, 1]}, padding_mode: zeros, channels_last: [input],
       timed: true}
    - {input: [1, 3, h, w], grid: {shape: [1, h, w, 2], range: [-1, 1]}, mode: bilinear, padding_mode: border,
       align_corners: true, channels_last: [input], timed: true}
    - {input: [1, c, d, h, w], grid: {shape: [1, d, h, w, 3], range: [-1, 1]}, mode: bilinear, padding_mode: zeros,
       channels_last: [input], timed: true}
    - {input: [n, c, h, w], grid: [n, i, j, 2], padding_mode: reflection, extent: [n, c, i, j]}
    - {input: [n, c, h, w], grid: [n, 3, 2, 2], mode: bicubic, padding_mode: reflection, extent: [n, c, 6]}
    - {input: [n, 2, d, h, w], grid: [n, 2, i, 3, 3], mode: nearest, padding_mode: border}
    - {input: [1, 1, 2, 2], grid: [2, 2, 2, 2], error: value}
    - {input: [1, 1, 2, 2], grid: [1, 2, 2, 3], error: value}
    - {input: [1, 1, 0, 2], grid: [1, 2, 2, 2], error: value}
    - {input: [1, 1, 2], grid: [1, 2, 1], error: value}
    - {input: [1, 1, 2, 2, 2], grid: [1, 2, 2, 2, 3], mode: bicubic, error: value}
    - {input: [1, 1, 2, 2], grid: {shape: [1, 2, 2, 2], dtype: float64}, error: type}

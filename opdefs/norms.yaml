# The normalising layers. Their parameters and statistics are converted to the dtype in which they compute.
# A channel's weight is folded into its scale, so its samples have a range: an infinite one may give NaN or an infinity.

- op: layer_norm
  doc: >-
    Gives the last dimensions, whose sizes are `normalized_shape`, mean 0 and variance 1, then scales by `weight` and
    shifts by `bias`. Those two are converted to the dtype in which it computes.
  signature: "(Tensor input, int[1] normalized_shape, Tensor? weight = None, Tensor? bias = None, float eps = 1e-05) -> Tensor"
  dtypes: [floating]
  shape: layer_norm_shape
  decompose: layer_norm_by_parts
  uses: [mean, sub, square, add, rsqrt, mul]
  method: false
  examples:
    - {input: [[1.0, 3.0]], normalized_shape: [2], bias: [10.0, 10.0], eps: 0.0, result: [[9.0, 11.0]]}
  bound: {ulp: 4, input_eps: 8, peak_eps: 16, reason: Centring cancels and so does adding the bias.}
  samples:
    - {input: [m, 8*n], normalized_shape: [8*n], weight: [8*n], bias: [8*n], timed: true, large: true}
    - {input: [m, n], normalized_shape: [n], eps: 0.25}
    - {input: [a, b, c], normalized_shape: [b, c], weight: [b, c], eps: 0.25}
    - {input: [n], normalized_shape: [n], bias: [n], eps: 0.25}
    - {input: {shape: [m, 8*n], range: [1000, 1008]}, normalized_shape: [8*n]}
    - {input: [2, 3], normalized_shape: [2], error: value}
    - {input: [2, 3], normalized_shape: [3], weight: [2], error: value}

- op: rms_norm
  doc: >-
    Divides the last dimensions, whose sizes are `normalized_shape`, by the root of their mean square plus `eps`, and
    scales by `weight`. `eps` defaults to the machine epsilon of the dtype in which it computes.
  signature: "(Tensor input, int[1] normalized_shape, Tensor? weight = None, float? eps = None) -> Tensor"
  dtypes: [floating]
  shape: rms_norm_shape
  decompose: rms_norm_by_parts
  uses: [mean, square, add, rsqrt, mul]
  method: false
  examples:
    - {input: [[1.0, -7.0]], normalized_shape: [2], weight: [10.0, 5.0], result: [[2.0, -7.0]]}
  bound: {ulp: 16, reason: The mean square is a rounded sum.}
  samples:
    - {input: [m, 8*n], normalized_shape: [8*n], weight: [8*n], eps: 0.000001, timed: true}
    - {input: {shape: [m, n], range: [1, 4]}, normalized_shape: [n]}
    - {input: {shape: [a, b, c], range: [-4, -1]}, normalized_shape: [b, c], weight: [b, c], eps: 0.25}
    - {input: {shape: [n], range: [1, 4]}, normalized_shape: [n], weight: [n], eps: 0.25}
    - {input: [2, 3], normalized_shape: [2], error: value}
    - {input: [2, 3], normalized_shape: [3], weight: [2], error: value}

- op: group_norm
  doc: >-
    Cuts the channels, which are dimension 1, into `num_groups` groups, and gives each group of each sample mean 0 and
    variance 1. Then scales each channel by `weight` and shifts it by `bias`. A channels-last input gives such a result.
  signature: "(Tensor input, int num_groups, Tensor? weight = None, Tensor? bias = None, float eps = 1e-05) -> Tensor"
  dtypes: [floating]
  shape: group_norm_shape
  decompose: group_norm_by_parts
  uses: [reshape, mean, sub, square, add, rsqrt, mul]
  method: false
  examples:
    - {input: [[1.0, 3.0, 8.0, 0.0]], num_groups: 2, bias: [0.0, 0.0, 10.0, 10.0], eps: 0.0, result: [[-1.0, 1.0, 11.0, 9.0]]}
  bound: &centred {ulp: 4, input_eps: 8, peak_eps: 16, reason: Centring cancels and so does adding the bias.}
  samples:
    - {input: [n, 8*c, h, 4*h], num_groups: 4, weight: {shape: [8*c], range: [-2, 2]}, bias: [8*c], timed: true, channels_last: [input]}
    - {input: [n, 3*c, w], num_groups: 3, weight: {shape: [3*c], range: [-2, 2]}, eps: 0.25, channels_last: [input]}
    - {input: [n, 2*c], num_groups: 2, bias: [2*c], eps: 0.25}
    - {input: {shape: [n, 2, 8*w], range: [1000, 1008]}, num_groups: 1}
    - {input: [2, 3], num_groups: 2, error: value}
    - {input: [2, 4], num_groups: 2, weight: [2], error: value}
    - {input: [4], num_groups: 2, error: value}

- op: batch_norm
  doc: >-
    Normalises each channel, which is dimension 1, by `running_mean` and `running_var`, then scales it by `weight` and
    shifts it by `bias`. In `training` it uses the batch's own mean and variance instead, and writes to the running
    statistics, if they are given: each moves the share `momentum` of the way to the batch's mean or unbiased variance.
  signature: >-
    (Tensor input, Tensor? running_mean, Tensor? running_var, Tensor? weight = None, Tensor? bias = None,
    bool training = False, float momentum = 0.1, float eps = 1e-05) -> Tensor
  compose: batch_norm_in_either_mode
  uses: [batch_norm_inference, batch_norm_training, lerp]
  method: false
  examples:
    - {input: [[3.0, 8.0]], running_mean: [1.0, 2.0], running_var: [4.0, 9.0], eps: 0.0, result: [[1.0, 2.0]]}
  bound: *centred
  oracle:
    call: layers.batch_norm(input, running_mean, running_var, weight, bias, training=training, momentum=momentum, eps=eps)
    timed: F.batch_norm(input, running_mean, running_var, weight, bias, training, momentum, eps)
  # With a momentum of 0, a check that switches training on changes no input.
  samples:
    - input: [n, 4*c, h, 4*h]
      running_mean: {shape: [4*c], range: [-1, 1]}
      running_var: {shape: [4*c], range: [1, 4]}
      weight: {shape: [4*c], range: [-2, 2]}
      bias: [4*c]
      momentum: 0.0
      timed: true
      channels_last: [input]
    - {input: [n, 4*c, h, 4*h], running_mean: null, running_var: null, training: true, eps: 0.25, timed: true, channels_last: [input]}
    - {input: [2, 3], running_mean: null, running_var: null, error: value}
    - {input: [2, 3], running_mean: [3], running_var: null, training: true, error: value}
    - {input: [2, 3], running_mean: [3], running_var: [2], training: true, error: value}

- op: batch_norm_inference
  doc: "`batch_norm` by the given statistics. The result keeps the order of the input's strides."
  signature: >-
    (Tensor input, Tensor running_mean, Tensor running_var, Tensor? weight = None, Tensor? bias = None,
    float eps = 1e-05) -> Tensor
  dtypes: [floating]
  shape: batch_norm_inference_shape
  decompose: batch_norm_inference_by_parts
  uses: [reshape, sub, add, rsqrt, mul]
  method: false
  examples:
    - {input: [[3.0, 8.0]], running_mean: [1.0, 2.0], running_var: [4.0, 9.0], bias: [0.0, 5.0], eps: 0.0, result: [[1.0, 7.0]]}
  bound: *centred
  oracle:
    call: layers.batch_norm(input, running_mean, running_var, weight, bias, eps=eps)
    timed: F.batch_norm(input, running_mean, running_var, weight, bias, eps=eps)
  samples:
    - input: [n, c]
      running_mean: {shape: [c], range: [-1, 1]}
      running_var: {shape: [c], range: [1, 4]}
      weight: {shape: [c], range: [-2, 2]}
      timed: true
    - input: [n, c, w]
      running_mean: {shape: [c], range: [-1, 1]}
      running_var: {shape: [c], range: [1, 4]}
      bias: [c]
      channels_last: [input]
    - {input: [2, 3], running_mean: [2], running_var: [3], error: value}

- op: batch_norm_training
  doc: >-
    `batch_norm` by the batch's own statistics, which needs more than one value in each channel. It also gives each
    channel's mean and unbiased variance, in the dtype in which it computes, and changes no argument.
  signature: >-
    (Tensor input, Tensor? weight = None, Tensor? bias = None, float eps = 1e-05)
    -> (Tensor output, Tensor mean, Tensor variance)
  dtypes: [floating]
  shape: batch_norm_training_shape
  decompose: batch_norm_training_by_parts
  uses: [reshape, mean, sub, square, add, rsqrt, mul]
  method: false
  examples:
    - {input: [[1.0], [5.0]], weight: [2.0], result: [[[-2.0], [2.0]], [3.0], [8.0]]}
  bound: {ulp: 4, input_eps: 8, peak_eps: 16, absolute_eps: 8, reason: Centring cancels and so do the terms of a mean.}
  oracle:
    call: layers.batch_norm_training(input, weight, bias, eps)
    timed: >-
      (F.batch_norm(input, m := torch.zeros_like(weight), v := torch.zeros_like(weight), weight, bias, True, 1.0, eps), m, v)
  # Inputs have a range, as the mean of a channel with an infinite element may be that infinity or NaN.
  samples:
    - input: {shape: [n, 4*c, h, 4*h], range: [-3, 3]}
      weight: {shape: [4*c], range: [-2, 2]}
      bias: [4*c]
      timed: true
      channels_last: [input]
    - {input: {shape: [2*n, c], range: [-3, 3]}, bias: [c], eps: 0.25}
    - {input: {shape: [n, c, 9], range: [1000, 1008]}}
    - {input: [1, 3], error: value}
    - {input: [2, 3], weight: [2], error: value}

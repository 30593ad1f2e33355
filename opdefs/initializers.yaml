# Ops that fill a weight in place. A weight's fan in is its size along dimension 1, and its fan out that along dimension 0,
# each times the sizes of any further dimensions.

- op: uniform_
  doc: >-
    Fills `tensor` with uniform numbers in [a, b). Then it sets the flat positions `i * (diag_step + 1)`, for each
    `i < diag_num`, to `diag_val`.
  signature: >-
    (Tensor! tensor, float a = 0.0, float b = 1.0, *, int diag_num = 0, int diag_step = 0, float diag_val = 1.0,
    Generator? generator = None) -> Tensor!
  compose: uniform_with_diagonal
  uses: [random_uniform, copy_]
  examples:
    - {tensor: [[9.0, 9.0], [9.0, 9.0]], b: 0.0, diag_num: 2, diag_step: 2, result: [[1.0, 0.0], [0.0, 1.0]]}
  oracle: {call: "drawn.uniform(tensor, a, b, diag_num, diag_step)", timed: "tensor.uniform_(a, b)"}
  samples:
    - {tensor: [m, n], a: -0.7, b: 2.1}
    - {tensor: [4, 4], diag_num: 4, diag_step: 4}
    - {tensor: [4, 4], diag_num: 5, diag_step: 4, error: value}

- op: normal_
  doc: Fills `tensor` with normal numbers.
  signature: "(Tensor! tensor, float mean = 0.0, float std = 1.0, *, Generator? generator = None) -> Tensor!"
  compose: normal_in_place
  uses: [random_normal]
  oracle: {call: "drawn.rounded(tensor).normal_(mean, std)", timed: "tensor.normal_(mean, std)"}
  samples:
    - {tensor: [m, n], mean: 0.0, std: 0.02}
    - {tensor: [2], std: -1, error: value}

- op: trunc_normal_
  doc: >-
    Fills `tensor` with normal numbers that lie in [a, b]. The bounds are absolute, and by default two standard deviations
    from the mean.
  signature: >-
    (Tensor! tensor, float mean = 0.0, float std = 1.0, float? a = None, float? b = None, *, Generator? generator = None)
    -> Tensor!
  compose: trunc_normal_in_place
  uses: [random_trunc_normal]
  oracle: {call: "drawn.trunc_normal(tensor, mean, std, a, b)", timed: "torch.nn.init.trunc_normal_(tensor)"}
  samples:
    - {tensor: [m, n]}
    - {tensor: [2], a: 1, b: 0, error: value}

- op: kaiming_uniform_
  doc: >-
    Fills `tensor` with uniform numbers of mean 0 and standard deviation `gain / sqrt(fan)`. The gain is that of
    `nonlinearity`, where `a` is the slope of `leaky_relu`. Unless `fan` is given, `mode` picks it from the shape.
  signature: &kaiming >-
    (Tensor! tensor, float a = 0.0, Choice[fan_in|fan_out] mode = fan_in,
    Choice[linear|conv1d|conv2d|conv3d|conv_transpose1d|conv_transpose2d|conv_transpose3d|sigmoid|tanh|relu|leaky_relu|selu]
    nonlinearity = leaky_relu, *, int? fan = None, Generator? generator = None) -> Tensor!
  compose: kaiming_uniform
  uses: [random_uniform]
  oracle:
    call: drawn.by_fans(tensor, fan)
    timed: torch.nn.init.kaiming_uniform_(tensor, 0, mode, nonlinearity)
  samples: &kaiming_samples
    - {tensor: [m, n, 3, 3], mode: fan_out, nonlinearity: relu}
    - {tensor: [4], error: value}

- op: kaiming_normal_
  doc: As `kaiming_uniform_`, with normal numbers.
  signature: *kaiming
  compose: kaiming_normal
  uses: [random_normal]
  oracle:
    call: drawn.by_fans(tensor, fan)
    timed: torch.nn.init.kaiming_normal_(tensor, 0, mode, nonlinearity)
  samples: *kaiming_samples

- op: xavier_uniform_
  doc: Fills `tensor` with uniform numbers of mean 0 and standard deviation `gain * sqrt(2 / (fan_in + fan_out))`.
  signature: &xavier "(Tensor! tensor, float gain = 1.0, *, Generator? generator = None) -> Tensor!"
  compose: xavier_uniform
  uses: [random_uniform]
  oracle: {call: "drawn.by_fans(tensor, None, gain)", timed: "torch.nn.init.xavier_uniform_(tensor)"}
  samples: &xavier_samples
    - {tensor: [m, n]}
    - {tensor: [4], error: value}

- op: xavier_normal_
  doc: As `xavier_uniform_`, with normal numbers.
  signature: *xavier
  compose: xavier_normal
  uses: [random_normal]
  oracle: {call: "drawn.by_fans(tensor, None, gain)", timed: "torch.nn.init.xavier_normal_(tensor)"}
  samples: *xavier_samples

- op: dirac_
  doc: Makes a convolution's weight of 3 to 5 dimensions pass on as many channels of each of its `groups` as it can.
  signature: "(Tensor! tensor, int groups = 1) -> Tensor!"
  compose: dirac
  uses: [copy_]
  examples:
    - {tensor: [[[9.0, 9.0, 9.0]], [[9.0, 9.0, 9.0]]], result: [[[0.0, 1.0, 0.0]], [[0.0, 0.0, 0.0]]]}
  oracle: {call: "drawn.dirac(tensor, groups)", timed: "torch.nn.init.dirac_(tensor)"}
  samples:
    - {tensor: [m, n, 3, 3]}
    - {tensor: [6, 2, 4], groups: 2}
    - {tensor: [2, 2], error: value}

- op: bilinear_kernel_
  doc: >-
    Fills each k x k filter of a weight of 4 dimensions with `w(row) * w(column)`, where
    `w(i) = 1 - |i - (k - 1) / 2| / ceil(k / 2)`. A transposed convolution with it interpolates.
  signature: "(Tensor! tensor) -> Tensor!"
  compose: bilinear_kernel
  uses: [copy_, to]
  examples:
    - {tensor: [[[[9.0, 9.0], [9.0, 9.0]]]], result: [[[[0.25, 0.25], [0.25, 0.25]]]]}
  oracle: drawn.bilinear_kernel(tensor)
  samples:
    - {tensor: [m, n, 4, 4]}
    - {tensor: [2, 1, 5, 5]}
    - {tensor: [1, 1, 2, 3], error: value}

# Random tensors and dropout, over the general ops of draws.yaml. `bernoulli`, `randperm` and `multinomial` are there.

- op: rand
  doc: Uniform numbers in [0, 1).
  signature: "(int[1] size, *, Generator? generator = None, DType? dtype = None, Device? device = None) -> Tensor"
  compose: unit_uniform
  uses: [random_uniform]
  examples:
    - {size: [2], generator: [0, 0], result: [0.15589648485183716, 0.41317063570022583]}
  samples:
    - {size: [m, n]}
    - {size: [2, -1], error: value}

- op: rand_like
  doc: Uniform numbers in [0, 1), like `input`.
  signature: "(Tensor input, *, Generator? generator = None, DType? dtype = None, Device? device = None) -> Tensor"
  compose: unit_uniform
  uses: [random_uniform]
  method: false
  samples:
    - {input: [m, n]}

- op: randn
  doc: Normal numbers of mean 0 and variance 1.
  signature: "(int[1] size, *, Generator? generator = None, DType? dtype = None, Device? device = None) -> Tensor"
  compose: standard_normal
  uses: [random_normal]
  oracle:
    call: drawn.rounded(torch.randn(size, dtype=dtype, device=device))
    timed: torch.randn(size, dtype=dtype, device=device)
  samples:
    - {size: [m, n]}
    - {size: [2, -1], error: value}

- op: randn_like
  doc: Normal numbers of mean 0 and variance 1, like `input`.
  signature: "(Tensor input, *, Generator? generator = None, DType? dtype = None, Device? device = None) -> Tensor"
  compose: standard_normal
  uses: [random_normal]
  method: false
  oracle: {call: "drawn.rounded(torch.randn_like(input, dtype=dtype, device=device))", timed: "torch.randn_like(input)"}
  samples:
    - {input: [m, n]}

- op: randint
  doc: Whole numbers in [low, high), all equally likely. They are int64 by default, and `dtype` must hold each exactly.
  signature: >-
    (int low, int high, int[] size, *, Generator? generator = None, DType? dtype = None, Device? device = None) -> Tensor
  compose: whole_numbers
  uses: [random_integers]
  examples:
    - {low: 3, high: 4, size: [2], result: [3, 3]}
  oracle:
    call: drawn.integers(low, high, list(size), dtype, device)
    timed: torch.randint(low, high, size, dtype=dtype, device=device)
  samples:
    - {low: 3, high: 100, size: [m, n]}
    - {low: 1, high: 1, size: [2], error: value}

- op: randint
  overload: high
  doc: The same from 0.
  signature: "(int high, int[] size, *, Generator? generator = None, DType? dtype = None, Device? device = None) -> Tensor"
  compose: whole_numbers
  uses: [random_integers]
  oracle:
    call: drawn.integers(0, high, list(size), dtype, device)
    timed: torch.randint(high, size, dtype=dtype, device=device)
  samples:
    - {high: 100, size: [n]}

- op: normal
  doc: Normal numbers, each with its own mean and standard deviation, which broadcast.
  signature: "(Tensor mean, Tensor std, *, Generator? generator = None) -> Tensor"
  compose: normal_around
  uses: [random_normal, mul, add, amin, item]
  method: false
  examples:
    - {mean: [1.0, 2.0], std: [0.0], result: [1.0, 2.0]}
  oracle: {call: "drawn.normal(mean, std)", timed: "torch.normal(mean, std)"}
  samples:
    - {mean: [m, n], std: {shape: [m, n], range: [0, 2]}}
    - {mean: [3, 1], std: {shape: [5], range: [0, 2]}}
    - {mean: [2], std: {shape: [2], range: [-2, -1]}, error: value}

- op: normal
  overload: means
  doc: The same with one standard deviation.
  signature: "(Tensor mean, float std = 1.0, *, Generator? generator = None) -> Tensor"
  compose: normal_around
  uses: [random_normal, add]
  method: false
  oracle: {call: "drawn.normal(mean, std)", timed: "torch.normal(mean, std)"}
  samples:
    - {mean: [m, n], std: 0.5}

- op: normal
  overload: deviations
  doc: The same with one mean.
  signature: "(float mean, Tensor std, *, Generator? generator = None) -> Tensor"
  compose: normal_around
  uses: [random_normal, mul, add, amin, item]
  oracle: {call: "drawn.normal(mean, std)", timed: "torch.normal(mean, std)"}
  samples:
    - {mean: 0.5, std: {shape: [m, n], range: [0, 2]}}

- op: normal
  overload: size
  doc: The same with one of each.
  signature: >-
    (float mean, float std, int[] size, *, Generator? generator = None, DType? dtype = None, Device? device = None) -> Tensor
  compose: normal_of_size
  uses: [random_normal]
  oracle:
    call: drawn.rounded(torch.normal(mean, std, size, dtype=dtype, device=device))
    timed: torch.normal(mean, std, size, dtype=dtype, device=device)
  samples:
    - {mean: 0.3, std: 1.7, size: [m, n]}

- op: dropout
  doc: >-
    Multiplies each element by 0 with probability `p`, and otherwise by 1 / (1 - p). If `p` is 0 or `training` is false,
    it returns `input`, and the generator takes no step.
  signature: "(Tensor input, float p = 0.5, bool training = True, *, Generator? generator = None) -> Tensor"
  compose: drop_elements
  uses: [random_drop]
  examples:
    - {input: [1.0, 1.0], p: 0.2, generator: [0, 0], result: [0.0, 1.25]}
    - {input: [1.0, 2.0], training: false, result: [1.0, 2.0]}
  oracle: {call: "drawn.dropout(F.dropout, input, p, training)", timed: "F.dropout(input, p)"}
  samples:
    - {input: [m, n], p: 0.1}
    - {input: [2], p: -0.5, error: value}

- op: dropout1d
  doc: As `dropout`, but of whole channels of an input of [batch, channels, length] or [channels, length].
  signature: "(Tensor input, float p = 0.5, bool training = True, *, Generator? generator = None) -> Tensor"
  compose: drop_channels
  uses: [random_drop, ones, mul]
  examples:
    - {input: [[1.0, 2.0], [1.0, 2.0]], p: 0.2, generator: [0, 0], result: [[0.0, 0.0], [1.25, 2.5]]}
  oracle: {call: "drawn.dropout(F.dropout1d, input, p, training)", timed: "F.dropout1d(input, p)"}
  samples:
    - {input: [b, c, n], p: 0.1}
    - {input: [5, 7]}
    - {input: [4], error: value}

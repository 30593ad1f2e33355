# The general ops under those of sampling.yaml and initializers.yaml. Each takes one step of its generator, and all come
# down to `random_bits`. docs/random.md says how bits become values.

- op: random_bits
  doc: The words of the generator's stream, in order, as int32 (the default) or in pairs as int64.
  signature: "(int[1] size, *, Generator? generator = None, DType? dtype = None, Device? device = None) -> Tensor"
  dtypes: [int32, int64]
  shape: bits_of_size
  primitive: true
  examples:
    - {size: [2], generator: [0, 0], dtype: int64, result: [-2204013331526194987, -7277575273911440308]}
  oracle:
    call: drawn.bits(size, dtype, device)
    timed: torch.empty(size, dtype=dtype, device=device).random_(-2**63, None)
  samples:
    - {size: [m, n], large: true}
    - {size: [n], dtype: int64, timed: true}
    - {size: [2, -1], dtype: int32, error: value}

- op: random_uniform
  doc: >-
    Uniform numbers in [a, b). A float32 result with `stored_as` stays in there when it is rounded to that half type;
    that is also how a float32 kernel is asked for a half result.
  signature: >-
    (int[1] size, float a = 0.0, float b = 1.0, *, Generator? generator = None, DType? dtype = None,
    Device? device = None, Choice[float16|bfloat16]? stored_as = None) -> Tensor
  dtypes: [floating]
  shape: uniform_fits
  decompose: uniform_from_bits
  uses: [random_bits, bitwise_and, to, mul, add, lt, gt, where]
  bound: {ulp: 0, reason: Uniform numbers are the same on every device.}
  oracle:
    call: drawn.real(size, dtype, device, stored_as).uniform_(a, b)
    timed: torch.empty(size, dtype=dtype, device=device).uniform_(a, b)
  samples:
    - {size: [m, n], a: -0.7, b: 2.1}
    - {size: [2], a: 1, b: 0, error: value}

- op: random_normal
  doc: Normal numbers of that `mean` and standard deviation.
  signature: >-
    (int[1] size, float mean = 0.0, float std = 1.0, *, Generator? generator = None, DType? dtype = None,
    Device? device = None) -> Tensor
  dtypes: [floating]
  shape: normal_fits
  decompose: normal_from_bits
  uses: [random_bits, bitwise_and, to, mul, add, sub, abs, floor, log, sqrt, select, stack, flatten, narrow, reshape]
  bound: {ulp: 4, argument_eps: 4, reason: The mean may cancel.}
  oracle:
    call: drawn.real(size, dtype, device).normal_(mean, std)
    timed: torch.normal(mean, std, size, dtype=dtype, device=device)
  samples:
    - {size: [m, n], mean: 0.3, std: 1.7}
    - {size: [2], std: -1, error: value}

- op: random_trunc_normal
  doc: Normal numbers that lie in [a, b], however far from `mean` that is. `stored_as` is as in `random_uniform`.
  signature: >-
    (int[1] size, float mean, float std, float a, float b, *, Generator? generator = None, DType? dtype = None,
    Device? device = None, Choice[float16|bfloat16]? stored_as = None) -> Tensor
  dtypes: [floating]
  shape: trunc_normal_fits
  decompose: trunc_normal_from_bits
  uses: [random_bits, bitwise_and, to, mul, add, sub, div, neg, lt, gt, where, erfinv, log1p, sqrt]
  bound: {ulp: 4, argument_eps: 4, reason: The mean may cancel.}
  oracle:
    call: drawn.trunc_normal(drawn.real(size, dtype, device, stored_as), mean, std, a, b)
    timed: torch.nn.init.trunc_normal_(torch.empty(size, dtype=dtype, device=device), mean, std, a, b)
  samples:
    - {size: [m, n], mean: 0.3, std: 1.7, a: -1.1, b: 4.2}
    - {size: [50], mean: 0, std: 1, a: 4.5, b: .inf}
    - {size: [50], mean: 100, std: 80, a: 0, b: 0.001}
    - {size: [50], mean: 2, std: 0.01, a: -1, b: 1}
    - {size: [2], mean: 0, std: 1, a: 1, b: 0, error: value}

- op: random_integers
  doc: Whole numbers in [low, high), all equally likely. They are int64 by default.
  signature: >-
    (int[1] size, int low, int high, *, Generator? generator = None, DType? dtype = None, Device? device = None) -> Tensor
  dtypes: [bool, integer, floating]
  shape: integers_fit
  decompose: integers_from_bits
  uses: [random_bits, bitwise_and, mul, add, floor_divide, select, reshape]
  bound: {ulp: 0, reason: Integers are the same on every device.}
  oracle:
    call: drawn.integers(low, high, size, dtype, device)
    timed: torch.randint(low, high, size, dtype=dtype, device=device)
  samples:
    - {size: [m, n], low: 0, high: 100}
    - {size: [50], low: -9000000000000000000, high: 7000000000000000000, dtype: int64}
    - {size: [2], low: 1, high: 1, error: value}

- op: random_drop
  doc: Multiplies each element by 0 with probability `p`, and otherwise by 1 / (1 - p).
  signature: "(Tensor input, float p, *, Generator? generator = None) -> Tensor"
  dtypes: [floating]
  method: false
  shape: drop_fits
  decompose: drop_by_bits
  uses: [random_bits, bitwise_and, to, mul, lt, where]
  bound: {ulp: 0, reason: The mask is the same on every device.}
  oracle:
    call: drawn.drop(input, p)
    timed: F.dropout(input, p)
  samples:
    - {input: [m, n], p: 0.3}
    - {input: [2], p: 1.5, error: value}

- op: bernoulli
  doc: 1 with the probability that each element gives, and otherwise 0.
  signature: "(Tensor input, *, Generator? generator = None) -> Tensor"
  dtypes: [floating]
  shape: same_as_input
  decompose: bernoulli_from_bits
  uses: [random_bits, bitwise_and, to, mul, lt, le, ge, where, all, item]
  bound: {ulp: 0, reason: The result is the same on every device.}
  examples:
    - {input: [0.0, 1.0], result: [0.0, 1.0]}
  samples:
    - {input: {shape: [m, n], range: [0, 1]}}

- op: randperm
  doc: The numbers from 0 to `n` - 1 in a random order. They are int64 by default.
  signature: "(int n, *, Generator? generator = None, DType? dtype = None, Device? device = None) -> Tensor"
  dtypes: [integer, floating]
  shape: permutation_fits
  decompose: permutation_by_sorting
  uses: [random_bits, bitwise_and, mul, add, floor_divide, arange, full, sort, narrow, eq, ge, where, copy_, gather, scatter_]
  bound: {ulp: 0, reason: The order is the same on every device.}
  examples:
    - {n: 1, result: [0]}
  oracle:
    call: drawn.permutation(n, dtype, device)
    timed: torch.randperm(n, dtype=dtype, device=device)
  samples:
    - {n: n}
    - {n: n, dtype: int64, timed: true}
    - {n: -1, error: value}

- op: multinomial
  doc: >-
    Draws `num_samples` classes for each row of weights, in order, as int64. A class of weight zero is never drawn, and too
    few positive weights are an error.
  signature: "(Tensor input, int num_samples, bool replacement = False, *, Generator? generator = None) -> Tensor"
  dtypes: [floating]
  shape: samples_per_row
  decompose: classes_from_bits
  uses: [random_bits, bitwise_and, bitwise_or, to, mul, add, sub, div, floor_divide, sqrt, lt, gt, ge, where, all, item, amax,
         cumsum, narrow, searchsorted, topk]
  examples:
    - {input: [0.0, 3.0, 0.0], num_samples: 2, replacement: true, result: [1, 1]}
  oracle:
    call: drawn.classes(input, num_samples, replacement)
    timed: torch.multinomial(input, num_samples, replacement)
  samples:
    - {input: {shape: [m, n], range: [0, 2]}, num_samples: 1, timed: true}
    - {input: {shape: [m, n], range: [0, 2]}, num_samples: n, replacement: true, timed: true}
    - {input: {shape: [m, 4*n], range: [0, 2]}, num_samples: n, timed: true}
    - {input: {shape: [40], range: [1, 2], density: 0.5}, num_samples: 3}
    - {input: {shape: [3], range: [1, 2]}, num_samples: 4, error: value}

# Densities and entropies.

- op: uniform_log_prob
  doc: Gives the logarithm of the uniform density on [low, high) at `value`. It is NaN where `low` is above `high`.
  signature: "(Operand value, Operand low, Operand high) -> Tensor"
  dtypes: [floating]
  promote: floating
  method: false
  uses: [abs, add, bitwise_and, bitwise_or, eq, ge, le, log, lt, mul, sub, where]
  cost: 6
  formula: on_support(value, low, high, -log_of_width(low, high), -kInfinity<double>)
  oracle:
    call: densities.uniform_log_prob(value, low, high)
    timed: torch.distributions.Uniform(low, high, False).log_prob(value)
  bound: {ulp: 4, absolute_eps: 1, reason: "The width is rounded, and the logarithm of one near 1 is small."}
  examples:
    - {value: [0.0, 1.0, 2.0], low: 0.0, high: 2.0, result: [-0.693147181, -0.693147181, -.inf]}
  samples:
    - {value: {shape: [m, n], range: [0, 1]}, low: {shape: [m, n], range: [-2, 0]}, high: {shape: [m, n], range: [1, 3]}, timed: true}

- op: uniform_prob
  doc: Gives the uniform density on [low, high) at `value`. It is NaN where `low` is above `high`.
  signature: "(Operand value, Operand low, Operand high) -> Tensor"
  dtypes: [floating]
  promote: floating
  method: false
  uses: [abs, bitwise_and, bitwise_or, div, eq, ge, le, lt, mul, sub, where]
  cost: 3
  formula: on_support(value, low, high, inverse_of_width(low, high), 0)
  oracle:
    call: densities.uniform_prob(value, low, high)
    timed: torch.distributions.Uniform(low, high, False).log_prob(value).exp()
  examples:
    - {value: [0.0, 1.0, 2.0], low: 0.0, high: 2.0, result: [0.5, 0.5, 0.0]}
  samples:
    - {value: {shape: [m, n], range: [0, 1]}, low: {shape: [m, n], range: [-2, 0]}, high: {shape: [m, n], range: [1, 3]}, timed: true}

- op: uniform_entropy
  doc: Gives the entropy of the uniform distribution on [low, high), which is log(high - low).
  signature: "(Operand low, Operand high) -> Tensor"
  dtypes: [floating]
  promote: floating
  method: false
  uses: [abs, add, eq, log, mul, sub, where]
  cost: 5
  formula: log_of_width(low, high)
  oracle:
    call: densities.uniform_entropy(low, high)
    timed: torch.distributions.Uniform(low, high, False).entropy()
  bound: {ulp: 4, absolute_eps: 1, reason: "The width is rounded, and the logarithm of one near 1 is small."}
  examples:
    - {low: [0.0, 1.0], high: 2.0, result: [0.693147181, 0.0]}
  samples:
    - {low: {shape: [m, n], range: [-2, 0]}, high: {shape: [m, n], range: [1, 3]}, timed: true}

- op: normal_log_prob
  doc: Gives the logarithm of the normal density at `value`. It is NaN where `scale` is not positive.
  signature: "(Operand value, Operand loc, Operand scale) -> Tensor"
  dtypes: [floating]
  promote: floating
  method: false
  uses: [abs, add, div, eq, log, mul, sub, where]
  cost: 7
  formula: normal_log_density(value, loc, scale)
  oracle:
    call: densities.normal_log_prob(value, loc, scale)
    timed: torch.distributions.Normal(loc, scale, False).log_prob(value)
  bound: {ulp: 8, absolute_eps: 4, log_term_eps: 4, reason: The logarithm of a small scale cancels against the other terms.}
  examples:
    - {value: [1.0, 3.0], loc: 1.0, scale: 2.0, result: [-1.61208571, -2.11208571]}
  samples:
    - {value: [m, n], loc: [m, n], scale: {shape: [m, n], range: [1, 3]}, timed: true}

- op: normal_prob
  doc: Gives the normal density at `value`. It is NaN where `scale` is not positive.
  signature: "(Operand value, Operand loc, Operand scale) -> Tensor"
  dtypes: [floating]
  promote: floating
  method: false
  uses: [abs, add, div, eq, log, mul, sub, where]
  cost: 10
  formula: exp(normal_log_density(value, loc, scale))
  oracle:
    call: densities.normal_log_prob(value, loc, scale).exp()
    timed: torch.distributions.Normal(loc, scale, False).log_prob(value).exp()
  bound: {ulp: 8, log_eps: 4, log_term_eps: 4, reason: "It is the exponential of `normal_log_prob`, and so neither overflows nor underflows early."}
  examples:
    - {value: [1.0, 3.0], loc: 1.0, scale: 2.0, result: [0.19947114, 0.120985362]}
  samples:
    - {value: [m, n], loc: [m, n], scale: {shape: [m, n], range: [1, 3]}, timed: true}

- op: normal_entropy
  doc: Gives the entropy of the normal distribution, in the shape to which `loc` and `scale` broadcast.
  signature: "(Operand loc, Operand scale) -> Tensor"
  dtypes: [floating]
  promote: floating
  method: false
  cost: 4
  formula: log(scale) + (kLogOfRootOfTwoPi + 0.5)
  oracle:
    call: densities.normal_entropy(loc, scale)
    timed: torch.distributions.Normal(loc, scale, False).entropy()
  bound: {ulp: 4, absolute_eps: 4, reason: The logarithm of a scale near 0.24 cancels against the constant.}
  examples:
    - {loc: [0.0, 5.0], scale: 2.0, result: [2.11208571, 2.11208571]}
  samples:
    - {loc: [m, n], scale: {shape: [m, n], range: [1, 3]}, timed: true}

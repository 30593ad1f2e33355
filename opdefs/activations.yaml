# The nonlinearities of neural networks.

- op: relu
  doc: Passes positive values and NaN, and zeroes the rest.
  signature: "(Tensor input) -> Tensor"
  dtypes: [integer, floating]
  formula: maximum(input, 0)
  sparse: keeps_zero
  examples:
    - {input: [-2.0, 3.0], result: [0.0, 3.0]}
  bound: {ulp: 0, reason: The result needs no rounding.}

- op: gelu
  doc: Weights each element by the normal distribution function of it, or by an approximation through tanh.
  signature: '(Tensor input, Choice[none|tanh] approximate = "none") -> Tensor'
  dtypes: [floating]
  uses: [add, div, erfc, exp, mul]
  cost: 6
  formula: "approximate == Approximate::tanh ? gelu_by_tanh(input) : input * normal_cdf(input)"
  bound: {ulp: 4, input_eps: 4, reason: The weight of a negative element is a small difference of numbers near one.}
  examples:
    - {input: [-1.0, 0.0, 1.0], result: [-0.158655254, 0.0, 0.841344746]}
    - {input: [-1.0, 1.0], approximate: tanh, result: [-0.158808009, 0.841191991]}

- op: relu6
  doc: Limits each element to the range from 0 to 6, and passes NaN.
  signature: "(Tensor input) -> Tensor"
  dtypes: [integer, floating]
  cost: 1
  formula: minimum(maximum(input, 0), 6)
  sparse: keeps_zero
  examples:
    - {input: [-2.0, 3.0, 7.0], result: [0.0, 3.0, 6.0]}
  bound: {ulp: 0, either_zero: true, reason: The result needs no rounding.}

- op: leaky_relu
  doc: Passes positive values and scales the rest.
  signature: "(Tensor input, float negative_slope = 0.01) -> Tensor"
  dtypes: [floating]
  cost: 1
  formula: where(input > 0, input, input * negative_slope)
  examples:
    - {input: [-2.0, 3.0], negative_slope: 0.5, result: [-1.0, 3.0]}

- op: leaky_relu
  overload: tensor
  doc: Passes positive values, and scales each of the rest by its own slope.
  signature: "(Tensor input, Tensor negative_slope) -> Tensor"
  dtypes: [floating]
  cost: 1
  formula: where(input > 0, input, input * negative_slope)
  oracle: torch._prelu_kernel(input, negative_slope)
  examples:
    - {input: [-2.0, -2.0], negative_slope: [0.5, 0.25], result: [-1.0, -0.5]}

- op: prelu
  doc: Passes positive values, and scales the rest by `weight`, which holds one slope, or one for each index of dimension 1.
  signature: "(Tensor input, Tensor weight) -> Tensor"
  compose: leaky_by_channel
  uses: [leaky_relu.tensor, copy_]
  examples:
    - {input: [[-2.0, -2.0], [4.0, -4.0]], weight: [0.5, 0.25], result: [[-1.0, -0.5], [4.0, -1.0]]}
  bound: {ulp: 1, reason: The product is rounded.}
  samples:
    - {input: [n, c, h, w], weight: [c], channels_last: [input], timed: true}
    - {input: [n, c], weight: [c]}
    - {input: [m, n], weight: [1], timed: true}
    - {input: [n], weight: []}
    - {input: [], weight: [1]}
    - {input: [2, 3], weight: [2], error: value}
    - {input: [2, 3], weight: [1, 3], error: value}

- op: elu
  doc: Passes values that are not negative, and gives alpha * (exp(input) - 1) for the rest.
  signature: "(Tensor input, float alpha = 1.0) -> Tensor"
  dtypes: [floating]
  uses: [expm1]
  cost: 4
  formula: where(input < 0, alpha * formula::expm1_of_negative(input), input)
  examples:
    - {input: [-1.0, 2.0], alpha: 2.0, result: [-1.26424112, 2.0]}

- op: selu
  doc: Scales `elu` so that standard normal inputs give mean 0 and variance 1.
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating]
  uses: [expm1]
  cost: 4
  formula: where(input < 0, 1.7580993408473766 * formula::expm1_of_negative(input), 1.0507009873554805 * input)
  examples:
    - {input: [-1.0, 2.0], result: [-1.11133074, 2.10140197]}

- op: silu
  doc: Weights each element by the logistic function of it.
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating]
  cost: 4
  formula: input / (1 + exp(-input))
  bound: {ulp: 4, input_eps: 4, reason: "Where exp(-input) overflows, the result is zero."}
  examples:
    - {input: [-1.0, 0.0, 1.0], result: [-0.268941421, 0.0, 0.731058579]}

- op: mish
  doc: Computes input * tanh(softplus(input)).
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating]
  uses: [add, div, exp, minimum]
  cost: 5
  formula: input * tanh_of_softplus(input)
  bound: {ulp: 4, input_eps: 4, reason: The weight of a very negative element is subnormal before the result is.}
  examples:
    - {input: [-1.0, 0.0, 1.0], result: [-0.303401461, 0.0, 0.865098388]}

- op: softplus
  doc: Computes log(1 + exp(beta * input)) / beta, and passes the elements for which beta * input is above `threshold`.
  signature: "(Tensor input, float beta = 1.0, float threshold = 20.0) -> Tensor"
  dtypes: [floating]
  uses: [abs, add, div, exp, gt, log1p, lt, mul, neg, sub, where]
  cost: 7
  formula: sharpened_softplus(input, beta, threshold)
  examples:
    - {input: [-1.0, 0.0, 1000.0], result: [0.313261688, 0.693147181, 1000.0]}
    - {input: [0.0, 1.0], beta: 2.0, threshold: 1.0, result: [0.34657359, 1.0]}

- op: softsign
  doc: Computes input / (1 + abs(input)).
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating]
  promote: floating
  cost: 2
  formula: input / (1 + abs(input))
  sparse: keeps_zero
  examples:
    - {input: [-1.0, 0.0, 3.0], result: [-0.5, 0.0, 0.75]}

- op: logsigmoid
  doc: Takes the logarithm of the logistic function, accurately at both ends.
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating]
  uses: [abs, exp, log1p, neg]
  cost: 6
  formula: minimum(input, 0) - formula::softplus_excess(input)
  examples:
    - {input: [-1000.0, 0.0, 1.0], result: [-1000.0, -0.693147181, -0.313261688]}

- op: hardsigmoid
  doc: Rises in a straight line from 0 at -3 to 1 at 3, and is level elsewhere.
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating]
  uses: [add, maximum, minimum, mul]
  cost: 1
  formula: ramp_to_one(input)
  examples:
    - {input: [-4.0, 0.0, 1.5, 4.0], result: [0.0, 0.5, 0.75, 1.0]}

- op: hardswish
  doc: Weights each element by `hardsigmoid` of it.
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating]
  uses: [add, maximum, minimum]
  cost: 1
  formula: input * ramp_to_one(input)
  examples:
    - {input: [-4.0, 1.5, 4.0], result: [0.0, 1.125, 4.0]}

- op: hardshrink
  doc: Zeroes the elements that are within `lambd` of zero.
  signature: "(Tensor input, float lambd = 0.5) -> Tensor"
  dtypes: [floating]
  cost: 1
  formula: where(abs(input) <= lambd, 0, input)
  examples:
    - {input: [-1.0, 0.5, 0.75], result: [-1.0, 0.0, 0.75]}

- op: softshrink
  doc: Moves each element by `lambd` towards zero, and no further than that.
  signature: "(Tensor input, float lambd = 0.5) -> Tensor"
  dtypes: [floating]
  check: finite_shrinkage
  cost: 1
  formula: where(abs(input) <= lambd, 0, input - where(input < 0, -lambd, lambd))
  bound: {ulp: 1, either_zero: true, reason: The difference is rounded.}
  examples:
    - {input: [-1.0, 0.25, 0.75], result: [-0.5, 0.0, 0.25]}

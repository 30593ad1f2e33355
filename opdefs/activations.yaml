# The nonlinearities of neural networks.

- op: relu
  doc: Passes positive values and NaN, and zeroes the rest.
  signature: "(Tensor input) -> Tensor"
  dtypes: [integer, floating]
  formula: maximum(input, 0)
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

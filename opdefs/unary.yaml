# Elementwise functions of one tensor.

- op: abs
  doc: Takes the magnitude of each element.
  signature: "(Tensor input) -> Tensor"
  dtypes: [integer, floating, complex]
  sparse: keeps_zero
  result: real
  primitive: true
  cost: 1
  formula: abs(input)
  bound: {ulp: 0, complex: {ulp: 4}, reason: A real result needs no rounding.}
  examples:
    - {input: [-2.0, 3.0], result: [2.0, 3.0]}

- op: neg
  doc: Changes the sign of each element.
  aliases: [negative]
  signature: "(Tensor input) -> Tensor"
  dtypes: [integer, floating, complex]
  sparse: keeps_zero
  primitive: true
  cost: 1
  formula: "-input"
  examples:
    - {input: [-2.0, 3.0], result: [2.0, -3.0]}
  bound: {ulp: 0, reason: The result needs no rounding.}

- op: sign
  doc: Gives 1 for a positive element, -1 for a negative one, and 0 for zero or NaN.
  signature: "(Tensor input) -> Tensor"
  dtypes: [bool, integer, floating]
  primitive: true
  cost: 1
  formula: where(input > 0, 1, where(input < 0, -1, 0))
  examples:
    - {input: [-2.0, 0.0, 3.0], result: [-1.0, 0.0, 1.0]}
  bound: {ulp: 0, reason: The result needs no rounding.}

- op: reciprocal
  doc: Divides one by each element.
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating, complex]
  sparse: values_only
  sparse_aliases: [inv]
  promote: floating
  formula: 1 / input
  examples:
    - {input: [-2.0, 4.0], result: [-0.5, 0.25]}

- op: square
  doc: Multiplies each element by itself.
  signature: "(Tensor input) -> Tensor"
  dtypes: [integer, floating, complex]
  sparse: keeps_zero
  formula: input * input
  examples:
    - {input: [-2.0, 3.0], result: [4.0, 9.0]}

- op: sqrt
  doc: Takes the square root.
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating, complex]
  sparse: keeps_zero
  promote: floating
  primitive: true
  cost: 2
  formula: sqrt(input)
  examples:
    - {input: [4.0, 9.0], result: [2.0, 3.0]}

- op: rsqrt
  doc: Takes the reciprocal of the square root.
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating, complex]
  promote: floating
  uses: [div, sqrt]
  cost: 3
  formula: reciprocal_sqrt(input)
  examples:
    - {input: [4.0, 16.0], result: [0.5, 0.25]}

- op: exp
  doc: Raises e to each element.
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating, complex]
  sparse: values_only
  promote: floating
  primitive: true
  cost: 3
  formula: exp(input)
  examples:
    - {input: [0.0, 1.0], result: [1.0, 2.71828183]}
  samples:
    - {input: [m, n], large: true}

- op: exp2
  doc: Raises 2 to each element.
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating, complex]
  promote: floating
  primitive: true
  cost: 3
  formula: exp2(input)
  examples:
    - {input: [-1.0, 3.0], result: [0.5, 8.0]}

- op: expm1
  doc: Computes exp(input) - 1, accurately near zero.
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating, complex]
  sparse: keeps_zero
  promote: floating
  primitive: true
  cost: 4
  formula: expm1(input)
  examples:
    - {input: [0.0, 0.001], result: [0.0, 0.00100050017]}

- op: log
  doc: Takes the natural logarithm.
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating, complex]
  sparse: values_only
  promote: floating
  primitive: true
  cost: 4
  formula: log(input)
  examples:
    - {input: [1.0, 2.0], result: [0.0, 0.693147181]}

- op: log2
  doc: Takes the logarithm to base 2.
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating, complex]
  promote: floating
  primitive: true
  cost: 4
  formula: log2(input)
  examples:
    - {input: [0.5, 8.0], result: [-1.0, 3.0]}

- op: log10
  doc: Takes the logarithm to base 10.
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating, complex]
  promote: floating
  primitive: true
  cost: 4
  formula: log10(input)
  examples:
    - {input: [1.0, 1000.0], result: [0.0, 3.0]}

- op: log1p
  doc: Computes log(1 + input), accurately near zero.
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating, complex]
  sparse: keeps_zero
  promote: floating
  primitive: true
  cost: 5
  formula: log1p(input)
  examples:
    - {input: [0.0, 0.001], result: [0.0, 0.000999500333]}

- op: sin
  doc: Takes the sine of angles in radians.
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating, complex]
  sparse: keeps_zero
  promote: floating
  primitive: true
  cost: 4
  formula: sin(input)
  examples:
    - {input: [0.0, 1.0], result: [0.0, 0.841470985]}

- op: cos
  doc: Takes the cosine of angles in radians.
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating, complex]
  sparse: values_only
  promote: floating
  primitive: true
  cost: 4
  formula: cos(input)
  examples:
    - {input: [0.0, 1.0], result: [1.0, 0.540302306]}

- op: tan
  doc: Takes the tangent of angles in radians.
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating, complex]
  sparse: keeps_zero
  promote: floating
  primitive: true
  cost: 6
  formula: tan(input)
  examples:
    - {input: [0.0, 1.0], result: [0.0, 1.55740772]}

- op: sinc
  doc: Computes sin(pi * input) / (pi * input), which is 1 at zero.
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating, complex]
  promote: floating
  primitive: true
  cost: 6
  formula: sinc(input)
  examples:
    - {input: [0.0, 0.5], result: [1.0, 0.636619772]}
  bound: {ulp: 4, complex: {ulp: 8, log_eps: 2}, reason: The imaginary part is rounded before it is an exponent.}

- op: sinh
  doc: Takes the hyperbolic sine.
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating, complex]
  sparse: keeps_zero
  promote: floating
  primitive: true
  cost: 5
  formula: sinh(input)
  examples:
    - {input: [0.0, 1.0], result: [0.0, 1.17520119]}

- op: cosh
  doc: Takes the hyperbolic cosine.
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating, complex]
  sparse: values_only
  promote: floating
  primitive: true
  cost: 5
  formula: cosh(input)
  examples:
    - {input: [0.0, 1.0], result: [1.0, 1.54308063]}

- op: tanh
  doc: Takes the hyperbolic tangent.
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating, complex]
  sparse: keeps_zero
  promote: floating
  primitive: true
  cost: 4
  formula: tanh(input)
  examples:
    - {input: [0.0, 1.0], result: [0.0, 0.761594156]}

- op: asin
  doc: Takes the inverse sine, in radians.
  aliases: [arcsin]
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating, complex]
  sparse: keeps_zero
  promote: floating
  primitive: true
  cost: 3
  formula: asin(input)
  examples:
    - {input: [0.0, 1.0], result: [0.0, 1.57079633]}

- op: acos
  doc: Takes the inverse cosine, in radians.
  aliases: [arccos]
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating, complex]
  sparse: values_only
  promote: floating
  primitive: true
  cost: 3
  formula: acos(input)
  examples:
    - {input: [0.0, 1.0], result: [1.57079633, 0.0]}

- op: atan
  doc: Takes the inverse tangent, in radians.
  aliases: [arctan]
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating, complex]
  sparse: keeps_zero
  promote: floating
  primitive: true
  cost: 4
  formula: atan(input)
  examples:
    - {input: [0.0, 1.0], result: [0.0, 0.785398163]}

- op: asinh
  doc: Takes the inverse hyperbolic sine.
  aliases: [arcsinh]
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating, complex]
  sparse: keeps_zero
  promote: floating
  primitive: true
  cost: 10
  formula: asinh(input)
  examples:
    - {input: [0.0, 1.0], result: [0.0, 0.881373587]}

- op: acosh
  doc: Takes the inverse hyperbolic cosine.
  aliases: [arccosh]
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating, complex]
  sparse: values_only
  promote: floating
  primitive: true
  cost: 9
  formula: acosh(input)
  examples:
    - {input: [1.0, 2.0], result: [0.0, 1.3169579]}

- op: atanh
  doc: Takes the inverse hyperbolic tangent.
  aliases: [arctanh]
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating, complex]
  sparse: keeps_zero
  promote: floating
  primitive: true
  cost: 8
  formula: atanh(input)
  examples:
    - {input: [0.0, 0.5], result: [0.0, 0.549306144]}

- op: erf
  doc: Computes the error function.
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating]
  promote: floating
  primitive: true
  cost: 7
  formula: erf(input)
  examples:
    - {input: [0.0, 1.0], result: [0.0, 0.842700793]}

- op: erfc
  doc: Computes 1 - erf(input), accurately for large elements.
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating]
  promote: floating
  primitive: true
  cost: 9
  formula: erfc(input)
  examples:
    - {input: [0.0, 3.0], result: [1.0, 2.2090497e-05]}

- op: erfinv
  doc: Computes the inverse of the error function.
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating]
  promote: floating
  primitive: true
  cost: 8
  formula: erfinv(input)
  examples:
    - {input: [0.0, 0.5], result: [0.0, 0.476936276]}

- op: sigmoid
  doc: Computes the logistic function, 1 / (1 + exp(-input)).
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating, complex]
  sparse: values_only
  promote: floating
  uses: [abs, add, div, exp, lt, neg, where]
  cost: 4
  formula:
    floating: logistic(input)
    complex: 1 / (1 + exp(-input))
  examples:
    - {input: [0.0, 1.0], result: [0.5, 0.731058579]}
  bound: {ulp: 4, complex: {ulp: 4, pole_eps: 2}, reason: The complex divisor cancels near each pole.}

- op: floor
  doc: Rounds down to a whole number.
  signature: "(Tensor input) -> Tensor"
  dtypes: [integer, floating]
  sparse: keeps_zero
  primitive: true
  cost: 1
  formula:
    integer: input
    floating: floor(input)
  examples:
    - {input: [-1.5, 2.7], result: [-2.0, 2.0]}
  bound: {ulp: 0, reason: The result needs no rounding.}

- op: ceil
  doc: Rounds up to a whole number.
  signature: "(Tensor input) -> Tensor"
  dtypes: [integer, floating]
  sparse: keeps_zero
  cost: 1
  formula:
    integer: input
    floating: "-floor(-input)"
  examples:
    - {input: [-1.5, 2.2], result: [-1.0, 3.0]}
  bound: {ulp: 0, reason: The result needs no rounding.}

- op: trunc
  doc: Rounds towards zero to a whole number.
  aliases: [fix]
  signature: "(Tensor input) -> Tensor"
  dtypes: [integer, floating]
  cost: 1
  formula:
    integer: input
    floating: where(input < 0, ceil(input), floor(input))
  examples:
    - {input: [-1.5, 2.7], result: [-1.0, 2.0]}
  bound: {ulp: 0, reason: The result needs no rounding.}

- op: round
  doc: Rounds to `decimals` places, with ties to even. A negative `decimals` counts places left of the point.
  signature: "(Tensor input, *, int decimals = 0) -> Tensor"
  dtypes: [integer, floating]
  sparse: keeps_zero
  check: integers_stay_whole
  primitive: true
  cost: 1
  formula:
    integer: input
    floating: round_to_decimals(input, decimals)
  examples:
    - {input: [0.5, 1.5, -2.7], result: [0.0, 2.0, -3.0]}
    - {input: [1.26, 3.0], decimals: 1, result: [1.3, 3.0]}

- op: nan_to_num
  doc: Replaces NaN and the infinities, the latter by default with the dtype's finite extremes.
  signature: "(Tensor input, float nan = 0.0, float? posinf = None, float? neginf = None) -> Tensor"
  dtypes: [bool, integer, floating]
  if_none: {posinf: highest, neginf: lowest}
  cost: 1
  formula:
    floating: where(isnan(input), nan, where(isinf(input), where(input > 0, posinf, neginf), input))
    else: input
  examples:
    - {input: [.nan, .inf, 2.0], posinf: 9.0, result: [0.0, 9.0, 2.0]}
  bound: {ulp: 0, reason: The result needs no rounding.}

- op: isfinite
  doc: Tells which elements are neither infinite nor NaN.
  signature: "(Tensor input) -> Tensor"
  dtypes: [bool, integer, floating, complex]
  sparse: values_only
  result: bool
  primitive: true
  cost: 1
  formula:
    bool: "true"
    integer: "true"
    else: isfinite(input)
  examples:
    - {input: [1.0, .inf, .nan], result: [true, false, false]}

- op: isnan
  doc: Tells which elements are NaN.
  signature: "(Tensor input) -> Tensor"
  dtypes: [bool, integer, floating, complex]
  sparse: keeps_zero
  result: bool
  primitive: true
  cost: 1
  formula:
    bool: "false"
    integer: "false"
    else: isnan(input)
  examples:
    - {input: [1.0, .inf, .nan], result: [false, false, true]}

- op: isinf
  doc: Tells which elements are infinite.
  signature: "(Tensor input) -> Tensor"
  dtypes: [bool, integer, floating, complex]
  sparse: keeps_zero
  result: bool
  primitive: true
  cost: 1
  formula:
    bool: "false"
    integer: "false"
    else: isinf(input)
  examples:
    - {input: [1.0, .inf, .nan], result: [false, true, false]}

- op: logical_not
  doc: Tells which elements are zero.
  signature: "(Tensor input) -> Tensor"
  dtypes: [bool, integer, floating, complex]
  result: bool
  formula: input == 0
  examples:
    - {input: [0, 3], result: [true, false]}

- op: bitwise_not
  doc: Flips each bit of an integer, or negates a bool.
  signature: "(Tensor input) -> Tensor"
  dtypes: [bool, integer]
  primitive: true
  cost: 1
  formula: "~input"
  examples:
    - {input: [0, 5], result: [-1, -6]}

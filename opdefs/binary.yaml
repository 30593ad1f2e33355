# Elementwise functions of two or three operands, which broadcast.

- op: add
  doc: Computes input + alpha * other.
  signature: "(Operand input, Operand other, *, Scalar alpha = 1) -> Tensor"
  dtypes: [bool, integer, floating, complex]
  primitive: true
  cost: 1
  formula:
    floating: exact_fma(alpha, other, input)
    complex: input + where(alpha == 1, other, alpha * other)
    else: input + alpha * other
  examples:
    - {input: [1.0, 2.0], other: [10.0, 20.0], result: [11.0, 22.0]}
    - {input: [1, 2], other: 10, alpha: 2, result: [21, 22]}
  samples:
    - {input: [m, n], other: [m, n], large: true}

- op: sub
  doc: Computes input - alpha * other.
  signature: "(Operand input, Operand other, *, Scalar alpha = 1) -> Tensor"
  dtypes: [integer, floating, complex]
  check: no_bool_operand
  primitive: true
  cost: 1
  formula:
    floating: exact_fma(-alpha, other, input)
    complex: input - where(alpha == 1, other, alpha * other)
    else: input - alpha * other
  examples:
    - {input: [10.0, 20.0], other: [1.0, 2.0], result: [9.0, 18.0]}

- op: mul
  doc: Multiplies the operands.
  signature: "(Operand input, Operand other) -> Tensor"
  dtypes: [bool, integer, floating, complex]
  primitive: true
  cost: 1
  formula: input * other
  examples:
    - {input: [2.0, 3.0], other: [4.0, 5.0], result: [8.0, 15.0]}

- op: div
  doc: Divides `input` by `other`. Integers give floats.
  aliases: [divide]
  signature: "(Operand input, Operand other, *, None rounding_mode = None) -> Tensor"
  dtypes: [floating, complex]
  promote: floating
  primitive: true
  cost: 1
  formula: input / other
  examples:
    - {input: [1, 6], other: [2, 3], result: [0.5, 2.0]}

- op: div
  overload: rounded
  doc: Divides `input` by `other`, and rounds towards zero or down. Integers stay integers.
  signature: "(Operand input, Operand other, *, Choice[trunc|floor] rounding_mode) -> Tensor"
  dtypes: [integer, floating]
  divisor: other
  primitive: true
  cost: 2
  formula:
    integer: "rounding_mode == RoundingMode::trunc ? input / other : floored_quotient(input, other)"
    floating: "rounding_mode == RoundingMode::trunc ? trunc(input / other) : floored_quotient(input, other)"
  examples:
    - {input: [7, -7], other: 2, rounding_mode: trunc, result: [3, -3]}
    - {input: [7, -7], other: 2, rounding_mode: floor, result: [3, -4]}

- op: floor_divide
  doc: Divides and rounds down, as Python's `//` does.
  signature: "(Operand input, Operand other) -> Tensor"
  dtypes: [integer, floating]
  divisor: other
  primitive: true
  cost: 4
  formula: floored_quotient(input, other)
  examples:
    - {input: [7, -7], other: 2, result: [3, -4]}

- op: remainder
  doc: Gives the remainder with the sign of `other`, as Python's `%` does.
  signature: "(Operand input, Operand other) -> Tensor"
  dtypes: [integer, floating]
  divisor: other
  uses: [add, bitwise_and, bitwise_xor, fmod, lt, ne, where]
  cost: 4
  formula: floored_remainder(input, other)
  examples:
    - {input: [7, -7], other: 3, result: [1, 2]}

- op: fmod
  doc: Gives the remainder with the sign of `input`, as C does.
  signature: "(Operand input, Operand other) -> Tensor"
  dtypes: [integer, floating]
  divisor: other
  primitive: true
  cost: 3
  formula: fmod(input, other)
  examples:
    - {input: [7, -7], other: 3, result: [1, -1]}
  bound: {ulp: 0, reason: The result needs no rounding.}

- op: pow
  doc: Raises `input` to `exponent`.
  signature: "(Operand input, Operand exponent) -> Tensor"
  dtypes: [integer, floating, complex]
  check: no_negative_integer_power
  primitive: true
  cost: 4  # 18 in general, but threads would slow the commonest powers, which cost 1
  formula: pow(input, exponent)
  bound: {ulp: 4, complex: {ulp: 4, power_eps: 2}, reason: A complex logarithm is rounded before it is an exponent.}
  examples:
    - {input: [2.0, 9.0], exponent: [3.0, 0.5], result: [8.0, 3.0]}

- op: maximum
  doc: Takes the larger operand, or NaN if either is NaN.
  signature: "(Operand input, Operand other) -> Tensor"
  dtypes: [bool, integer, floating]
  primitive: true
  cost: 1
  formula: maximum(input, other)
  examples:
    - {input: [1.0, 5.0, .nan], other: [2.0, 3.0, 0.0], result: [2.0, 5.0, .nan]}
  bound: {ulp: 0, reason: The result needs no rounding.}

- op: minimum
  doc: Takes the smaller operand, or NaN if either is NaN.
  signature: "(Operand input, Operand other) -> Tensor"
  dtypes: [bool, integer, floating]
  primitive: true
  cost: 1
  formula: minimum(input, other)
  examples:
    - {input: [1.0, 5.0, .nan], other: [2.0, 3.0, 0.0], result: [1.0, 3.0, .nan]}
  bound: {ulp: 0, reason: The result needs no rounding.}

- op: atan2
  doc: Gives the angle, from -pi to pi, of the point whose x is `other` and whose y is `input`.
  aliases: [arctan2]
  signature: "(Operand input, Operand other) -> Tensor"
  dtypes: [floating]
  promote: floating
  primitive: true
  cost: 6
  formula: atan2(input, other)
  examples:
    - {input: [1.0, 0.0], other: [1.0, -1.0], result: [0.785398163, 3.14159265]}

- op: xlogy
  doc: Computes input * log(other), which is 0 where `input` is 0 and `other` is not NaN.
  signature: "(Operand input, Operand other) -> Tensor"
  dtypes: [floating]
  promote: floating
  cost: 4
  formula: where((input == 0) & (other == other), 0, input * log(other))
  examples:
    - {input: [0.0, 2.0], other: [0.0, 2.0], result: [0.0, 1.38629436]}

- op: logaddexp
  doc: Computes log(exp(input) + exp(other)) without overflow.
  signature: "(Operand input, Operand other) -> Tensor"
  dtypes: [floating]
  uses: [abs, add, eq, exp, log1p, maximum, neg, sub, where]
  cost: 13
  formula: log_of_summed_exps(input, other)
  bound: {ulp: 4, input_eps: 2, reason: The result cancels to zero where the two exponentials sum to one.}
  examples:
    - {input: [0.0, 1000.0], other: [0.0, 0.0], result: [0.693147181, 1000.0]}

- op: clamp
  doc: Limits each element to the range from `min` to `max`. Where they cross, `max` wins.
  aliases: [clip]
  signature: "(Tensor input, Operand? min = None, Operand? max = None) -> Tensor"
  dtypes: [bool, integer, floating]
  if_none: {min: -inf, max: inf}
  check: has_a_limit
  cost: 1
  formula: minimum(maximum(input, min), max)
  examples:
    - {input: [-2.0, 0.5, 3.0], min: 0.0, max: 1.0, result: [0.0, 0.5, 1.0]}
    - {input: [-2, 3], min: 0, result: [0, 3]}
  bound: {ulp: 0, reason: The result needs no rounding.}

- op: where
  doc: Takes `input` where `condition` holds, and `other` elsewhere.
  signature: "(Condition condition, Operand input, Operand other) -> Tensor"
  dtypes: [bool, integer, floating, complex]
  method: false
  primitive: true
  cost: 1
  formula: where(condition, input, other)
  examples:
    - {condition: [true, false], input: [1.0, 2.0], other: [10.0, 20.0], result: [1.0, 20.0]}
  bound: {ulp: 0, reason: The result needs no rounding.}

- op: lerp
  doc: Computes input + weight * (end - input).
  signature: "(Tensor input, Tensor end, Operand weight) -> Tensor"
  dtypes: [floating, complex]
  uses: [abs, add, lt, mul, sub, where]
  cost: 2
  formula:
    floating: point_between(input, end, weight, weight < 0.5)
    complex: point_between(input, end, weight, abs(weight) < 0.5)
  bound: {ulp: 4, input_eps: 4, reason: The result cancels to zero between ends of opposite signs.}
  examples:
    - {input: [0.0, 10.0], end: [4.0, 20.0], weight: 0.25, result: [1.0, 12.5]}

- op: eq
  doc: Tells where the operands are equal.
  signature: "(Operand input, Operand other) -> Tensor"
  dtypes: [bool, integer, floating, complex]
  result: bool
  primitive: true
  cost: 1
  formula: input == other
  examples:
    - {input: [1, 2, 3], other: 2, result: [false, true, false]}

- op: ne
  doc: Tells where the operands differ. NaN differs from everything.
  aliases: [not_equal]
  signature: "(Operand input, Operand other) -> Tensor"
  dtypes: [bool, integer, floating, complex]
  result: bool
  cost: 1
  formula: "~(input == other)"
  examples:
    - {input: [1, 2, 3], other: 2, result: [true, false, true]}

- op: lt
  doc: Tells where `input` is less than `other`.
  aliases: [less]
  signature: "(Operand input, Operand other) -> Tensor"
  dtypes: [bool, integer, floating]
  result: bool
  primitive: true
  cost: 1
  formula: input < other
  examples:
    - {input: [1, 2, 3], other: 2, result: [true, false, false]}
  samples:
    - {input: [m, n], other: [n], large: true}

- op: le
  doc: Tells where `input` is at most `other`.
  aliases: [less_equal]
  signature: "(Operand input, Operand other) -> Tensor"
  dtypes: [bool, integer, floating]
  result: bool
  primitive: true
  cost: 1
  formula: input <= other
  examples:
    - {input: [1, 2, 3], other: 2, result: [true, true, false]}

- op: gt
  doc: Tells where `input` is greater than `other`.
  aliases: [greater]
  signature: "(Operand input, Operand other) -> Tensor"
  dtypes: [bool, integer, floating]
  result: bool
  formula: other < input
  examples:
    - {input: [1, 2, 3], other: 2, result: [false, false, true]}

- op: ge
  doc: Tells where `input` is at least `other`.
  aliases: [greater_equal]
  signature: "(Operand input, Operand other) -> Tensor"
  dtypes: [bool, integer, floating]
  result: bool
  formula: other <= input
  examples:
    - {input: [1, 2, 3], other: 2, result: [false, true, true]}

- op: isclose
  doc: Tells where |input - other| <= atol + rtol * |other|. An infinity is close only to itself.
  signature: "(Operand input, Operand other, float rtol = 1e-05, float atol = 1e-08, bool equal_nan = False) -> Tensor"
  dtypes: [floating, complex]
  promote: floating
  result: bool
  check: tolerances_not_negative
  uses: [abs, add, bitwise_and, bitwise_or, eq, isnan, le, lt, mul, sub]
  cost: 2
  formula: within_tolerance(input, other, rtol, atol, equal_nan)
  examples:
    - {input: [1.0, 1.0, .nan], other: [1.000001, 1.1, .nan], result: [true, false, false]}

- op: logical_and
  doc: Tells where both operands are nonzero.
  signature: "(Operand input, Operand other) -> Tensor"
  dtypes: [bool, integer, floating, complex]
  result: bool
  cost: 1
  formula: "(input != 0) & (other != 0)"
  examples:
    - {input: [0, 2, 3], other: [0, 0, 1], result: [false, false, true]}

- op: logical_or
  doc: Tells where either operand is nonzero.
  signature: "(Operand input, Operand other) -> Tensor"
  dtypes: [bool, integer, floating, complex]
  result: bool
  cost: 1
  formula: "(input != 0) | (other != 0)"
  examples:
    - {input: [0, 2, 3], other: [0, 0, 1], result: [false, true, true]}

- op: logical_xor
  doc: Tells where exactly one operand is nonzero.
  signature: "(Operand input, Operand other) -> Tensor"
  dtypes: [bool, integer, floating, complex]
  result: bool
  cost: 1
  formula: "(input != 0) ^ (other != 0)"
  examples:
    - {input: [0, 2, 3], other: [0, 0, 1], result: [false, true, false]}

- op: bitwise_and
  doc: Keeps the bits that are set in both operands.
  signature: "(Operand input, Operand other) -> Tensor"
  dtypes: [bool, integer]
  primitive: true
  cost: 1
  formula: input & other
  examples:
    - {input: [12, 1], other: [10, 3], result: [8, 1]}

- op: bitwise_or
  doc: Keeps the bits that are set in either operand.
  signature: "(Operand input, Operand other) -> Tensor"
  dtypes: [bool, integer]
  primitive: true
  cost: 1
  formula: input | other
  examples:
    - {input: [12, 1], other: [10, 3], result: [14, 3]}

- op: bitwise_xor
  doc: Keeps the bits that are set in exactly one operand.
  signature: "(Operand input, Operand other) -> Tensor"
  dtypes: [bool, integer]
  primitive: true
  cost: 1
  formula: input ^ other
  examples:
    - {input: [12, 1], other: [10, 3], result: [6, 2]}

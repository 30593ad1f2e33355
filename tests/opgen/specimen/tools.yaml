# An outside pack with every kind of op, argument and result. The tests compile and run what opgen makes of it.

- op: ramp
  doc: Passes positive values and scales the rest.
  aliases: [slope]
  signature: "(Tensor input, float factor = 0.25) -> Tensor"
  dtypes: [float32, int32]
  formula:
    integer: maximum(input, 0)
    floating: where(input > 0, input, input * factor)

- op: gap
  doc: The distance between two values.
  signature: "(Operand input, Operand other) -> Tensor"
  dtypes: [float32]
  formula: abs(input - other)

- op: blend
  doc: Calls ops of both packs, with numbers for operands, and a helper that calls one too.
  signature: "(Tensor input, Choice[near|far-off] reach = near) -> Tensor"
  dtypes: [float32]
  check: any_dtype
  uses: [gap]
  formula: "reach == Reach::near ? slope(input) + clamp(input, -1) : gap(10, input) * twice_the_gap(input)"

- op: relu
  doc: Has the name of the built-in op that it calls.
  signature: "(Tensor input) -> Tensor"
  dtypes: [float32]
  formula: relu(input) + 1
  deprecated: {since: "1.10", use: ramp}

- op: std
  doc: "Has \"quotes\", a */, ??/, 温度 and a last backslash \\"
  signature: >-
    (Tensor input, float std, int[2] stride = 3, int[]? dim = [], float[] weights = [1, -inf],
    Choice[a|b-c] mode = 'b-c', DType dtype = bool, Device? device = None, *, bool keep = True,
    Tensor? values = None, Scalar out0 = 1.0, int op = -1) -> (Tensor values, Tensor indices)
  dtypes: [floating]
  shape: any_shape
  decompose: both_ends
  uses: [add, ramp]
  examples:
    - {input: [1.0, .nan], std: 2, result: [[-.inf], [0]]}

- op: index
  doc: Has an argument of its own name, and a list for a result.
  signature: "(Tensor[] index, Device device) -> Tensor[]"
  compose: same_tensors

- op: index
  overload: count
  doc: An overload with a result that is no tensor.
  signature: "(Tensor input, None missing) -> Scalar"
  compose: element_count

- op: reset_
  doc: Writes its argument.
  signature: "(Tensor! self, Operand value) -> Tensor!"
  dtypes: [all]
  shape: any_shape
  primitive: true

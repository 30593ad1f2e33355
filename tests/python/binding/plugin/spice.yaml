# Between them, these take and return each type that no built-in op does.

- op: season
  doc: Adds a pinch to each element.
  signature: "(Tensor input, float pinch = 0.5) -> Tensor"
  aliases: [salt]
  dtypes: [float32]
  formula: input + pinch
  sparse: values_only

- op: tensor_add
  doc: A retired formula, replaced by a built-in op.
  signature: "(Operand input, Operand other) -> Tensor"
  deprecated: {since: "1.1", use: add}
  aliases: [plus]
  dtypes: [float32]
  formula: input + other

- op: pack
  doc: A retired composite.
  signature: "(Tensor[] tensors, int axis = 0) -> Tensor"
  deprecated: {since: "1.2", use: stack}
  compose: packed
  uses: [stack]

- op: blend
  doc: Combines weighted tensors.
  signature: '(Tensor[] tensors, float[] weights = [1.0, 1.0], *, Choice[sum|max] mode = "sum") -> Tensor'
  compose: blended
  uses: [add, maximum, mul]

- op: sift
  doc: Parts the positive elements from the negative.
  signature: "(Tensor input) -> (Tensor positive, Tensor negative)"
  compose: sifted
  uses: [maximum, minimum]

- op: simmer
  doc: Sets the first element to 1, and waits for another thread to change it. Returns whether one did.
  signature: "(Tensor input, float seconds) -> bool"
  compose: is_answered

- op: sprinkle
  doc: Adds a random pinch to each element.
  signature: "(Tensor input, *, Generator? generator = None) -> Tensor"
  dtypes: [float32]
  shape: same_as_input
  decompose: sprinkled
  uses: [add, rand_like]

# Between them, these take and return each type that no built-in op does.

- op: season
  doc: Adds a pinch to each element.
  signature: "(Tensor input, float pinch = 0.5) -> Tensor"
  aliases: [salt]
  dtypes: [float32]
  formula: input + pinch

- op: pepper
  doc: Negates each element.
  signature: "(Tensor input) -> Tensor"
  deprecated: {since: "0.1", use: season}
  compose: negated
  uses: [neg]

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

- op: quote
  doc: &text "\"a\" 'b' \"\"\" ''' */ /* ??/ ??= %s {0} \\n \\N \\x |c| <b>&amp;</b> -->\t温度\n#error d\n``` e \\"
  signature: (Tensor input, Choice[graph|node|edge] digraph = node) -> Tensor
  deprecated: {since: *text, use: neg}
  compose: refused
  samples: [{input: [2], note: *text}]

- op: print
  doc: Has names that are builtins or soft keywords in Python, or that the generated code has for its own variables.
  aliases: [match, main]
  signature: >-
    (Tensor self, int type = 1, int values = 2, int op = 3, int result = 4, int override = 5,
    Choice[graph|node|edge] digraph = node) -> Tensor
  dtypes: [float32]
  shape: same_as_self
  decompose: digits
  uses: [add]

- op: nest
  doc: Calls itself, which `uses` does not say, until there are `levels` calls.
  signature: (Tensor input, int levels) -> Tensor
  compose: nested

- op: nest_by_parts
  doc: The same, as a decomposition.
  signature: (Tensor input, int levels) -> Tensor
  dtypes: [float32]
  shape: same_as_input
  decompose: nested_by_parts
  uses: []

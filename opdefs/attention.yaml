# Attention over sequences.

- op: scaled_dot_product_attention
  doc: >-
    `attention`, with PyTorch's `dropout_p`: the probability with which each weight is dropped after the softmax. Where
    that is not 0, the weights of all queries and keys are held at once.
  signature: >-
    (Tensor query, Tensor key, Tensor value, Tensor? attn_mask = None, float dropout_p = 0.0, bool is_causal = False,
    float? scale = None, bool enable_gqa = False, *, Generator? generator = None) -> Tensor
  compose: attention_with_dropout
  uses: [attention, dropout, to, reshape, transpose, matmul, mul, add, sub, div, exp, amax, sum, maximum, where, arange, le]
  method: false
  examples:
    - {query: [[1.0], [1.0]], key: [[0.0], [0.0]], value: [[2.0], [4.0]], is_causal: true, result: [[2.0], [3.0]]}
  bound: &scores {peak_eps: 16, product_eps: 32, reason: The scores are rounded sums before they are exponents.}
  oracle:
    call: layers.attention(query, key, value, attn_mask, dropout_p, is_causal, scale, enable_gqa)
    timed: F.scaled_dot_product_attention(query, key, value, attn_mask, dropout_p, is_causal, scale=scale, enable_gqa=enable_gqa)
  samples:
    - query: {shape: [1, h, l, 16], range: [-3, 3]}
      key: {shape: [1, h, l, 16], range: [-3, 3]}
      value: {shape: [1, h, l, 16], range: [-3, 3]}
      is_causal: true
      cost: [h, l, l, 16]
      timed: true
    - {query: [2, 3], key: [2, 3], value: [2, 3], dropout_p: 1.5, error: value}

- op: attention
  doc: >-
    `softmax(scale * query @ key.T + attn_mask) @ value` over the last two dimensions, with the others broadcast.
    `scale` defaults to one over the root of a query's length. A bool mask is True where a query may see a key, and
    with `is_causal` query `i` sees only the keys up to `i`; a query that sees none gives zeros. With `enable_gqa`,
    dimension -3 holds heads, and each head of `key` and `value` serves a run of those of `query`.
  signature: >-
    (Tensor query, Tensor key, Tensor value, Tensor? attn_mask = None, bool is_causal = False, float? scale = None,
    bool enable_gqa = False) -> Tensor
  dtypes: [floating]
  shape: attention_shape
  decompose: attention_by_parts
  uses: [reshape, transpose, matmul, mul, add, sub, div, exp, amax, sum, maximum, where, arange, le, to]
  method: false
  examples:
    - query: [[1.0], [1.0]]
      key: [[0.0], [5.0]]
      value: [[2.0], [4.0]]
      attn_mask: [[0.0, -5.0], [-.inf, -.inf]]
      result: [[3.0], [0.0]]
  bound: *scores
  oracle:
    call: layers.attention(query, key, value, attn_mask, 0.0, is_causal, scale, enable_gqa)
    timed: F.scaled_dot_product_attention(query, key, value, attn_mask, 0.0, is_causal, scale=scale, enable_gqa=enable_gqa)
  # Values have a range, since a weight that is 0 in one precision alone would turn an infinite one into NaN.
  samples:
    - query: {shape: [2, 4, l, 5], range: [-4, 4]}
      key: {shape: [1, 2, s, 5], range: [-4, 4]}
      value: {shape: [2, 2, s, 3], range: [-4, 4]}
      attn_mask: {shape: [4, l, s], dtype: bool}
      is_causal: true
      enable_gqa: true
    - query: {shape: [1, h, l, 64], range: [-2, 2]}
      key: {shape: [1, h, l, 64], range: [-2, 2]}
      value: {shape: [1, h, l, 64], range: [-2, 2]}
      cost: [h, l, l, 128]
      timed: true
    - query: {shape: [1, 2*h, 1, 32], range: [-2, 2]}
      key: {shape: [1, h, s, 32], range: [-2, 2]}
      value: {shape: [1, h, s, 32], range: [-2, 2]}
      enable_gqa: true
      timed: true
    - {query: [b, l, 7], key: [s, 7], value: {shape: [b, s, 9], range: [-4, 4]}, attn_mask: [b, 1, s]}
    - {query: [2, 3], key: [2, 4], value: [2, 3], error: value}
    - {query: [2, 3], key: [2, 3], value: [4, 3], error: value}
    - {query: [2, 3], key: [4, 3], value: [4, 3], attn_mask: [4, 2], error: value}
    - {query: [3, 2, 3], key: [2, 2, 3], value: [2, 2, 3], enable_gqa: true, error: value}

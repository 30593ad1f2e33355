# Adding positions at the ends of dimensions.

- op: pad
  doc: >-
    Lengthens the last dimensions. `pad` holds the numbers of new positions before and after the last dimension, then
    those of the one before it, and so on; a negative number crops. The new elements are `value` (0 if None), or else the
    input mirrored about its edge, its edge repeated, or its other end.
  signature: >-
    (Tensor input, int[] pad, Choice[constant|reflect|replicate|circular] mode = constant, Scalar? value = None) -> Tensor
  dtypes: [all]
  shape: padded
  decompose: pad_by_copies
  uses: [full, index_select, narrow, copy_, to]
  examples:
    - {input: [1, 2, 3], pad: [2, -1], value: 9, result: [9, 9, 1, 2]}
    - {input: [[1, 2, 3]], pad: [2, 1], mode: reflect, result: [[3, 2, 1, 2, 3, 2]]}
    - {input: [[1, 2, 3]], pad: [2, 1], mode: replicate, result: [[1, 1, 1, 2, 3, 3]]}
    - {input: [[1, 2, 3]], pad: [2, 1], mode: circular, result: [[2, 3, 1, 2, 3, 1]]}
  bound: {ulp: 0, reason: Elements are only moved.}
  oracle:
    call: pad_with(input, pad, mode, value)
    timed: F.pad(input, pad, mode)
  samples:
    - {input: [n, c, 2*h, 2*w], pad: [1, 1, 1, 1], channels_last: [input], timed: true}
    - {input: [c, 4*n], pad: [3, 2], timed: true}
    - {input: [a, b, c], pad: [0, 0, 40, 1, 0, 2], value: 3, extent: [a, 41*b, c]}
    - {input: [2, 3, 3*d, 3*h, 3*w], pad: [2, -1, -1, 1, 0, 2], mode: reflect, channels_last: [input]}
    - {input: [c, 3*h, 3*w], pad: [-2, 7, 5, 0], mode: replicate}
    - {input: [n, c, 3*w], pad: [2, -1], mode: circular, channels_last: [input]}
    - {input: [4*n], pad: [-4, 30], value: 1}
    - {input: [], pad: []}
    - {input: [2, 3], pad: [1], error: value}
    - {input: [3], pad: [1, 1, 1, 1], error: value}
    - {input: [3], pad: [-2, -2], error: value}
    - {input: [1, 3], pad: [3, 0], mode: reflect, error: value}
    - {input: [1, 3], pad: [0, 4], mode: circular, error: value}
    - {input: [1, 0], pad: [1, 1], mode: replicate, error: value}
    - {input: [1, 3], pad: [1, 1], mode: reflect, value: 1, error: value}
    - {input: [3], pad: [9223372036854775807, 1], error: value}

# One step of a recurrent layer. `input` is [batch, features] and each state [batch, hidden]. The gates are stacked along
# the first dimension of the weights and biases.

- op: rnn_cell
  doc: The next state of a plain recurrent layer, `nonlinearity(linear(input, w_ih, b_ih) + linear(hx, w_hh, b_hh))`.
  signature: >-
    (Tensor input, Tensor hx, Tensor w_ih, Tensor w_hh, Tensor? b_ih = None, Tensor? b_hh = None,
    Choice[tanh|relu] nonlinearity = "tanh") -> Tensor
  dtypes: [floating]
  shape: rnn_cell_shape
  decompose: rnn_cell_by_parts
  uses: [linear, add, tanh, relu]
  method: false
  examples:
    - {input: [[1.0, 2.0]], hx: [[3.0]], w_ih: [[1.0, 1.0]], w_hh: [[2.0]], b_hh: [-4.0], nonlinearity: relu, result: [[5.0]]}
  bound: &gates {peak_eps: 16, absolute_eps: 256, reason: The gates are sums of products that cancel; this is for sums of some hundred terms near 1.}
  oracle: (torch.rnn_tanh_cell if nonlinearity == "tanh" else torch.rnn_relu_cell)(input, hx, w_ih, w_hh, b_ih, b_hh)
  samples:
    - {input: [n, n], hx: [n, n], w_ih: {shape: [n, n], range: [-1, 1]}, w_hh: {shape: [n, n], range: [-1, 1]}, b_ih: [n], b_hh: [n], cost: [n, n, 2*n], timed: true}
    - {input: [b, 5], hx: [b, 3], w_ih: [3, 5], w_hh: [3, 3], b_hh: [3]}
    - {input: [2, 5], hx: [2, 3], w_ih: [3, 4], w_hh: [3, 3], error: value}
    - {input: [2, 5], hx: [1, 3], w_ih: [3, 5], w_hh: [3, 3], error: value}

- op: lstm_cell
  doc: >-
    The next hidden and cell states of an LSTM layer, from those in `hx`. The gates are in the order input, forget, cell,
    output.
  signature: >-
    (Tensor input, Tensor[] hx, Tensor w_ih, Tensor w_hh, Tensor? b_ih = None, Tensor? b_hh = None)
    -> (Tensor hidden, Tensor cell)
  dtypes: [floating]
  shape: lstm_cell_shape
  decompose: lstm_cell_by_parts
  uses: [linear, narrow, add, mul, sigmoid, tanh]
  method: false
  examples:
    - input: [[1.0]]
      hx: [[[0.0]], [[2.0]]]
      w_ih: [[0.0], [0.0], [0.0], [0.0]]
      w_hh: [[1.0], [1.0], [1.0], [1.0]]
      result: [[[0.380797078]], [[1.0]]]
  bound: *gates
  samples:
    - {input: [n, n], hx: [[n, n], [n, n]], w_ih: {shape: [4*n, n], range: [-1, 1]}, w_hh: {shape: [4*n, n], range: [-1, 1]}, b_ih: [4*n], b_hh: [4*n], cost: [n, n, 8*n], timed: true}
    - {input: [b, 5], hx: [[b, 3], [b, 3]], w_ih: {shape: [12, 5], range: [-1, 1]}, w_hh: {shape: [12, 3], range: [-1, 1]}, extent: [b, 12]}
    - {input: [2, 5], hx: [[2, 3]], w_ih: [12, 5], w_hh: [12, 3], error: value}
    - {input: [2, 5], hx: [[2, 3], [2, 3]], w_ih: [9, 5], w_hh: [9, 3], error: value}

- op: gru_cell
  doc: The next state of a GRU layer. The gates are in the order reset, update, new.
  signature: "(Tensor input, Tensor hx, Tensor w_ih, Tensor w_hh, Tensor? b_ih = None, Tensor? b_hh = None) -> Tensor"
  dtypes: [floating]
  shape: gru_cell_shape
  decompose: gru_cell_by_parts
  uses: [linear, narrow, add, sub, mul, sigmoid, tanh]
  method: false
  examples:
    - {input: [[1.0]], hx: [[4.0]], w_ih: [[0.0], [0.0], [0.0]], w_hh: [[0.0], [0.0], [0.0]], result: [[2.0]]}
  bound: *gates
  samples:
    - {input: [n, n], hx: [n, n], w_ih: {shape: [3*n, n], range: [-1, 1]}, w_hh: {shape: [3*n, n], range: [-1, 1]}, b_ih: [3*n], b_hh: [3*n], cost: [n, n, 6*n], timed: true}
    - {input: [b, 5], hx: [b, 3], w_ih: {shape: [9, 5], range: [-1, 1]}, w_hh: {shape: [9, 3], range: [-1, 1]}, b_ih: [9], extent: [b, 9]}
    - {input: [2, 5], hx: [2, 3], w_ih: [9, 5], w_hh: [9, 3], b_hh: [3], error: value}

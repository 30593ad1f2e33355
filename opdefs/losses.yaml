# Losses. `reduction` is `none` for the loss of each element or position, or their `mean` or `sum`.

- op: mse_loss
  doc: >-
    Squares the differences of `input` and `target`, which broadcast. `weight`, of the shape of `input`, scales each,
    and a mean is then divided by the sum of the weights.
  signature: '(Tensor input, Tensor target, Choice[none|mean|sum] reduction = "mean", Tensor? weight = None) -> Tensor'
  dtypes: [floating]
  shape: loss_of_differences
  decompose: squared_errors_by_parts
  uses: [sub, mul, sum, div]
  method: false
  examples:
    - {input: [1.0, 2.0], target: [0.0, 5.0], result: 5.0}
    - {input: [1.0, 2.0], target: [0.0, 5.0], weight: [3.0, 1.0], result: 3.0}
    - {input: [1.0, 2.0], target: [0.0, 5.0], reduction: none, result: [1.0, 9.0]}
  bound: &sum_of_losses {ulp: 64, reason: "Runs of up to 128 losses are added in a row."}
  samples: &differences
    - {input: [m, n], target: [m, n], timed: true}
    - {input: [m, n], target: [m, n], reduction: none, large: true}
    - {input: [a, b, c], target: [b, 1], weight: {shape: [a, b, c], range: [1, 3]}}
    - {input: [n], target: [m, n], reduction: sum, weight: {shape: [n], range: [1, 3]}}
    - {input: [], target: []}
    - {input: [2, 3], target: [2], error: value}
    - {input: [2, 3], target: [2, 3], weight: [3], error: value}

- op: l1_loss
  doc: >-
    Takes the distances of `input` and `target`, which broadcast. `weight`, of the shape of `input`, scales each, and a
    mean is then divided by the sum of the weights.
  signature: '(Tensor input, Tensor target, Choice[none|mean|sum] reduction = "mean", Tensor? weight = None) -> Tensor'
  dtypes: [floating]
  shape: loss_of_differences
  decompose: absolute_errors_by_parts
  uses: [sub, abs, mul, sum, div]
  method: false
  examples:
    - {input: [1.0, 2.0], target: [0.0, 5.0], result: 2.0}
    - {input: [1.0, 2.0], target: [0.0, 5.0], reduction: sum, result: 4.0}
  bound: *sum_of_losses
  samples: *differences

- op: binary_cross_entropy
  doc: >-
    Gives the cross entropy of the probabilities `input` against those in `target`, with no logarithm below -100. An
    element of either that is outside [0, 1] is an error. `weight` broadcasts, and scales each loss.
  signature: '(Tensor input, Tensor target, Tensor? weight = None, Choice[none|mean|sum] reduction = "mean") -> Tensor'
  dtypes: [floating]
  shape: loss_of_two_classes
  decompose: binary_entropies_by_parts
  uses: [ge, le, bitwise_and, all, item, log, log1p, neg, maximum, sub, mul, sum, div]
  method: false
  examples:
    - {input: [0.5, 0.0, 1.0], target: [1.0, 1.0, 1.0], reduction: none, result: [0.693147181, 100.0, 0.0]}
  bound: *sum_of_losses
  samples:
    - {input: &fractions {shape: [m, n], range: [0, 1]}, target: *fractions, timed: true}
    - {input: *fractions, target: *fractions, weight: {shape: [n], range: [1, 3]}, reduction: none}
    - {input: {shape: [n], range: [0, 1], density: 0.5}, target: {shape: [n], range: [0, 1]}, weight: {shape: [n], range: [1, 3]}}
    - {input: {shape: [40], range: [2, 3]}, target: {shape: [40], range: [0, 1]}, error: value}
    - {input: {shape: [3], range: [0, 1]}, target: {shape: [3], range: [-2, -1]}, error: value}
    - {input: [2, 3], target: [3], error: value}

- op: binary_cross_entropy_with_logits
  doc: >-
    Gives the cross entropy of sigmoid(input) against the probabilities in `target`, accurately for any logit. `weight`
    scales each loss, and `pos_weight` its part for the positive class; both broadcast.
  signature: >-
    (Tensor input, Tensor target, Tensor? weight = None, Choice[none|mean|sum] reduction = "mean",
    Tensor? pos_weight = None) -> Tensor
  dtypes: [floating]
  shape: loss_of_two_classes
  decompose: logit_entropies_by_parts
  uses: [abs, neg, exp, log1p, maximum, minimum, add, sub, mul, sum, div]
  method: false
  examples:
    - {input: [0.0, 200.0, -200.0], target: [1.0, 1.0, 1.0], reduction: none, result: [0.693147181, 0.0, 200.0]}
    - {input: [0.0], target: [1.0], pos_weight: [2.0], result: 1.38629436}
  oracle: F.binary_cross_entropy_with_logits(input, target, weight, reduction=reduction, pos_weight=pos_weight)
  bound: *sum_of_losses
  samples:
    - {input: [m, n], target: *fractions, timed: true}
    - {input: [m, n], target: *fractions, pos_weight: {shape: [n], range: [1, 3]}, reduction: mean, timed: true}
    - {input: [m, n], target: *fractions, weight: {shape: [m, 1], range: [1, 3]}, pos_weight: {shape: [], range: [1, 3]}, reduction: none}
    - {input: {shape: [n], range: [-60, 60]}, target: {shape: [n], range: [0, 1], density: 0.5}, reduction: none}
    - {input: [2, 3], target: [2, 3], pos_weight: [2], error: value}

- op: nll_loss
  doc: >-
    Picks the negated log probability of each position's class. The classes are along dimension 1 of `input`, or its
    only one, and `target` has the others. `weight` scales each class, positions whose class is `ignore_index` count for
    nothing, and a mean is divided by the sum of the weights that count.
  signature: >-
    (Tensor input, Tensor target, Tensor? weight = None, int ignore_index = -100,
    Choice[none|mean|sum] reduction = "mean") -> Tensor
  dtypes: [floating]
  shape: loss_of_classes
  decompose: picked_losses_by_parts
  uses: [ne, where, gather, index_select, reshape, unsqueeze, neg, mul, sum, count_nonzero, to, div]
  method: false
  examples:
    - {input: [[-1.0, -2.0], [-3.0, -4.0]], target: [1, 0], result: 2.5}
    - {input: [[-1.0, -2.0], [-3.0, -4.0]], target: [1, -100], weight: [1.0, 3.0], reduction: none, result: [6.0, 0.0]}
  bound: {ulp: 4, terms: true, reason: Terms of opposite signs cancel.}
  samples:
    - {input: [n, c], target: &classes {shape: [n], dtype: int64, range: [0, c]}, timed: true}
    - {input: [n, c], target: *classes, weight: &class_weights {shape: [c], range: [1, 3]}, ignore_index: 1, reduction: none}
    - {input: [n, 3*c, h, w], target: &maps {shape: [n, h, w], dtype: int64, range: [0, 3*c]}, ignore_index: 0, reduction: mean, channels_last: [input], timed: true}
    - {input: [n, c, d], target: &rows {shape: [n, d], dtype: int64, range: [0, c]}, weight: *class_weights}
    - {input: [c], target: &one_class {shape: [], dtype: int64, range: [0, c]}, reduction: sum}
    - {input: [4, 3], target: {shape: [4], dtype: int64, range: [3, 5]}, error: index}
    - {input: [4, 3], target: {shape: [4], dtype: int64, range: [-2, 0]}, error: index}
    - {input: [4, 3], target: {shape: [3], dtype: int64, range: [0, 3]}, error: value}
    - {input: [4, 3], target: [4], error: type}

- op: cross_entropy
  doc: >-
    Gives `nll_loss` of the `log_softmax` of the logits `input`. A `target` of the same shape holds probabilities instead
    of classes, and a mean is then over the positions. `label_smoothing` is the share of the target that is spread
    evenly over the classes.
  signature: >-
    (Tensor input, Tensor target, Tensor? weight = None, int ignore_index = -100,
    Choice[none|mean|sum] reduction = "mean", float label_smoothing = 0.0) -> Tensor
  dtypes: [floating]
  shape: loss_of_logits
  decompose: entropies_by_parts
  uses: [log_softmax, ne, where, gather, index_select, reshape, unsqueeze, neg, add, mul, sum, count_nonzero, to, div]
  method: false
  examples:
    - {input: [[0.0, 0.0], [0.0, 1000.0]], target: [1, 0], reduction: none, result: [0.693147181, 1000.0]}
    - {input: [[0.0, 1.0]], target: [[0.25, 0.75]], result: 0.563261688}
    - {input: [[0.0, 1.0]], target: [1], label_smoothing: 0.5, result: 0.563261688}
  oracle:
    call: >-
      F.cross_entropy(input, target.to(input.dtype) if target.is_floating_point() else target, weight,
      ignore_index=ignore_index, reduction=reduction, label_smoothing=label_smoothing)
    timed: F.cross_entropy(input, target, reduction=reduction, label_smoothing=label_smoothing)
  bound: {ulp: 64, absolute_eps: 32, reason: The loss of a class that is nearly certain is the logarithm of a sum near 1.}
  samples:
    - {input: [n, c], target: *classes, timed: true}
    - {input: [n, c], target: *classes, reduction: mean, label_smoothing: 0.1, timed: true}
    - {input: [n, c], target: {shape: [n, c], range: [0, 1]}, reduction: mean, timed: true}
    - {input: [n, 3*c, h, w], target: *maps, reduction: mean, channels_last: [input], timed: true}
    - {input: {shape: [n, c], range: [-90, 120]}, target: *classes, weight: *class_weights, ignore_index: 1, reduction: none}
    - {input: [n, c, d], target: *rows, weight: *class_weights, ignore_index: 0, label_smoothing: 0.25}
    - {input: [n, c, d], target: {shape: [n, c, d], range: [0, 1]}, weight: *class_weights, reduction: none, label_smoothing: 0.25}
    - {input: [c], target: *one_class, weight: *class_weights, reduction: sum, label_smoothing: 0.25}
    - {input: [4, 3], target: {shape: [4], dtype: int64, range: [3, 5]}, error: index}
    - {input: [4, 3], target: [4, 3], ignore_index: 0, error: value}
    - {input: [4, 3], target: {shape: [4], dtype: int64, range: [0, 3]}, weight: [4], error: value}

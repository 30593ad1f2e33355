# What a training step does to lists of gradients and parameters.

- op: clip_by_norm
  doc: >-
    Gives new tensors, scaled by max_norm / (norm + 1e-6) where that is below 1. The norm, of order `norm_type`, is that
    of all their elements together.
  signature: "(Tensor[] tensors, float max_norm, float norm_type = 2.0) -> Tensor[]"
  compose: scale_by_joint_norm
  uses: [norm, add, div, minimum, mul]
  examples:
    - {tensors: [[3.0], [0.0, 4.0]], max_norm: 1.0, result: [[0.6], [0.0, 0.8]]}
    - {tensors: [[3.0], [0.0, 4.0]], max_norm: 10.0, result: [[3.0], [0.0, 4.0]]}
  oracle:
    call: updates.clip_by_norm(tensors, max_norm, norm_type)
    timed: updates.clip_each_by_norm(tensors, max_norm, norm_type)
  bound: {ulp: 64, reason: The norm is a sum.}
  samples:
    - {tensors: [[m, n], [n], [m, n]], max_norm: 1.0, timed: true}
    - {tensors: [[a, b, c], []], max_norm: 2.0, norm_type: 1.0}
    - {tensors: [[n], [m]], max_norm: 2.0, norm_type: .inf}
    - {tensors: [[3]], max_norm: -1.0, error: value}

- op: adamw_step_
  doc: >-
    Takes AdamW's step number `step`, counted from 1, on each parameter and its moments, in place and in one pass. With
    `amsgrad` the largest second moments so far, in `max_exp_avg_sqs`, are updated and used. All tensors have one dtype,
    and no two that are written share memory. Returns `params`.
  signature: >-
    (Tensor![] params, Tensor[] grads, Tensor![] exp_avgs, Tensor![] exp_avg_sqs, Tensor![]? max_exp_avg_sqs = None, *,
    int step, float lr = 0.001, float beta1 = 0.9, float beta2 = 0.999, float eps = 1e-08, float weight_decay = 0.01,
    bool amsgrad = False, bool maximize = False) -> Tensor![]
  dtypes: [floating]
  shape: matching_lists
  decompose: adamw_by_parts
  uses: [add, sub, mul, div, sqrt, maximum, copy_]
  examples:
    - {params: [[1.0, 1.0]], grads: [[2.0, -2.0]], exp_avgs: [[0.0, 0.0]], exp_avg_sqs: [[0.0, 0.0]], step: 1, lr: 0.1, weight_decay: 0.5, result: [[0.85, 1.05]]}
  oracle:
    call: >-
      updates.adamw(params, grads, exp_avgs, exp_avg_sqs, max_exp_avg_sqs, step, lr=lr, beta1=beta1, beta2=beta2,
      eps=eps, weight_decay=weight_decay, amsgrad=amsgrad, maximize=maximize)
    timed: updates.quickest_adamw(params, grads, exp_avgs, exp_avg_sqs, step)
  bound: {ulp: 16, largest_eps: 8, reason: "The first moment cancels against the gradient, and the parameter against its step."}
  samples:
    - params: &mixed [[m, n], [k]]
      grads: *mixed
      exp_avgs: *mixed
      exp_avg_sqs: &mixed_squares [{shape: [m, n], range: [0, 2]}, {shape: [k], range: [0, 2]}]
      step: 3
      lr: 0.25
    - {params: *mixed, grads: *mixed, exp_avgs: *mixed, exp_avg_sqs: *mixed_squares, max_exp_avg_sqs: *mixed_squares, step: 1000, lr: 0.25, amsgrad: true, maximize: true}
    - params: &few [&large {shape: [m, n], range: [0, 2]}, {shape: [n], range: [0, 2]}]
      grads: *few
      exp_avgs: *few
      exp_avg_sqs: *few
      step: 2
      timed: true
    - params: &many [&small {shape: [n], range: [0, 2]}, *small, *small, *small, *small, *small, *small, *small, *small,
        *small, *small, *small, *small, *small, *small, *small, *small, *small, *small, *small, *small, *small,
        *small, *small, *small, *small, *small, *small, *small, *small, *small, *small]
      grads: *many
      exp_avgs: *many
      exp_avg_sqs: *many
      step: 2
      extent: [32, n]
      timed: true
    - {params: [[2]], grads: [[3]], exp_avgs: [[2]], exp_avg_sqs: [[2]], step: 1, error: value}
    - {params: [[2]], grads: [[2], [2]], exp_avgs: [[2]], exp_avg_sqs: [[2]], step: 1, error: value}
    - {params: [[2]], grads: [[2]], exp_avgs: [[2]], exp_avg_sqs: [[2]], step: 1, amsgrad: true, error: value}

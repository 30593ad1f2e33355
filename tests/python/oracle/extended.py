"""References in `long double`, for the ops whose widest result in PyTorch is itself outside the bound."""

import numpy as np
import torch

PI = np.arccos(np.longdouble(-1))


def sinc(input):
    whole = np.rint(input.real)
    return np.where(input == 0, 1, np.sin(PI * (input - whole)) * (1 - 2 * (whole % 2)) / (PI * input) + 0)


def divide(input, other, rounding_mode):
    return input / other


def softmax(input, dim, dtype):
    axis = dim if input.ndim else None
    weights = np.exp(input - input.max(axis, keepdims=True, initial=-np.inf))
    return weights / weights.sum(axis, keepdims=True)


def sigmoid(input):
    return 1 / (1 + np.exp(-input))


def log_softmax(input, dim, dtype):
    axis = dim if input.ndim else None
    shifted = input - input.max(axis, keepdims=True, initial=-np.inf)
    return shifted - np.log(np.exp(shifted).sum(axis, keepdims=True))


def softplus(input, beta, threshold):
    scaled = input * beta
    return np.where(scaled > threshold, input, np.logaddexp(scaled, 0) / beta)


def normal_log_prob(value, loc, scale):
    return -(((value - loc) / scale) ** 2) / 2 - np.log(scale * np.sqrt(2 * PI))


def within(value, low, high, density):
    return np.where((low <= value) & (value < high), density, np.nan)


def logit_entropy(input, target, weight, reduction, pos_weight):
    positive = target if pos_weight is None else target * pos_weight
    losses = (1 - target) * np.logaddexp(input, 0) + positive * np.logaddexp(-input, 0)
    losses = losses if weight is None else losses * weight
    return losses if reduction == "none" else losses.sum() / (losses.size if reduction == "mean" else 1)


def axes(input, dim):
    return tuple(np.atleast_1d(dim)) if input.ndim and dim not in (None, []) else None


def var(input, dim, unbiased, keepdim, correction):
    axis = axes(input, dim)
    count = input.size if axis is None else np.prod([input.shape[each] for each in axis])
    distances = input - input.max(axis, keepdims=True, initial=-np.inf)
    distances -= distances.sum(axis, keepdims=True) / count
    lost = unbiased is not False if correction is None else correction
    return np.sum(np.abs(distances) ** 2, axis, keepdims=keepdim) / max(count - lost, 0) / (count > 0)


def norm(input, p, dim, keepdim, dtype):
    p = np.longdouble(2 if p in (None, "fro") else p)
    if p == 0 or np.isinf(p):
        return np.nan
    return np.sum(np.abs(input) ** p, axes(input, dim), keepdims=keepdim) ** (1 / p)


def cumsum(input, dim, dtype):
    return np.cumsum(input, dim).reshape(input.shape)


SUMS = {"cumsum": cumsum, "cumsum_": cumsum}
REAL = SUMS | {
    "sigmoid": sigmoid,
    "sinc": sinc,
    "softmax": softmax,
    "softmin": lambda input, dim, dtype: softmax(-input, dim, dtype),
    "log_softmax": log_softmax,
    "softplus": softplus,
    "logsigmoid": lambda input: np.minimum(input, 0) - np.log1p(np.exp(-np.abs(input))),
    "hardswish": lambda input: input * np.clip(input + 3, 0, 6) / 6,
    "uniform_entropy": lambda low, high: np.log(high - low),
    "uniform_log_prob": lambda value, low, high: within(value, low, high, -np.log(high - low)),
    "uniform_prob": lambda value, low, high: within(value, low, high, 1 / (high - low)),
    "normal_log_prob": normal_log_prob,
    "normal_prob": lambda *operands: np.exp(normal_log_prob(*operands)),
    "binary_cross_entropy_with_logits": logit_entropy,
    "var": var,
    "var.whole": lambda input, unbiased: var(input, None, unbiased, False, None),
    "std": lambda *arguments: np.sqrt(var(*arguments)),
    "std.whole": lambda input, unbiased: np.sqrt(var(input, None, unbiased, False, None)),
    "norm": norm,
    "norm.named": norm,
}
COMPLEX = SUMS | {
    "sinc": sinc,
    "acos": np.arccos,
    "tan": np.tan,
    "tanh": np.tanh,
    "exp2": np.exp2,
    "pow": np.power,
    "div": divide,
}


def widened(value):
    if not isinstance(value, torch.Tensor):
        return value
    return value.numpy().astype(np.clongdouble if value.is_complex() else np.longdouble)


def refine(call, values):
    """`values` are PyTorch's for `call`, in float64 or complex128. Those not finite stay."""
    function = (COMPLEX if values.is_complex() else REAL).get(call.op.name)
    if function is None:
        return values
    with np.errstate(all="ignore"):
        refined = np.asarray(function(*(widened(call[name]) for name in call.op.parameters)))
        refined = torch.from_numpy(refined.astype(values.numpy().dtype))
    return torch.where(refined.isfinite(), refined, values)

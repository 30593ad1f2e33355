"""NumPy's quickest expressions for each op. Where there are several, all are timed and the best counts."""

from collections.abc import Collection

import numpy as np

from opbench.workloads import is_integral
from opcases import Op
from opcases.schema import Flag

NAMESPACE = {"np": np, "rng": np.random.default_rng()}
"""What an expression may use besides the op's arguments."""

# `{out}` becomes `, out=out` or nothing. Expressions of several steps reuse one temporary, `t`. An elementwise op that
# is not listed is the ufunc of its name, if there is one.
EXPRESSIONS: dict[str, str | tuple[str, ...]] = {
    "neg": "np.negative(input{out})",
    "reciprocal": ("np.reciprocal(input{out})", "np.divide(1, input, dtype=np.float32{out})"),
    "rsqrt": "np.reciprocal(t := np.sqrt(input{out}), t)",
    "sinc": ("np.sinc(input)", "np.divide(np.sin(t := input * np.pi), t{out})"),
    "sigmoid": (
        "np.reciprocal(np.add(np.exp(t := np.negative(input{out}), t), 1, t), t)",
        "np.reciprocal(np.add(np.exp(t := np.negative(input, dtype=np.float32{out}), t), 1, t), t)",
    ),
    "round": ("np.rint(input{out})", "np.positive(input{out})"),
    "nan_to_num": "np.nan_to_num(input)",
    "relu": "np.maximum(input, 0{out})",
    "gelu": "np.multiply(input, (np.tanh(input * (input * input * 0.0356774081 + 0.7978845608)) + 1) * 0.5{out})",
    "relu6": ("input.clip(0, 6{out})", "np.minimum(t := np.maximum(input, 0{out}), 6, out=t)"),
    "leaky_relu": "np.maximum(t := np.multiply(input, negative_slope{out}), input, out=t)",
    "leaky_relu.tensor": (
        "np.add(np.multiply(t := np.minimum(input, 0{out}), negative_slope, t), np.maximum(input, 0), t)"
    ),
    "prelu": (
        "np.add(np.multiply(t := np.minimum(input, 0{out}), weight[:, None, None] if input.ndim == 4 else weight, t),"
        " np.maximum(input, 0), t)"
    ),
    "elu": "np.maximum(np.expm1(t := np.minimum(input, 0{out}), t), input, out=t)",
    "selu": (
        "np.add(np.multiply(np.expm1(t := np.minimum(input, 0{out}), t), 1.75809934084738, t),"
        " np.maximum(input, 0) * 1.05070098735548, t)"
    ),
    "silu": "np.divide(input, np.add(np.exp(t := np.negative(input{out}), t), 1, t), t)",
    "mish": "np.multiply(np.tanh(np.log1p(t := np.exp(input{out}), t), t), input, t)",
    "softplus": ("np.logaddexp(input, 0{out})", "np.log1p(t := np.exp(input{out}), t)"),
    "softsign": "np.divide(input, np.add(t := np.abs(input{out}), 1, t), t)",
    "logsigmoid": "np.negative(np.log1p(np.exp(t := np.negative(input{out}), t), t), t)",
    "hardsigmoid": "np.add(t := np.multiply(input, 1 / 6{out}), 0.5, t).clip(0, 1, t)",
    "hardswish": "np.multiply(np.add(t := np.multiply(input, 1 / 6{out}), 0.5, t).clip(0, 1, t), input, t)",
    "hardshrink": "np.multiply(input, np.abs(input) > lambd{out})",
    "softshrink": "np.subtract(input, t := input.clip(-lambd, lambd{out}), t)",
    "uniform_entropy": "np.log(t := np.subtract(high, low{out}), t)",
    "uniform_prob": "np.divide((low <= value) & (value < high), t := np.subtract(high, low{out}), t)",
    "uniform_log_prob": "np.log(np.divide((low <= value) & (value < high), t := np.subtract(high, low{out}), t), t)",
    "normal_entropy": "np.add(t := np.log(scale{out}), 1.4189385332046727, t)",
    "normal_log_prob": "np.subtract(np.square((value - loc) / scale) * -0.5 - 0.9189385332046727, np.log(scale){out})",
    "normal_prob": "np.divide(np.exp(np.square((value - loc) / scale) * -0.5), scale * 2.5066282746310002{out})",
    "mse_loss": (
        "np.square(t := np.subtract(input, target{out}), t)",
        "np.vdot(t := input - target, t) / (t.size if reduction == 'mean' else 1)",
        "np.square(t := input - target, t).sum() / (t.size if reduction == 'mean' else 1)",
    ),
    "l1_loss": (
        "np.abs(t := np.subtract(input, target{out}), t)",
        "np.add.reduce(np.abs(t := input - target, t), None) / (t.size if reduction == 'mean' else 1)",
    ),
    "binary_cross_entropy": (
        "(t := (target - 1) * np.log1p(-input).clip(-100) - target * np.log(input).clip(-100),"
        " t if reduction == 'none' else getattr(t, reduction)())[1]"
    ),
    "binary_cross_entropy_with_logits": (
        "(t := np.log1p(np.exp(input)) - input * target, t if reduction == 'none' else getattr(t, reduction)())[1]"
    ),
    "nll_loss": (
        "(t := input[np.arange(len(target)), target], -(t if reduction == 'none' else getattr(t, reduction)()))[1]",
        "-np.take_along_axis(input, target[:, None], 1)[:, 0][target != ignore_index].mean()",
    ),
    "cross_entropy": (
        "(t := input - input.max(1, keepdims=True), t := np.log(np.exp(t).sum(1)) - t[np.arange(len(t)), target],"
        " t if reduction == 'none' else getattr(t, reduction)())[2]",
        "np.vdot(np.log(np.exp(t := input - input.max(1, keepdims=True)).sum(1, keepdims=True)) - t, target) / len(t)",
    ),
    "clip_by_norm": (
        "[each * t for t in [min(max_norm / (float(sum(np.vdot(x, x) for x in tensors)) ** 0.5 + 1e-6), 1)]"
        " for each in tensors]"
    ),
    "softmin": (
        "np.divide(np.exp(t := np.subtract(input.min(dim, keepdims=True), input{out}), t),"
        " t.sum(dim, keepdims=True), t)"
    ),
    "log_softmax": (
        "np.subtract(t := np.subtract(input, input.max(dim, keepdims=True){out}),"
        " np.log(np.exp(t).sum(dim, keepdims=True)), t)"
    ),
    "sub": "np.subtract(input, other{out})",
    "mul": "np.multiply(input, other{out})",
    "div": ("np.divide(input, other{out})", "np.divide(input, other, dtype=np.float32{out})"),
    "div.rounded": ("np.floor_divide(input, other{out})", "np.trunc(t := np.divide(input, other{out}), t)"),
    "pow": ("np.power(input, exponent{out})", "input ** exponent"),
    "xlogy": "np.multiply(input, np.log(other){out})",
    "clamp": ("input.clip(min, max{out})", "np.minimum(t := np.maximum(input, min{out}), max, out=t)"),
    "where": "np.where(condition, input, other)",
    "lerp": "np.add(np.multiply(t := np.subtract(end, input{out}), weight, t), input, t)",
    "eq": "np.equal(input, other{out})",
    "ne": "np.not_equal(input, other{out})",
    "lt": "np.less(input, other{out})",
    "le": "np.less_equal(input, other{out})",
    "gt": "np.greater(input, other{out})",
    "ge": "np.greater_equal(input, other{out})",
    "isclose": "np.isclose(input, other)",
    "allclose": "np.allclose(input, other)",
    "reshape": "input.reshape(shape)",
    "flatten": ("input.ravel()", "input.reshape(-1)"),
    "squeeze": "input.squeeze()",
    "unsqueeze": "input[:, None]",
    "permute": "input.transpose(dims)",
    "transpose": "input.swapaxes(dim0, dim1)",
    "broadcast_to": "np.broadcast_to(input, size)",
    "narrow": "input[:, start : start + length]",
    "select": "input[:, index]",
    "slice": "input[start:end:step]",
    "diagonal": "input.diagonal(offset, dim1, dim2)",
    "split": "[tensor[i : i + split_size_or_sections] for i in range(0, len(tensor), split_size_or_sections)]",
    "split.sections": "np.split(tensor, split_size_or_sections[:1])",
    "chunk": "[input[i : i + t] for t in [-(-len(input) // chunks)] for i in range(0, len(input), t)]",
    "unbind": "list(input)",
    "real": "input.real",
    "copy_": "np.copyto(input, src) or input",
    "fill_": "input.fill(value) or input",
    "clone": ("input.copy('K')", "np.copyto(out, input) or out"),
    "contiguous": "np.ascontiguousarray(input)",
    "to": "input.astype(dtype, copy=False)",
    "to.device": "input.to_device(device)",
    "to.like": "input.astype(other.dtype, copy=False)",
    "item": "input.item()",
    "empty": "np.empty(size, dtype)",
    "empty_like": "np.empty_like(input)",
    "zeros": ("np.zeros(size, dtype)", "out.fill(0) or out"),
    "ones": ("(t := np.empty(size, dtype)).fill(1) or t", "out.fill(1) or out"),
    "full": ("(t := np.empty(size, dtype)).fill(fill_value) or t", "out.fill(fill_value) or out"),
    "zeros_like": ("(t := np.empty_like(input)).fill(0) or t", "out.fill(0) or out"),
    "ones_like": ("(t := np.empty_like(input)).fill(1) or t", "out.fill(1) or out"),
    "full_like": ("(t := np.empty_like(input)).fill(fill_value) or t", "out.fill(fill_value) or out"),
    "eps": ("np.full_like(input, np.finfo(input.dtype).eps)", "out.fill(np.finfo(input.dtype).eps) or out"),
    "eye": ("np.eye(n, m, dtype=dtype)", "out.fill(0) or np.fill_diagonal(out, 1) or out"),
    "arange": "np.arange(start, end, step, dtype)",
    "arange.end": "np.arange(end, dtype=dtype)",
    "linspace": "np.linspace(start, end, steps, dtype=dtype)",
    "sum": "np.add.reduce(input, dim{out})",
    "mean": "input.mean(dim{out})",
    "amax": "np.maximum.reduce(input, dim{out})",
    "argmax": "input.argmax(dim{out})",
    "amin": "np.minimum.reduce(input, dim{out})",
    "argmin": "input.argmin(dim{out})",
    "max": "np.maximum.reduce(input, None{out})",
    "min": "np.minimum.reduce(input, None{out})",
    "max.dim": "np.maximum.reduce(input, dim), input.argmax(dim)",
    "min.dim": "np.minimum.reduce(input, dim), input.argmin(dim)",
    "max.other": "np.maximum(input, other{out})",
    "min.other": "np.minimum(input, other{out})",
    "prod": "np.multiply.reduce(input, dim{out})",
    "any": ("np.logical_or.reduce(input, dim{out})", "np.logical_or.reduce(input != 0, dim{out})"),
    "all": ("np.logical_and.reduce(input, dim{out})", "np.logical_and.reduce(input != 0, dim{out})"),
    "count_nonzero": ("np.count_nonzero(input, dim)", "np.count_nonzero(input != 0, dim)"),
    "var": "input.var(dim, ddof=1{out})",
    "std": "input.std(dim, ddof=1{out})",
    "var.whole": "input.var(ddof=unbiased{out})",
    "std.whole": "input.std(ddof=unbiased{out})",
    "logsumexp": (
        "np.add(np.log(np.exp(u := input - (t := input.max(dim, keepdims=True)), u).sum(dim)), t.squeeze(dim){out})"
    ),
    "norm": (
        "np.linalg.vector_norm(input, axis=dim, ord=p or 2)",
        "np.linalg.norm(input, p, dim)",
        "np.sqrt(np.vecdot(input, input, axis=dim){out})",
    ),
    "norm.named": "np.linalg.norm(input)",
    "cumsum": "np.add.accumulate(input, dim{out})",
    "cumprod": "np.multiply.accumulate(input, dim{out})",
    "cumsum_": "np.add.accumulate(input, dim, out=input)",
    "cumprod_": "np.multiply.accumulate(input, dim, out=input)",
    "softmax": (
        "np.divide(np.exp(t := np.subtract(input, input.max(dim, keepdims=True){out}), t),"
        " t.sum(dim, keepdims=True), t)"
    ),
    "layer_norm": (
        "np.add(np.multiply(np.divide(t := np.subtract(input, input.mean(-1, keepdims=True){out}),"
        " np.sqrt(np.vecdot(t, t)[..., None] / t.shape[-1] + eps), t), weight, t), bias, t)"
    ),
    "rms_norm": (
        "np.multiply(t := np.divide(input, np.sqrt(np.vecdot(input, input)[..., None] / input.shape[-1] + eps){out}),"
        " weight, t)"
    ),
    "group_norm": (
        "np.add(np.multiply(np.divide(t := (t := input.reshape(len(input), num_groups, -1)) - t.mean(-1)[..., None],"
        " np.sqrt(np.vecdot(t, t)[..., None] / t.shape[-1] + eps), t).reshape(input.shape), weight[:, None, None]),"
        " bias[:, None, None]{out})"
    ),
    "batch_norm": (
        "np.add(t := np.multiply(input, (u := weight / np.sqrt(running_var + eps))[:, None, None]{out}),"
        " (bias - running_mean * u)[:, None, None], t)",
        "np.divide(t := np.subtract(input, input.mean((0, 2, 3), keepdims=True){out}),"
        " np.sqrt((t * t).mean((0, 2, 3), keepdims=True) + eps), t)",
    ),
    "batch_norm_inference": (
        "np.multiply(t := np.subtract(input, running_mean{out}), weight / np.sqrt(running_var + eps), t)"
    ),
    "attention": (
        "np.divide(np.exp(np.subtract(t := query * query.shape[-1] ** -0.5 @ key.mT, t.max(-1)[..., None], t), t)"
        " @ value, t.sum(-1)[..., None]{out})"
    ),
    "rnn_cell": (
        "np.tanh(input @ w_ih.T + hx @ w_hh.T + (b_ih + b_hh){out})",
        "np.maximum(input @ w_ih.T + hx @ w_hh.T + (b_ih + b_hh), 0{out})",
    ),
    "cat": "np.concatenate(tensors, dim{out})",
    "stack": ("np.stack(tensors, dim{out})", "np.array(tensors)"),
    "flip": (
        "(input[:, ::-1] if dims[0] else input[::-1]).copy('K')",
        "np.copyto(out, input[:, ::-1] if dims[0] else input[::-1]) or out",
    ),
    "roll": "np.roll(input, shifts, dims or None)",
    "tile": "np.tile(input, dims)",
    "repeat_interleave": "input.repeat(repeats, dim)",
    "repeat_interleave.tensor": "input.repeat(repeats, dim)",
    "repeat_interleave.indices": "np.arange(len(repeats)).repeat(repeats)",
    "batch_to_space_nd": (
        "np.ascontiguousarray(input.reshape(2, 2, *input.shape[1:]).transpose(2, 3, 0, 4, 1)"
        ".reshape(1, input.shape[1], 2 * input.shape[2], -1)[..., crops[0] :, crops[2] :])"
    ),
    "tril": "np.tril(input, diagonal)",
    "triu": "np.triu(input, diagonal)",
    "tril_": "np.copyto(input, 0, where=~np.tri(*input.shape[-2:], diagonal, bool)) or input",
    "triu_": "np.copyto(input, 0, where=np.tri(*input.shape[-2:], diagonal - 1, bool)) or input",
    "matrix_band_part": (
        "np.where(np.tri(*input.shape[-2:], upper, bool) ^ np.tri(*input.shape[-2:], -lower - 1, bool), input, 0)"
    ),
    "diag_embed": (
        "np.diag(input)",
        "np.copyto((t := np.zeros((len(input), 16), input.dtype))[:, ::5], input) or t.reshape(-1, 4, 4)",
    ),
    "diagonal_scatter": (
        "np.fill_diagonal(t := input.copy(), src) or t",
        "np.copyto((t := input.copy()).reshape(-1, 16)[:, 1:12:5], src) or t",
    ),
    "bmm": "np.matmul(input, mat2{out})",
    "addmm": (
        "np.add(t := np.matmul(mat1, mat2{out}), input, t)",
        "np.add(np.multiply(t := np.matmul(mat1, mat2{out}), alpha, t), beta * input, t)",
    ),
    "addmm_": "np.add(input, mat1 @ mat2, input)",
    "baddbmm": (
        "np.add(t := np.matmul(batch1, batch2{out}), input, t)",
        "np.multiply(t := np.matmul(batch1, batch2{out}), alpha, t)",
    ),
    "baddbmm_": "np.add(input, batch1 @ batch2, input)",
    "dot": "input.dot(tensor)",
    "vecdot": ("np.vecdot(x, y, axis=dim{out})", "np.einsum('ij,ij->i' if dim else 'ij,ij->j', x, y{out})"),
    "outer": "np.multiply(input[:, None], vec2{out})",
    "trace": "input.trace()",
    "cross": "np.cross(input, other, axis=dim)",
    "inverse": "np.linalg.inv(input)",
    "gather": ("np.take_along_axis(input, index, dim)", "input.take(index{out})"),
    "scatter": (
        "np.put_along_axis(t := input.copy(), index, src, dim) or t",
        "(t := input.copy()).__setitem__(index, src) or t",
    ),
    "scatter_": ("np.put_along_axis(input, index, src, dim) or input", "input.__setitem__(index, src) or input"),
    "scatter.value": "np.put_along_axis(t := input.copy(), index, value, dim) or t",
    "scatter_.value": "np.put_along_axis(input, index, value, dim) or input",
    "scatter_add": "input.ndim == 1 and np.add.at(t := input.copy(), index, src) or t",
    "scatter_add_": "input.ndim == 1 and np.add.at(input, index, src) or input",
    "index_select": "input.take(index, dim{out})",
    "embedding": "weight.take(input, 0{out})",
    **dict.fromkeys(
        ("one_hot", "one_hot_static"),
        "np.put_along_axis(t := np.zeros((*input.shape, num_classes if num_classes > 0 else input.max() + 1), int),"
        " input[..., None], 1, -1) or t",
    ),
    "pad": (
        "np.pad(input, [(0, 0)] * (input.ndim - len(pad) // 2) + list(zip(pad[-2::-2], pad[::-2])),"
        " dict(replicate='edge', circular='wrap').get(mode, mode))"
    ),
    "interpolate": "input.repeat(int(scale_factor[1]), 3).repeat(int(scale_factor[0]), 2)",
    "index_add": "input.ndim == 1 and np.add.at(t := input.copy(), index, source) or t",
    "index_add_": "input.ndim == 1 and np.add.at(input, index, source) or input",
    "index_copy": "(t := input.copy()).__setitem__((..., index) if dim else index, source) or t",
    "index_copy_": "input.__setitem__((..., index) if dim else index, source) or input",
    "index": "input[*indices]",
    "index_static": "input[*indices]",
    "index_put_": (
        "(np.add.at(input, (*indices,), values) if accumulate else input.__setitem__((*indices,), values)) or input"
    ),
    "masked_fill": "np.where(mask, value, input)",
    "masked_fill_": "np.copyto(input, value, where=mask) or input",
    "masked_select": "input[mask]",
    "nonzero": ("np.argwhere(input)", "input.nonzero()[0][:, None]"),
    "sort": (
        "(np.take_along_axis(input, t := input.argsort(dim, kind='stable'), dim), t)",
        "(np.sort(input, dim), input.argsort(dim))",
    ),
    "argsort": ("input.argsort(dim, kind='stable')", "input.argsort(dim)"),
    "msort": "np.sort(input, 0)",
    "argsort_rows": "np.lexsort(input.T[::-1])",
    "topk": (
        "(np.take_along_axis(input, t := input.argpartition(range(-k, 0), dim).take(~np.arange(k), dim), dim), t)",
        "(np.take_along_axis(input, t := input.argsort(dim).take(~np.arange(k), dim), dim), t)",
        "input.ndim == 1 and (input[t := (t := input.argpartition(-k)[-k:])[input[t].argsort()[::-1]]], t)",
    ),
    "median": "np.partition(input, t := (input.size - 1) // 2, None)[t]",
    "median.dim": (
        "(np.take_along_axis(input, t := input.argpartition(t := (input.shape[dim] - 1) // 2, dim).take([t], dim), dim)"
        ".squeeze(dim), t.squeeze(dim))"
    ),
    "unique": "np.unique(input, False, return_inverse, return_counts, dim)",
    "histc": "np.histogram(input, bins, (min, max) if min < max else None)[0]",
    "searchsorted": "sorted_sequence.searchsorted(input)",
    "searchsorted.number": "sorted_sequence.searchsorted(input)",
    "random_bits": "rng.bit_generator.random_raw(size).view(dtype)",
    "random_uniform": "np.add(np.multiply(t := rng.random(size, dtype{out}), b - a, t), a, t)",
    "random_normal": "np.add(np.multiply(t := rng.standard_normal(size, dtype{out}), std, t), mean, t)",
    "random_integers": "rng.integers(low, high, size).astype(dtype, copy=False)",
    "random_drop": (
        "np.multiply(t := np.multiply(input, rng.random(input.shape, np.float32) >= p{out}), 1 / (1 - p), t)"
    ),
    "rand": "rng.random(size, dtype{out})",
    "rand_like": "rng.random(input.shape, input.dtype{out})",
    "randn": "rng.standard_normal(size, dtype{out})",
    "randn_like": "rng.standard_normal(input.shape, input.dtype{out})",
    "randint": "rng.integers(low, high, size).astype(dtype, copy=False)",
    "randint.high": "rng.integers(0, high, size).astype(dtype, copy=False)",
    "randperm": "rng.permutation(n).astype(dtype, copy=False)",
    "normal": "np.add(np.multiply(t := rng.standard_normal(std.shape, std.dtype{out}), std, t), mean, t)",
    "normal.means": "np.add(np.multiply(t := rng.standard_normal(mean.shape, mean.dtype{out}), std, t), mean, t)",
    "normal.deviations": "np.add(np.multiply(t := rng.standard_normal(std.shape, std.dtype{out}), std, t), mean, t)",
    "normal.size": "np.add(np.multiply(t := rng.standard_normal(size, dtype{out}), std, t), mean, t)",
    "bernoulli": "np.less(t := rng.random(input.shape, input.dtype{out}), input, t)",
    "dropout": "np.multiply(t := np.multiply(input, rng.random(input.shape, np.float32) >= p{out}), 1 / (1 - p), t)",
    "dropout1d": "np.multiply(input, (rng.random((*input.shape[:2], 1)) >= p) / input.dtype.type(1 - p){out})",
    "uniform_": "np.add(np.multiply(rng.random(tensor.shape, tensor.dtype), b - a, tensor), a, tensor)",
    "normal_": "np.multiply(rng.standard_normal(tensor.shape, tensor.dtype), std, tensor)",
    "max_pool1d": "np.maximum(input[..., ::2], input[..., 1::2]{out})",
    "max_pool2d": "np.maximum((t := np.maximum(input[:, :, ::2], input[:, :, 1::2]))[..., ::2], t[..., 1::2]{out})",
    "avg_pool1d": "np.multiply(t := np.add(input[..., ::2], input[..., 1::2]{out}), 0.5, t)",
    "avg_pool2d": (
        "np.multiply(t := np.add((t := input[:, :, ::2] + input[:, :, 1::2])[..., ::2], t[..., 1::2]{out}), 0.25, t)"
    ),
    "adaptive_avg_pool1d": "input.mean(2, keepdims=True{out})",
    "adaptive_avg_pool2d": "input.mean((2, 3), keepdims=True{out})",
    "adaptive_avg_pool3d": "input.mean((2, 3, 4), keepdims=True{out})",
    "adaptive_max_pool1d": "input.max(2, keepdims=True{out})",
    "adaptive_max_pool2d": "input.max((2, 3), keepdims=True{out})",
    "adaptive_max_pool3d": "input.max((2, 3, 4), keepdims=True{out})",
    "unfold": (
        "input.reshape(*input.shape[:2], -1, 2, input.shape[3] // 2, 2).transpose(0, 1, 3, 5, 2, 4)"
        ".reshape(len(input), 4 * input.shape[1], -1)"
    ),
    "matmul": ("np.matmul(input, other{out})", "input.dot(other{out})"),
    "linear": "np.add(t := np.matmul(input, weight.T{out}), bias, t)",
}


def spell(op: Op, given: Collection[str], dtype: str, has_out: bool) -> list[str]:
    """Some may fail or be wrong for this call, as `np.rint` is for integers; the contest drops those."""
    listed = EXPRESSIONS.get(op.name, ())
    expressions = [listed] if isinstance(listed, str) else list(listed)
    if not listed and Flag.ELEMENTWISE in op.flags and isinstance(getattr(np, op.function, None), np.ufunc):
        operands = ", ".join(name for name in op.operands if name in given)
        expressions = [f"np.{op.function}({operands}{{out}})"]
        if is_integral(dtype) and Flag.PROMOTES_TO_FLOAT in op.flags:
            expressions.append(f"np.{op.function}({operands}, dtype=np.float32{{out}})")
    if not has_out:
        return [each.format(out="") for each in expressions]
    writing = [each.format(out=", out=out") for each in expressions if "out" in each]
    return writing or [f"np.copyto(out, {each}) or out" for each in expressions]

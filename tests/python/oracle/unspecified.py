"""Single elements on which PyTorch's result does not bind opdock. See docs/pytorch-differences.md.

Each function gives a mask of them, or None if it does not apply.
"""

import cmath
import functools

import torch

from .call import SOURCES, is_integer, is_rounded


def tied_zeros(call, actual, expected):
    if call.op.name in ("maximum", "minimum", "clamp", "relu") and expected.is_floating_point():
        return (expected == 0) & (torch.from_dlpack(actual.dense_copy()) == 0)
    return None


def complex_infinities(call, actual, expected):
    if call.op.function in ("prod", "cumprod", "cumprod_") and expected.is_complex():
        return ~expected.isfinite()
    if call.op.name in ("exp2", "expm1", "sinc", "sigmoid", "pow") and expected.is_complex():
        return ~torch.stack(torch.broadcast_tensors(*call.converted(torch.complex128).tensors)).isfinite().all(0)
    return None


def partial_products(call, actual, expected):
    """Only where the factors above 1, or those below, are together out of float64's range."""
    if call.op.name != "prod" or not is_rounded(expected.dtype):
        return None
    logs = call["input"].to(torch.complex128).abs().log().nan_to_num(0, 0, 0)
    reach = torch.maximum(*((logs * sign).clamp(min=0).sum(call["dim"]) for sign in (1, -1))).reshape(expected.shape)
    results = torch.stack([torch.from_dlpack(actual.dense_copy()).to(torch.complex128), expected])
    return (reach > 708) & ((results == 0) | ~results.isfinite()).any(0)


def overflowing_squares(call, actual, expected):
    """Only where the sum itself is out of float32's range."""
    if call.op.name != "mse_loss" or call["reduction"] != "mean" or actual.dtype == "float64":
        return None
    squares = (call["input"].double() - call["target"].double()).square()
    total = (squares if call["weight"] is None else squares * call["weight"]).sum()
    return (total > torch.finfo(torch.float32).max) & torch.from_dlpack(actual.dense_copy()).isinf()


def lost_phase(call, actual, expected):
    if call.op.name == "pow" and expected.is_complex():
        base, exponent = call.converted(torch.complex128).tensors
        return (exponent * base.log()).imag.abs() > 2**24
    return None


def nearer_end(call, actual, expected):
    """Only the infinity that comes of working from the start is let through."""
    if call.op.name != "lerp" or not expected.is_floating_point():
        return None
    start, end, weight = call.converted(torch.float64).tensors
    result = torch.from_dlpack(actual.dense_copy())
    return (weight <= -0.5) & expected.isnan() & (result == start + weight * (end - start))


def infinite_ends(call, actual, expected):
    if call.op.name == "linspace" and not (cmath.isfinite(call["start"]) and cmath.isfinite(call["end"])):
        return ~expected.isfinite()
    return None


def float_to_integer(call, actual, expected):
    source = call[SOURCES.get(call.op.function)]
    if not isinstance(source, torch.Tensor) or not is_rounded(source.dtype) or not is_integer(expected.dtype):
        return None
    whole, limits = source.real.double().trunc(), torch.iinfo(expected.dtype)
    return ~((whole >= float(limits.min)) & (whole < limits.max + 1.0))


def merged_taps(call, actual, expected):
    """An infinity for NaN; and either outcome where the elements that are not finite have no weight."""
    if call.op.function != "interpolate" or not expected.is_floating_point() or call["input"].isfinite().all():
        return None
    result = torch.from_dlpack(actual.dense_copy())
    weight = call.replace(input=(~call["input"].isfinite()).double()).outcome[0]
    return (expected.isnan() & result.isinf()) | ((weight.abs() < 1e-9) & (expected.isnan() | result.isnan()))


RULES = (
    tied_zeros,
    complex_infinities,
    partial_products,
    overflowing_squares,
    lost_phase,
    nearer_end,
    infinite_ends,
    float_to_integer,
    merged_taps,
)


def find(call, actual, expected):
    masks = [mask for each in RULES if (mask := each(call, actual, expected)) is not None]
    return functools.reduce(torch.logical_or, masks) if masks else None

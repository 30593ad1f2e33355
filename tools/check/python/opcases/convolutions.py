"""Convolutions as PyTorch computes them, where it lacks the padding "same" or a name for every rank."""

from collections.abc import Callable

import torch
from torch.nn import functional


def _per_dimension(numbers: int | list[int], rank: int) -> list[int]:
    listed = [numbers] if isinstance(numbers, int) else list(numbers)
    if len(listed) not in (1, rank):
        raise ValueError("the list does not fit the rank")
    return listed * (rank // len(listed))


def convolve(
    images: torch.Tensor,
    weight: torch.Tensor,
    bias: torch.Tensor | None,
    stride: int | list[int],
    padding: int | list[int] | str,
    dilation: int | list[int],
    groups: int,
    transposed: bool = False,
    output_padding: int | list[int] = 0,
    same: bool = False,
) -> torch.Tensor:
    """`convolution`, and the overloads whose padding is a word."""
    rank = weight.ndim - 2
    if isinstance(padding, str):
        same, padding = padding == "same", 0
    strides, pads, dilations, extras = (
        _per_dimension(each, rank) for each in (stride, padding, dilation, output_padding)
    )
    if min(strides) < 1 or (same and any(pads)) or (any(extras) and (same or not transposed)):
        raise ValueError("the stride or the padding is wrong")
    compute: Callable[..., torch.Tensor] = getattr(functional, f"conv{'_transpose' * transposed}{rank}d")
    spans = [(size - 1) * step + 1 for size, step in zip(weight.shape[2:], dilations, strict=True)]
    axes = list(zip(images.shape[-rank:], spans, strides, strict=True))[::-1] if same else []
    if same and 0 in images.shape[-rank:]:
        raise ValueError("there is no window")
    if not transposed and images.shape[-rank - 1] == weight.shape[1] == 0 and groups > 0:
        # With no channels PyTorch's result has none either. Channels of zeros add as little.
        images = images.new_zeros(*images.shape[: -rank - 1], groups, *images.shape[-rank:])
        weight = weight.new_zeros(len(weight), 1, *weight.shape[2:])
    if not transposed:
        totals = [max((-(-size // step) - 1) * step + span - size, 0) for size, span, step in axes]
        padded = (
            functional.pad(images, [side for total in totals for side in (total // 2, total - total // 2)])
            if same
            else images
        )
        return compute(padded, weight, bias, strides, pads, dilations, groups)
    if not same:
        return compute(images, weight, bias, strides, pads, extras, groups, dilations)
    # Where the stride passes the span, cells that no tap reaches follow the last window.
    extras = [max(step - span, 0) for _, span, step in axes[::-1]]
    result = compute(images, weight, bias, strides, 0, extras, groups, dilations)
    for back, (size, span, step) in enumerate(axes, 1):
        result = result.narrow(-back, max(span - step, 0) // 2, size * step)
    return result

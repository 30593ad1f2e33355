"""The distributions in PyTorch's ops. Its own classes square the scale first, and test no order of the bounds."""

import math

import torch

_LOG_OF_ROOT_OF_TWO_PI = math.log(2 * math.pi) / 2


def _met(*operands: torch.Tensor) -> tuple[torch.Tensor, ...]:
    """Promotion is left to the caller."""
    tensors: tuple[torch.Tensor, ...] = torch.broadcast_tensors(*operands)  # type: ignore[no-untyped-call]
    if not all(each.is_floating_point() and each.dtype == tensors[0].dtype for each in tensors):
        raise TypeError("the operands must be of one floating dtype")
    return tensors


def _on_support(
    value: torch.Tensor, low: torch.Tensor, high: torch.Tensor, inside: torch.Tensor, outside: float
) -> torch.Tensor:
    density = torch.where((low <= value) & (value < high), inside, outside)
    return density.masked_fill(value.isnan() | ~(low <= high), math.nan)


def uniform_entropy(low: torch.Tensor, high: torch.Tensor) -> torch.Tensor:
    low, high = _met(low, high)
    return (high - low).log()


def uniform_log_prob(value: torch.Tensor, low: torch.Tensor, high: torch.Tensor) -> torch.Tensor:
    value, low, high = _met(value, low, high)
    return _on_support(value, low, high, -uniform_entropy(low, high), -math.inf)


def uniform_prob(value: torch.Tensor, low: torch.Tensor, high: torch.Tensor) -> torch.Tensor:
    value, low, high = _met(value, low, high)
    return _on_support(value, low, high, 1 / (high - low), 0)


def normal_log_prob(value: torch.Tensor, loc: torch.Tensor, scale: torch.Tensor) -> torch.Tensor:
    value, loc, scale = _met(value, loc, scale)
    deviations = (value / 2 - loc / 2) / scale * 2
    return -deviations / 2 * deviations - scale.log() - _LOG_OF_ROOT_OF_TWO_PI


def normal_entropy(loc: torch.Tensor, scale: torch.Tensor) -> torch.Tensor:
    return _met(loc, scale)[1].log() + _LOG_OF_ROOT_OF_TWO_PI + 0.5

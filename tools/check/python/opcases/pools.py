"""The pools, `unfold` and `fold` through PyTorch's, under the one set of rules that opdock has for all ranks.

`rank` is None for a general pool, which takes any number of leading dimensions.
"""

import math
from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

type Numbers = int | list[int] | tuple[int, ...]
type Pooled = torch.Tensor | tuple[torch.Tensor, ...]


def _require(condition: bool) -> None:
    if not condition:
        raise ValueError("the arguments do not fit")


def _each(numbers: Numbers, rank: int) -> list[int]:
    listed = [numbers] if isinstance(numbers, int) else list(numbers)
    _require(len(listed) in (1, rank))
    return listed * (rank // len(listed))


def _steps(stride: Numbers | None, kernel: list[int]) -> list[int]:
    return kernel if stride is None or stride in ([], ()) else _each(stride, len(kernel))


def _sizes(rank: int | None, tensor: torch.Tensor, numbers: Numbers) -> list[int]:
    """The argument whose length is the rank of a general pool."""
    if rank is not None:
        _require(tensor.ndim - rank in (1, 2))
        return _each(numbers, rank)
    if isinstance(numbers, int) or not 0 < len(numbers) <= min(tensor.ndim, 3):
        raise ValueError("the rank does not fit")
    return list(numbers)


def _by_planes(tensor: torch.Tensor, rank: int, pool: Callable[[torch.Tensor], Any]) -> Pooled:
    """Each plane becomes an image of one channel, as PyTorch takes an empty batch but not empty channels."""
    leading, plane = tensor.shape[:-rank], tensor.shape[-rank:]
    _require(math.prod(plane) > 0)
    pooled = pool(tensor.reshape(math.prod(leading), 1, *plane))
    results = [each.reshape(*leading, *each.shape[2:]) for each in (pooled if isinstance(pooled, tuple) else [pooled])]
    return tuple(results) if len(results) > 1 else results[0]


def _function(name: str, rank: int) -> Any:
    return getattr(functional, f"{name}{rank}d")


def _padding(padding: Numbers | str, same: bool, rank: int) -> tuple[list[int], bool]:
    numbers = _each(0 if isinstance(padding, str) else padding, rank)
    _require(not (same and any(numbers)))
    return numbers, same or padding == "same"


def _same_padding(size: int, span: int, step: int) -> int:
    return max((math.ceil(size / step) - 1) * step + span - size, 0)


def _pad_to_same(planes: torch.Tensor, spans: list[int], steps: list[int], fill: float) -> torch.Tensor:
    _require(min(spans + steps) > 0)
    ends: list[int] = []
    for size, span, step in zip(planes.shape[2:], spans, steps, strict=True):
        cells = _same_padding(size, span, step)
        ends = [cells // 2, cells - cells // 2, *ends]
    return functional.pad(planes, ends, value=fill)


def max_pool(
    rank: int | None,
    tensor: torch.Tensor,
    kernel_size: Numbers,
    stride: Numbers | None,
    padding: Numbers | str,
    dilation: Numbers,
    ceil_mode: bool,
    return_indices: bool = False,
    same: bool = False,
) -> Pooled:
    kernel = _sizes(rank, tensor, kernel_size)
    rank = len(kernel)
    steps, gaps = _steps(stride, kernel), _each(dilation, rank)
    margins, same = _padding(padding, same, rank)
    pool = _function("max_pool", rank)

    def pool_to_same(planes: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
        """Padding that is part of the input can win a tie, so a tie at the least value is settled apart."""
        least = -math.inf if planes.is_floating_point() else torch.iinfo(planes.dtype).min
        spans = [(size - 1) * gap + 1 for size, gap in zip(kernel, gaps, strict=True)]
        values, picks = pool(_pad_to_same(planes, spans, steps, least), kernel, steps, 0, gaps, return_indices=True)
        positions = torch.arange(math.prod(planes.shape[2:])).reshape(1, 1, *planes.shape[2:])
        picked = _pad_to_same(positions, spans, steps, 0).flatten()[picks]
        firsts = torch.tensor(0)
        for size, span, step, gap in zip(planes.shape[2:], spans, steps, gaps, strict=True):
            starts = torch.arange(0, size, step) - _same_padding(size, span, step) // 2
            firsts = firsts[..., None] * size + torch.where(starts < 0, starts % gap, starts)
        return values, torch.where(values == least, firsts, picked)

    def pool_with_indices(planes: torch.Tensor) -> Any:
        return pool_to_same(planes) if same else pool(planes, kernel, steps, margins, gaps, ceil_mode, True)

    def pool_planes(planes: torch.Tensor) -> Any:
        values, indices = pool_with_indices(planes)
        if not return_indices:
            return values
        # To a window that has only padding, PyTorch gives the position that a tap would have outside the plane.
        has_cells = pool_with_indices(torch.ones(1, *planes.shape[1:]))[0] > 0
        return values, indices.where(has_cells, -1)

    return _by_planes(tensor, rank, pool_planes)


def avg_pool(
    rank: int | None,
    tensor: torch.Tensor,
    kernel_size: Numbers,
    stride: Numbers | None,
    padding: Numbers | str,
    ceil_mode: bool,
    count_include_pad: bool,
    divisor_override: int | None,
    same: bool = False,
) -> Pooled:
    kernel = _sizes(rank, tensor, kernel_size)
    rank = len(kernel)
    steps = _steps(stride, kernel)
    margins, same = _padding(padding, same, rank)
    _require(tensor.is_floating_point() or tensor.dtype == torch.int64)
    _require(divisor_override != 0)

    def pool(planes: torch.Tensor, divisor: int | None) -> Any:
        """By the pool of two dimensions, which takes every argument, over the last ones and then the first."""
        options = (ceil_mode and not same, count_include_pad, divisor)
        if rank == 1:
            return functional.avg_pool2d(planes[:, None], [1, *kernel], [1, *steps], [0, *margins], *options)[:, 0]
        if rank == 2:
            return functional.avg_pool2d(planes, kernel, steps, margins, *options)
        if all(size >= cells for size, cells in zip(planes.shape[2:], kernel, strict=True)):
            return functional.avg_pool3d(planes, kernel, steps, margins, *options)
        # PyTorch's pool of three refuses a kernel that only fits with the padding.
        sums = functional.avg_pool2d(planes[:, 0], kernel[1:], steps[1:], margins[1:], options[0], True, 1)
        columns = sums.flatten(2)[:, None]
        totals = functional.avg_pool2d(columns, [kernel[0], 1], [steps[0], 1], [margins[0], 0], options[0], True, 1)
        return _divide(torch.unflatten(totals, 3, sums.shape[2:]), divisor or counts(planes, options[0]))

    def counts(planes: torch.Tensor, ceil: bool) -> torch.Tensor:
        product = torch.ones(())
        for size, width, step, margin in zip(planes.shape[2:], kernel, steps, margins, strict=True):
            window = (torch.ones(1, 1, size).double(), (1, width), (1, step), (0, margin), ceil)
            shares = functional.avg_pool2d(*window, count_include_pad)
            product = product[..., None] * (functional.avg_pool2d(*window, True, 1) / shares)[0, 0]
        return product.round().long()

    def pool_planes(planes: torch.Tensor) -> Any:
        wide = planes.float() if planes.dtype in (torch.float16, torch.bfloat16) else planes
        if not same:
            return pool(wide, divisor_override).to(planes.dtype)
        totals = pool(_pad_to_same(wide, kernel, steps, 0), 1)
        counted = _pad_to_same(torch.ones(1, *planes.shape[1:]).long(), kernel, steps, count_include_pad)
        return _divide(totals, divisor_override or pool(counted, 1)).to(planes.dtype)

    return _by_planes(tensor, rank, pool_planes)


def _divide(totals: torch.Tensor, divisors: Any) -> torch.Tensor:
    return torch.div(totals, divisors, rounding_mode=None if totals.is_floating_point() else "trunc")


def adaptive(
    kind: str, rank: int | None, tensor: torch.Tensor, output_size: Numbers, return_indices: bool = False
) -> Pooled:
    wanted = _sizes(rank, tensor, output_size)
    sizes = [own if size == -1 else size for size, own in zip(wanted, tensor.shape[-len(wanted) :], strict=True)]
    _require(tensor.is_floating_point() and min(sizes) >= 0)
    options = {"return_indices": True} if return_indices else {}
    pool = _function(f"adaptive_{kind}_pool", len(sizes))
    return _by_planes(tensor, len(sizes), lambda planes: pool(planes, sizes, **options))


def fractional_max_pool(
    tensor: torch.Tensor,
    kernel_size: Numbers,
    output_size: Numbers,
    samples: torch.Tensor,
    return_indices: bool = False,
) -> Pooled:
    kernel, sizes = _sizes(None, tensor, kernel_size), _sizes(None, tensor, output_size)
    rank = len(kernel)
    _require(len(sizes) == rank and min(kernel + sizes) > 0 and samples.shape == (*tensor.shape[:-rank], rank))
    _require(tensor.is_floating_point() and samples.is_floating_point())
    real = torch.float64 if tensor.dtype == torch.float64 else torch.float32
    shifts = samples.to(real).nan_to_num(0).clamp(0, 1).reshape(-1, 1, rank)

    def pool_planes(planes: torch.Tensor) -> Any:
        wide = planes.to(real)
        if rank == 3:
            values, indices = functional.fractional_max_pool3d(wide, kernel, sizes, None, True, shifts)
        else:
            unit = [1] * (2 - rank)
            images, pairs = wide[:, None] if unit else wide, shifts.expand(-1, 1, 2).flip(2)
            pooled = functional.fractional_max_pool2d(images, unit + kernel, unit + sizes, None, True, pairs)
            values, indices = (each[:, 0] if unit else each for each in pooled)
        return (values.to(planes.dtype), indices) if return_indices else values.to(planes.dtype)

    return _by_planes(tensor, rank, pool_planes)


def fractional_of_rank(
    rank: int,
    tensor: torch.Tensor,
    kernel_size: Numbers,
    output_size: Numbers | None,
    output_ratio: list[float] | None,
    return_indices: bool,
    samples: torch.Tensor | None,
) -> Pooled:
    kernel = _sizes(rank, tensor, kernel_size)
    if output_size is None:
        ratios = list(output_ratio or []) * (rank if len(output_ratio or []) == 1 else 1)
        output_size = [int(size * ratio) for size, ratio in zip(tensor.shape[-rank:], ratios, strict=True)]
    shape = (*(1, *tensor.shape[:-rank])[-2:], rank)
    samples = torch.rand(shape) if samples is None else samples
    _require(samples.shape == shape)
    ordered = (samples.flip(2) if rank == 2 else samples).reshape(*tensor.shape[:-rank], rank)
    return fractional_max_pool(tensor, kernel, _each(output_size, rank), ordered, return_indices)


def unfold(tensor: torch.Tensor, *window: Numbers) -> torch.Tensor:
    """PyTorch unfolds the positions, which then pick elements of any dtype."""
    _require(tensor.ndim in (3, 4))
    numbers = torch.arange(1.0, math.prod(tensor.shape[-2:]) + 1, dtype=torch.float64).reshape(1, *tensor.shape[-2:])
    positions = functional.unfold(numbers, *(tuple(_each(each, 2)) for each in window)).long()
    cells = torch.cat([tensor.new_zeros(*tensor.shape[:-2], 1), tensor.flatten(-2)], -1)
    return cells[..., positions].flatten(-3, -2)


def fold(tensor: torch.Tensor, output_size: Numbers, *window: Numbers) -> torch.Tensor:
    _require(tensor.ndim in (2, 3) and (isinstance(output_size, int) or len(output_size) == 2))
    sizes, pairs = _each(output_size, 2), [_each(each, 2) for each in window]
    taps = math.prod(pairs[0])
    _require(min(sizes + pairs[0]) > 0 and tensor.shape[-2] % taps == 0)
    leading = (*tensor.shape[:-2], tensor.shape[-2] // taps)
    columns = tensor.reshape(math.prod(leading), taps, tensor.shape[-1])
    return functional.fold(columns, tuple(sizes), *map(tuple, pairs)).reshape(*leading, *sizes)

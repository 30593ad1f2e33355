"""PyTorch's padding, lookups and resampling, extended to the calls that only opdock takes."""

import contextlib
import math
from collections.abc import Callable
from typing import Any

import torch
from torch.nn import functional

SIGNED = {torch.uint16: torch.int16, torch.uint32: torch.int32, torch.uint64: torch.int64}


def moved(tensor: torch.Tensor, move: Callable[[torch.Tensor], torch.Tensor]) -> torch.Tensor:
    """For a function that only moves elements, and lacks the wide unsigned dtypes."""
    return move(tensor.view(SIGNED.get(tensor.dtype, tensor.dtype))).view(tensor.dtype)


def numbered(shape: torch.Size, dtype: torch.dtype) -> torch.Tensor:
    return torch.arange(math.prod(shape), dtype=dtype).reshape(shape)


def embed(
    input: torch.Tensor, weight: torch.Tensor, padding: int | None, limit: float | None, p: float
) -> torch.Tensor:
    """It scales the rows of the result, so that neither `weight` changes nor a repeated row is scaled twice."""
    if padding and not -len(weight) <= padding < len(weight):
        raise IndexError("PyTorch asserts this")
    rows = moved(weight, lambda bits: functional.embedding(input.long(), bits, padding))
    if limit is None:
        return rows
    if not weight.is_floating_point():
        raise TypeError("max_norm needs floats")
    flat = rows.reshape(input.numel(), weight.shape[1])
    return functional.embedding(numbered(input.shape, torch.int64), flat, None, limit, p) if flat.numel() else rows


def one_hot(input: torch.Tensor, num_classes: int) -> torch.Tensor:
    return functional.one_hot(input.long() if input.dtype == torch.int32 else input, num_classes)


def pad_positions(shape: torch.Size, pad: list[int], mode: str) -> torch.Tensor:
    """The flat position of each element's source, or -1. One dimension at a time, if PyTorch lacks that rank."""
    positions = numbered(shape, torch.float64)
    if mode == "constant":
        return functional.pad(positions, pad, value=-1)
    with contextlib.suppress(RuntimeError):
        return functional.pad(positions, pad, mode)
    for back, sides in enumerate(zip(pad[::2], pad[1::2], strict=True), 1):
        line = numbered(torch.Size([1, 1, shape[-back]]), torch.float64)
        crops = max(sides) <= 0
        positions = positions.index_select(
            -back, functional.pad(line, sides, "constant" if crops else mode).flatten().long()
        )
    return positions


def pad_with(input: torch.Tensor, pad: list[int], mode: str, value: Any) -> torch.Tensor:
    if mode != "constant" and value:
        raise ValueError("only a constant has a value")
    elements = torch.cat([input.flatten(), torch.full([1], 0 if value is None else value, dtype=input.dtype)])
    positions = pad_positions(input.shape, pad, mode).long()
    return moved(elements, lambda bits: bits[positions.flatten()]).reshape(positions.shape)


def blend(input: torch.Tensor, size: Any, factor: Any, mode: str, *options: Any) -> torch.Tensor:
    """PyTorch has no antialiasing of half types."""
    if input.dtype != torch.uint8 and not input.is_floating_point():
        raise TypeError("PyTorch takes other dtypes only where it has nothing to blend")

    def call(tensor: torch.Tensor, size: Any, factor: Any) -> torch.Tensor:
        wide = tensor.float() if input.element_size() == 2 else tensor
        result: torch.Tensor = functional.interpolate(wide, size, factor, mode, *options)
        return result.to(input.dtype)

    shape = functional.interpolate(input.float(), size, factor, mode, *options).shape
    if 0 in shape[2:]:
        raise ValueError("PyTorch takes a size of 0 for `area` alone")
    if mode not in ("bilinear", "bicubic") or shape[3] > 1 or not (options[-1] or input.dtype == torch.uint8):
        return call(input, size, factor)
    # Its separable kernel is wrong for a result of one column, so that column is resized beside a copy of itself.
    down, across = factor if isinstance(factor, list) else (factor, factor)
    column = call(input, size and [input.shape[2], 1], factor and [1, across])
    return call(column.expand(-1, -1, -1, 2), size and [shape[2], 2], factor and [down, 1])[..., :1]


def resize(input: torch.Tensor, size: Any, factor: Any, mode: str, *options: Any) -> torch.Tensor:
    """One number in a list serves every dimension, there may be no channels, and nearest picks as in float32."""
    size, factor = (each[0] if isinstance(each, list) and len(each) == 1 else each for each in (size, factor))
    if input.ndim > 1 and input.shape[1] == 0:
        return resize(input.new_zeros([len(input), 1, *input.shape[2:]]), size, factor, mode, *options)[:, :0]
    if not mode.startswith("nearest"):
        return blend(input, size, factor, mode, *options)
    positions = functional.interpolate(numbered(input.shape, torch.float32), size, factor, mode, *options).long()
    return moved(input, lambda bits: bits.flatten()[positions])


def sample_grid(input: torch.Tensor, grid: torch.Tensor, mode: str, padding: str, align: bool | None) -> torch.Tensor:
    held = grid.double().nan_to_num(-1).clamp(-(2.0**30), 2.0**30).to(grid.dtype).nan_to_num()
    return functional.grid_sample(input, held, mode, padding, bool(align))


NAMES = {each.__name__: each for each in (embed, one_hot, pad_with, resize, sample_grid)}

"""Elementwise chains. Each function takes the library and then tensors, so that every side runs the same text."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import torch

type Operands = Callable[[int, int], list[torch.Tensor]]


@dataclass(frozen=True)
class Case:
    function: Callable[..., Any]
    operands: Operands
    """Makes them, from the rows and columns of the result."""


def five_ops(_: Any, x: Any, y: Any) -> Any:
    return ((x * y + 1.5).relu() - x) * 0.5


def five_ops_into(library: Any, x: Any, y: Any, out: Any) -> Any:
    return library.mul((x * y + 1.5).relu() - x, 0.5, out=out)


def tanh_gelu(_: Any, x: Any) -> Any:
    return 0.5 * x * (1 + (0.7978845608 * (x + 0.044715 * x * x * x)).tanh())


def gate(_: Any, x: Any, y: Any) -> Any:
    return x * x.sigmoid() * y


def scale_and_shift(_: Any, x: Any, scale: Any, shift: Any, residual: Any) -> Any:
    return ((x * scale + shift).relu() + residual) * 0.5


def masked(library: Any, x: Any, y: Any) -> Any:
    return library.where((x > 0) & (y < x), x * y, x - 1)


def cell(_: Any, keep: Any, admit: Any, new: Any, show: Any, state: Any) -> Any:
    state = keep.sigmoid() * state + admit.sigmoid() * new.tanh()
    return state, show.sigmoid() * state.tanh()


def adam(_: Any, weight: Any, gradient: Any, mean: Any, square: Any) -> Any:
    mean.mul_(0.9).add_(gradient * 0.1)
    square.mul_(0.99).add_(gradient * gradient * 0.01)
    return weight.sub_(mean / (square.sqrt() + 1e-3) * 1e-3)


def pixels(library: Any, image: Any) -> Any:
    return (image.to(library.float32) / 255 - 0.45) / 0.225


def scramble(_: Any, x: Any, y: Any) -> Any:
    return ((x * 31 + y) ^ (x - 3)) & 0xFFFF


def dense(count: int, dtype: torch.dtype = torch.float32) -> Operands:
    return lambda *shape: [torch.randn(shape).to(dtype) for _ in range(count)]


def whole(count: int, dtype: torch.dtype) -> Operands:
    return lambda *shape: [torch.randint(256, shape, dtype=dtype) for _ in range(count)]


def with_vectors(along_rows: bool) -> Operands:
    def make(rows: int, columns: int) -> list[torch.Tensor]:
        vector = (columns,) if along_rows else (rows, 1)
        return [torch.randn(shape) for shape in ((rows, columns), vector, vector, (rows, columns))]

    return make


CASES = {
    "five_ops": Case(five_ops, dense(2)),
    "five_ops_out": Case(five_ops_into, dense(3)),
    "bfloat16": Case(five_ops, dense(2, torch.bfloat16)),
    "float64": Case(five_ops, dense(2, torch.float64)),
    "transposed": Case(five_ops, lambda rows, columns: [torch.randn(rows, columns), torch.randn(columns, rows).T]),
    "halves": Case(gate, lambda rows, columns: list(torch.randn(rows, 2 * columns).chunk(2, 1))),
    "tanh_gelu": Case(tanh_gelu, dense(1)),
    "row_vectors": Case(scale_and_shift, with_vectors(along_rows=True)),
    "column_vectors": Case(scale_and_shift, with_vectors(along_rows=False)),
    "masked": Case(masked, dense(2)),
    "lstm_cell": Case(cell, dense(5)),
    "adam": Case(adam, lambda *shape: [torch.rand(shape) for _ in range(4)]),
    "pixels": Case(pixels, whole(1, torch.uint8)),
    "int32": Case(scramble, whole(2, torch.int32)),
}

SIZES = {"16": (4, 4), "1K": (25, 40), "50K": (125, 400), "1M": (1000, 1000), "2^24": (4096, 4096)}

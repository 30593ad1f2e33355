"""Seeded square matrices, and each side's form of them. All sides work on the same memory."""

from collections.abc import Callable
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse
import torch
from numpy.typing import NDArray

import opdock

type Positions = NDArray[np.int64]
"""Of entries, in row-major order."""


def uniform(order: int, entries: int, random: np.random.Generator) -> Positions:
    return random.integers(0, order * order, entries)


def banded(order: int, entries: int, random: np.random.Generator) -> Positions:
    """A full band that holds the diagonal."""
    width = round(entries / order)
    rows = np.arange(order)[:, None]
    columns = rows + np.arange(width) - random.integers(width)
    positions: Positions = (rows * order + columns)[(columns >= 0) & (columns < order)]
    return positions


def power_law(order: int, entries: int, random: np.random.Generator) -> Positions:
    """The first rows hold most entries, and a few columns anywhere are in most rows."""
    rows, ranks = ((order * random.random(entries) ** power).astype(np.int64) for power in (4, 2))
    positions: Positions = rows * order + random.permutation(order)[ranks]
    return positions


PATTERNS = {"uniform": uniform, "banded": banded, "power-law": power_law}


@dataclass(frozen=True)
class Parts:
    """CSR has int32 indices, as SciPy prefers, and COO int64, which PyTorch needs."""

    order: int
    indices: NDArray[np.int64]
    values: NDArray[np.float32]

    @classmethod
    def draw(cls, pattern: str, order: int, entries: int, random: np.random.Generator) -> "Parts":
        positions = np.sort(PATTERNS[pattern](order, entries, random))
        positions = positions[np.diff(positions, prepend=-1) > 0]
        return cls(order, np.stack(np.divmod(positions, order)), random.random(len(positions), np.float32) * 0.8 + 0.1)

    def shuffled(self, random: np.random.Generator, within_rows: bool) -> "Parts":
        """With about a tenth of the entries twice."""
        picks = np.repeat(np.arange(len(self.values)), 1 + (random.random(len(self.values)) < 0.1))
        if within_rows:
            lengths = np.bincount(self.indices[0, picks])
            ranks = np.repeat(np.arange(len(lengths)), lengths) << 40 | random.integers(0, 2**14, len(picks)) << 26
            picks = np.sort(ranks | picks) & (2**26 - 1)
        else:
            random.shuffle(picks)
        return Parts(self.order, self.indices.take(picks, 1), self.values[picks])

    def arrays(self, layout: str) -> dict[str, NDArray[Any]]:
        if layout == "coo":
            return {"indices": self.indices, "values": self.values}
        starts = np.concatenate([[0], np.bincount(self.indices[0], minlength=self.order).cumsum()])
        return {"starts": starts.astype(np.int32), "columns": self.indices[1].astype(np.int32), "values": self.values}


def scipy_csr(starts: Any, columns: Any, values: Any, shape: tuple[int, int]) -> Any:
    matrix = scipy.sparse.csr_array((values, columns, starts), shape)
    matrix.has_canonical_format = True
    return matrix


def scipy_coo(indices: Any, values: Any, shape: tuple[int, int]) -> Any:
    matrix = scipy.sparse.coo_array((values, indices), shape)
    matrix.has_canonical_format = True
    return matrix


def torch_coo(indices: Any, values: Any, shape: tuple[int, int]) -> Any:
    return torch.sparse_coo_tensor(indices, values, shape, is_coalesced=True)


@dataclass(frozen=True)
class Side:
    wrap: Callable[[NDArray[Any]], Any]
    csr: Callable[..., Any]
    coo: Callable[..., Any]

    def take(self, value: Any) -> Any:
        """An array, or a layout with its arrays and shape, as this side has it."""
        if not isinstance(value, tuple):
            return self.wrap(value)
        layout, arrays, shape = value
        return getattr(self, layout)(*map(self.wrap, arrays.values()), shape)


SIDES = {
    "opdock": Side(opdock.from_dlpack, opdock.sparse_csr_tensor, opdock.sparse_coo_tensor),
    "torch": Side(torch.from_numpy, torch.sparse_csr_tensor, torch_coo),
    "scipy": Side(np.asarray, scipy_csr, scipy_coo),
}

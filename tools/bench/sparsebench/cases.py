"""What is timed, and the ways in which each side can do it. A peer's quickest way counts."""

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Any

import numpy as np
import scipy.sparse
import scipy.special
import torch

import opdock
from sparsebench.matrices import Parts

GROUPS = ("values", "construction", "conversion", "add", "vector", "matrix")
LAYOUTS = ("csr", "coo")
MOST_DENSE_ENTRIES = 10**6
"""A matrix that is made dense has ten times as many elements as entries."""

FUNCTIONS = [name.removeprefix("csr_") for name in dir(opdock) if name.startswith("csr_") and name != "csr_reciprocal"]
DENSE_IN_PYTORCH = {"relu6", "softsign", "cos", "cosh", "exp", "sigmoid", "acos", "acosh", "log", "inv", "isfinite"}
"""Those that take no sparse tensor there."""
IN_PYTORCH = {"inv": "torch.reciprocal", "relu6": "F.relu6", "softsign": "F.softsign"}
IN_NUMPY = {
    "neg": "-values",
    "inv": "1 / values",
    "round": "np.rint(values)",
    "relu": "np.maximum(values, 0)",
    "relu6": "values.clip(0, 6)",
    "softsign": "values / (1 + abs(values))",
    "sigmoid": "special.expit(values)",
}


def canonical(matrix: Any) -> Any:
    """Checks and coalesces a CSR array in place."""
    matrix.check_format(full_check=True)
    matrix.sum_duplicates()
    return matrix


def coalesced(matrix: Any) -> Any:
    matrix.sum_duplicates()
    return matrix


NAMESPACE = {"opdock": opdock, "torch": torch, "F": torch.nn.functional, "np": np, "sp": scipy.sparse}
NAMESPACE |= {"special": scipy.special, "canonical": canonical, "coalesced": coalesced}


@dataclass(frozen=True)
class Case:
    group: str
    call: str
    operands: dict[str, Any]
    """As `Side.take` takes them."""
    shape: tuple[int, int]
    opdock: str
    torch: list[str]
    scipy: list[str]


def in_layout(parts: Parts, layout: str) -> tuple[Any, ...]:
    return layout, parts.arrays(layout), (parts.order, parts.order)


class Cases:
    """Those of one pattern and size. Each method is a group."""

    def __init__(self, pattern: str, entries: int, seed: list[int]) -> None:
        self.pattern, self.entries, self.seed = pattern, entries, seed
        random = np.random.default_rng(seed)
        self.order = round(entries / 2 ** random.uniform(2, 4.5))
        self.parts = Parts.draw(pattern, self.order, entries, random)
        self.sparse = {layout: in_layout(self.parts, layout) for layout in LAYOUTS}
        self.random = random

    def of_group(self, group: str) -> Iterator[Case]:
        self.random = np.random.default_rng([*self.seed, GROUPS.index(group)])
        for call, operands, ours, by_torch, by_scipy in getattr(self, group)():
            yield Case(group, call, operands, (self.order, self.order), ours, by_torch, by_scipy)

    def values(self) -> Iterator[tuple[Any, ...]]:
        """Their cost does not depend on the pattern, so each matrix gets a few."""
        for layout, name in zip(LAYOUTS * 2, self.random.choice(FUNCTIONS, 4, replace=False), strict=True):
            function, mapped = IN_PYTORCH.get(name, f"torch.{name}"), IN_NUMPY.get(name, f"np.{name}(values)")
            if layout == "csr":
                by_torch = f"torch.sparse_csr_tensor(starts, columns, {function}(values), shape)"
                by_scipy = f"sp.csr_array(({mapped}, columns, starts), shape)"
            else:
                by_torch = f"torch.sparse_coo_tensor(indices, {function}(values), shape, is_coalesced=True)"
                by_scipy = f"sp.coo_array(({mapped}, indices), shape)"
            operands = {"a": self.sparse[layout]} | self.sparse[layout][1]
            plain = [] if name in DENSE_IN_PYTORCH else [f"{function}(a)"]
            yield f"{layout}_{name}", operands, f"opdock.{layout}_{name}(a)", [by_torch, *plain], [by_scipy]

    def construction(self) -> Iterator[tuple[Any, ...]]:
        """Every side checks the indices and gives a canonical result, and leaves the operands as they are."""
        csr, coo = (
            "opdock.sparse_csr_tensor(starts, columns, values, shape)",
            "opdock.sparse_coo_tensor(indices, values, shape)",
        )
        torch_csr = "torch.sparse_csr_tensor(starts, columns, values, shape, check_invariants=True)"
        torch_coo = "torch.sparse_coo_tensor(indices, values, shape, check_invariants=True{})"
        scipy_csr = "canonical(sp.csr_array((values, columns, starts), shape, copy={}))"
        scipy_coo = "sp.coo_array((values, indices), shape)"
        coalescing = [f"coalesced({scipy_coo})"] * (self.entries < 10**6) + [f"{scipy_coo}.tocsr().tocoo(copy=False)"]
        yield "csr, canonical", self.sparse["csr"][1], csr, [torch_csr], [scipy_csr.format(False)]
        yield "coo, canonical", self.sparse["coo"][1], coo, [torch_coo.format(", is_coalesced=True")], coalescing
        # PyTorch has no way to sort the rows of a CSR tensor but through COO.
        through_coo = (
            "torch.sparse_coo_tensor(torch._convert_indices_from_csr_to_coo(starts, columns), values, shape,"
            " check_invariants=True).coalesce().to_sparse_csr()"
        )
        operands = self.parts.shuffled(self.random, within_rows=True).arrays("csr")
        yield "csr, shuffled", operands, csr, [through_coo], [scipy_csr.format(True)]
        operands = self.parts.shuffled(self.random, within_rows=False).arrays("coo")
        yield "coo, shuffled", operands, coo, [torch_coo.format("") + ".coalesce()"], coalescing

    def conversion(self) -> Iterator[tuple[Any, ...]]:
        for source, target in (LAYOUTS, LAYOUTS[::-1]):
            call = f"a.to_sparse_{target}()"
            yield f"{source} to {target}", {"a": self.sparse[source]}, call, [call], [f"a.to{target}(copy=False)"]
        for layout, operands in self._with_dense():
            call = f"dense.to_sparse_{layout}()"
            yield f"dense to {layout}", operands, call, [call], [f"sp.{layout}_array(dense)"]
            yield f"{layout} to dense", operands, "a.to_dense()", ["a.to_dense()"], ["a.toarray()"]

    def add(self) -> Iterator[tuple[Any, ...]]:
        other = Parts.draw(self.pattern, self.order, self.entries, self.random)
        for layout in LAYOUTS:
            operands = {"a": self.sparse[layout], "b": in_layout(other, layout)}
            yield f"{layout} + {layout}", operands, "a + b", ["a + b"], [f"(a + b).to{layout}(copy=False)"]
        for layout, operands in self._with_dense():
            yield f"dense + {layout}", operands, "dense + a", ["dense + a"], ["a + dense"]

    def vector(self) -> Iterator[tuple[Any, ...]]:
        x = self.random.random(self.order, np.float32)
        for layout in LAYOUTS:
            yield f"{layout} @ vector", {"a": self.sparse[layout], "x": x}, "a @ x", ["a @ x"], ["a @ x"]

    def matrix(self) -> Iterator[tuple[Any, ...]]:
        for layout, width in zip(LAYOUTS, self.random.choice([8, 16, 20, 32, 64], 2), strict=True):
            x = self.random.random((self.order, width), np.float32)
            yield f"{layout} @ {width} columns", {"a": self.sparse[layout], "x": x}, "a @ x", ["a @ x"], ["a @ x"]

    def _with_dense(self) -> Iterator[tuple[str, dict[str, Any]]]:
        if self.entries > MOST_DENSE_ENTRIES:
            return
        parts = Parts.draw(self.pattern, math.isqrt(10 * self.entries), self.entries, self.random)
        dense = np.zeros((parts.order, parts.order), np.float32)
        dense[tuple(parts.indices)] = parts.values
        for layout in LAYOUTS:
            yield layout, {"a": in_layout(parts, layout), "dense": dense}

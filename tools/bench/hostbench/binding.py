"""What Python does with a tensor other than through an op's function."""

import timeit
from collections.abc import Iterator
from functools import partial
from typing import Any

import numpy as np
import torch

import opdock
from hostbench.race import Case, require_equal

LIBRARIES: dict[str, Any] = {"opdock": opdock, "torch": torch, "numpy": np}

# An expression for opdock, and where another side needs another one, that. None leaves the side out.
type Spelling = tuple[str, dict[str, str | None]]

SIZED: list[Spelling] = [
    ("lib.tensor(floats)", {"numpy": "lib.array(floats, lib.float32)"}),
    ("lib.tensor(integers)", {"numpy": "lib.array(integers)"}),
    ("lib.tensor(nested)", {"numpy": "lib.array(nested, lib.float32)"}),
    ("lib.tensor(array)", {"numpy": "lib.array(array)"}),
    ("x.tolist()", {}),
    ("n.tolist()", {}),
    ("x + y", {}),
    ("x * 0.5", {}),
    ("2 - x", {}),
    ("x ** 2", {}),
    ("-x", {}),
    ("x < y", {}),
    ("n & n", {}),
    ("x + y[0]", {}),
    ("x + array", {"torch": None}),
    ("x[x > 0.5]", {}),
    ("x[rows]", {}),
    ("x[:, rows]", {}),
    ("x[rows, rows]", {}),
    ("z += y", {}),
    ("z[:, 1] = 0.5", {}),
    ("z[1:] = y[1:]", {}),
    ("z[mask] = 0.5", {}),
    ("list(x)", {}),
]
"""Their work grows with the tensors."""

FIXED: list[Spelling] = [
    ("lib.tensor(0.5)", {"numpy": "lib.array(0.5, lib.float32)"}),
    ("one.item()", {}),
    ("float(one)", {}),
    ("x[1, 2].item()", {}),
    ("x.numpy()", {"numpy": None}),
    ("np.asarray(x)", {"numpy": None}),
    ("np.from_dlpack(x)", {}),
    ("torch.from_dlpack(x)", {}),
    ("lib.from_dlpack(array)", {}),
    ("lib.from_dlpack(peer)", {}),
    ("x.shape", {}),
    ("x.size(0)", {"numpy": None}),
    ("len(x)", {}),
    ("x.T", {}),
    ("x.real", {}),
    ("x[1]", {}),
    ("x[1:3]", {}),
    ("x[:, ::2]", {}),
    ("x[..., None]", {}),
    ("x[1, 2]", {}),
    ("z[1, 2] = 0.5", {}),
    ("x @ y.T", {}),
]


def variables_of(side: str, shape: tuple[int, int], seed: int) -> dict[str, Any]:
    random = np.random.default_rng(seed)
    x, y, z = random.random((3, *shape), np.float32)
    n = random.integers(0, 10**6, shape)
    arrays = {"x": x, "y": y, "z": z, "n": n, "mask": x > y, "one": np.array(x[0, 0])}
    arrays["rows"] = random.integers(0, min(shape), shape[0])
    library = LIBRARIES[side]
    return {name: library.from_dlpack(array) for name, array in arrays.items()} | {
        "lib": library,
        "np": np,
        "torch": torch,
        "array": y,
        "peer": torch.from_numpy(y),
        "floats": x.ravel().tolist(),
        "integers": n.ravel().tolist(),
        "nested": x.tolist(),
    }


def result_of(statement: str, variables: dict[str, Any]) -> object:
    """A statement that writes `z` gives a copy that it has written."""
    if not statement.startswith("z"):
        return eval(statement, variables)
    written = {"z": variables["x"] * 1}
    exec(statement, variables, written)
    return written["z"]


def check(name: str, statements: dict[str, str], variables: dict[str, dict[str, Any]]) -> None:
    require_equal(name, *(result_of(statement, variables[side]) for side, statement in statements.items()))


def list_cases(size: str, shape: tuple[int, int], seed: int) -> Iterator[Case]:
    variables = {side: variables_of(side, shape, seed) for side in LIBRARIES}
    for ours, others in SIZED + (FIXED if size == "16" else []):
        statements = {side: spelt for side in LIBRARIES if (spelt := others.get(side, ours)) is not None}
        timers = {
            side: timeit.Timer(statement, "global z", globals=variables[side]) for side, statement in statements.items()
        }
        yield Case(f"{ours}  {size}", timers, partial(check, ours, statements, variables))

"""Checks that the sides of a case agree, and times them in turns."""

import math
import time
import timeit
from collections.abc import Callable, Mapping
from dataclasses import dataclass

import numpy as np
import torch

ROUND_SECONDS = 0.002


@dataclass(frozen=True)
class Case:
    name: str
    sides: Mapping[str, timeit.Timer]
    """One is "opdock". The quickest of the others is its peer."""
    check: Callable[[], None] = lambda: None
    """Raises if the sides, each of which has run once, did not do the same job."""


def require_equal(name: str, *results: object) -> None:
    """Of numbers, lists, or any library's arrays."""
    first, *others = (each.numpy() if isinstance(each, torch.Tensor) else np.asarray(each) for each in results)
    for other in others:
        if first.shape != other.shape or not np.allclose(first, other, rtol=1e-4):
            raise AssertionError(f"the sides of {name} give different results")


def race(case: Case, rounds: int) -> dict[str, float]:
    """Each side's best round, in seconds per call."""
    calls = {}
    for side, timer in case.sides.items():
        start = time.perf_counter()
        timer.timeit(1)
        is_long = time.perf_counter() - start > 10 * ROUND_SECONDS
        calls[side] = 1 if is_long else math.ceil(ROUND_SECONDS / timer.timeit(1))
    case.check()
    times = [
        {side: timer.timeit(calls[side]) / calls[side] for side, timer in case.sides.items()} for _ in range(rounds)
    ]
    return {side: min(each[side] for each in times) for side in case.sides}

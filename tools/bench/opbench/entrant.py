"""One side's expression, and its best time."""

import ctypes
import functools
import math
import time
import timeit
from collections.abc import Callable
from typing import Any

from opbench.agreement import Excerpt, excerpts_of

LONG_CALL_SECONDS = 2e-3
BATCH_SECONDS = 3e-4

_OMP_PAUSE_SOFT = 1


@functools.cache
def _openmp() -> ctypes.CDLL:
    return ctypes.CDLL("libomp.so")


class Entrant:
    """Making one evaluates the expression once."""

    def __init__(
        self,
        side: str,
        expression: str,
        variables: dict[str, Any],
        excerpt: Callable[[Any], list[Excerpt]] = excerpts_of,
    ) -> None:
        self.side = side
        self._timer = timeit.Timer(expression, globals=variables)
        code = compile(expression, side, "eval")
        self._clear_the_cores()
        start = time.perf_counter()
        result = eval(code, variables)
        call_seconds = time.perf_counter() - start
        self.excerpts = excerpt(result)
        start = time.perf_counter()
        del result
        self.seconds = call_seconds + time.perf_counter() - start
        """Of the quickest call so far, with the release of its result."""

    def _clear_the_cores(self) -> None:
        """PyTorch, MKL and opdock share one pool of threads, which spin when idle. The others get them asleep."""
        if self.side in ("numpy", "scipy"):
            _openmp().omp_pause_resource_all(_OMP_PAUSE_SOFT)  # The next parallel region wakes them.

    def run_round(self) -> None:
        self._clear_the_cores()
        count = math.ceil(BATCH_SECONDS / self.seconds)
        if self.seconds < LONG_CALL_SECONDS:
            self._timer.timeit(count // 2 + 1)  # Wakes the threads and fills the caches.
        self.seconds = min(self.seconds, self._timer.timeit(count) / count)

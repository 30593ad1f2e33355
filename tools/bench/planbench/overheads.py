"""What a plan costs where the arithmetic costs nothing."""

import time
import timeit
from collections.abc import Callable

import opdock
from opdock import Tensor

type Program = Callable[[Tensor, Tensor, int], Tensor]


def tensors_only(x: Tensor, y: Tensor, count: int) -> Tensor:
    for _ in range(count // 4):
        x = ((x + y) * y - y).abs()
    return x


def with_numbers(x: Tensor, y: Tensor, count: int) -> Tensor:
    for _ in range(count // 4):
        x = ((x + 1.5) * 0.5 - y).relu()
    return x


def in_place(x: Tensor, y: Tensor, count: int) -> Tensor:
    for _ in range(count // 4):
        x.add_(y).mul_(y).sub_(y).abs_()
    return x


def long_lived(x: Tensor, y: Tensor, count: int) -> Tensor:
    """Half of its intermediates are alive at once."""
    for term in [y * (1 / (1 + index)) for index in range(count // 2)]:
        x = x + term
    return x


def with_sums(x: Tensor, y: Tensor, count: int) -> Tensor:
    """Kernels and broadcasts between the blocks."""
    for _ in range(count // 4):
        x = ((x - x.mean(-1, keepdim=True)) * y).abs()
    return x


PROGRAMS: list[Program] = [tensors_only, with_numbers, in_place, long_lived, with_sums]
TINY_OPS = 100


def tiny_operands() -> tuple[Tensor, Tensor]:
    return opdock.rand(4, 4), opdock.rand(4, 4)


def time_tiny_ops(program: Program, rounds: int) -> dict[str, float]:
    """Seconds per op, the call from Python included."""
    x, y = tiny_operands()

    def eager(x: Tensor, y: Tensor) -> Tensor:
        return program(x, y, TINY_OPS)

    unfused = opdock.capture(eager, x, y, fuse=False)
    if unfused.info.steps < TINY_OPS:
        raise AssertionError(f"{program.__name__} has only {unfused.info.steps} live steps")
    sides = {"plan": opdock.capture(eager, x, y), "unfused": unfused, "eager": eager}
    timers = {side: timeit.Timer("run(x, y)", globals={"run": run, "x": x, "y": y}) for side, run in sides.items()}
    calls = 500
    times = [{side: timer.timeit(calls) for side, timer in timers.items()} for _ in range(rounds)]
    return {side: min(each[side] for each in times) / calls / TINY_OPS for side in sides}


def time_capture(program: Program, count: int, rounds: int) -> float:
    """Seconds per op, with the Python that calls them, and every pass."""
    operands = tiny_operands()
    best = float("inf")
    for _ in range(rounds):
        start = time.perf_counter()
        plan = opdock.capture(lambda x, y: program(x, y, count), *operands)
        best = min(best, time.perf_counter() - start)
        del plan
    return best / count

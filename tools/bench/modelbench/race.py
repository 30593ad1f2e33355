"""Timing sides in turns."""

import statistics
import time
from collections.abc import Callable

PAUSE_SECONDS = 0.2
"""Before each side's turn, so that the others' threads have stopped spinning."""

Turn = Callable[[], list[float]]
"""Runs a side a few times, and gives the seconds of each. The first only warms it up."""


def repeated(work: Callable[[], object], seconds: float) -> Turn:
    def turn() -> list[float]:
        times: list[float] = []
        while len(times) < 2 or sum(times[1:]) < seconds:
            start = time.perf_counter()
            work()
            times.append(time.perf_counter() - start)
        return times

    return turn


def race(title: str, sides: dict[str, Turn], rounds: int) -> None:
    """Prints the median of each side's best round, and its ratio to the first side's."""
    best = dict.fromkeys(sides, float("inf"))
    for _ in range(rounds):
        for name, turn in sides.items():
            time.sleep(PAUSE_SECONDS)
            best[name] = min(best[name], statistics.median(turn()[1:]))
    print(title)
    for name, seconds in best.items():
        print(f"  {name:32}{seconds * 1e3:8.2f} ms{seconds / next(iter(best.values())):7.2f}x")

"""Plans on a card: replays through its graphs are compared with eager calls, and timed beside direct launches.

As a program it takes a device, and prints a line for each trial and each timing.
"""

import os
import sys
import time
import warnings
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from functools import partial

import numpy as np

import opdock
from gpucheck.trying import expect, expect_error, run_trial
from opdock import Tensor

REPLAYS = 4
"""The first is direct, the second records, and the rest only launch."""
TIMED_SECONDS = 0.1

type Function = Callable[[Tensor], Tensor]


def numbers(device: str, *shape: int, seed: int = 0) -> Tensor:
    return opdock.tensor(np.random.default_rng(seed).standard_normal(shape, np.float32), device=device)


def expect_close(actual: Tensor, expected: Tensor) -> None:
    """A library may choose another algorithm for another alignment."""
    np.testing.assert_allclose(actual.to("cpu").numpy(), expected.to("cpu").numpy(), rtol=1e-4, atol=1e-4)


def tiny_ops(device: str) -> tuple[Function, Tensor]:
    def function(x: Tensor) -> Tensor:
        for _ in range(50):
            x = (x + 0.5).sin()
        return x

    return function, numbers(device, 64)


def dense_layers(device: str) -> tuple[Function, Tensor]:
    weight, bias = numbers(device, 128, 128, seed=1) / 16, numbers(device, 128, seed=2)

    def function(x: Tensor) -> Tensor:
        for _ in range(8):
            x = x + opdock.gelu(opdock.linear(opdock.layer_norm(x, [128]), weight, bias))
        return opdock.softmax(x, -1)

    return function, numbers(device, 8, 128)


def convolutions(device: str) -> tuple[Function, Tensor]:
    weight, bias = numbers(device, 24, 24, 3, 3, seed=1) / 16, numbers(device, 24, seed=2)

    def function(x: Tensor) -> Tensor:
        for _ in range(4):
            x = opdock.conv2d(x, weight, bias, padding=1).relu()
        return x.mean([2, 3])

    return function, numbers(device, 1, 24, 16, 16)


def sorts_and_scans(device: str) -> tuple[Function, Tensor]:
    def function(x: Tensor) -> Tensor:
        order = (x * 2).argsort()
        return (opdock.cat([order] * 16).cumsum(0) % 1000).sum() + x.index_select(0, order)

    return function, numbers(device, 4096)


PROGRAMS = (tiny_ops, dense_layers, convolutions, sorts_and_scans)


def replays_with_steady_and_moving_inputs(device: str) -> None:
    for program in PROGRAMS:
        function, x = program(device)
        plan = opdock.capture(function, x)
        for each in [x] * REPLAYS + [x + 1, x - 1]:
            expect_close(plan(each.mul_(0.75)), function(each))


def replays_on_threads_and_streams(device: str) -> None:
    function, x = tiny_ops(device)
    plan = opdock.capture(function, x)

    def work(seed: int) -> None:
        with opdock.Stream(device):
            for _ in range(REPLAYS):
                expect_close(plan(x + seed), function(x + seed))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(4)))


def leaves_out_draws_and_waits(device: str) -> None:
    def function(x: Tensor) -> Tensor:
        noisy = (x + 1).sin().cos() + opdock.rand(64, device=device)
        return (opdock.histc(noisy.exp().neg(), 8) + 1).log().sqrt()

    plan = opdock.capture(function, x := numbers(device, 64))
    for seed in range(REPLAYS):
        opdock.manual_seed(seed)
        replayed = plan(x)
        opdock.manual_seed(seed)
        expect_close(replayed, function(x))


def survives_a_fault_in_a_graph(device: str) -> None:
    index, total = opdock.tensor([0, 2], device=device), opdock.zeros(3, device=device)
    plan = opdock.capture(lambda x: total.index_add_(0, index, x * 2), x := opdock.ones(2, device=device))
    for count in range(1, REPLAYS):
        index[1] = 7
        expect_error(IndexError, lambda: plan(x).tolist())
        index[1] = 2
        expect(plan(x).tolist(), [2 * count, 0, 2 * count])


def microseconds(call: Callable[[], object], device: str) -> float:
    """Of one call, among batches that are queued back to back and then waited for."""
    best, end = float("inf"), time.perf_counter() + TIMED_SECONDS
    for batch in range(sys.maxsize):
        start = time.perf_counter()
        if batch > 1 and start > end:
            break
        for _ in range(REPLAYS):
            call()
        opdock.synchronize(device)
        best = min(best, (time.perf_counter() - start) / REPLAYS)
    return best * 1e6


def time_programs(device: str) -> None:
    print(f"{'microseconds':<18}{'eager':>10}{'no graphs':>11}{'graphs':>10}")
    for program in PROGRAMS:
        function, x = program(device)
        times = [microseconds(partial(function, x), device)]
        for switched_off in ("1", "0"):
            os.environ["OPDOCK_NO_GRAPHS"] = switched_off
            times.append(microseconds(partial(opdock.capture(function, x), x), device))
        print(
            f"{program.__name__.replace('_', ' '):<18}{times[0]:>10.1f}{times[1]:>11.1f}{times[2]:>10.1f}", flush=True
        )


TRIALS = (
    replays_with_steady_and_moving_inputs,
    replays_on_threads_and_streams,
    leaves_out_draws_and_waits,
    survives_a_fault_in_a_graph,
)


def main(device: str) -> int:
    with warnings.catch_warnings(record=True, action="always") as logged:
        passed = [run_trial(trial, device) for trial in TRIALS]
        time_programs(device)
    for message in {str(each.message) for each in logged}:
        print(f"FAILED   {message}")  # a graph that the runtime refused, or a fallback
    return int(not all(passed) or bool(logged))


if __name__ == "__main__":
    sys.exit(main(sys.argv[1]))

"""Whole processes, from start to exit: the command beside the same job in Python with NumPy, and imports."""

import subprocess
import sys
import timeit
from collections.abc import Iterator
from functools import partial

import numpy as np
import safetensors.numpy

from hostbench.race import Case, require_equal

LOADS = {
    "x.npy": "x = np.load('x.npy')",
    "x.safetensors": "from safetensors.numpy import load_file; x = load_file('x.safetensors')['x']",
}
JOBS = {"relu": "np.maximum(x, 0)", "sum": "x.sum()"}


def process(*words: str) -> timeit.Timer:
    return timeit.Timer(partial(subprocess.run, words, stdout=subprocess.DEVNULL, check=True))


def python(program: str) -> timeit.Timer:
    return process(sys.executable, "-c", program)


def list_cases(size: str, shape: tuple[int, int], seed: int) -> Iterator[Case]:
    """It writes into the working directory. Only the command flushes its result to the disk."""
    array = np.random.default_rng(seed).random(shape, np.float32) - 0.25
    np.save("x.npy", array)
    safetensors.numpy.save_file({"x": array}, "x.safetensors")
    for source, load in LOADS.items():
        for op, job in JOBS.items():
            sides = {
                "opdock": process("opdock", "run", op, source, "-o", "ours.npy"),
                "numpy": python(f"import numpy as np; {load}; np.save('theirs.npy', {job})"),
            }
            yield Case(
                f"opdock run {op} {source} -o y.npy  {size}",
                sides,
                lambda: require_equal("run", np.load("ours.npy"), np.load("theirs.npy")),
            )
    if size != "16":
        return
    for words in ("--version", "plugins", "ops", "ops --json", "explain add", "explain matmul"):
        yield Case(f"opdock {words}", {"opdock": process("opdock", *words.split())})
    yield Case("python, with no import", {"opdock": python("pass")})
    yield Case("python, with the import", {name: python(f"import {name}") for name in ("opdock", "numpy")})

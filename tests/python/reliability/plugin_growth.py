"""Times the loader with many plugins: `python plugin_growth.py [COUNT...]`. It needs the target opdock_unruly."""

import sys
import tempfile
from pathlib import Path

from plugin_files import in_python, unruly, write

PROGRAM = """
import time, opdock
one = opdock.ones(1)
assert opdock.neg(one).item() == -1
folder, names = sys.argv[1], [f"p{index}" for index in range(int(sys.argv[2]))]
seconds = {}
def timed(step, function):
    start = time.perf_counter()
    result = function()
    seconds[step] = time.perf_counter() - start
    return result
timed("discover", lambda: opdock.discover_plugins(folder))
assert timed("load", lambda: opdock.neg(one)).item() == 19 + len(names)
results = timed("first calls", lambda: [getattr(opdock.ops, name).op(one) for name in names])
assert [result.item() for result in results] == [20 + index for index in range(len(names))]
timed("unload", lambda: [opdock.unload_plugin(name) for name in names])
assert opdock.neg(one).item() == -1 and warned == []
report(seconds)
"""


def measure(count, repeats):
    """Each plugin has an op with a kernel, and a kernel for neg, so the first call of neg loads them all."""
    with tempfile.TemporaryDirectory() as folder:
        for index in range(count):
            write(Path(folder, f"p{index}.so"), unruly(f"p{index}", 20 + index))
        runs = [in_python(PROGRAM, folder, str(count)) for _ in range(repeats)]
    return {step: min(run[step] for run in runs) for step in runs[0]}


if __name__ == "__main__":
    for count in map(int, sys.argv[1:] or [10, 100, 1000]):
        print(count, *(f"{step}: {seconds * 1e3:.2f} ms" for step, seconds in measure(count, 5).items()), sep="\t")

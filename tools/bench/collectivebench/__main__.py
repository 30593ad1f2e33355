"""Starts the ranks, which time a float32 sum in four ways, in turns, on the same memory."""

import argparse
import ctypes
import functools
import os
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

import opdock
import opdock.distributed as dist

LIBRARY = Path(__file__).parents[3] / "build/tools/bench/cpp/libtimed_collectives.so"
SIZES = [4**power for power in range(1, 14)]

type Side = Callable[[int], float]


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="tools/dev bench collectives", description=__doc__)
    parser.add_argument("--ranks", type=int, default=2, help="processes on this machine; at most one for each core")
    parser.add_argument("--bytes", type=int, nargs="+", default=SIZES, help="by default 4 bytes to 64 MiB")
    parser.add_argument("--rounds", type=int, default=9, help="turns of each side, whose median counts")
    parser.add_argument("--seconds", type=float, default=0.02, help="of one turn")
    parser.add_argument("--store", help=argparse.SUPPRESS)
    return parser.parse_args()


def launch(ranks: int) -> int:
    with tempfile.TemporaryDirectory() as folder:
        # Gloo has threads of its own, which one core for each rank would starve.
        mpirun = ["mpirun", "--allow-run-as-root", "--oversubscribe", "--bind-to", "none", "-n", str(ranks)]
        command = [*mpirun, sys.executable, "-P", "-m", __package__, *sys.argv[1:], "--store", f"{folder}/store"]
        settings = {"GLOO_SOCKET_IFNAME": "lo", "OMPI_MCA_btl": "self,sm", "OMP_NUM_THREADS": "1"}
        return subprocess.run(command, env=os.environ | settings, check=False).returncode


def time_calls(function: Callable[..., object], tensor: object, calls: int) -> float:
    start = time.perf_counter()
    for _ in range(calls):
        function(tensor)
    return time.perf_counter() - start


def slowest_rank(side: Side, calls: int) -> float:
    """Seconds a call."""
    dist.barrier()
    seconds = opdock.tensor(side(calls) / calls, dtype=opdock.float64)
    dist.all_reduce(seconds, dist.ReduceOp.MAX)
    return float(seconds)


def compete(sides: list[Side], rounds: int, seconds: float) -> list[float]:
    """Each side's median, in microseconds."""
    counts = [max(1, int(seconds / min(slowest_rank(side, 2) for _ in range(2)))) for side in sides]
    turns = [[slowest_rank(side, calls) for side, calls in zip(sides, counts, strict=True)] for _ in range(rounds)]
    return [1e6 * statistics.median(times) for times in zip(*turns, strict=True)]


def measure(arguments: argparse.Namespace) -> None:
    import torch
    import torch.distributed as gloo

    dist.init_process_group()
    rank, size = dist.get_rank(), dist.get_world_size()
    gloo.init_process_group("gloo", init_method=f"file://{arguments.store}", rank=rank, world_size=size)
    library = ctypes.CDLL(LIBRARY)
    for timer in (library.time_mpi, library.time_opdock):
        timer.argtypes, timer.restype = [ctypes.c_void_p, ctypes.c_int, ctypes.c_int64], ctypes.c_double

    def show(line: str) -> None:
        if rank == 0:
            print(line, flush=True)

    show(f"| Bytes, {size} ranks | MPI_Allreduce, us | C++ | Within 1.1x + 0.3 us | Python | Gloo | Gloo / Python |")
    show("|---|---|---|---|---|---|---|")
    speedups = []
    for byte_count in arguments.bytes:
        zeros = torch.zeros(byte_count // 4)  # Their sums stay finite.
        sides: list[Side] = [
            functools.partial(library.time_mpi, zeros.data_ptr(), len(zeros)),
            functools.partial(library.time_opdock, zeros.data_ptr(), len(zeros)),
            functools.partial(time_calls, dist.all_reduce, opdock.from_dlpack(zeros)),
            functools.partial(time_calls, gloo.all_reduce, zeros),
        ]
        direct, native, python, peer = compete(sides, arguments.rounds, arguments.seconds)
        speedups.append(peer / python)
        verdict = "yes" if native <= 1.1 * direct + 0.3 else "NO"
        cells = f"{direct:,.2f} | {native:,.2f} | {verdict} | {python:,.2f} | {peer:,.0f} | {peer / python:.1f}"
        show(f"| {byte_count:,} | {cells} |")
    show(f"\nGloo / Python, geometric mean: {statistics.geometric_mean(speedups):.1f}")
    gloo.destroy_process_group()


if __name__ == "__main__":
    options = parse_arguments()
    if options.store is None:
        sys.exit(launch(options.ranks))
    measure(options)

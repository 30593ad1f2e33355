"""The command line."""

import argparse
import contextlib
import os
import random
import tempfile

import numpy as np
import torch

import opdock
from hostbench import binding, files, processes
from hostbench.race import race
from opbench.__main__ import LARGEST_REUSED_BYTES
from opbench.options import parse_with_race_options
from opbench.report import SIDES, describe_setting, format_time

SIDE_LENGTHS = {"16": 4, "4K": 64, "260K": 512, "16M": 4096}
PARTS = {
    "binding": (binding.list_cases, ["16", "4K", "260K"]),
    "files": (files.list_cases, ["16", "260K", "16M"]),
    "processes": (processes.list_cases, ["16", "16M"]),
}
ROW = "{:>8} {:>9} {:>9} {:>9}  {}"


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="hostbench", description="Times the binding, files and whole processes.")
    parser.add_argument("--part", nargs="+", choices=list(PARTS), default=list(PARTS))
    parser.add_argument("--size", nargs="+", choices=list(SIDE_LENGTHS), help="default: each part's own")
    parser.add_argument("--case", default="", metavar="TEXT", help="only those whose name holds this")
    return parse_with_race_options(parser, rounds=7)


def draw_shape(size: str, seed: int) -> tuple[int, int]:
    length, draws = SIDE_LENGTHS[size], random.Random(seed)
    rows, columns = (length + draws.randint(-(length // 16), length // 16 + 1) for _ in range(2))
    return rows, columns


def format_row(name: str, seconds: dict[str, float]) -> str:
    peers = [each for side, each in seconds.items() if side != "opdock"]
    speedup = f"{min(peers) / seconds['opdock']:.2f}x" if peers else "-"
    return ROW.format(speedup, *(format_time(seconds.get(side)) for side in SIDES), name)


def main() -> None:
    arguments = parse_arguments()
    for library in (opdock, torch):
        library.set_num_threads(arguments.threads)
    os.environ["OMP_NUM_THREADS"] = str(arguments.threads)  # For the processes that it starts.
    np.empty(LARGEST_REUSED_BYTES, np.uint8)  # glibc then reuses all smaller blocks.
    print(", ".join(f"{key} {value}" for key, value in describe_setting(arguments.seed, arguments.threads).items()))
    for part in arguments.part:
        list_cases, usual_sizes = PARTS[part]
        print("\n" + ROW.format("speed-up", *SIDES, part))
        for size in arguments.size or usual_sizes:
            for case in list_cases(size, draw_shape(size, arguments.seed), arguments.seed):
                if arguments.case in case.name:
                    print(format_row(case.name, race(case, arguments.rounds)), flush=True)


if __name__ == "__main__":
    with torch.inference_mode(), tempfile.TemporaryDirectory() as folder, contextlib.chdir(folder):
        main()

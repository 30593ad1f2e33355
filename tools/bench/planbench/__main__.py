"""The command line."""

import argparse
from collections.abc import Iterable

import numpy as np
import torch

import opdock
from opbench.__main__ import LARGEST_REUSED_BYTES
from opbench.options import parse_with_race_options
from opbench.report import describe_setting, format_time
from planbench.cases import CASES, SIZES
from planbench.chains import SIDES, time_chain
from planbench.overheads import PROGRAMS, TINY_OPS, time_capture, time_tiny_ops

CAPTURED_OPS = (100, 1_000, 10_000, 100_000)


def print_row(name: str, cells: Iterable[object]) -> None:
    print(f"{name:<22}" + "".join(f"{cell:>18}" for cell in cells), flush=True)


def against_plan(seconds: dict[str, float]) -> list[str]:
    return [
        format_time(each) + ("" if side == "plan" else f" {each / seconds['plan']:6.2f}x")
        for side, each in seconds.items()
    ]


def report_chains(arguments: argparse.Namespace) -> None:
    sides = [side for side in SIDES if not (arguments.no_compile and side == "torch.compile")]
    print("\nOne call, and how many times as quick the plan is:")
    print_row("", sides)
    for size in arguments.size:
        for name in arguments.case:
            print_row(f"{name} {size}", against_plan(time_chain(CASES[name], SIZES[size], sides, arguments.rounds)))


def report_tiny_ops(arguments: argparse.Namespace) -> None:
    print(f"\nEach of {TINY_OPS} live ops on 16 floats:")
    print_row("", SIDES[:3])
    for program in PROGRAMS:
        print_row(
            program.__name__, (f"{each * 1e9:.1f} ns" for each in time_tiny_ops(program, arguments.rounds).values())
        )


def report_capture(arguments: argparse.Namespace) -> None:
    print("\nCapture, per op, of this many:")
    print_row("", (f"{count:,}" for count in CAPTURED_OPS))
    rounds = min(arguments.rounds, 3)
    for program in PROGRAMS:
        print_row(program.__name__, (format_time(time_capture(program, count, rounds)) for count in CAPTURED_OPS))


PARTS = {"chains": report_chains, "tiny": report_tiny_ops, "capture": report_capture}


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="planbench", description="Times plans beside eager calls and torch.compile.")
    for name, choices in (("part", list(PARTS)), ("case", list(CASES)), ("size", list(SIZES))):
        parser.add_argument(f"--{name}", nargs="+", choices=choices, default=choices)
    parser.add_argument("--no-compile", action="store_true", help="leave out torch.compile, which takes seconds a case")
    return parse_with_race_options(parser, rounds=9)


def main() -> None:
    arguments = parse_arguments()
    for library in (opdock, torch):
        library.set_num_threads(arguments.threads)
        library.manual_seed(arguments.seed)
    np.empty(LARGEST_REUSED_BYTES, np.uint8)  # glibc then reuses all smaller blocks.
    print(", ".join(f"{key} {value}" for key, value in describe_setting(arguments.seed, arguments.threads).items()))
    for part in arguments.part:
        PARTS[part](arguments)


if __name__ == "__main__":
    with torch.inference_mode():
        main()

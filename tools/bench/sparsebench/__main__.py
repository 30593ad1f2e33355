"""The command line."""

import argparse
import itertools
import json
import os
import secrets
import statistics
import sys
import warnings
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse
import torch

import opdock
from opbench.__main__ import LARGEST_REUSED_BYTES
from opbench.agreement import Excerpt, excerpts_of
from opbench.contest import FLOOR, Result, WrongResultError, race
from opbench.entrant import Entrant
from opbench.report import describe_setting, format_time
from sparsebench.cases import GROUPS, NAMESPACE, Case, Cases
from sparsebench.matrices import PATTERNS, SIDES

SIZES = {"1K": 10**3, "10K": 10**4, "100K": 10**5, "1M": 10**6, "10M": 10**7}
GOAL = 2.0


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="sparsebench", description="Times sparse ops beside SciPy and PyTorch.")
    for name, choices in (("group", GROUPS), ("pattern", list(PATTERNS)), ("size", list(SIZES))):
        parser.add_argument(f"--{name}", nargs="+", choices=choices, default=choices)
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="default: a new one")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)), help="for opdock and PyTorch")
    parser.add_argument("--worst", type=int, default=20, metavar="N", help="list at least this many cases")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write every case here")
    arguments = parser.parse_args()
    if arguments.seed < 0 or arguments.threads < 1:
        parser.error("--seed cannot be negative, and --threads must be positive")
    if arguments.json is not None and not arguments.json.parent.is_dir():
        parser.error(f"there is no folder {arguments.json.parent}")
    return arguments


def excerpts_of_parts(result: Any) -> list[Excerpt]:
    if scipy.sparse.issparse(result):
        parts = [result.indptr, result.indices] if result.format == "csr" else list(result.coords)
        return excerpts_of([*parts, result.data])
    layout = str(getattr(result, "layout", ""))
    if layout.endswith("csr"):
        return excerpts_of([result.crow_indices(), result.col_indices(), result.values()])
    return excerpts_of([*result.indices(), result.values()] if layout.endswith("coo") else result)


def agree(ours: Entrant, peer: Entrant) -> bool:
    """Indices are whole numbers below 10^8, and sums have no negative terms. The peers' long sums drift."""
    if [each.shape for each in ours.excerpts] != [each.shape for each in peer.excerpts]:
        return False
    *indices, (mine, theirs) = ((a.values, b.values) for a, b in zip(ours.excerpts, peer.excerpts, strict=True))
    return all(itertools.starmap(torch.equal, indices)) and torch.allclose(mine, theirs, rtol=1e-3, equal_nan=True)


def run_contest(case: Case) -> dict[str, float]:
    """The seconds of each side."""
    entrants = []
    for side, expressions in (("opdock", [case.opdock]), ("torch", case.torch), ("scipy", case.scipy)):
        variables = NAMESPACE | {"shape": case.shape}
        variables |= {name: SIDES[side].take(value) for name, value in case.operands.items()}
        entrants += [Entrant(side, expression, variables, excerpts_of_parts) for expression in expressions]
    ours, *peers = entrants
    for peer in peers:
        if not agree(ours, peer):
            raise WrongResultError(f"the result is not that of {peer.side}")
    race(ours, peers, effort=1)
    return {each.side: each.seconds for each in sorted(entrants, key=lambda each: -each.seconds)}


def mean_of(results: list[Result]) -> str:
    return f"{statistics.geometric_mean(each.speedup for each in results):.2f}x" if results else "-"


def as_text(results: list[Result], at_least: int) -> str:
    """`results` are sorted, worst first."""
    slow = sum(each.speedup < FLOOR for each in results)
    row = "{:>8} {:>9} {:>9} {:>9}  {:<8}{:<10} {}"
    lines = ["", row.format("speed-up", *SIDES, "entries", "pattern", "call")]
    for each in results[: max(slow, at_least)]:
        times = (format_time(each.seconds[side]) for side in SIDES)
        lines.append(row.format(f"{each.speedup:.2f}x", *times, each.size, each.layout, each.call))
    row = "{:<13}" + "{:>8}" * (len(SIZES) + 1)
    lines += ["", "Geometric means:", row.format("entries", *SIZES, "all")]
    for group in (*GROUPS, "all"):
        members = [each for each in results if group in (each.op, "all")]
        means = (mean_of([each for each in members if size in (each.size, "all")]) for size in (*SIZES, "all"))
        lines.append(row.format(group, *means))
    return "\n".join(
        [*lines, "", f"The goal is {GOAL}x. {slow} of {len(results)} cases are under {FLOOR}x of the faster peer."]
    )


def main() -> int:
    arguments = parse_arguments()
    opdock.set_num_threads(arguments.threads)
    torch.set_num_threads(arguments.threads)
    np.empty(LARGEST_REUSED_BYTES, np.uint8)  # glibc then reuses all smaller blocks.
    setting = describe_setting(arguments.seed, arguments.threads) | {"scipy": scipy.__version__}
    print(", ".join(f"{key} {value}" for key, value in setting.items()), flush=True)

    results: list[Result] = []
    wrong: list[str] = []
    for size, pattern in itertools.product(arguments.size, arguments.pattern):
        cases = Cases(pattern, SIZES[size], [arguments.seed, SIZES[size], list(PATTERNS).index(pattern)])
        for case in itertools.chain.from_iterable(map(cases.of_group, arguments.group)):
            try:
                results.append(Result(case.group, case.call, "float32", size, pattern, "new", False, run_contest(case)))
            except WrongResultError as error:
                wrong.append(f"WRONG, and not timed: {case.call}, {size} {pattern}: {error}")

    results.sort(key=lambda result: result.speedup)
    print(as_text(results, arguments.worst), *wrong, sep="\n")
    if arguments.json:
        listed = [{"speedup": each.speedup} | asdict(each) for each in results]
        arguments.json.write_text(json.dumps(setting | {"wrong": wrong, "cases": listed}, indent=1))
    return 1 if wrong else 0


if __name__ == "__main__":
    warnings.filterwarnings("ignore", "Sparse")  # PyTorch's notes that CSR is in beta, and that its checks are off.
    with torch.inference_mode(), np.errstate(all="ignore"):
        sys.exit(main())

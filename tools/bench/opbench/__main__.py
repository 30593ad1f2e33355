"""The command line."""

import argparse
import fnmatch
import math
import os
import secrets
import sys
import time
from pathlib import Path

import numpy as np
import torch

import opdock
from opbench import device_report, report
from opbench.contest import NoContestError, Result, WrongResultError, run_contest
from opbench.on_device import Arena
from opbench.workloads import (
    CPU_SIZES,
    DEVICE_SIZES,
    DTYPES,
    FORMS,
    LAYOUTS,
    SIZES,
    USUAL_DTYPES,
    Selection,
    list_workloads,
)
from opcases import Op, op_names

LARGEST_REUSED_BYTES = 2**25 - 2**16


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="opbench", description="Times every op beside PyTorch and NumPy.")
    parser.add_argument("--op", nargs="+", default=["*"], metavar="PATTERN", help="names, which may have wildcards")
    parser.add_argument("--dtype", nargs="+", choices=DTYPES, default=USUAL_DTYPES)
    for name, choices in (("layout", LAYOUTS), ("form", FORMS)):
        parser.add_argument(f"--{name}", nargs="+", choices=choices, default=choices)
    parser.add_argument("--size", nargs="+", choices=SIZES, help="default: up to 16M; on a device, 4K and 64M")
    parser.add_argument("--device", default="cpu", help="on any other, beside PyTorch alone")
    parser.add_argument("--seconds", type=float, default=math.inf, help="begin no case later than this after the start")
    parser.add_argument("--headline", action="store_true", help="only what the means cover: float32, a new output")
    parser.add_argument("--seed", type=int, default=secrets.randbelow(10**6), help="default: a new one")
    parser.add_argument("--threads", type=int, default=len(os.sched_getaffinity(0)), help="for each side")
    parser.add_argument("--effort", type=int, default=1, metavar="N", help="time N times as many rounds")
    parser.add_argument("--worst", type=int, default=20, metavar="N", help="list at least this many cases")
    parser.add_argument("--json", type=Path, metavar="FILE", help="write every case here")
    parser.add_argument("--chart", type=Path, metavar="FILE", help="draw every case here, as .svg, .png or .pdf")
    arguments = parser.parse_args()

    try:
        device = opdock.device(arguments.device)
    except RuntimeError as error:
        parser.error(str(error))
    if device.type == "meta":
        parser.error("there is nothing to time on meta")
    arguments.on_device = device.type != "cpu"
    # PyTorch calls AMD's cards cuda too. Against any other device it runs on the CPU.
    arguments.torch_device = f"cuda:{device.index}" if device.type in ("cuda", "hip") else "cpu"
    if arguments.torch_device != "cpu" and not torch.cuda.is_available():
        parser.error(f"PyTorch {torch.__version__} cannot use {device}")
    arguments.size = arguments.size or (DEVICE_SIZES if arguments.on_device else CPU_SIZES)
    if arguments.headline:
        arguments.dtype, arguments.form = ["float32"], ["new"]
    if arguments.seed < 0 or min(arguments.threads, arguments.effort) < 1:
        parser.error("--seed cannot be negative, and --threads and --effort must be positive")
    for path in (arguments.json, arguments.chart):
        if path is not None and not path.parent.is_dir():
            parser.error(f"there is no folder {path.parent}")
    if arguments.chart is not None and arguments.chart.suffix not in (".svg", ".png", ".pdf"):
        parser.error("--chart must end in .svg, .png or .pdf")
    arguments.ops = {}
    for pattern in arguments.op:
        names = [name for name in op_names() if fnmatch.filter((name, name.partition(".")[0]), pattern)]
        if not names:
            parser.error(f"no op matches '{pattern}'")
        arguments.ops |= {name: Op(name) for name in names}
    return arguments


def main() -> int:
    start = time.monotonic()
    arguments = parse_arguments()
    opdock.set_num_threads(arguments.threads)
    torch.set_num_threads(arguments.threads)  # Also those of MKL, which NumPy uses.
    # Once glibc has freed a block this large it reuses all smaller ones, as in a program that has run a while.
    np.empty(LARGEST_REUSED_BYTES, np.uint8)
    setting = report.describe_setting(arguments.seed, arguments.threads)
    arena = Arena(arguments.device, arguments.torch_device) if arguments.on_device else None
    bandwidth = arena.copy_bandwidth(4 * max(SIZES[size] for size in arguments.size)) if arena else 0
    if arena:
        setting |= arena.describe() | {"copy_bytes_per_second": round(bandwidth)}
    print(", ".join(f"{key} {value}" for key, value in setting.items()), flush=True)

    selection = Selection(arguments.ops.values(), arguments.dtype, arguments.size, arguments.layout, arguments.form)
    results: list[Result] = []
    wrong: list[str] = []
    refused: set[str] = set()
    for workload in list_workloads(selection, arguments.seed):
        if time.monotonic() - start > arguments.seconds:
            print(f"Time ran out at {workload.label}")
            break
        if sys.stderr.isatty():
            print(f"\r\033[K{len(results)} timed; {workload.label}", end="\r", file=sys.stderr)
        try:
            results.append((arena.run_contest if arena else run_contest)(workload, arguments.effort))
        except NoContestError as error:
            refused.add(str(error))
        except WrongResultError as error:
            wrong.append(f"{workload.label}: {error}")

    results.sort(key=lambda result: result.speedup)
    if arena:
        print(device_report.as_text(results, wrong, bandwidth, arguments.worst))
    else:
        print(report.as_text(results, wrong, refused, arguments.worst))
    if arguments.json:
        arguments.json.write_text(report.as_json(setting, results, wrong))
    if arguments.chart:
        report.draw_chart(setting, results, arguments.chart)
    return 1 if wrong or not results else 0


if __name__ == "__main__":
    with torch.inference_mode(), np.errstate(all="ignore"):  # Their cheapest ways to call.
        sys.exit(main())

"""`opdock check`, plain and under compute-sanitizer, with a process for each op so that all cores work."""

import json
import os
import re
import shutil
import tempfile
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from dataclasses import dataclass
from pathlib import Path

import opdock
from gpucheck.processes import run_until
from opcases import Op
from opcases.schema import Flag

COMMAND = Path(opdock.__file__).parent / "bin/opdock"
MOST_JOBS = 16
"""Each has a context on the card, and they take turns there."""
CASE_SECONDS = "120"
"""When a case counts as hung, with the card shared by all jobs."""
OUR_KERNELS = "6opdock3gpu6target3run"
"""Part of the mangled name of each."""


@dataclass(frozen=True)
class Verdict:
    op: str
    status: str
    """`passed`, `failed`, `skipped`, or `unfinished` at the deadline."""
    detail: str = ""


def in_order_of_risk(names: list[str]) -> list[str]:
    """Should time run out, what is left shares its code with ops that have been checked."""
    flags = {name: Op(name).flags for name in names}
    ops = sorted(names, key=lambda name: (Flag.COMPOSITE in flags[name], Flag.ELEMENTWISE in flags[name]))
    first = [name for name in ("copy_", "add", "exp", "where") if name in ops]
    return list(dict.fromkeys(["transfers", *first, *ops]))


def check_op(op: str, device: str, deadline: float, launcher: list[str] | None = None) -> Verdict:
    """With a `launcher`, only the small cases."""
    command = [str(COMMAND), "check", "--device", device, "--op", op, "--timeout", CASE_SECONDS, "--json"]
    ending = run_until(deadline, [*launcher, *command, "--small"] if launcher else command, OMP_NUM_THREADS="1")
    if ending.status is None:
        return Verdict(op, "unfinished")
    try:
        results = json.loads(ending.output)["results"]
    except json.JSONDecodeError:
        return Verdict(op, "failed", f"status {ending.status}: {ending.output}{ending.errors}")
    failures = [each["failure"] for each in results if each["failure"]]
    if faults := [each for each in failures if each["kind"] != "nothing checked"]:
        return Verdict(op, "failed", "\n".join("{kind}: {message}\n{call}\n{repeat}".format_map(f) for f in faults))
    return Verdict(op, "skipped") if failures else Verdict(op, "passed", f"{sum(r['cases'] for r in results)} cases")


def find_sanitizer() -> str | None:
    toolkit = Path(os.environ.get("CUDA_HOME", "/usr/local/cuda"), "bin")
    return shutil.which("compute-sanitizer") or shutil.which("compute-sanitizer", path=toolkit)


def sanitize_op(op: str, device: str, deadline: float, sanitizer: str, tool: str) -> Verdict:
    with tempfile.TemporaryDirectory() as folder:
        launcher = [sanitizer, "--tool", tool, "--target-processes", "all", "--launch-timeout", "0"]
        # Each job needs a port of its own. The plugin checks the runtime's statuses itself, and may expect a failure.
        launcher += ["--max-connections", str(4 * MOST_JOBS), "--report-api-errors", "no"]
        launcher += ["--print-limit", "5", "--log-file", f"{folder}/%p.log"]
        if tool == "racecheck":  # A hazard within a vendor's kernel says nothing of how it was called.
            launcher += ["--kernel-name", f"kernel_substring={OUR_KERNELS}"]
        verdict = check_op(op, device, deadline, launcher)
        log = "".join(file.read_text(errors="replace") for file in Path(folder).iterdir())
    if re.search(r"ERROR SUMMARY: [1-9]|RACECHECK SUMMARY: [1-9]|^=+ (Invalid|Error)", log, re.MULTILINE):
        return Verdict(op, "failed", log + verdict.detail)
    if verdict.status == "passed" and "SUMMARY: 0" not in log:
        return Verdict(op, "failed", f"compute-sanitizer gave no verdict\n{log}")
    return verdict


def run_all(ops: list[str], judge: Callable[[str], Verdict]) -> list[Verdict]:
    with ThreadPoolExecutor(min(len(os.sched_getaffinity(0)), MOST_JOBS)) as pool:
        return list(pool.map(judge, ops))

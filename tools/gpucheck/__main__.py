"""The stages, their shares of the time, and the report."""

import argparse
import collections
import fnmatch
import os
import sys
import textwrap
import time
from collections.abc import Callable
from pathlib import Path

from gpucheck import checks
from gpucheck.processes import Ending, run_until
from opcases import op_names
from opcases.schema import Flag, Op

SHARES = {"runtime": 35, "plans": 15, "check": 135, "float32": 105, "bfloat16": 55, "memcheck": 80, "racecheck": 35}
"""Of the time, in the order run. What a stage leaves goes to the next."""
PROGRAMS = {"runtime": "gpucheck.trials", "plans": "gpucheck.plans"}
STARTUP_SECONDS = 8
"""Of a benchmark, before its own clock starts."""
GRACE_SECONDS = 30
"""For the first import of PyTorch from a cold disk, or a benchmark's last case. They come out of the later stages."""
TIMED_FIRST = (
    "add",
    "matmul",
    "sum",
    "softmax",
    "layer_norm",
    "exp",
    "gelu",
    "where",
    "amax",
    "var",
    "linear",
    "cumsum",
)
"""Each stands for a goal, so they are timed even if the time runs out."""
SHOWN_FAILURES = 3


def parse_arguments() -> argparse.Namespace:
    parser = argparse.ArgumentParser(prog="run", description="Checks a GPU plugin, and times it beside PyTorch.")
    parser.add_argument("--device", default="cuda")
    parser.add_argument("--stage", nargs="+", choices=SHARES, default=list(SHARES), help="a dtype is its benchmark")
    parser.add_argument("--op", nargs="+", default=["*"], metavar="PATTERN", help="names, which may have wildcards")
    parser.add_argument("--size", nargs="+", default=["4K", "64M"], help="of the benchmark's tensors")
    parser.add_argument("--seconds", type=float, default=sum(SHARES.values()), help="for all stages together")
    parser.add_argument("--out", type=Path, default=Path("results"), metavar="FOLDER", help="gets the full reports")
    arguments = parser.parse_args()
    arguments.ops = [name for name in op_names() if any(matches(name, pattern) for pattern in arguments.op)]
    if not arguments.ops:
        parser.error("no op matches --op")
    return arguments


def matches(name: str, pattern: str) -> bool:
    return bool(fnmatch.filter((name, name.partition(".")[0]), pattern))


def has_slow_inputs(name: str) -> bool:
    """Indices, masks and sorted tensors are drawn one element at a time, which takes seconds for a large one."""
    samples = [each for each in Op(name).checking.get("samples", []) if each.get("timed")]
    return any(isinstance(value, dict) for sample in samples for value in sample.values())


def expose_pytorchs_libraries() -> None:
    """The archive has no cuBLASLt or cuDNN, and the machine may have only those that came with PyTorch."""
    patterns = ("nvidia/*/lib/libcublasLt.so.*", "nvidia/*/lib/libcudnn.so.*")
    libraries = [file for folder in sys.path for each in patterns for file in Path(folder).glob(each)]
    folders = [os.environ.get("LD_LIBRARY_PATH", ""), *(str(file.parent) for file in libraries)]
    os.environ["LD_LIBRARY_PATH"] = ":".join(filter(None, folders))


class Session:
    """Each stage prints a summary, writes its full report, and returns whether it found nothing wrong."""

    def __init__(self, arguments: argparse.Namespace) -> None:
        self.arguments = arguments
        self.device: str = arguments.device
        self.out: Path = arguments.out

    def run(self, stage: str, deadline: float) -> bool:
        if stage in PROGRAMS:
            command = [sys.executable, "-P", "-m", PROGRAMS[stage], self.device]
            return self.show(run_until(deadline + GRACE_SECONDS, command))
        if stage == "check":
            return self.judge(stage, self.arguments.ops, lambda op: checks.check_op(op, self.device, deadline))
        return self.sanitize(stage, deadline) if stage.endswith("check") else self.time(stage, deadline)

    def sanitize(self, tool: str, deadline: float) -> bool:
        sanitizer = checks.find_sanitizer()
        if sanitizer is None:
            print("compute-sanitizer is neither on PATH nor in $CUDA_HOME/bin")
            return False
        # Composites have no kernels, and elementwise ones no shared memory.
        left_out = Flag.COMPOSITE | (Flag.ELEMENTWISE if tool == "racecheck" else 0)
        ops = [name for name in self.arguments.ops if not Op(name).flags & left_out]
        return self.judge(tool, ops, lambda op: checks.sanitize_op(op, self.device, deadline, sanitizer, tool))

    def time(self, dtype: str, deadline: float) -> bool:
        ops = [name for name in TIMED_FIRST if name in self.arguments.ops]
        ops += sorted(self.arguments.ops, key=has_slow_inputs)
        seconds = max(deadline - time.monotonic() - STARTUP_SECONDS, 1)
        command = [sys.executable, "-P", "-m", "opbench", "--device", self.device, "--dtype", dtype]
        command += ["--size", *self.arguments.size, "--op", *ops, "--layout", "contiguous", "--worst", "8"]
        command += ["--seconds", f"{seconds:.0f}", "--json", str(self.out / f"{dtype}.json")]
        return self.show(run_until(deadline + GRACE_SECONDS, command))

    def show(self, ending: Ending) -> bool:
        print(ending.output, end="")
        if ending.status != 0:
            print(ending.errors[-2000:], "It ran out of time." if ending.status is None else f"Status {ending.status}.")
        return ending.status == 0

    def judge(self, stage: str, ops: list[str], judge_op: Callable[[str], checks.Verdict]) -> bool:
        verdicts = checks.run_all(checks.in_order_of_risk(ops), judge_op)
        lines = (f"{each.status:<11}{each.op}\n{textwrap.indent(each.detail, '    ')}".rstrip() for each in verdicts)
        (self.out / f"{stage}.txt").write_text("\n".join(lines) + "\n")
        failed = [each for each in verdicts if each.status == "failed"]
        for each in failed[:SHOWN_FAILURES]:
            print(f"FAILED   {each.op}\n{textwrap.indent(each.detail[:600], '    ')}")
        if failed:
            print("Failed:", *(each.op for each in failed))
        counts = collections.Counter(each.status for each in verdicts)
        print(", ".join(f"{counts[status]} {status}" for status in ("passed", "failed", "skipped", "unfinished")))
        return counts["passed"] > 0 and not failed


def main() -> int:
    deadline = time.monotonic()
    arguments = parse_arguments()
    arguments.out.mkdir(parents=True, exist_ok=True)
    expose_pytorchs_libraries()
    probe = run_until(deadline + 60, [checks.COMMAND, "explain", "add", "--device", arguments.device])
    if probe.status != 0:
        sys.exit(probe.errors.strip() or f"{arguments.device} did not start")

    session = Session(arguments)
    stages = {stage: share for stage, share in SHARES.items() if stage in arguments.stage}
    outcomes = {}
    for stage, share in stages.items():
        deadline += arguments.seconds * share / sum(stages.values())
        print(f"\n== {stage}, within {deadline - time.monotonic():.0f} s", flush=True)
        outcomes[stage] = session.run(stage, deadline)
    print("\n" + ", ".join(f"{stage} {'ok' if passed else 'FAILED'}" for stage, passed in outcomes.items()))
    print(f"The full reports are in {arguments.out}.")
    return 0 if all(outcomes.values()) else 1


if __name__ == "__main__":
    sys.exit(main())

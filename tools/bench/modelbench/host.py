"""Runs an example host."""

import json
import subprocess
import sys
import tempfile
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np
import torch

from modelbench.peer import Run

# A child starts with its parent's peak memory as its own, so the host needs a small parent.
LAUNCHER = (
    "import resource, subprocess, sys; status = subprocess.call(sys.argv[1:]);"
    "print(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss); sys.exit(status)"
)


@dataclass(frozen=True)
class HostRun(Run):
    report: dict[str, Any]
    peak_bytes: int


def run_host(model: str, folder: Path, data: torch.Tensor, count: int = 1, device: str = "cpu") -> HostRun:
    with tempfile.TemporaryDirectory() as scratch:
        given, logits = Path(scratch, "input.npy"), Path(scratch, "logits.npy")
        np.save(given, data.numpy())
        host = [f"opdock-{model}", str(folder), str(given), f"--count={count}", f"--device={device}"]
        output = subprocess.check_output([sys.executable, "-S", "-c", LAUNCHER, *host, f"--logits={logits}"])
        line, kibibytes = output.splitlines()
        report = json.loads(line)
        return HostRun(torch.from_numpy(np.load(logits)), report["seconds"], report, int(kibibytes) << 10)


def relative_error(ours: Run, theirs: Run) -> float:
    """The largest difference in any row of logits, as a share of that row's largest."""
    return float(((ours.logits - theirs.logits).abs().amax(-1) / theirs.logits.abs().amax(-1)).max())

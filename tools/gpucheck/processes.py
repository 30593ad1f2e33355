"""Commands that must end by a deadline."""

import contextlib
import os
import signal
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class Ending:
    status: int | None
    """None if the deadline came first."""
    output: str
    errors: str


def run_until(deadline: float, command: Sequence[str | Path], **variables: str) -> Ending:
    """`deadline` is a value of `time.monotonic`. The command's own children end with it."""
    if time.monotonic() >= deadline:
        return Ending(None, "", "")
    pipe, environment = subprocess.PIPE, os.environ | variables
    with subprocess.Popen(
        command, stdout=pipe, stderr=pipe, text=True, errors="replace", env=environment, start_new_session=True
    ) as process:
        try:
            output, errors = process.communicate(timeout=deadline - time.monotonic())
        except subprocess.TimeoutExpired:
            with contextlib.suppress(ProcessLookupError):
                os.killpg(process.pid, signal.SIGKILL)
            return Ending(None, *process.communicate())
        return Ending(process.returncode, output, errors)

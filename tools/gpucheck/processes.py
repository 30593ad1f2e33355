"""Commands that must end by a deadline."""

import os
import signal
import subprocess
import time
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from tempfile import TemporaryFile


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
    # Files, because a stray descendant could hold a pipe open past the deadline.
    with TemporaryFile("w+", errors="replace") as output, TemporaryFile("w+", errors="replace") as errors:
        environment = os.environ | variables
        process = subprocess.Popen(command, stdout=output, stderr=errors, env=environment, start_new_session=True)
        try:
            status = process.wait(deadline - time.monotonic())
        except subprocess.TimeoutExpired:
            status = None
        finally:
            if process.poll() is None:
                os.killpg(process.pid, signal.SIGKILL)
                process.wait()
        output.seek(0)
        errors.seek(0)
        return Ending(status, output.read(), errors.read())

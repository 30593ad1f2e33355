import os
import subprocess
import sys
import textwrap

import pytest

# The projects that tests build get no GPU libraries unless they ask, since each takes many seconds to compile.
os.environ.update(OPDOCK_CUDA="OFF", OPDOCK_HIP="OFF")


@pytest.fixture
def run_python():
    """Runs a program in a new interpreter, which must end cleanly and silently. Returns what it printed."""

    def run(program, *arguments):
        command = [sys.executable, "-c", textwrap.dedent(program), *map(str, arguments)]
        ended = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
        assert (ended.returncode, ended.stderr) == (0, "")
        return ended.stdout.strip()

    return run

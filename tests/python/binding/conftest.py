import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import opdock


@pytest.fixture(scope="session")
def spice_path():
    return Path(opdock.__file__).parents[2] / "tests" / "plugins" / "libopdock_spice.so"


@pytest.fixture
def run_python():
    """Runs a program in a new interpreter, which must end cleanly and silently. Returns what it printed."""

    def run(program, *arguments):
        command = [sys.executable, "-c", textwrap.dedent(program), *map(str, arguments)]
        ended = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
        assert (ended.returncode, ended.stderr) == (0, "")
        return ended.stdout.strip()

    return run


@pytest.fixture(scope="session")
def examples_folder():
    """Holds the plugins `npu` and `fused`."""
    return Path(opdock.__file__).parents[2] / "examples"

"""These are also the tests that each project of `opdock new` builds, loads and passes `opdock check` untouched."""

import os
import subprocess
import sys
from pathlib import Path

import pytest

HERE = Path(__file__).parent
TUTORIALS = HERE.parents[2] / "docs" / "tutorials"


@pytest.mark.parametrize("kind", ["op", "kernel", "device"])
def test_the_tutorial_works_as_written(kind, tmp_path):
    folder = tmp_path / "my projects"
    folder.mkdir()
    # The environment's own flags would hide a project that is not optimised.
    environment = {name: value for name, value in os.environ.items() if name not in ("CFLAGS", "CXXFLAGS", "CPPFLAGS")}
    environment["CMAKE_EXPORT_COMPILE_COMMANDS"] = "ON"
    command = [sys.executable, HERE / "follow.py", TUTORIALS / f"{kind}.md"]
    done = subprocess.run(command, cwd=folder, env=environment, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr

    (database,) = folder.glob("*/build/compile_commands.json")
    compilations = [line for line in database.read_text().splitlines() if '"command"' in line]
    assert compilations
    assert all(" -O3 " in line for line in compilations)

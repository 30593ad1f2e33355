"""Runs programs under caps, which end one that answers a bad input with much memory, stack or time."""

import os
import resource
import shutil
import subprocess
import sys
import textwrap
from pathlib import Path

BUILD = Path(shutil.which("opdock")).parents[1]
AWKWARD = BUILD / "tests" / "plugins" / "libopdock_awkward.so"
CAPS = {resource.RLIMIT_DATA: 512 << 20, resource.RLIMIT_STACK: 1 << 20, resource.RLIMIT_CPU: 10}


def _apply_caps():
    for kind, cap in CAPS.items():
        resource.setrlimit(kind, (cap, cap))


def run_capped(*words, **environment):
    environment = {**os.environ, "OMP_NUM_THREADS": "1", **environment}
    command = list(map(str, words))
    return subprocess.run(command, capture_output=True, text=True, env=environment, preexec_fn=_apply_caps, check=False)


def refusal(*words, **environment):
    """The message of an `opdock` command that must fail in good order."""
    ended = run_capped("opdock", *words, **environment)
    assert ended.returncode == 1, ended.stderr
    return ended.stderr


def python_output(program, **environment):
    """`program` has `opdock`, with the plugin `awkward` loaded."""
    start = f"import opdock\nopdock.load_plugin({str(AWKWARD)!r})\n"
    ended = run_capped(sys.executable, "-c", start + textwrap.dedent(program), **environment)
    assert (ended.returncode, ended.stderr) == (0, ""), ended.stderr
    return ended.stdout

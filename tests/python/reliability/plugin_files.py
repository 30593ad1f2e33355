"""Copies of tests/core/plugins/unruly.cpp under other manifests, and fresh processes to try them in."""

import functools
import json
import os
import subprocess
import sys
import textwrap
from pathlib import Path

import opdock

BUILD = Path(opdock.__file__).parents[2]

PRELUDE = """
import json, os, sys, warnings
warned = []
warnings.simplefilter("always")
warnings.showwarning = lambda message, *rest: warned.append(str(message))
def attempt(function, *args, **keywords):
    try:
        function(*args, **keywords)
    except Exception as error:
        return f"{type(error).__name__}: {error}"
def report(value):
    print(json.dumps(value))
"""


@functools.cache
def built(name):
    return (BUILD / "tests" / "plugins" / name).read_bytes()


def unruly(name, priority=20, abi=1):
    manifest = f"abi: {abi}\nname: {name}\nversion: {priority}\ndevices: cpu\nops: neg\nnamespaces: {name}\n\0".encode()
    original = built("libopdock_unruly.so")
    start = original.index(b"abi: 1\nname: unruly")
    return original[:start] + manifest + original[start + len(manifest) :]


def write(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)
    return path


def run(*command, cwd=None, **variables):
    environment = os.environ | {name: str(value) for name, value in variables.items()}
    return subprocess.run(command, capture_output=True, timeout=60, check=False, cwd=cwd, env=environment)


def in_python(program, *arguments, **options):
    """What `program` reports. It must end cleanly."""
    ended = run(sys.executable, "-c", PRELUDE + textwrap.dedent(program), *arguments, **options)
    assert (ended.returncode, ended.stderr) == (0, b"")
    return json.loads(ended.stdout)


def declare_entry_point(site, package):
    write(site / f"{package}-1.0.dist-info" / "entry_points.txt", f"[opdock.plugins]\nmine = {package}\n".encode())

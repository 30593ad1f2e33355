"""Plugins that the system's own compilers build, on frozen headers or today's, are served by today's library."""

import json
import re
import subprocess
from pathlib import Path

import pytest

from devtools import abi

SOURCES = Path(__file__).with_name("plugins")

# The source, the plugin's name, a call that it serves, the device, and that call's result.
C_PLUGINS = {
    "kernel": ("kernel.c", "old_kernel", ["neg", "[1.5, -2.0]"], "cpu", [-1.5, 2.0]),
    "op": ("op.c", "old_op", ["old_op::twice", "[1.5, -2.0]"], "cpu", [3.0, -4.0]),
    "device": ("device.c", "old_device", ["mul", "[1.5, -2.0]", "[2.0, 4.0]"], "old", [3.0, -8.0]),
}


def system(*command):
    return subprocess.check_output(command, env={"PATH": "/usr/bin:/bin"}, text=True)


def build(compiler, source, flags, folder):
    plugin = folder / "libopdock_old.so"
    system(compiler, "-shared", "-fPIC", "-Wall", "-Wextra", "-Werror", *flags, SOURCES / source, "-o", plugin)
    return plugin


def opdock(*words):
    return subprocess.run(["opdock", *words], capture_output=True, text=True, timeout=300)


def report(*words):
    done = opdock(*words, "--json")
    assert done.returncode == 0, done.stdout + done.stderr
    return json.loads(done.stdout)


def assert_serves_and_passes(plugin, name, call, device, values):
    where = ["--plugin", plugin, "--device", device]
    chosen = report("explain", call[0], *where)["candidates"][0]
    assert (chosen["plugin"], chosen["route"]) == (name, "native")
    assert report("run", *call, *where)[0]["values"] == values
    checked = opdock("check", plugin)
    assert checked.returncode == 0, checked.stdout + checked.stderr
    assert re.search(r"\b[1-9][\d,]* passed, 0 failed", checked.stdout)


@pytest.mark.parametrize("headers", [*sorted(abi.FROZEN.iterdir()), abi.CURRENT], ids=lambda folder: folder.name)
@pytest.mark.parametrize(("source", "name", "call", "device", "values"), C_PLUGINS.values(), ids=C_PLUGINS)
def test_a_c_plugin_serves_and_passes_the_checker(source, name, call, device, values, headers, tmp_path):
    plugin = build("cc", source, ["-std=c99", "-pedantic", "-I", headers], tmp_path)
    assert_serves_and_passes(plugin, name, call, device, values)


@pytest.mark.parametrize("linking", [[], ["-static-libstdc++", "-Wl,--exclude-libs,ALL"]], ids=["shared", "static"])
def test_a_plugin_from_the_systems_gxx_serves_and_throws(linking, tmp_path):
    """With a static libstdc++ the system's own runs; with a shared one, whichever the process has."""
    flags = ["-std=c++20", "-I", abi.CURRENT, "-I", abi.ROOT / "build/opdefs/include", *linking]
    plugin = build("g++", "standard_library.cpp", flags, tmp_path)
    assert_serves_and_passes(plugin, "old_cxx", ["neg", "[1.5, -2.0]"], "cpu", [-1.5, 2.0])
    refusal = opdock("run", "neg", "[13.5]", "--plugin", plugin)
    assert refusal.returncode == 1
    assert f"refused 13.5 in code from gcc {system('g++', '-dumpversion').split('.')[0].strip()}" in refusal.stderr

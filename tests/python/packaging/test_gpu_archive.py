"""The GPU archive, unpacked elsewhere and run on the simulator. A script stands in for compute-sanitizer."""

import json
import subprocess
import sys
import tarfile

import pytest

SANITIZER = """#!/bin/sh
while [ "${1#--}" != "$1" ]; do
  [ "$1" = --log-file ] && log=$2
  shift 2
done
echo "========= ERROR SUMMARY: ${ERRORS:-0} errors" >"$log"
exec "$@"
"""


@pytest.fixture(scope="module")
def packed(root, gpu_vendors):
    if "cuda" not in gpu_vendors:
        pytest.skip("the cuda plugin was not built")
    file = root / "dist/gpu-check.tar.gz"
    assert file.exists(), "run `tools/dev gpu-archive` first"
    return file


@pytest.fixture(scope="module")
def run(packed, root, tmp_path_factory):
    folder = tmp_path_factory.mktemp("gpu") / "with a space"
    with tarfile.open(packed) as archive:
        archive.extractall(folder, filter="data")
    (folder / "compute-sanitizer").write_text(SANITIZER)
    (folder / "compute-sanitizer").chmod(0o755)
    variables = {
        "PATH": f"{folder}:/usr/bin:/bin",
        "PYTHON": sys.executable,
        "OPDOCK_PLUGIN_PATH": str(root / "build/tests/gpu/libopdock_gpusim.so"),
    }

    def run(*words, **more):
        command = [root / "build/tests/gpu/simulated", "gpu-check/run", *words]
        done = subprocess.run(command, cwd=folder, env=variables | more, capture_output=True, text=True, timeout=600)
        return done.returncode, done.stdout + done.stderr

    run.results = folder / "results"
    return run


def test_it_is_small_and_brings_no_vendors_library(packed):
    assert packed.stat().st_size < 40_000_000
    with tarfile.open(packed) as archive:
        names = archive.getnames()
    assert "gpu-check/opdock/lib/opdock/libopdock_cuda.so" in names
    assert [name for name in names if any(part in name for part in ("libdnnl", "libcublas", "libcudart"))] == []


def test_every_stage_runs(run):
    status, report = run("--device", "sim", "--op", "neg", "full", "softmax", "--size", "16", "260K")
    assert status == 0, report
    assert "runtime ok, plans ok, check ok, float32 ok, bfloat16 ok, memcheck ok, racecheck ok" in report
    assert "passed   refuses a forked child" in report
    assert "passed   survives a fault in a graph" in report
    assert "Large calls: median" in report
    assert "Small calls: median" in report
    assert "passed     softmax" in (run.results / "racecheck.txt").read_text()
    timed = json.loads((run.results / "bfloat16.json").read_text())["cases"]
    assert {(each["op"], each["size"]) for each in timed} >= {("neg", "16"), ("full", "260K"), ("softmax", "260K")}


def test_what_the_sanitizer_finds_is_a_failure(run):
    status, report = run("--device", "sim", "--op", "neg", "--stage", "memcheck", ERRORS="2")
    assert status == 1
    assert "Failed: transfers neg" in report


def test_a_stage_ends_at_its_deadline(run):
    _, report = run("--device", "sim", "--stage", "check", "--seconds", "2")
    assert " 0 failed" in report
    assert " 0 unfinished" not in report


def test_with_no_card_it_says_so(run):
    status, report = run("--op", "neg", "--stage", "check")
    assert status == 0 or "libopdock_cuda.so is unavailable: " in report

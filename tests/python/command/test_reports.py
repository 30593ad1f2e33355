"""`opdock plugins`, `ops` and `explain`, the command line around them, and the examples."""

import os
import re
import subprocess
from pathlib import Path

import pytest

SUBCOMMANDS = ["explain", "ops", "plugins", "run"]


def by_name(report):
    return {item["name"]: item for item in report}


def test_help_and_version(command):
    assert re.fullmatch(r"opdock \d+\.\d+\.\d+ \(ABI \d+\)\n", command("--version"))
    overview = command("--help")
    for name in SUBCOMMANDS:
        assert f"\n  {name} " in overview
        assert "--json" in command(name, "--help")
    bare = command.attempt()
    assert (bare.returncode, bare.stderr) == (2, overview)


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["plugin"], "did you mean 'plugins'?"),
        (["--verison"], "there is no option --verison"),
        (["plugins", "--jsno"], "there is no option --jsno"),
        (["ops", "add", "sub"], "'sub' is one argument too many"),
        (["explain"], "OP is required"),
        (["run"], "OP is required"),
        (["run", "ones", "1", "-o"], "--output"),
    ],
    ids=str,
)
def test_a_usage_error_has_status_2(command, words, cause):
    assert cause in command.refusal(*words, status=2)


def test_plugins_are_found_and_loaded(command):
    assert by_name(command.json("plugins", "--no-load"))["cpu"]["state"] == "found"
    cpu = by_name(command.json("plugins"))["cpu"]
    assert (cpu["state"], cpu["reason"]) == ("loaded", "")
    assert cpu["kernels"] > 0
    row = ["cpu", cpu["version"], "loaded", str(cpu["ops"]), str(cpu["kernels"]), cpu["path"]]
    assert row in [line.split(maxsplit=5) for line in command("plugins").splitlines()]


def test_a_refused_plugin_is_listed_with_its_reason(command):
    library = Path(by_name(command.json("plugins"))["cpu"]["path"]).read_bytes()
    Path("cut.so").write_bytes(library[:100])
    Path("text.so").write_text("not a library")
    environment = {**os.environ, "OPDOCK_PLUGIN_PATH": str(Path.cwd())}

    plugins = by_name(command.json("plugins", env=environment))
    assert [plugins[name]["state"] for name in ("cpu", "cut.so", "text.so")] == ["loaded", "refused", "refused"]
    assert "truncated" in plugins["cut.so"]["reason"]
    assert "text.so\n    it is not a shared library\n" in command("plugins", env=environment)


def test_a_refused_plugin_that_was_asked_for_is_a_failure(command):
    Path("text.so").write_text("not a library")
    assert "not a shared library" in command.refusal("run", "ones", 1, "--plugin", "text.so")
    assert "not a shared library" in command.refusal("--plugin", "text.so", "ops")
    listing = command.attempt("plugins", "--plugin", "text.so")
    assert listing.returncode == 1
    assert "refused" in listing.stdout


def test_every_op_is_served_on_the_cpu(command):
    ops = by_name(command.json("ops"))
    assert "float32" in ops["matmul"]["support"]["native"]
    assert "composite" in ops["transpose"]["support"]
    assert [name for name, op in ops.items() if "missing" in op["support"]] == []


def test_ops_are_picked_by_a_part_a_glob_or_an_alias(command):
    assert {"sin", "asinh"} <= by_name(command.json("ops", "sin")).keys()
    assert list(by_name(command.json("ops", "?elu"))) == ["gelu", "relu", "selu"]
    aliased = next(op for op in command.json("ops") if op["aliases"])
    assert aliased in command.json("ops", aliased["aliases"][0])
    assert "did you mean 'softmax'?" in command.refusal("ops", "sofmax")


def test_a_picked_op_is_described(command):
    (op,) = command.json("ops", "layer_nor?")
    assert command("ops", "layer_nor?").startswith(f"layer_norm{op['signature']}\n    {op['doc']}\n")


def test_explain_says_why_each_other_candidate_lost(command):
    chosen, *others = command.json("explain", "softmax", "--device", "cpu", "--dtype", "float64")["candidates"]
    assert (chosen["rank"], chosen["route"], chosen["plugin"], chosen["dtype"]) == (0, "native", "cpu", "float64")
    assert "decomposed" in [other["route"] for other in others]

    text = command("explain", "softmax", "--dtype", "float64")
    assert re.search(rf"^chosen +cpu +native +float64 +{chosen['variant']}", text, re.MULTILINE)
    for other in others:
        assert other["reason"]
        assert other["reason"] in text


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["layernorm"], "did you mean 'layer_norm'?"),
        (["add", "--dtype", "fp32"], "there is no dtype 'fp32'; there are bool,"),
        (["add", "--device", "tpu"], "there is no device 'tpu'"),
        (["softmax", "--dtype", "int32"], "int32"),
    ],
    ids=str,
)
def test_explain_refuses_what_does_not_exist(command, words, cause):
    assert cause in command.refusal("explain", *words)


def test_the_tour_shows_each_ops_plugin_and_instruction_set(command):
    tour = subprocess.check_output(["opdock-tour"], text=True)
    for op in ("layer_norm", "linear", "matmul", "softmax", "gelu", "add"):
        kernels = [(kernel["plugin"], kernel["variant"]) for kernel in command.json("explain", op)["candidates"]]
        assert re.search(rf"^  {op} +float32 +(\w+) +(\S+)", tour, re.MULTILINE).groups() in kernels


def test_the_c_example():
    assert subprocess.check_output(["opdock-hello"], text=True).endswith(": 0.5 1 1.5\n")

"""`opdock check` passes what is right, and names each planted fault."""

import json
import os
import pty
import re
import shlex
import shutil
import subprocess
from pathlib import Path
from xml.etree import ElementTree

import pytest


@pytest.fixture
def check(command, monkeypatch):
    """The results by op. The exit status must agree with them."""

    def run(*words, fault=""):
        monkeypatch.setenv("FAULT", fault)
        done = command.attempt("check", *words, "--json")
        report = json.loads(done.stdout)
        assert done.returncode == (1 if report["failed"] else 0), done.stderr
        return {result["op"]: result for result in report["results"]}

    return run


def outcomes(results):
    return {op: result["failure"]["kind"] if result["failure"] else result["status"] for op, result in results.items()}


def test_a_sound_plugin_passes(check, faulty):
    results = check(faulty)
    assert outcomes(results) == dict.fromkeys(["relu", "square", "faulty::twice", "transfers"], "passed")
    assert results["relu"]["cases"] > 100


def test_the_example_device_passes(check, npu):
    results = outcomes(check(npu))
    assert results.pop("dot") == "skipped"  # Its matmul declines a vector on the right.
    assert set(results.values()) == {"passed"}
    assert {"transfers", "matmul", "fmod", "softmax"} <= set(results)


def test_a_slow_device_is_waited_for(check, npu, monkeypatch):
    monkeypatch.setenv("NPU_DELAY_US", "100")
    assert outcomes(check(npu, "--device", "npu:1", "--op", "transfers")) == {"transfers": "passed"}


def test_large_cases_run_on_request(check):
    usual, large = (check("cpu", "--op", "arange", *words)["arange"]["cases"] for words in ([], ["--large"]))
    assert large > usual


@pytest.mark.parametrize("op", ["lerp", "softmax", "tanh"])
def test_the_bundled_kernels_pass(check, op):
    assert outcomes(check("cpu", "--op", op)) == {op: "passed"}


@pytest.mark.parametrize(
    ("op", "words"),
    [("gelu", "--case out/converted/float16 --elements 33 --seed 1"), ("div.rounded", "--case size/14/16383 --seed 2")],
)
def test_a_rounding_that_decides_a_second_one_is_no_false_alarm(check, op, words):
    assert outcomes(check("cpu", "--op", op, *words.split())) == {op: "passed"}


@pytest.mark.parametrize(
    ("fault", "kind"),
    [
        ("value", "wrong value"),
        ("large", "wrong value"),
        ("unwritten", "unwritten output"),
        ("overrun", "write out of bounds"),
        ("input", "changed input"),
        ("strides", "ignored strides"),
        ("nan", "lost NaN"),
        ("leak", "leak"),
        ("kept-tensor", "leak"),
        ("crash", "crash"),
        ("exit", "crash"),
        ("error", "error"),
    ],
)
def test_a_kernels_fault_is_named_and_repeated_and_the_next_op_is_checked(check, faulty, fault, kind):
    results = check(faulty, "--op", "[rs]*", fault=fault)
    assert outcomes(results) == {"relu": kind, "square": "passed"}
    failure = results["relu"]["failure"]
    again = check(*shlex.split(failure["repeat"])[2:], fault=fault)["relu"]["failure"]
    assert (again["kind"], again["call"]) == (kind, failure["call"])


def test_a_hang_is_ended_and_the_next_op_is_checked(check, faulty):
    results = check(faulty, "--op", "[rs]*", "--timeout", 2, fault="hang")
    assert outcomes(results) == {"relu": "hang", "square": "passed"}
    assert results["relu"]["failure"]["call"].startswith("relu(input=")


@pytest.mark.parametrize(
    ("fault", "kind"), [("short-copy", "unwritten output"), ("long-copy", "write out of bounds"), ("no-free", "leak")]
)
def test_a_device_with_no_kernels_is_judged_by_its_transfers(check, faulty, fault, kind):
    assert outcomes(check(faulty, "--device", "bare", fault=fault)) == {"transfers": kind}


@pytest.mark.parametrize(
    ("fault", "op"), [("no-wait", "transfers"), ("no-event", "transfers"), ("default-stream", "exp")]
)
def test_missing_synchronisation_is_found(check, faulty, monkeypatch, fault, op):
    monkeypatch.setenv("NPU_DELAY_US", "300")
    results = check(faulty.with_name("libopdock_faulty_npu.so"), "--device", "npu", "--op", op, fault=fault)
    assert outcomes(results) == {op: "missing synchronisation"}


@pytest.mark.parametrize(
    ("fault", "case", "message"),
    [
        ("formula", "sample/0/float32", "elements are wrong"),
        ("example", "example/0", "at [1] got 4, and the example has 5"),
        ("bound", "", "a bound has no part 'ulps'"),
    ],
)
def test_an_outside_op_is_judged_by_its_definition(check, faulty, fault, case, message):
    failure = check(faulty, "--op", "faulty::*", fault=fault)["faulty::twice"]["failure"]
    assert failure["case"] == case
    assert message in failure["message"]


def test_a_definition_is_held_to_what_it_promises(check, faulty):
    results = check(faulty.with_name("libopdock_sloppy.so"))
    results = {op.removeprefix("sloppy::"): result for op, result in results.items()}
    assert outcomes(results) == {
        "forgotten": "no kernel",
        "misshapen": "error",
        "fussy": "error",
        **dict.fromkeys(["partial", "narrow_integers", "narrow_floats"], "passed"),
    }
    assert "its decomposition gave the shape" in results["misshapen"]["failure"]["message"]
    assert results["fussy"]["failure"]["case"] == "sample/1/float32"
    assert results["partial"]["note"].startswith("nothing serves float64; compared only with its examples and itself")


@pytest.mark.parametrize(
    ("fault", "kind", "message"),
    [
        ("no-hardware", "refused", "no card is fitted"),
        ("stale", "refused", "relu"),
        ("crash-at-load", "crash", "signal 11"),
        ("empty", "nothing checked", "no kernel, op or device"),
        ("declines", "nothing checked", "every op was skipped"),
        ("outranked", "nothing checked", "every op was skipped"),
    ],
)
def test_a_plugin_that_is_not_checked_fails(check, faulty, fault, kind, message):
    failure = check(faulty, "--op", "relu", fault=fault)[""]["failure"]
    assert failure["kind"] == kind
    assert message in failure["message"]


@pytest.mark.parametrize(
    ("words", "message"),
    [
        (["cpuu"], "did you mean 'cpu'"),
        (["missing.so"], "missing.so"),
        (["--device", "tpu"], "there is no device 'tpu'"),
        (["cpu", "--op", "relu", "--case", "none"], "every op was skipped"),
    ],
)
def test_a_mistaken_request_fails(check, words, message):
    assert message in check(*words)[""]["failure"]["message"]


def test_bad_options_are_refused_before_any_work(command):
    assert "--seed takes a whole number" in command.refusal("check", "--seed", "x", status=2)
    assert "--elements needs --case" in command.refusal("check", "--elements", "3", status=2)
    assert "cannot write" in command.refusal("check", "--junit", "no/such/folder.xml")


def test_a_failure_shows_a_small_case_and_a_command_for_the_shell(command, faulty, monkeypatch):
    monkeypatch.setenv("FAULT", "value")
    copy = shutil.copy(faulty, "it's a $plugin.so")
    done = command.attempt("check", copy, "--op", "relu")
    title, call, complaint, repeat, summary = done.stdout.splitlines()
    assert title == "FAILED   faulty: relu on cpu: wrong value"
    assert re.match(r" +relu\(input=\w+\[\d, \d\] \{", call)
    assert re.match(r" +1 of [12] elements are wrong; at \[", complaint)
    assert summary == "0 passed, 1 failed, 0 skipped"
    again = subprocess.run(repeat.split("repeat: ")[1], shell=True, capture_output=True, text=True, check=False)
    assert (again.returncode, again.stdout) == (1, done.stdout)


def test_junit_holds_any_text(check, faulty):
    check(faulty, "--op", "[rs]*", "--junit", "report.xml", fault="error")
    suite = ElementTree.parse("report.xml").find("testsuite")
    assert (suite.get("tests"), suite.get("failures"), suite.get("skipped")) == ("2", "1", "0")
    relu, square = suite
    assert (relu.get("classname"), relu.get("name"), list(square)) == ("faulty.cpu", "relu", [])
    assert relu.find("failure").get("message").endswith('<b>&"\ufffd\ufffd]]>')


def test_what_a_plugin_prints_stays_out_of_the_report(check, faulty):
    assert outcomes(check(faulty, "--op", "relu", "--case", "sample/0/float32", fault="chatter")) == {"relu": "passed"}


def test_a_discovered_plugin_is_checked_by_its_name_or_its_device(check, faulty, monkeypatch):
    Path("plugins").mkdir()
    shutil.copy(faulty, "plugins")
    monkeypatch.setenv("OPDOCK_PLUGIN_PATH", str(Path("plugins").resolve()))
    assert outcomes(check("faulty", "--op", "relu", fault="value")) == {"relu": "wrong value"}
    assert outcomes(check("--device", "bare")) == {"transfers": "passed"}


def test_progress_shows_on_a_terminal(command, faulty):
    ours, theirs = pty.openpty()
    command.attempt("check", faulty, "--op", "square", stderr=theirs)
    os.close(theirs)
    assert b"[1/1] faulty: square on cpu, sample/" in os.read(ours, 4096)
    os.close(ours)

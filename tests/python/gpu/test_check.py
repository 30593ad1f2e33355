"""Every built-in op runs on the GPU plugins' own kernels, and passes `opdock check` there."""

import json
import os
import subprocess
from concurrent.futures import ThreadPoolExecutor

import opdock
from opcases import Op, op_names
from opcases.schema import Flag
from opdock import _core

BUILT_IN = [name for name in op_names() if "::" not in name]


def check(plugin, device, *words):
    """The result for each op."""
    command = ["opdock", "check", plugin, "--device", device, "--timeout", "120", "--json", *words]
    done = subprocess.run(command, env=os.environ | {"OPDOCK_STRICT": "1"}, capture_output=True, text=True, check=False)
    assert done.returncode in (0, 1), done.stderr
    return json.loads(done.stdout)["results"]


def failures(results):
    return "\n".join(json.dumps(result, indent=2) for result in results if result["status"] == "failed")


def test_no_op_needs_the_cpu(gpu):
    missing = [
        (form["name"], dtype)
        for op in _core.list_functions().values()
        for form in _core.list_forms(op)
        for dtype in form["dtypes"]
        if form["name"] in BUILT_IN and opdock.explain(form["name"], gpu, dtype)[0].route == "fallback"
    ]
    assert not missing


def test_every_op_passes(simulator):
    # The one kernel of the elementwise ops has no use for warps, and a composite has no kernel: one size serves those.
    runs = [("sim:0", name) for name in ["transfers", *BUILT_IN]]
    runs += [("sim:1", name) for name in BUILT_IN if not Op(name).flags & (Flag.ELEMENTWISE | Flag.COMPOSITE)]
    with ThreadPoolExecutor(len(os.sched_getaffinity(0))) as pool:
        reports = pool.map(lambda run: check(simulator, run[0], "--op", run[1]), runs)
    # A view, or a composite that runs no kernel, has nothing to check and no result under its name.
    results = [result for report in reports for result in report if result["op"]]
    assert not (failed := failures(results)), failed
    passed = {result["op"] for result in results if result["status"] == "passed"}
    assert passed >= {name for name in BUILT_IN if Flag.COMPOSITE not in Op(name).flags}


def test_an_outside_pack_passes(simulator):
    results = check(simulator.with_name("libopdock_visitor.so"), "sim:0", "--plugin", simulator)
    assert {(result["op"], result["status"]) for result in results} == {
        ("visitor::wrap", "passed"),
        ("visitor::swish", "passed"),
    }, failures(results)

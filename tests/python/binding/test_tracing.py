import json
import os
import subprocess
import sys
import textwrap
import threading

import pytest

import opdock


def events_in(path):
    """In the order of their beginnings, each with the name of the one around it as `within`."""
    events = sorted((e for e in json.loads(path.read_bytes())["traceEvents"] if e["ph"] == "X"), key=lambda e: e["ts"])
    stacks = {}
    for event in events:
        stack = stacks.setdefault(event["tid"], [])
        while stack and stack[-1]["ts"] + stack[-1]["dur"] <= event["ts"]:
            stack.pop()
        assert not stack or event["ts"] + event["dur"] <= stack[-1]["ts"] + stack[-1]["dur"]
        event["within"] = stack[-1]["name"] if stack else None
        stack.append(event)
    return events


def outermost(events):
    return [event["name"] for event in events if event["within"] is None]


def only(events, name):
    (event,) = [event for event in events if event["name"] == name]
    return event


@pytest.fixture
def path(tmp_path):
    return tmp_path / "trace.json"


def test_a_call_shows_with_its_shapes_and_kernel(path):
    x = opdock.ones(2, 3)
    turned = x.T
    with opdock.Trace(path) as trace:
        x + x
        opdock.add(turned, 2, alpha=3)
    x + x
    kernel = opdock.explain("add")[0]
    served = {"device": "cpu", "dtype": "float32", "route": "kernel", "plugin": "cpu", "variant": kernel.variant}
    plain, strided = (event["args"] for event in events_in(path))
    assert plain == {**served, "arguments": "input=float32[2, 3], other=float32[2, 3]", "results": "float32[2, 3]"}
    assert strided["arguments"] == "input=float32[3, 2] strides [1, 3], other=2, alpha=3"
    (row,) = trace.rows()
    assert (row.kind, row.op, row.events, row.variant) == ("call", "add", 2, kernel.variant)
    assert row.seconds == row.self_seconds == pytest.approx(sum(event["dur"] for event in events_in(path)) / 1e6)
    assert str(trace) == trace.summary()
    assert str(trace).splitlines()[-1].split()[3:] == ["2", "add", "cpu", "float32", f"cpu/{kernel.variant}"]


def test_nested_calls_and_staging_copies_are_not_self_time(path):
    x = opdock.ones(8, 8)
    with opdock.Trace(path) as trace:
        x.clone()
        opdock.matmul(x, x, out=x)
    events = events_in(path)
    assert only(events, "clone")["args"]["route"] == "composite"
    assert "copy_" in [event["name"] for event in events if event["within"] == "clone"]
    assert all(event["within"] != "copy_" for event in events), "a copy that was asked for is no staging"
    staging = only(events, "copy")
    assert (staging["within"], staging["args"]["op"], staging["args"]["bytes"]) == ("matmul", "matmul", 8 * 8 * 4)
    (row,) = [row for row in trace.rows() if row.name == "matmul"]
    assert 0 < row.self_seconds <= row.seconds - staging["dur"] / 1e6


def test_what_the_binding_answers_itself_shows_too(path):
    x, one, key = opdock.ones(4), opdock.ones(()), opdock.tensor([0, 2])
    with opdock.Trace(path):
        assert one.item() == float(one) == 1
        assert x.to("cpu") is x
        x[key] = x[key]
        x[0] = 2
        x.gather(0, key)
    assert outermost(events_in(path)) == ["item", "item", "to.device", "index", "index_put_", "copy_", "gather"]


def test_a_failed_call_shows_with_its_error_whatever_that_says(path):
    x = opdock.ones(2)
    with pytest.raises(ValueError, match="approximate"), opdock.Trace(path) as trace:
        opdock.gelu(x, '"}\\\n\x01é' + "é" * 400)
    assert "got '\"}\\\n\x01é" in only(events_in(path), "gelu")["args"]["error"]
    assert trace.rows()[0].failed == 1


def test_each_thread_has_its_own_track(path):
    x = opdock.ones(2)
    with opdock.Trace(path):
        thread = threading.Thread(target=x.neg)
        thread.start()
        thread.join()
        x.exp()
    tracks = {event["name"]: event["tid"] for event in events_in(path)}
    assert tracks == {"neg": thread.native_id, "exp": threading.get_native_id()}


def test_a_full_timeline_says_so_and_the_totals_stay_whole(path):
    x = opdock.ones(2)
    with opdock.Trace(path, max_events=3) as trace, opdock.Trace() as other:
        for _ in range(10):
            x.neg()
    assert len(events_in(path)) == 3
    assert "7 later events were dropped" in path.read_text()
    assert (trace.dropped_events, trace.rows()[0].events) == (7, 10)
    assert "the other 7" in str(trace)
    assert (other.dropped_events, other.rows()[0].events) == (0, 10)


def test_bad_requests_are_refused_and_lose_nothing(tmp_path, path):
    with pytest.raises(OSError, match=r"cannot write the trace to .*absent.*No such file"):
        opdock.Trace(tmp_path / "absent" / "trace.json")
    with pytest.raises(ValueError, match="cannot be negative"):
        opdock.Trace(max_events=-1)
    x = opdock.ones(2)
    trace = opdock.Trace(path)
    x.neg()
    path.mkdir()
    with pytest.raises(OSError, match="no regular file"):
        trace.stop()
    trace.save(tmp_path / "second.json")
    assert outermost(events_in(tmp_path / "second.json")) == ["neg"]
    with pytest.raises(ValueError, match="has been stopped"), trace:
        pass


@pytest.mark.parametrize("fuse", [False, True])
def test_a_replay_shows_its_steps_and_a_capture_shows_no_calls(path, fuse):
    x = opdock.ones(64, 64)
    with opdock.Trace(path):
        plan = opdock.capture(lambda x: (x + x).exp().neg().sum(0), x, fuse=fuse)
        result = plan(x)
    assert result.tolist() == plan(x).tolist()
    capture, replay, *steps = events_in(path)
    assert (capture["name"], replay["name"], len(steps)) == ("capture", "replay", plan.info.steps)
    assert {(step["cat"], step["within"]) for step in steps} == {("step", "replay")}
    assert all(op in " ".join(step["name"] for step in steps) for op in ("add", "exp", "neg", "sum"))
    last = steps[-1]["args"]
    assert (last["plugin"], last["reads"], last["writes"]) == ("cpu", "float32[64, 64]", "float32[64]")


def test_a_device_shows_its_transfers_fallbacks_declines_and_waits(run_python, examples_folder, path):
    summary = run_python(
        """
        import sys, warnings, opdock
        warnings.simplefilter("ignore")
        opdock.discover_plugins(sys.argv[1])
        host, vector = opdock.ones(4, 4), opdock.ones(4, device="npu")
        with opdock.Trace(sys.argv[2]) as trace:
            x = host.to("npu")
            x.square()
            x @ vector
            opdock.synchronize("npu")
        print(trace)
        """,
        examples_folder,
        path,
    )
    events = events_in(path)
    upload = next(event for event in events if event["cat"] == "transfer")
    assert (upload["name"], upload["within"], upload["args"]["bytes"]) == ("transfer cpu to npu:0", "copy_", 64)
    assert only(events, "square")["args"]["route"] == "decomposed"
    assert any(event["within"] == "square" and event["args"].get("plugin") == "npu" for event in events)
    on_device, on_cpu = (event for event in events if event["name"] == "matmul")
    assert on_device["args"]["route"] == "fallback"
    assert on_device["args"]["declined"].startswith("npu")
    assert (on_cpu["within"], on_cpu["args"]["device"], on_cpu["args"]["route"]) == ("fallback", "cpu", "kernel")
    assert sum(event["args"]["bytes"] for event in events if event["name"] == "transfer npu:0 to cpu") == 64 + 16
    assert outermost(events)[-1] == "wait"
    assert summary.split("Fallbacks")[1].splitlines()[2].split()[1:] == ["1", "matmul", "npu:0", "float32"]


def run_traced(folder, program="", **variables):
    """Returns what it wrote to standard error."""
    command = [sys.executable, "-c", "import os, opdock\nx = opdock.ones(2)\nx.neg()\n" + textwrap.dedent(program)]
    ended = subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True, text=True, check=True)
    return ended.stderr


def test_the_environment_traces_a_whole_process_and_a_forked_child_apart(tmp_path, path):
    program = """
        os.chdir("/")
        if os.fork() == 0:
            x.exp()
        else:
            os.wait()
    """
    assert run_traced(tmp_path, program, OPDOCK_TRACE="trace.json", PYTHONWARNINGS="ignore") == ""
    assert outermost(events_in(path)) == ["ones", "neg"]
    assert " neg " in (tmp_path / "trace.summary.txt").read_text()
    (of_child,) = tmp_path.glob("trace.*.json")
    (event,) = events_in(of_child)
    assert (event["name"], of_child.name) == ("exp", f"trace.{event['pid']}.json")
    assert event["tid"] == event["pid"]


def test_ranks_and_processes_get_files_of_their_own(tmp_path):
    run_traced(tmp_path, OPDOCK_TRACE="%p.json", OMPI_COMM_WORLD_RANK="3", OPDOCK_TRACE_EVENTS="1")
    (written,) = tmp_path.glob("*.json")
    (event,) = events_in(written)
    assert written.name == f"{event['pid']}.rank3.json"
    assert ", rank 3" in written.read_text()


def test_the_environment_can_ask_for_the_summary_alone(tmp_path):
    assert " neg " in run_traced(tmp_path, OPDOCK_TRACE="1")
    assert not list(tmp_path.iterdir())


def test_a_bad_path_in_the_environment_does_not_lose_the_run(tmp_path):
    said = run_traced(tmp_path, OPDOCK_TRACE="absent/trace.json", TMPDIR=str(tmp_path))
    (spare,) = tmp_path.glob("*.json")
    assert "No such file" in said
    assert str(spare) in said
    assert outermost(events_in(spare)) == ["ones", "neg"]
    assert " neg " in run_traced(tmp_path, OPDOCK_TRACE="absent/trace.json", TMPDIR=str(tmp_path / "absent"))

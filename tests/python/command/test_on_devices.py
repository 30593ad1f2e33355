"""`opdock ops`, `check` and `bench` on a device."""


def test_ops_shows_how_the_device_serves_each_op(command, npu):
    support = {op["name"]: op["support"] for op in command.json("ops", "--plugin", npu, "--device", "npu")}
    assert support["exp"] == {
        "widened": ["float16", "bfloat16"],
        "native": ["float32"],
        "fallback": ["float64", "complex64", "complex128"],
    }
    assert support["softmax"] == {"decomposed": ["float16", "bfloat16", "float32"], "fallback": ["float64"]}
    assert list(support["tan"]) == ["fallback"]
    assert list(support["reshape"]) == ["composite"]


def test_the_primitives_alone_serve_every_op_rightly(command, build):
    plugin = build / "tests" / "plugins" / "libopdock_primitives.so"
    ops = command.json("ops", "--plugin", plugin, "--device", "primitives")
    assert [op["name"] for op in ops if "fallback" in op["support"]] == []
    assert all(("native" in op["support"]) == op["primitive"] for op in ops)

    done = command.attempt("check", plugin)
    assert done.returncode == 0, "\n".join(line for line in done.stdout.splitlines() if not line.startswith("passed"))
    judged = {line.split()[2] for line in done.stdout.splitlines() if line.startswith("passed")}
    assert judged >= {op["name"] for op in ops if "composite" not in op["support"] and not op["collective"]}
    assert judged >= {"clone", "allclose", "all_reduce", "all_gather", "reduce_scatter", "broadcast", "all_to_all"}


def test_bench_times_each_kernel_of_a_device_beside_the_cpus(command, npu):
    rows = command.json("bench", "--plugin", npu, "--device", "npu", "--elements", 64)
    assert {row["op"] for row in rows} == {
        *("add", "sub", "mul", "div", "maximum", "exp", "sqrt", "erfc", "fmod", "le", "where"),
        *("sum", "amax", "argmax", "matmul", "copy_", "embedding", "arange"),
    }
    assert {row["dtype"] for row in rows if row["op"] == "fmod"} == {"int32"}
    (exp,) = (row for row in rows if row["op"] == "exp")
    assert (exp["device"], exp["dtype"], exp["arguments"]) == ("npu:0", "float32", "[8, 8]")
    assert exp["speedup"] == exp["cpu_seconds"] / exp["seconds"]


def test_bench_does_not_time_a_declined_call_as_the_kernels(command, faulty, monkeypatch):
    monkeypatch.setenv("FAULT", "declines")
    (row,) = command.json("bench", faulty, "--op", "relu", "--elements", 16)
    assert (row["seconds"], row["speedup"]) == (None, None)
    assert row["cpu_seconds"] > 0
    assert "declined" in command("bench", faulty, "--op", "relu", "--elements", 16)


def test_bench_refuses_to_time_nothing(command, faulty):
    assert "nothing to time" in command.refusal("bench", faulty, "--device", "bare")

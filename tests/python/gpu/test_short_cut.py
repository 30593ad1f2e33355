"""Plain elementwise calls go straight to their kernel. `opdock check` never takes that way, since it observes calls."""

import pytest

import opdock

CALLS = [
    "a + b",
    "a.add(b, alpha=3)",
    "a * 0.1",
    "a * 100000",
    "a + True",
    "2 - a",
    "a / b",
    "a == 0.1",
    "a < 300",
    "a.clamp(2, 4)",
    "a.clamp(max=2)",
    "opdock.where(a > 2, a, 0.5)",
    "a + b[0]",
    "a + opdock.tensor(0.1, opdock.float64)",
    "a.mul_(b)",
    "opdock.sub(a, 7, out=b)",
    "opdock.add(a[:-1], b[:-1], out=a[1:])",
    "opdock.lt(a, b, out=a)",
    "a[:0] + b[:0]",
]


@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "bfloat16", "int64", "uint8"])
def test_they_give_what_the_cpu_gives(gpu, dtype):
    def outcome(call, device):
        a, b = (opdock.tensor(values).to(device, dtype) for values in ([0.1, 1.7, 3.3, 9.9], [5.0, 3.0, 2.0, 1.0]))
        result = eval(call, {"opdock": opdock, "a": a, "b": b})
        return result.dtype, result.tolist(), a.tolist(), b.tolist()

    for call in CALLS * 2:  # An op's first call works out its routes, and goes the long way.
        assert outcome(call, gpu) == outcome(call, "cpu"), call


@pytest.mark.parametrize("call", ["x * 0.1", "x.T * 0.1", "x * opdock.tensor(0.1)", "x.clone().fill_(2)"])
def test_a_number_takes_no_memory_on_the_device_and_widens_nothing(gpu, call):
    x = opdock.ones(4, 4, dtype=opdock.float16, device=gpu)
    opdock.set_cache_limit(0, gpu)
    before = opdock.memory_info(gpu).allocations
    eval(call, {"opdock": opdock, "x": x})
    allocated = opdock.memory_info(gpu).allocations - before
    opdock.set_cache_limit(2**30, gpu)
    assert allocated == 1

"""Python's threads: first calls, loads and unloads, freeing, and the end of the interpreter."""

import gc
import threading
import weakref
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest

import opdock

BUILD = Path(opdock.__file__).parents[2]


def test_eight_threads_make_their_first_calls_at_once(run_python):
    program = """
        import threading, opdock
        from concurrent.futures import ThreadPoolExecutor
        start = threading.Barrier(8)

        def first_calls(number):
            start.wait()
            import numpy
            x = opdock.from_dlpack(numpy.full((1, 16, 32, 32), number, "f4"))
            plan = opdock.capture(lambda x: opdock.conv2d(x, opdock.ones(16, 16, 1, 1)).relu().sort().values, x)
            return int(plan(x).max().item())

        print(*ThreadPoolExecutor(8).map(first_calls, range(8)))
    """
    assert run_python(program) == "0 16 32 48 64 80 96 112"


def test_calls_and_replays_go_on_during_ten_thousand_loads(run_python):
    program = """
        import sys, threading, opdock
        from concurrent.futures import ThreadPoolExecutor
        sys.setswitchinterval(1e-5)
        opdock.load_plugin(sys.argv[1])
        swish, x = opdock.ops.lab.swish, opdock.ones(1 << 16)
        plan = opdock.capture(lambda x: swish(x, 0.0) * 2, x)
        done = threading.Event()

        def use():
            while not done.is_set():
                assert plan(x)[-1].item() == 1
                try:
                    assert swish(x, 0.0)[-1].item() == 0.5
                except RuntimeError as error:
                    assert "was unloaded" in str(error)

        users = [ThreadPoolExecutor().submit(use) for _ in range(2)]
        for _ in range(10_000):
            opdock.unload_plugin("lab")
            opdock.load_plugin(sys.argv[1])
        done.set()
        print([user.result() for user in users])
    """
    assert run_python(program, BUILD / "tests/plugins/libopdock_lab.so") == "[None, None]"


def test_another_thread_frees_an_array_and_the_plan_that_held_it():
    def make():
        array = np.ones(4, "f4")
        closed_over = opdock.from_dlpack(array)
        return weakref.ref(array), [opdock.capture(lambda x: x + closed_over, opdock.ones(4))]

    with ThreadPoolExecutor(1) as pool:
        array, plans = pool.submit(make).result()
    gc.collect()
    assert plans[0](opdock.ones(4)).tolist() == [2] * 4
    assert array() is not None
    freeing = threading.Thread(target=plans.clear)
    freeing.start()
    freeing.join()
    assert array() is None


def test_the_interpreter_ends_with_things_of_unloaded_plugins_alive(run_python):
    program = """
        import builtins, sys, numpy, opdock
        for path in sys.argv[1:]:
            opdock.load_plugin(path)
        x = opdock.from_dlpack(numpy.ones(3, "f4"))
        on_npu = x.to("npu")
        plans = [opdock.capture(lambda y: opdock.ops.lab.swish(x + y), x), opdock.capture(lambda y: y * y, on_npu)]
        builtins.kept = [plans, plans[1](on_npu), opdock.Trace(), opdock.Stream("npu")]
        opdock.unload_plugin("lab"), opdock.unload_plugin("npu")
    """
    assert run_python(program, BUILD / "tests/plugins/libopdock_lab.so", BUILD / "examples/libopdock_npu.so") == ""


# In each a daemon thread is inside the library as the interpreter ends. `nap` gives up the GIL there, in Python code.
BUSY = {
    "replay": "plan(image)",
    "new_primitives": "opdock.conv2d(opdock.ones(1, 32, 16, random.randrange(16, 999)).to(half), weight.to(half))",
    "capture": "opdock.capture(convolve, image, constants=weight)",
    "captured_function": "opdock.capture(lambda x: nap() or x, image)",
    "argument": "opdock.ones([Slow()])",
    "producer": "opdock.from_dlpack(Slow())",
    "deleter": "opdock.from_dlpack(SlowToFree(4))",
    "warning": "setattr(warnings, 'showwarning', nap) or opdock.discover_plugins(sys.executable)",
    "path": "opdock.load_plugin(Slow())",
}


@pytest.mark.parametrize("busy", BUSY)
def test_the_interpreter_ends_while_a_daemon_thread_is_inside(run_python, busy):
    program = f"""
        import builtins, random, sys, threading, time, warnings, opdock
        weight, image, half = opdock.ones(32, 32, 3, 3), opdock.ones(1, 32, 64, 64), opdock.bfloat16
        convolve = lambda x: opdock.conv2d(x, weight)
        plan = opdock.capture(convolve, image, constants=weight)
        started = threading.Event()

        def nap(*args, **kwargs):
            while True:
                started.set()
                time.sleep(0.001)

        class Slow:
            __index__ = __dlpack__ = __dlpack_device__ = __fspath__ = nap

        class SlowToFree(bytearray):
            __del__ = nap

        class Linger:
            def __del__(self, sleep=time.sleep):
                sleep(0.02)

        def keep_busy():
            while True:
                {BUSY[busy]}
                started.set()

        builtins.linger = Linger()
        threading.Thread(target=keep_busy, daemon=True).start()
        assert started.wait(60)
    """
    assert run_python(program) == ""

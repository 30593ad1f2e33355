"""Threads, forks, the order of imports and the end of the interpreter."""

from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch

import opdock


def test_importing_brings_in_no_heavy_library(run_python):
    program = """
        import sys, opdock
        assert (opdock.ones(2) + 1).tolist() == [2, 2]
        print({"numpy", "torch", "inspect"} & set(sys.modules), "dnnl" in open("/proc/self/maps").read())
    """
    assert run_python(program) == "set() False"


@pytest.mark.parametrize(("first", "second"), [("torch", "opdock"), ("opdock", "torch")])
def test_torch_may_come_before_or_after(run_python, first, second):
    program = f"""
        import re, {first}
        assert ({first}.ones(512, 512) @ {first}.ones(512, 512)).sum().item() == 512**3
        import {second}
        ours, theirs = opdock.ones(512, 512, dtype=torch.float32), torch.ones(512, 512)
        for _ in range(3):
            assert (ours @ theirs).sum().item() == (theirs @ theirs).sum().item() == 512**3
        print(len(set(re.findall(r"/\\S*/lib[gi]?omp[^/\\s]*", open("/proc/self/maps").read()))))
    """
    assert run_python(program) == "1", "one OpenMP runtime should serve both"


def test_thread_counts_are_independent_of_torchs():
    ours, theirs = opdock.get_num_threads(), torch.get_num_threads()
    try:
        opdock.set_num_threads(theirs + 1)
        opdock.ones(512, 512) @ opdock.ones(512, 512)
        assert torch.get_num_threads() == theirs
        torch.set_num_threads(1)
        assert opdock.get_num_threads() == theirs + 1
    finally:
        opdock.set_num_threads(ours)
        torch.set_num_threads(theirs)
    with pytest.raises(ValueError, match="thread count"):
        opdock.set_num_threads(0)


def test_torchs_thread_count_is_not_our_default(run_python):
    default = run_python("import opdock; print(opdock.get_num_threads())")
    program = f"import torch, opdock; torch.set_num_threads({default} + 1); print(opdock.get_num_threads())"
    assert run_python(program) == default


def test_threads_share_tensors_and_keep_their_own_errors():
    shared = np.ones(1 << 17, "f4")

    def work(number):
        for _ in range(10):
            assert opdock.mul(shared, number).sum().item() == number * shared.size
            with pytest.raises(ValueError, match=f"against {number}"):
                opdock.add(shared, opdock.ones(number))
        return opdock.from_dlpack(np.full(2, number))

    with ThreadPoolExecutor(4) as pool:
        assert [made[0].item() for made in pool.map(work, range(2, 10))] == list(range(2, 10))


def test_a_forked_child_keeps_working(run_python):
    program = """
        import os, signal, threading, warnings, opdock
        warnings.simplefilter("ignore", DeprecationWarning)
        opdock.set_num_threads(2)
        x = opdock.ones(512, 512)

        def works():
            return (x @ x + x).sum().item() == 513 * 512**2 and bool(opdock.plugins())

        def keep_busy():
            while not done:
                x + x, opdock.plugins()

        assert works()
        done = False
        busy = threading.Thread(target=keep_busy)
        busy.start()
        statuses = []
        for _ in range(5):
            if os.fork() == 0:
                signal.alarm(30)
                os._exit(0 if works() else 1)
            statuses.append(os.wait()[1])
        done = True
        busy.join()
        print(statuses, works())
    """
    assert run_python(program) == "[0, 0, 0, 0, 0] True"


def test_the_interpreter_ends_with_tensors_alive(run_python):
    program = """
        import atexit, builtins, numpy, opdock, torch
        x = opdock.ones(1 << 20)
        ours = [opdock.from_dlpack(each) for each in (numpy.ones(3), torch.ones(3), bytearray(3))]
        builtins.kept = [x.numpy(), torch.from_dlpack(ours[0]), ours[1].numpy(), x.__dlpack__(), ours]
        ours.append(ours)

        class Late:
            def __del__(self, x=x):
                x + x

        late = Late()
        atexit.register(lambda: print(x.sum().item()))
    """
    assert run_python(program) == "1048576.0"


def test_the_interpreter_ends_while_daemon_threads_compute(run_python):
    program = """
        import threading, numpy, opdock
        started = threading.Barrier(3)

        def compute():
            array = numpy.ones(1 << 20, "f4")
            opdock.exp(array)
            started.wait()
            while True:
                opdock.exp(array)

        for _ in range(2):
            threading.Thread(target=compute, daemon=True).start()
        started.wait()
    """
    for _ in range(3):
        assert run_python(program) == ""

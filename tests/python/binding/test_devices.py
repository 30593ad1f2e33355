"""On the simulated accelerator, whose memory faults if the host reads it. Each test has an interpreter of its own."""

import textwrap

import pytest

LOAD = """
import copy, pickle, sys, threading, time, warnings
import opdock
warnings.filterwarnings("ignore", ".*CPU")
opdock.discover_plugins(sys.argv[1])

def refusal(kind, call, *arguments, **keywords):
    try:
        call(*arguments, **keywords)
    except kind as error:
        return str(error)
    raise AssertionError(f"{call} did not raise {kind}")

x = opdock.tensor([[1.0, 2.0], [3.0, 4.0]], device="npu")
"""


@pytest.fixture
def on_npu(run_python, examples_folder, monkeypatch):
    monkeypatch.setenv("NPU_DELAY_US", "200")
    return lambda program: run_python(LOAD + textwrap.dedent(program), examples_folder)


def test_tensors_move_and_are_read_through_copies(on_npu):
    on_npu("""
        assert opdock.devices() == ["npu:0", "npu:1"]
        assert (x.device.type, x.device.index) == ("npu", 0) and x.to(x.device) is x.to("npu") is x
        assert repr(x.T) == "tensor([[1., 3.],\\n        [2., 4.]], device='npu:0')"
        assert (x @ x + 1)[::-1].tolist() == [[16, 23], [8, 11]]
        assert (x[1, 0].item(), opdock.item(x[0, 1]), float(x.sum()), f"{x[0, 0]:.1f}") == (3, 2, 10, "1.0")
        assert complex(x[0, 0]) == 1 and x[0, 0] and [row.tolist() for row in x] == [[1, 2], [3, 4]]
        assert opdock.ones(opdock.tensor(2, device="npu"), 3).shape == (2, 3)
        moved = x.to("npu:1", opdock.bfloat16)
        assert (moved.device, moved.dtype, moved.tolist()) == ("npu:1", opdock.bfloat16, x.tolist())
        assert x.to("cpu").device == x.to(device="cpu").device == opdock.tensor(x, device="cpu").device == "cpu"
        for twin in (copy.copy(x), pickle.loads(pickle.dumps(x)), opdock.tensor(x), opdock.tensor([*x], device="npu")):
            assert twin.device == x.device and twin.tolist() == x.tolist() and twin.data_ptr() != x.data_ptr()
        x[0, 0] = 9
        x[1] = [7, 8]
        assert x.tolist() == [[9, 2], [7, 8]]
        assert "no index 2" in refusal(RuntimeError, x.to, "npu:2")
    """)


def test_device_memory_is_never_handed_to_a_consumer_on_the_host(on_npu):
    on_npu("""
        import numpy as np, torch
        for read in (x.numpy, lambda: np.asarray(x), lambda: np.exp(x), lambda: np.ones(2).__iadd__(x[0])):
            assert ".to('cpu')" in refusal(TypeError, read)
        refusal(TypeError, memoryview, x)
        refusal((RuntimeError, BufferError), np.from_dlpack, x)
        refusal(Exception, torch.from_dlpack, x)
        refusal(BufferError, np.from_dlpack, x, device="cpu", copy=False)
        assert np.from_dlpack(x.T, device="cpu").tolist() == [[1, 3], [2, 4]]
        assert (np.float32(2) * x).device == "npu:0"
    """)


def test_dlpack_shares_finished_memory_on_the_device(on_npu):
    on_npu("""
        class Foreign:
            def __init__(self, tensor): self.tensor = tensor
            def __dlpack__(self, **options): return self.tensor.__dlpack__(stream=7, **options)

        y = x.to("npu:1") * 2
        assert y.__dlpack_device__() == (12, 1)
        shared = opdock.from_dlpack(Foreign(y))
        assert (shared.device, shared.data_ptr(), shared.tolist()) == (y.device, y.data_ptr(), [[2, 4], [6, 8]])
        assert opdock.neg(Foreign(y)).tolist() == [[-2, -4], [-6, -8]]
        apart = opdock.from_dlpack(y.__dlpack__(copy=True))
        assert apart.device == y.device and apart.data_ptr() != y.data_ptr()
        refusal(BufferError, y.__dlpack__, dl_device=(12, 0))
        y.__dlpack__()
        del y, shared, apart
        assert opdock.memory_info("npu:1").used_bytes == 0
    """)


def test_a_stream_takes_its_threads_work_until_the_block_ends(on_npu):
    # Freed memory is reused only on the stream that wrote it, which shows where a call went.
    on_npu("""
        def address_of_a_result():
            return (x * x).data_ptr()

        outer, inner = opdock.Stream("npu"), opdock.Stream(x.device)
        on_default = address_of_a_result()
        with outer as entered:
            assert entered is outer and outer.device == "npu:0"
            on_outer = address_of_a_result()
            try:
                with inner, outer, inner:
                    on_inner = address_of_a_result()
                    raise KeyError
            except KeyError:
                assert address_of_a_result() == on_outer
            elsewhere = []
            thread = threading.Thread(target=lambda: elsewhere.append(address_of_a_result()))
            thread.start(), thread.join()
            y = x * x
        assert len({on_default, on_outer, on_inner}) == 3
        assert elsewhere == [on_default] == [address_of_a_result()]
        assert (y + x).tolist() == [[2, 6], [12, 20]]

        for _ in range(100):  # More than a device may have at once.
            opdock.Stream("npu").synchronize()
        assert "has not entered" in refusal(ValueError, outer.__exit__, None, None, None)
        assert "cpu has no streams" in refusal(RuntimeError, opdock.Stream, "cpu")
    """)


def test_an_error_in_queued_work_comes_from_the_next_wait(on_npu):
    on_npu("""
        zeros = opdock.tensor([0, 0], opdock.int32, "npu")
        opdock.fmod(zeros, zeros)
        assert "division by zero" in refusal(ValueError, opdock.synchronize, "npu")
        opdock.synchronize("npu"), opdock.synchronize("cpu")
        assert (x + x).tolist() == [[2, 4], [6, 8]]
    """)


def test_a_fallback_writes_back_every_list_of_tensors(on_npu):
    on_npu("""
        def after_step(device):
            memory = opdock.rand([40], dtype=opdock.float64, generator=(1, 1)).to(device)
            params, *moments = [[memory[k:20:4], memory[39 - k : 19 : -4], memory[:0]] for k in range(4)]
            opdock.adamw_step_(params, [params[1], params[0], params[2]], *moments, step=2, amsgrad=True)
            return memory.tolist()

        assert after_step("npu") == after_step("cpu")
        assert [row.op for row in opdock.fallbacks()] == ["adamw_step_"]
    """)


def test_fallbacks_are_counted_and_can_be_forbidden(on_npu):
    on_npu("""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            x.sin(), x.sin(), x + x
        assert len(caught) == 1 and "sin" in str(caught[0].message)
        (row,) = opdock.fallbacks(reset=True)
        assert row[:4] == ("sin", "npu", opdock.float32, 2) and row.seconds > 0 and opdock.fallbacks() == []
        assert [each.route for each in opdock.explain("sin", "npu") if each.rank == 0] == ["fallback"]

        opdock.set_fallback("none")
        assert "strict mode" in refusal(RuntimeError, x.sin)
        assert x.T.softmax(0).tolist() and repr(opdock.tensor([1, 2], opdock.float16, "npu")[::-1])
        refusal(RuntimeError, x.to, opdock.int8)
        opdock.set_fallback("copies")
        assert x.to(opdock.int8).tolist() == [[1, 2], [3, 4]] and refusal(RuntimeError, x.sin)
        assert "'any', 'copies' or 'none'" in refusal(ValueError, opdock.set_fallback, "strict")
    """)


def test_freed_memory_is_cached_up_to_a_limit(on_npu):
    on_npu("""
        before = opdock.memory_info("npu")
        opdock.empty(1024, device="npu"), opdock.synchronize("npu")
        assert opdock.memory_info("npu") == (before.used_bytes, before.cached_bytes + 4096, before.allocations + 1)
        opdock.set_cache_limit(0, "npu")
        assert opdock.memory_info("npu").cached_bytes == 0
    """)


def test_other_threads_run_while_one_waits_for_the_device(on_npu):
    # With no switching by time, the other thread can count only when a call gives up the GIL.
    on_npu("""
        sys.setswitchinterval(1000)
        count = 0

        def keep_counting():
            global count
            while True:
                count += 1
                time.sleep(1e-4)

        threading.Thread(target=keep_counting, daemon=True).start()
        opdock.set_cache_limit(0, "npu")
        stream, host = opdock.Stream("npu"), opdock.empty(2)
        waits = {
            "synchronize": lambda: opdock.synchronize("npu"), "stream": stream.synchronize,
            "item": lambda: kept[0].item(), "tolist": lambda: kept[0].tolist(), "repr": lambda: repr(kept[0]),
            "to": lambda: kept[0].to("cpu"), "fallback": lambda: kept[0].sin_(), "dlpack": lambda: kept[0].__dlpack__(),
            "assignment": lambda: host.__setitem__(0, kept[0]), "free": lambda: kept.clear(),
        }
        for name, wait in waits.items():
            for attempt in range(50):  # A busy machine may not run the other thread in time.
                with stream:
                    kept = [x.sum()]
                    for _ in range(20):
                        kept[0].mul_(kept[0])
                    before = count
                    wait()
                    if count > before:
                        break
            else:
                raise AssertionError(f"{name} kept the GIL")
    """)


def test_tensors_outlive_their_plugin(on_npu):
    on_npu("""
        stream = opdock.Stream("npu")
        opdock.unload_plugin("npu")
        assert opdock.devices() == [] and (x + x).tolist() == [[2, 4], [6, 8]]
        assert "there is no device 'npu'" in refusal(RuntimeError, opdock.ones, 1, device="npu")
    """)

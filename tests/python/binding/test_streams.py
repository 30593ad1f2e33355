"""Events, other libraries' streams and DLPack's stream protocol, on the simulated accelerator.

It stands in for a GPU by taking that DLPack type. Its queues serve either chip, so a stream of npu:1 is, for npu:0, one
that only another library knows.
"""

import textwrap

import pytest

CUDA, ROCM = 2, 10

LOAD = """
import os, sys
import opdock, pytest
opdock.discover_plugins(sys.argv[1])

x = opdock.tensor([1.0, 2.0], device="npu")
opdock.synchronize("npu")

def slowly(compute):
    os.environ["NPU_DELAY_US"] = "500000"
    result = compute()
    os.environ["NPU_DELAY_US"] = "0"
    return result
"""


@pytest.fixture
def on_npu(run_python, examples_folder, monkeypatch):
    def run(program, dlpack_type=CUDA):
        monkeypatch.setenv("NPU_DLPACK_TYPE", str(dlpack_type))
        return run_python(LOAD + textwrap.dedent(program), examples_folder)

    return run


def test_an_event_marks_the_work_before_it(on_npu):
    on_npu("""
        side, other = opdock.Stream("npu"), opdock.Stream("npu")
        start = opdock.Event(side, timed=True)
        with side:
            y = slowly(lambda: x + x)
            end = opdock.Event("npu", timed=True)
        end.hold_back(other)
        after = opdock.Event(other)
        opdock.Event("npu").synchronize()
        assert not end.is_done() and not after.is_done()
        after.synchronize()
        assert end.is_done()
        del side
        assert start.seconds_until(end) >= 0.5
        with pytest.raises(ValueError, match="with timing"):
            start.seconds_until(after)
        with pytest.raises(ValueError, match="of one device"):
            start.seconds_until(opdock.Event("npu:1", timed=True))
        with pytest.raises(RuntimeError, match="cpu has no streams"):
            opdock.Event("cpu")
    """)


def test_waiting_for_an_event_passes_on_errors_and_crosses_devices(on_npu):
    on_npu("""
        side, zeros = opdock.Stream("npu"), opdock.tensor([0, 0], opdock.int32, "npu")
        with side:
            slowly(lambda: opdock.fmod(zeros, zeros))
        failed = opdock.Event(side)
        failed.hold_back("npu:1")
        assert failed.is_done()
        failed.hold_back("npu")
        with pytest.raises(ValueError, match="division by zero"):
            x.tolist()
    """)


def test_pinned_memory_is_copied_without_waiting(on_npu):
    on_npu("""
        host = opdock.empty_pinned([2], opdock.float32, "npu").fill_(0)
        slowly(lambda: opdock.copy_async(host, x))
        copied = opdock.Event("npu")
        assert host.device == "cpu" and not copied.is_done()
        copied.synchronize()
        assert host.tolist() == [1, 2]
    """)


def test_devices_of_one_type_copy_to_each_other_in_order(on_npu):
    on_npu("""
        moved = slowly(lambda: x + x).to("npu:1")
        assert moved.tolist() == [2, 4] and x[::-1].to("npu:1").tolist() == [2, 1]
    """)


def test_calls_go_to_another_librarys_stream(on_npu):
    on_npu("""
        theirs = opdock.Stream("npu:1")

        class AsInPyTorch:
            def __init__(self, handle): self.handle = handle
            def __cuda_stream__(self): return (0, self.handle)

        with opdock.Stream("npu", AsInPyTorch(theirs.handle)) as ours:
            y = slowly(lambda: x + x)
            assert ours.handle == theirs.handle and not opdock.Event(theirs).is_done()
            for default in (0, 1, AsInPyTorch(0)):
                with opdock.Stream("npu", default) as stream:
                    assert stream.handle == 0
                    opdock.Event("npu").synchronize()
            assert not opdock.Event("npu").is_done()
        assert y.tolist() == [2, 4]
        del ours
        theirs.synchronize()
        for handle, error in ((2, ValueError), (-5, ValueError), ("0", TypeError), (2**70, TypeError)):
            with pytest.raises(error):
                opdock.Stream("npu", handle)
    """)


@pytest.mark.parametrize(("dlpack_type", "default", "refused"), [(CUDA, 1, (0, -2)), (ROCM, 0, (1, 2, -2))])
def test_an_export_holds_back_the_consumers_stream_and_not_the_host(on_npu, dlpack_type, default, refused):
    program = f"""
        side, foreign = opdock.Stream("npu"), opdock.Stream("npu:1")
        for number, consumer in ((None, "npu"), ({default}, "npu"), (foreign.handle, foreign), (-1, None)):
            with side:
                y = slowly(lambda: x + x)
                written = opdock.Event(side)
                capsule = y.__dlpack__(stream=number)
            reached = opdock.Event(consumer or "npu")
            assert not written.is_done(), number
            reached.synchronize()
            assert written.is_done() == (consumer is not None), number
            del y, capsule
        for number in {refused}:
            with pytest.raises(ValueError, match="stream"):
                x.__dlpack__(stream=number)
        with pytest.raises(TypeError, match="'stream'"):
            x.__dlpack__(stream=side)
    """
    on_npu(program, dlpack_type)


def test_memory_is_not_reused_while_an_unknown_stream_may_use_it(on_npu):
    on_npu("""
        foreign, elsewhere = opdock.Stream("npu:1"), x.to("npu:1")
        capsule = (x + x).__dlpack__(stream=foreign.handle)
        with foreign:
            kept = slowly(lambda: elsewhere + elsewhere)
        used = opdock.Event(foreign)
        del capsule
        assert used.is_done()
    """)


@pytest.mark.parametrize(("dlpack_type", "default"), [(CUDA, 1), (ROCM, 0), (12, None)])
def test_an_import_names_the_current_stream(on_npu, dlpack_type, default):
    program = f"""
        asked = []

        class Producer:
            def __dlpack_device__(self): return x.__dlpack_device__()
            def __dlpack__(self, *, stream=None, **options):
                asked.append(stream)
                return x.__dlpack__(stream=stream, **options)

        class OldProducer(Producer):
            def __dlpack__(self, stream=None): return super().__dlpack__(stream=stream)

        side = opdock.Stream("npu")
        assert opdock.from_dlpack(Producer()).tolist() == [1, 2]
        with side:
            assert opdock.add(OldProducer(), x).tolist() == [2, 4]
        assert asked == [{default}, side.handle if {default is not None} else None]
    """
    on_npu(program, dlpack_type)

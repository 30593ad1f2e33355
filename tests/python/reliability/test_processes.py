"""Workers of `multiprocessing`, and what a host that opens libopdock late needs."""

import re
import subprocess
import textwrap
from pathlib import Path

import pytest

import opdock

BUILD = Path(opdock.__file__).parents[2]

WORKERS = """
    import multiprocessing, sys, threading, warnings
    import opdock
    warnings.simplefilter("ignore", DeprecationWarning)
    opdock.set_num_threads(2)
    weight, image = opdock.ones(32, 32, 3, 3), opdock.ones(1, 32, 34, 34)
    plan = opdock.capture(lambda x: opdock.conv2d(x, weight).relu(), image, constants=weight)

    def work(scale):
        square = opdock.ones(256, 256, dtype=opdock.bfloat16)
        return plan(image * scale).mean() + (square @ square).max() + (opdock.ones(1 << 20) * scale).min()

    def keep_busy():
        while not done.is_set():
            work(1)

    if __name__ == "__main__":
        done = threading.Event()
        work(1)
        threading.Thread(target=keep_busy).start()
        try:
            with multiprocessing.get_context(sys.argv[1]).Pool(2) as pool:
                print(*(int(each.item()) for each in pool.map_async(work, opdock.arange(4).unbind()).get(120)))
        finally:
            done.set()
"""


@pytest.mark.parametrize("method", ["fork", "spawn", "forkserver"])
def test_workers_compute_while_their_parent_does(run_python, tmp_path, method):
    script = tmp_path / "workers.py"
    script.write_text(textwrap.dedent(WORKERS))
    program = "import runpy, sys; del sys.argv[0]; runpy.run_path(sys.argv[0], run_name='__main__')"
    assert run_python(program, script, method) == "256 545 834 1123"


@pytest.mark.parametrize("imports", ["torch, opdock", "opdock, torch"])
def test_a_child_computes_after_pytorch_has_used_threads(run_python, imports):
    program = f"""
        import os, signal, warnings, {imports}
        warnings.simplefilter("ignore", DeprecationWarning)
        for library in ({imports}):
            library.set_num_threads(2)
            library.conv2d(library.ones(1, 32, 64, 64), library.ones(32, 32, 3, 3))
        if os.fork() == 0:
            signal.alarm(60)
            os._exit(opdock.conv2d(opdock.ones(1, 32, 64, 64), opdock.ones(32, 32, 3, 3)).min().item() != 288)
        print(os.wait()[1])
    """
    assert run_python(program) == "0"


def test_thread_local_data_fits_the_room_that_glibc_keeps_for_libraries_opened_late():
    """Some is initial-exec, so all of it comes out of about 1,600 bytes that the whole process shares."""
    segments = subprocess.check_output(["readelf", "-lW", BUILD / "lib/libopdock.so"], text=True)
    assert int(re.search(r"TLS +(?:\S+ +){4}(\S+)", segments)[1], 16) <= 128

"""Every cache can be listed, limited and emptied, and calls with changing shapes leave resident memory flat."""

import os
import subprocess
import sys
import textwrap
from pathlib import Path

import pytest

import opdock

NPU = Path(opdock.__file__).parents[2] / "examples" / "libopdock_npu.so"


def in_fresh_process(code, *arguments):
    command = [sys.executable, "-W", "ignore", "-c", "import opdock, sys\n" + textwrap.dedent(code), *arguments]
    done = subprocess.run(command, capture_output=True, text=True, check=False)
    assert done.returncode == 0, done.stderr
    return done.stdout


def cache(name):
    (found,) = [each for each in opdock.caches() if each.name == name]
    return found


@pytest.fixture(autouse=True)
def limits_restored():
    before = opdock.caches(load=True)
    yield
    for each in before:
        opdock.set_cache_limit(each.limit, each.name)


def use_buffers(_folder):
    [opdock.ones(size << 18) for size in (1, 2, 3)]


def use_pools(_folder):
    [opdock.ones(size) for size in range(1, 5000, 7)]


def use_headers(folder):
    while cache("files.headers").size < min(3, cache("files.headers").limit):
        for name in "abc":  # A header is remembered once its file is older than the clock's tick.
            if not (path := folder / f"{name}.safetensors").exists():
                opdock.save({"x": opdock.ones(2)}, path)
            opdock.load(path)


def use_workspaces(_folder):
    plans = []
    for size in (1 << 12, 1 << 13, 1 << 14):
        x = opdock.ones(size)
        plans.append(opdock.capture(lambda x: x.cumsum(0).cumsum(0).amax(), x))
        assert plans[-1](x).item() == plans[-1](x).item() == size * (size + 1) // 2
    return plans


def use_programs(_folder):
    for size in (26, 27, 28):
        assert opdock.conv2d(opdock.ones(1, 32, size, size), opdock.ones(32, 32, 3, 3))[0, 0, 0, 0].item() == 288


@pytest.mark.parametrize(
    ("name", "use"),
    [
        ("cpu", use_buffers),
        ("cpu.thread_pools", use_pools),
        ("files.headers", use_headers),
        ("plans.workspaces", use_workspaces),
        ("onednn.programs", use_programs),
    ],
)
def test_a_cache_is_emptied_and_keeps_to_its_limit(name, use, tmp_path):
    opdock.empty_cache()
    usual = cache(name).limit
    kept = [use(tmp_path)]
    full = cache(name).size
    assert full > 0
    opdock.empty_cache(name)
    assert (cache(name).size, cache(name).limit) == (0, usual)

    kept.append(use(tmp_path))
    for limit in (full // 2, 0):
        opdock.set_cache_limit(limit, name)
        assert cache(name).size <= limit == cache(name).limit
        kept.append(use(tmp_path))
        assert (limit > 0) <= cache(name).size <= limit


def test_an_idle_plan_gives_up_its_workspace_to_one_that_is_replayed():
    in_fresh_process("""
        kept = lambda: next(each for each in opdock.caches() if each.name == "plans.workspaces")
        assert kept().limit == 4 << 30
        def replayed(size):
            x = opdock.ones(size)
            plan = opdock.capture(lambda x: x.cumsum(0).amax(), x)
            assert plan(x).item() == size
            return plan
        opdock.set_cache_limit(1 << 20, "plans.workspaces")
        idle = replayed(200_000)
        too_large = replayed(300_000)
        assert 800_000 <= kept().size < 900_000
        busy = replayed(100_000)
        assert 400_000 <= kept().size < 500_000
        """)


def test_the_older_functions_reach_the_same_caches():
    in_fresh_process(
        """
        opdock.load_plugin(sys.argv[1])
        listed = lambda: {each.name: each for each in opdock.caches()}
        opdock.ones(1 << 20).to("npu")
        assert listed()["npu:0"].size == opdock.memory_info("npu").cached_bytes > 0
        assert listed()["cpu"].size == opdock.cached_bytes() > 0
        opdock.set_cache_limit(None, opdock.device("npu"))
        assert listed()["npu:0"].limit is None
        opdock.empty_cache()
        assert not any(each.size for each in opdock.caches())
        opdock.unload_plugin("npu")
        assert "npu:0" not in listed()
        """,
        str(NPU),
    )


def test_a_plugin_is_loaded_when_its_cache_is_named_and_no_sooner():
    in_fresh_process("""
        opdock.empty_cache()
        assert not any(each.name.startswith("onednn") for each in opdock.caches())
        opdock.set_cache_limit(5, "onednn.primitives")
        opdock.empty_cache("onednn.primitives")
        assert ("onednn.primitives", "entries", None, 5) in opdock.caches()
        """)


def test_mistakes_are_named():
    with pytest.raises(ValueError, match=r"no cache 'cpu\.pools'; there are .*cpu\.thread_pools"):
        opdock.empty_cache("cpu.pools")
    with pytest.raises(ValueError, match="cannot be negative"):
        opdock.set_cache_limit(-1, "files.headers")
    with pytest.raises(RuntimeError, match="no device 'tpu'"):
        opdock.set_cache_limit(1, "tpu")


def test_a_plugin_that_does_not_fit_in_memory_loads_once_it_does():
    in_fresh_process("""
        import resource
        opdock.set_num_threads(1)
        x = opdock.ones(4, 4)
        mapped = int(open("/proc/self/statm").read().split()[0]) * resource.getpagesize()
        usual = resource.getrlimit(resource.RLIMIT_AS)
        resource.setrlimit(resource.RLIMIT_AS, (mapped + (8 << 20), usual[1]))
        for needs_too_much in (lambda: x @ x, lambda: opdock.ones(1 << 24)):
            try:
                needs_too_much()
                sys.exit("it did not fail")
            except MemoryError:
                assert (x + x).sum().item() == 32
        resource.setrlimit(resource.RLIMIT_AS, usual)
        assert (x @ x).sum().item() == 64
        assert {each.name: each.state for each in opdock.plugins()}["onednn"] == "loaded"
        """)


def test_resident_memory_stays_flat():
    """Set OPDOCK_CALLS for a longer run, and pass -s to see the peak of each third."""
    peaks = in_fresh_process(
        """
        import os, random
        opdock.load_plugin(sys.argv[1])
        for name, limit in {"cpu": 1 << 20, "npu": 1 << 20, "onednn.programs": 16, "onednn.primitives": 16}.items():
            opdock.set_cache_limit(limit, name)
        between = random.Random(11).randint
        half = lambda *shape: opdock.ones(*shape, dtype=opdock.bfloat16)

        def thousand_calls():
            for _ in range(97):
                x = opdock.ones(between(1, 60), between(1, 200))
                turned = (x + 1).relu().T
                (turned[: between(1, len(turned))] * x.sum()).softmax(-1).max(0)
                x @ turned
            for _ in range(3):
                x = opdock.ones(between(1, 60), between(1, 200)).to("npu")
                (x + x).relu().sum(1).cumsum(0).tolist()
            depth = between(128, 256)
            half(between(128, 256), depth) @ half(depth, between(128, 256))
            opdock.conv2d(opdock.ones(1, 32, between(26, 48), between(26, 48)), opdock.ones(between(32, 48), 32, 3, 3))
            opdock.ones(between(20_000, 400_000)).exp().sum()
            with open("/proc/self/statm") as pages:
                return int(pages.read().split()[1]) * os.sysconf("SC_PAGESIZE") / 2**20

        print(*(max(thousand_calls() for _ in range(-(-int(sys.argv[2]) // 3000))) for _ in range(3)))
        """,
        str(NPU),
        os.environ.get("OPDOCK_CALLS", "150000"),
    )
    print(peaks)
    first, _, last = map(float, peaks.split())
    assert last <= first + 4

"""What the tests of plans share."""

import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np

import opdock

BUILD = Path(opdock.__file__).parents[2]
PLUGINS = {
    "npu": BUILD / "examples" / "libopdock_npu.so",
    "fused": BUILD / "examples" / "libopdock_fused.so",
    **{name: BUILD / "tests" / "plugins" / f"libopdock_{name}.so" for name in ("primitives", "acme", "spice")},
}


def numbers(*shape, seed=0, dtype="float32", device="cpu"):
    """Multiples of 1/4 from -4 to 4, whose small sums and products are exact in any order."""
    return opdock.tensor(np.random.default_rng(seed).integers(-16, 17, shape) / 4).to(device, dtype)


def to_numpy(tensor):
    on_cpu = tensor.to("cpu")
    return (on_cpu.to(opdock.float32) if tensor.dtype == opdock.bfloat16 else on_cpu).numpy()


def parts_of(sparse):
    indices = (
        [sparse.indices()] if sparse.layout == opdock.sparse_coo else [sparse.crow_indices(), sparse.col_indices()]
    )
    return [*indices, sparse.values()]


def assert_same(actual, expected, tolerance=0):
    """Tensors, or containers of them, are alike in structure, shape, dtype, device and values."""
    assert type(actual) is type(expected)
    if isinstance(expected, dict):
        assert_same(list(actual.items()), list(expected.items()), tolerance)
    elif isinstance(expected, tuple | list):
        for ours, theirs in zip(actual, expected, strict=True):
            assert_same(ours, theirs, tolerance)
    elif not isinstance(expected, opdock.Tensor):
        assert actual == expected or repr(actual) == repr(expected)
    else:
        form = [(each.shape, each.dtype, each.device, each.layout) for each in (actual, expected)]
        assert form[0] == form[1]
        if expected.is_sparse:
            assert_same(parts_of(actual), parts_of(expected), tolerance)
        elif tolerance:
            np.testing.assert_allclose(to_numpy(actual), to_numpy(expected), rtol=tolerance, atol=tolerance)
        elif (ours := to_numpy(actual)).tobytes() != (theirs := to_numpy(expected)).tobytes():
            np.testing.assert_array_equal(ours, theirs)


def check_replay(fn, make_inputs, tolerance=0, **options):
    """Replays give what `fn` does, and leave the inputs as it does. `make_inputs` takes a seed. Returns the plan."""
    plan = opdock.capture(fn, *make_inputs(0), **options)
    for seed in (1, 2):
        ours, theirs = make_inputs(seed), make_inputs(seed)
        assert_same(plan(*ours), fn(*theirs), tolerance)
        assert_same(ours, theirs, tolerance)
    return plan


def run_alone(program, *arguments):
    """Runs a program in a new interpreter, which must end cleanly and silently."""
    command = [sys.executable, "-c", textwrap.dedent(program), *map(str, arguments)]
    ended = subprocess.run(command, capture_output=True, text=True, timeout=300, check=False)
    assert (ended.returncode, ended.stderr) == (0, ""), ended.stderr

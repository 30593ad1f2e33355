"""Run under mpirun: the GPU plugins' collectives over the simulator's library, against the CPU's."""

import contextlib
import os
import sys
import warnings
from pathlib import Path

import numpy as np
import pytest

import opdock
from opdock import distributed as dist

opdock.load_plugin(Path(opdock.__file__).parents[2] / "tests" / "gpu" / "libopdock_gpusim.so")
warnings.filterwarnings("ignore", ".*CPU")
dist.init_process_group(timeout=20)
RANK, SIZE = dist.get_rank(), dist.get_world_size()
INTEGERS = ["bool", "uint8", "int8", "int16", "uint16", "int32", "uint32", "int64", "uint64"]
FLOATS = ["float16", "bfloat16", "float32", "float64"]
COMPLEX = ["complex64", "complex128"]


def numbers(dtype, *shape):
    """Their sums and products over the ranks are exact in float32, though not in a half type."""
    generator = np.random.default_rng(RANK)
    values = generator.integers(0, 2 if dtype == "bool" else 60, shape)
    if dtype in COMPLEX:
        values = values % 8 + 1j * generator.integers(0, 8, shape)
    return opdock.tensor(values).to(dtype)


def compare(call, *tensors, device="sim"):
    """`call` leaves the same in strided tensors on the device as on the CPU."""
    on_device = [each.T.contiguous().to(device).T if each.ndim == 2 else each.to(device) for each in tensors]
    call(*tensors)
    call(*on_device)
    for ours, theirs in zip(on_device, tensors, strict=True):
        np.testing.assert_array_equal(ours.tolist(), theirs.tolist())


def reductions():
    for dtype in INTEGERS + FLOATS + COMPLEX:
        for op in ("sum", "product", "min", "max", "mean"):
            if (op == "mean" and dtype in INTEGERS) or (op in ("min", "max") and dtype in COMPLEX):
                continue
            opdock.set_fallback("any" if op == "product" and dtype in COMPLEX else "none")
            whole = numbers(dtype, SIZE * 2, 3)
            if dtype in FLOATS and RANK == 1:
                whole[::2, 0] = float("nan")
            compare(lambda part, x, op=op: dist.reduce_scatter_tensor(part, x, op), numbers(dtype, 2, 3), whole)
            compare(lambda x, op=op: dist.all_reduce(x, op), whole)


def pass_round(x):
    if RANK == 0 and SIZE > 1:
        dist.send(x, 1, tag=3)
    elif RANK == 1:
        assert dist.recv(x, tag=3) == 0


def transfers():
    opdock.set_fallback("none")
    for dtype in ("bool", "bfloat16", "complex128"):
        for columns in (3, 0):
            part, whole = numbers(dtype, 2, columns), numbers(dtype, SIZE * 2, columns)
            compare(dist.all_gather_into_tensor, whole, part)
            compare(lambda x: dist.broadcast(x, SIZE - 1), part)
            compare(pass_round, numbers(dtype, 2, columns))
            compare(dist.all_to_all_single, whole, numbers(dtype, SIZE * 2, columns))
    compare(lambda x: dist.all_gather_into_tensor(x, x[RANK]), numbers("int32", SIZE, 4))
    # Rank i sends j rows to rank j.
    sent, expected = numbers("int16", SIZE * (SIZE - 1) // 2, 2), numbers("int16", SIZE * RANK, 2)
    compare(lambda to, x: dist.all_to_all_single(to, x, [RANK] * SIZE, list(range(SIZE))), expected, sent)


def groups():
    opdock.set_fallback("none")
    for ranks in ([0, SIZE - 1], [1]):
        group = dist.new_group(ranks)
        compare(lambda x, group=group: dist.all_reduce(x, group=group), numbers("float32", 5))
        size = len(ranks)
        compare(lambda *x, g=group: dist.all_gather_into_tensor(*x, g), numbers("int8", size, 5), numbers("int8", 5))


def plans():
    opdock.set_fallback("none")

    def step(x):
        y = (x + 1) * 2
        dist.all_reduce(y)
        x.copy_((y - 3).remainder(17))

    ours, theirs = numbers("float32", 9).to("sim"), numbers("float32", 9)
    plan = opdock.capture(step, ours)
    for _ in range(3):
        plan(ours)
        step(theirs)
        assert ours.tolist() == theirs.tolist()


def disagreements():
    x = opdock.ones(SIZE, device="sim")
    for call in (
        lambda: dist.all_reduce(x.reshape(1, -1) if RANK else x),
        lambda: dist.all_reduce(x.to("int32") if RANK else x),
        lambda: dist.all_reduce(x, "max" if RANK else "sum"),
        lambda: dist.all_reduce(x.to("sim:1") if RANK else x),
        lambda: dist.broadcast(x, RANK),
        lambda: dist.all_to_all_single(x.clone(), x, None, [SIZE + RANK] + [0] * (SIZE - 1)),
    ):
        with pytest.raises(ValueError, match=r"disagree|do not split"):
            call()
    compare(dist.all_reduce, numbers("float32", 5))


def through_the_cpu():
    os.environ["OPDOCK_SIM_ONE_CARD"] = "1"
    opdock.set_fallback("any")
    for device in ("sim:0", "sim:1"):
        group = dist.new_group()
        opdock.fallbacks(reset=True)
        compare(lambda x, group=group: dist.all_reduce(x, group=group), numbers("float16", 2, 5), device=device)
        assert [each.op for each in opdock.fallbacks()] == ["all_reduce"]
    del os.environ["OPDOCK_SIM_ONE_CARD"]


def troubles():
    x = opdock.ones(4, device="sim")
    for trouble, reason in enumerate(("time limit", "time limit", "network has failed"), start=1):
        group = dist.new_group(timeout=0.5 if trouble < 3 else 20)
        dist.barrier()
        os.environ["OPDOCK_SIM_LINK_TROUBLE"] = str(trouble)
        with pytest.raises(RuntimeError, match=reason) if trouble == 1 else contextlib.nullcontext():
            dist.all_reduce(x, group=group)
        del os.environ["OPDOCK_SIM_LINK_TROUBLE"]
        with pytest.raises(RuntimeError, match=reason):
            x.tolist()
        with pytest.raises(RuntimeError, match="cannot be used on this device any more"):
            dist.all_reduce(x, group=group)
        compare(dist.all_reduce, numbers("float32", 5))


for name in sys.argv[1:]:
    globals()[name]()
    dist.barrier()
    if RANK == 0:
        print(name, flush=True)

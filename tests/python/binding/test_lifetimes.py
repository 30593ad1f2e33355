import contextlib
import gc
import sys
import weakref

import numpy as np
import pytest
import torch

import opdock
from opdock import from_dlpack, tensor

# Each runs with a tensor, a NumPy array and a PyTorch tensor of the shape (4,). The last few fail.
USES = [
    "x + x, 2 * x, -x, x < a, x.__add__(None)",
    "opdock.add(a, t, alpha=2, out=x), x.mul_(1), opdock.mul_(a, 1), opdock.mul(x, 1, out=t)",
    "x.contiguous(), x.to(opdock.float64), x.split([1, 3]), x.unbind(), x.reshape(2, 2)",
    "opdock.full(2, x[0]), opdock.sqrt(a[0]), opdock.zeros([2, np.int8(1)], dtype=a.dtype, device=t.device)",
    "x[None, 1:, ...], list(x), x.__setitem__(0, 1), x.__setitem__(..., a), x.__setitem__(..., [1, 2, 3, 4])",
    "x.shape, x.dtype, x.device, x.T, x.size(0), x.tolist(), repr(x), float(x[0]), x[0].item(), x.__reduce__()",
    "tensor([x, a, t]), tensor(a), from_dlpack(a), from_dlpack(t), from_dlpack(memoryview(a))",
    "x.numpy(), np.asarray(x), torch.from_dlpack(x), x.__dlpack__(), x[::-1].__dlpack__(max_version=(1, 0))",
    "opdock.add(a, t, nonsense=x)",
    "opdock.add(a, t[:3], out=x)",
    "opdock.ones([a, t, None])",
    "tensor([a, t, [x]])",
    "x.__setitem__(9, a)",
]


@pytest.mark.parametrize("use", USES)
def test_nothing_leaks(use):
    code = compile(use, "use", "eval")
    arrays = {"x": opdock.ones(4), "a": np.ones(4, "f4"), "t": torch.ones(4)}
    watched = [*arrays.values(), opdock.Tensor, opdock.float32, opdock.ones(1).device, opdock.add]
    # The tensor's memory is a NumPy array's, so that a leaked handle keeps that array alive.
    memory = np.ones(4, "f4")
    arrays["x"] = watched[0] = from_dlpack(memory)

    def repeat(times):
        for _ in range(times):
            with (
                contextlib.suppress(TypeError, ValueError, IndexError) if use in USES[8:] else contextlib.nullcontext()
            ):
                eval(code, globals(), arrays)
        gc.collect(1)
        return [sys.getrefcount(each) for each in watched], sys.getallocatedblocks()

    references, blocks = repeat(20)
    later_references, later_blocks = repeat(500)
    assert later_references == references
    assert later_blocks - blocks < 250

    owners = [weakref.ref(each) for each in (memory, *arrays.values())]
    del memory
    arrays.clear()
    watched.clear()
    assert [owner() for owner in owners] == [None] * 4


def test_a_view_keeps_its_array_exactly_as_long_as_it_lives():
    array = np.ones(4)
    owner = weakref.ref(array)
    view = torch.from_dlpack(from_dlpack(array)[1:])
    del array
    assert owner() is not None
    del view
    assert owner() is None


def test_results_give_their_memory_back():
    x = opdock.ones(1 << 18)
    for make in (lambda: x + 1, lambda: x.clone().numpy(), lambda: x.clone().chunk(2), lambda: tensor(x).__dlpack__()):
        result = make()
        cached = opdock.cached_bytes()
        del result
        assert opdock.cached_bytes() >= cached + (1 << 20)


def test_a_list_may_change_while_it_is_read():
    class Meddler:
        def __index__(self):
            items.clear()
            return 2

    items = [Meddler(), 300, 1]
    assert opdock.empty(items).shape == (2, 300, 1)
    items = [Meddler(), 300, 1]
    with pytest.raises(ValueError, match="changed"):
        tensor(items)

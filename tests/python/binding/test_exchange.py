import array
import gc
import operator

import numpy as np
import pytest
import torch

import opdock
from opdock import _core, from_dlpack, tensor

NUMPY_DTYPES = [name for name in _core.dtypes if name != "bfloat16"]
LAYOUTS = {
    "contiguous": lambda a: a,
    "transposed": lambda a: a.T,
    "reversed": lambda a: a[::-1, ::-2],
    "broadcast": lambda a: np.broadcast_to(a[0], (2, 4)),
    "no dimensions": lambda a: a[1, 1, ...],
}


class Producer:
    """An array of a library that opdock has never heard of."""

    def __init__(self, source):
        self.source = source

    def __dlpack__(self, **options):
        return self.source.__dlpack__(**options)

    def __dlpack_device__(self):
        return self.source.__dlpack_device__()


class OldProducer(Producer):
    def __dlpack__(self, stream=None):
        return self.source.__dlpack__()


def read_only(values):
    frozen = np.array(values)
    frozen.flags.writeable = False
    return frozen


@pytest.mark.parametrize("dtype", NUMPY_DTYPES)
@pytest.mark.parametrize("layout", LAYOUTS)
def test_numpy_shares_both_ways(dtype, layout):
    source = LAYOUTS[layout](np.arange(12).reshape(3, 4).astype(dtype))
    for x in (from_dlpack(source), from_dlpack(Producer(source))):
        assert (x.dtype.name, x.tolist(), x.data_ptr()) == (dtype, source.tolist(), source.ctypes.data)
        for back in (x.numpy(), np.asarray(x), np.from_dlpack(x)):
            assert (back.dtype, back.strides, back.ctypes.data) == (source.dtype, source.strides, source.ctypes.data)
            assert back.flags.writeable == source.flags.writeable


@pytest.mark.parametrize("dtype", _core.dtypes)
def test_torch_shares_both_ways(dtype):
    source = torch.arange(12).reshape(3, 4).to(getattr(torch, dtype))[1:].T
    x = from_dlpack(source)
    assert (x.dtype.name, x.tolist(), x.data_ptr()) == (dtype, source.tolist(), source.data_ptr())
    back = torch.from_dlpack(x)
    assert (back.dtype, back.stride(), back.data_ptr()) == (source.dtype, source.stride(), source.data_ptr())


def test_empty_arrays():
    for source in (np.empty((0, 3)), torch.empty(0, 3)):
        x = from_dlpack(source)
        assert x.shape == x.numpy().shape == torch.from_dlpack(x).shape == (0, 3)


def test_arrays_are_arguments_and_outputs():
    a, b = np.array([1.0, 2.0]), torch.tensor([10.0, 20.0], dtype=torch.float64)
    assert opdock.add(a[::-1], b).tolist() == [12, 21]
    assert (b + tensor(a)).tolist() == [11, 22]
    assert opdock.mul(a, 2, out=b) is b
    assert opdock.add_(a, b) is a
    assert (a.tolist(), b.tolist()) == ([3, 6], [2, 4])
    assert type(opdock.contiguous(a)) is opdock.Tensor


def test_copies_are_made_when_asked_for():
    source = np.ones(2)
    x = from_dlpack(source)
    for twin in (tensor(source), np.array(x), np.from_dlpack(x, copy=True), torch.from_dlpack(x, copy=True)):
        twin[0] = 5
    assert source.tolist() == [1, 1]


def test_old_producers_capsules_and_buffers():
    source = np.arange(3)
    assert from_dlpack(OldProducer(source)).data_ptr() == source.ctypes.data
    assert np.from_dlpack(OldProducer(from_dlpack(source))).ctypes.data == source.ctypes.data
    capsule = source.__dlpack__()
    assert from_dlpack(capsule).tolist() == [0, 1, 2]
    with pytest.raises(ValueError, match="used"):
        from_dlpack(capsule)
    numbers = array.array("h", [1, 2])
    opdock.neg_(numbers)
    assert list(numbers) == [-1, -2]
    assert from_dlpack(b"ab").is_read_only()


@pytest.mark.parametrize(
    "write",
    [
        lambda a: opdock.add(a, 1, out=a),
        lambda a: opdock.sum(np.ones((2, 2)), 0, out=a),
        lambda a: opdock.neg_(a),
        lambda a: opdock.copy_(Producer(a), 0),
        lambda a: from_dlpack(a)[::-1].fill_(0),
        lambda a: from_dlpack(a).__iadd__(1),
        lambda a: from_dlpack(a).__setitem__(0, 0.0),
        lambda a: from_dlpack(a).numpy().fill(0),
    ],
)
def test_a_read_only_array_is_never_written(write):
    frozen = read_only([1.0, 2.0])
    with pytest.raises(ValueError, match="read-only"):
        write(frozen)
    assert frozen.tolist() == [1, 2]


def test_consumers_that_would_write_read_only_memory_get_a_copy():
    frozen = read_only([1.0, 2.0])
    x = from_dlpack(frozen)
    for twin in (torch.from_dlpack(x), torch.as_tensor(x), torch.from_dlpack(x.__dlpack__())):
        assert twin.add_(1).tolist() == [2, 3]
    assert frozen.tolist() == [1, 2]
    with pytest.raises(BufferError, match="read-only"):
        torch.from_dlpack(x, copy=False)


def test_torch_never_sees_a_negative_stride(run_python):
    program = """
        import opdock, torch
        x = opdock.arange(3)[::-1]
        for source in (x, x.__dlpack__(), x.__dlpack__(max_version=(1, 0))):
            assert torch.from_dlpack(source).tolist() == [2, 1, 0]
        for convert in (torch.as_tensor, torch.asarray, torch.tensor):
            assert convert(x).tolist() == [2, 1, 0]
        try:
            torch.from_dlpack(x, copy=False)
        except BufferError as error:
            print(error)
    """
    assert "negative strides" in run_python(program)


def test_memory_that_cannot_be_shared_is_a_read_only_copy():
    misaligned = np.zeros(17, np.uint8)[1:].view(np.float64)
    field = np.zeros(2, [("flag", "u1"), ("value", "f8")])["value"]
    for source in (misaligned, field):
        source[:] = [1, 2]
        assert opdock.neg(source).tolist() == [-1, -2]
        with pytest.raises(ValueError, match="read-only"):
            opdock.neg_(source)


def test_torch_tensors_with_state_beyond_their_memory():
    z = torch.tensor([1 + 2j])
    assert from_dlpack(z.conj()).item() == 1 - 2j
    assert from_dlpack(z.conj().imag).item() == -2
    weight = torch.nn.Parameter(torch.ones(1))
    assert opdock.neg(weight).item() == -1
    with pytest.raises(ValueError, match="read-only"):
        opdock.neg_(weight)


@pytest.mark.parametrize(
    "source",
    [
        np.array(["a"]),
        np.array([None]),
        np.ones(1, ">f4"),
        np.ones(1, np.longdouble),
        np.ones(1, "M8[s]"),
        np.ma.masked_array([1.0, 2.0], mask=[True, False]),
        torch.ones(1).to(torch.float8_e5m2),
        torch.ones(1).to_sparse(),
        torch.ones(1, device="meta"),
        [1, 2],
    ],
    ids=lambda source: str(getattr(source, "dtype", "list")),
)
def test_arrays_with_no_counterpart_are_refused(source):
    with pytest.raises(TypeError):
        from_dlpack(source)


@pytest.mark.parametrize("offset", [0, 3, 1 << 32])
def test_a_torch_tensor_that_wraps_others_is_refused(offset):
    class Wrapper(torch.Tensor):
        """As the tensors of `torch.distributed` and `torch.masked` are."""

        @classmethod
        def __torch_dispatch__(cls, *arguments):
            return NotImplemented

    with pytest.raises(TypeError, match="Wrapper of PyTorch has no memory"):
        opdock.sum(torch.Tensor._make_wrapper_subclass(Wrapper, [2], [1], offset))


def test_tensors_with_no_counterpart_are_refused():
    with pytest.raises(TypeError, match="bfloat16"):
        opdock.ones(1, dtype=opdock.bfloat16).numpy()
    with pytest.raises(TypeError, match="meta"):
        opdock.ones(1, device="meta").numpy()
    with pytest.raises(BufferError):
        opdock.ones(1, device="meta").__dlpack__()


def test_shared_memory_outlives_its_first_owner():
    count = 1 << 18
    views = [
        from_dlpack(np.ones(count))[1:],
        from_dlpack(torch.ones(count))[1:],
        opdock.ones(count)[1:].numpy(),
        torch.from_dlpack(opdock.ones(count)[1:]),
    ]
    gc.collect()
    others = [opdock.zeros(count), np.zeros(count), torch.zeros(count)]
    assert [float(view.sum()) for view in views] == [count - 1] * 4
    del others


BINARY_OPERATORS = ["add", "sub", "mul", "truediv", "floordiv", "mod", "pow", "matmul", "and_", "or_", "xor"]


@pytest.mark.parametrize("name", [*BINARY_OPERATORS, "lt", "le", "eq", "ne", "gt", "ge"])
def test_an_operator_with_numpy_on_the_left_gives_a_tensor(name):
    apply, array, other = getattr(operator, name), np.array([[8, 2], [6, 4]]), np.array([[1, 2], [2, 8]])
    for left in [array] if name == "matmul" else [array, np.int64(2)]:
        result = apply(left, opdock.tensor(other))
        assert isinstance(result, opdock.Tensor)
        assert result.tolist() == apply(left, other).tolist()


@pytest.mark.parametrize("name", BINARY_OPERATORS)
def test_an_in_place_operator_writes_the_array(name):
    apply = getattr(operator, "i" + name.rstrip("_"))
    array, other = np.array([[[8, 2], [6, 4]], [[1, 2], [2, 8]]], float if name == "truediv" else int)
    expected = apply(array.copy(), other)
    assert apply(array, opdock.tensor(other)) is array
    assert array.tolist() == expected.tolist()


def test_other_ufunc_calls_are_numpys():
    x = opdock.tensor([1.0, 4.0])
    assert isinstance(np.sqrt(x), np.ndarray)
    assert (np.add.reduce(x), np.add(x, [1, 1]).tolist()) == (5, [2, 5])
    np.sqrt(x, out=x, where=x > 0)
    assert x.tolist() == [1, 2]

import collections
import copy
import operator
import pickle

import numpy as np
import pytest

import opdock
from opdock import _core, tensor

ARITHMETIC = ["add", "sub", "mul", "floordiv", "mod", "pow", "and_", "or_", "xor"]


def test_attributes():
    x = opdock.arange(6).reshape(2, 3).T
    assert (x.shape, x.stride(), x.ndim, x.dim(), x.numel(), len(x)) == ((3, 2), (1, 3), 2, 2, 6, 3)
    assert (x.size(), x.size(-1), x.size(dim=0), x.stride(1)) == ((3, 2), 2, 3, 3)
    assert (x.dtype, x.device, x.is_contiguous(), x.is_read_only()) == (opdock.int64, "cpu", False, False)
    z = tensor([1 + 2j])
    assert (z.real.item(), z.imag.item()) == (1, 2)
    with pytest.raises(IndexError):
        x.size(2)
    with pytest.raises(TypeError):
        x.size(0, 1)
    with pytest.raises(TypeError):
        opdock.Tensor()


@pytest.mark.parametrize(
    ("data", "dtype", "shape"),
    [
        (True, opdock.bool, ()),
        ([1, True], opdock.int64, (2,)),
        ([[1], (2.5,)], opdock.float32, (2, 1)),
        ([1j], opdock.complex64, (1,)),
        ([[], []], opdock.float32, (2, 0)),
        (range(3), opdock.int64, (3,)),
        ([np.ones(2), np.zeros(2)], opdock.float64, (2, 2)),
        (np.int8(3), opdock.int8, ()),
    ],
)
def test_data_gives_dtype_and_shape(data, dtype, shape):
    made = tensor(data)
    assert (made.dtype, made.shape, made.tolist()) == (dtype, shape, np.array(data).tolist())


def test_a_table_gives_its_values_and_not_its_labels():
    class Table:
        """As a DataFrame of pandas behaves."""

        def __array__(self, dtype=None, copy=None):
            return np.array([[0.1, 0.2]])

        def __getitem__(self, label):
            return self.__array__()[:, label]

        def __iter__(self):
            return iter([0, 1])

    assert (tensor(Table()).tolist(), tensor([Table()]).tolist()) == ([[0.1, 0.2]], [[[0.1, 0.2]]])


def test_bad_data_is_refused():
    endless = []
    endless.append(endless)
    for data, message in [([[1], [1, 2]], "ragged"), ([1, [2]], "ragged"), (endless, "dimensions"), (2**64, "64 bits")]:
        with pytest.raises(ValueError, match=message):
            tensor(data)
    with pytest.raises(ValueError, match="300 does not fit uint8"):
        tensor([300], dtype=opdock.uint8)
    for data in ("12", None, [1, {}], collections.UserDict({0: 5.0})):
        with pytest.raises(TypeError, match="made of numbers"):
            tensor(data)


@pytest.mark.parametrize("dtype", _core.dtypes.values(), ids=str)
def test_every_dtype_is_listed_copied_and_pickled(dtype):
    x = tensor([[0, 1], [1, 1]], dtype=dtype)[::-1]
    for twin in (copy.copy(x), copy.deepcopy(x), pickle.loads(pickle.dumps(x)), tensor(x)):
        assert (twin.dtype, twin.tolist()) == (dtype, [[1, 1], [0, 1]])
        assert twin.data_ptr() != x.data_ptr()
    assert x[0, 0].item() == 1


@pytest.mark.parametrize("name", [*ARITHMETIC, "truediv", "lt", "le", "eq", "ne", "gt", "ge"])
def test_binary_operators_in_both_directions(name):
    apply = getattr(operator, name)
    a, b = np.array([8, 2, 1]), np.array([4, 2, 8])
    for left, right, expected in [
        (tensor(a), tensor(b), apply(a, b)),
        (tensor(a), 2, apply(a, 2)),
        (2, tensor(b), apply(2, b)),
        (a, tensor(b), apply(a, b)),
        (np.int64(2), tensor(b), apply(2, b)),
    ]:
        result = apply(left, right)
        assert type(result) is opdock.Tensor
        assert result.tolist() == expected.tolist()


@pytest.mark.parametrize("name", ARITHMETIC)
def test_augmented_assignment_writes_in_place(name):
    x = tensor([7, 3])
    assert getattr(operator, "i" + name.rstrip("_"))(x, 2) is x
    assert x.tolist() == [getattr(operator, name)(each, 2) for each in (7, 3)]


def test_other_operators():
    x = tensor([1, -2])
    assert [(-x).tolist(), (+x).tolist(), abs(x).tolist(), (~x).tolist()] == [[-1, 2], [1, -2], [1, 2], [-2, 1]]
    assert (x @ x).item() == 5
    with pytest.raises(TypeError):
        x /= 2
    assert x.tolist() == [1, -2]


def test_where_as_a_method_takes_the_condition_second():
    x = opdock.tensor([1.0, -2.0])
    assert x.where(x > 0, other=7).tolist() == [1, 7]
    with pytest.raises(TypeError, match="condition"):
        x.where(x, 7)


def test_in_looks_at_every_element():
    x = tensor([[1, 2], [3, 4]])
    assert [each in x for each in (3, 4.0, tensor(1), 5, 2.5, None, "1")] == [True] * 3 + [False] * 4
    assert (1 in tensor(1), 1 in x[:0]) == (True, False)


def test_the_parts_of_a_complex_tensor_can_be_assigned():
    z = tensor([1 + 2j, 3 + 4j])
    z.real += 1
    z.imag = [5, 6]
    assert z.tolist() == [2 + 5j, 4 + 6j]
    with pytest.raises(TypeError, match="imag"):
        opdock.ones(2).imag = 0
    with pytest.raises(TypeError, match="deleted"):
        del z.real


def test_operators_leave_other_types_their_turn():
    class Other:
        def __radd__(self, left):
            return "mine"

    x = opdock.ones(2)
    assert x + Other() == "mine"
    assert operator.eq(x, None) is False
    assert {x: 1}[x] == 1
    with pytest.raises(TypeError, match="unsupported operand"):
        x - "1"


def test_one_element_is_a_number():
    assert (int(tensor([2.5])), float(tensor(2)), complex(tensor(1j)), bool(tensor([[0]]))) == (2, 2.0, 1j, False)
    assert "abc"[tensor(1)] == "b"
    assert f"{tensor(0.5):.2f}" == "0.50"
    with pytest.raises(ValueError, match="one element"):
        bool(opdock.ones(2))
    with pytest.raises(TypeError, match="index"):
        "abc"[tensor(1.0)]


def test_repr():
    assert repr(tensor([[1, 2], [3, 4]])) == "tensor([[1, 2],\n        [3, 4]])"
    assert repr(tensor([0.5], dtype=opdock.bfloat16)) == "tensor([0.5000], dtype=bfloat16)"
    assert len(repr(opdock.ones(1).broadcast_to(10**6, 10**6))) < 500
    assert (repr(opdock.int8), repr(opdock.device("cpu"))) == ("opdock.int8", "opdock.device('cpu')")

"""`tensor[key]`, against NumPy."""

import numpy as np
import pytest
import torch
from indexing_cases import check_against_numpy

import opdock
from opdock import _core, tensor


@pytest.mark.parametrize("arrays", [False, True], ids=["views", "arrays"])
def test_indexing_reads_and_writes_as_numpy_does(arrays):
    check_against_numpy(3000, arrays)


@pytest.mark.parametrize("key", [1, (0, slice(1, None)), np.int64(1), np.array(1), [1], True, (0, [1])], ids=repr)
def test_a_result_is_a_view_where_numpys_is(key):
    array = np.zeros((2, 3))
    x = tensor(array)
    x[key].fill_(1)
    array[key].fill(1)
    assert x.tolist() == array.tolist()


@pytest.mark.parametrize("size", [6, 600])
def test_the_source_and_the_indices_may_overlap_the_target(size):
    array = np.random.default_rng(0).permutation(size)
    x = tensor(array)
    for each in (array, x):
        each[each[:]] = each[:] if each is x else each.copy()
    assert x.tolist() == list(range(size))
    x[opdock.arange(size - 1, -1, -1)] = x
    assert x.tolist() == list(reversed(range(size)))
    flags = x < 2
    flags[flags[::-1]] = True
    assert flags.tolist() == [True] * 2 + [False] * (size - 4) + [True] * 2


def test_augmented_assignment_counts_a_repeated_index_once():
    x = opdock.zeros(2, 3)
    x[[1, 1], 1:] += tensor([1, 2])
    x[x > 1] *= 4
    assert x.tolist() == [[0, 0, 0], [0, 1, 8]]


def test_an_empty_list_is_a_list_of_positions():
    assert (opdock.ones(2, 3)[[]].shape, opdock.ones(2, 3)[:, range(2)].shape) == ((0, 3), (2, 2))


def test_read_only_memory_is_not_written():
    array = np.zeros(3)
    array.flags.writeable = False
    for key in ([0], tensor([0]), tensor([True, False, True])):
        with pytest.raises(ValueError, match="read-only"):
            opdock.from_dlpack(array)[key] = 1
    assert not array.any()


def test_nonzero_as_tuple():
    for data in ([[0, 3], [4, 5]], [0, 1], 0, 7):
        expected = [each.tolist() for each in torch.tensor(data).nonzero(as_tuple=True)]
        assert [each.tolist() for each in tensor(data).nonzero(as_tuple=True)] == expected
        assert [each.tolist() for each in opdock.nonzero(input=np.array(data), as_tuple=True)] == expected
        assert tensor(data).nonzero(as_tuple=False).tolist() == torch.tensor(data).nonzero().tolist()
    with pytest.raises(TypeError, match="as_tuple"):
        opdock.nonzero(tensor([1]), as_tuple=True, out=tensor([[0]]))


def test_assignment_converts_broadcasts_and_survives_overlap():
    x = opdock.zeros(2, 3)
    x[:] = [1, 2, 3]
    x[1, 1:] = x[1, :-1]
    x[0] += 1
    x[0, 0] = tensor([[9]])
    x[[0], 1:] = np.array([[[3, 4]]], dtype=np.int8)
    assert x.tolist() == [[9, 3, 4], [1, 1, 2]]
    assert [row.tolist() for row in x] == x.tolist()


@pytest.mark.parametrize("dtype", _core.dtypes.values(), ids=str)
@pytest.mark.parametrize("number", [True, 1, -3, 300, 2**40, 2.5, 1e300, float("nan"), 1j])
def test_assigning_one_element_is_copying_a_number(dtype, number):
    def outcome(write):
        x = opdock.zeros(2, dtype=dtype)
        try:
            write(x)
        except ValueError:
            return "refused", x.tolist()
        return repr(x.tolist())

    assert outcome(lambda x: x.__setitem__(1, number)) == outcome(lambda x: x[1].copy_(number))


@pytest.mark.parametrize(
    ("key", "error"),
    [
        (2, IndexError),
        ((0, -4), IndexError),
        (10**30, IndexError),
        ((0, 0, 0), IndexError),
        ((..., ...), IndexError),
        (slice(None, None, 0), ValueError),
        (slice(0.5, None), TypeError),
        ((None,) * 40, ValueError),
        (1.0, TypeError),
        ("0", TypeError),
        ({0: 1}, TypeError),
        ([0.0], TypeError),
        ([slice(None)], TypeError),
        (tensor([0.0]), TypeError),
        ([[0], [0, 1]], ValueError),
        (np.uint64(2**63), IndexError),
        (tensor([0, 2]), IndexError),
        (([0, 1], [0, 1, 2]), IndexError),
        ([True], IndexError),
        ((slice(0), [3]), IndexError),
    ],
    ids=repr,
)
def test_bad_indices(key, error):
    x = opdock.ones(2, 3)
    with pytest.raises(error):
        x[key]
    with pytest.raises(error):
        x[key] = 0
    assert x.sum().item() == 6

"""`tensor[key]`, against NumPy."""

import random

import numpy as np
import pytest
import torch

import opdock
from opdock import _core, tensor

DTYPES = ["bool", "uint8", "int16", "float16", "float32", "uint32", "int64", "complex64", "complex128"]


def random_slice(rng):
    def bound():
        return rng.choice([None, None, None, rng.randint(-6, 6), 10**30, -(10**30)])

    return slice(bound(), bound(), rng.choice([None, None, 2, -1, -3, 2**62]))


def random_positions(rng, size, shape):
    """Of a shape that broadcasts to `shape`, and now and then with one out of range."""
    own = [rng.choice([1, each, each]) for each in shape[rng.randint(0, len(shape)) :]]
    values = [rng.randrange(-size, size) if size and rng.random() < 0.99 else size for _ in range(np.prod(own, dtype=int))]
    return np.array(values, dtype=rng.choice(["int64", "int64", "int32", "int8"])).reshape(own)


def random_mask(rng, shape):
    return np.array([rng.random() < 0.5 for _ in range(np.prod(shape, dtype=int))], dtype=bool).reshape(shape)


def random_key(rng, shape, arrays):
    common = [rng.choice([0, 1, 2, 3, 3, 7]) for _ in range(rng.randint(1, 2))]
    key, dim = [], 0
    while dim < len(shape):
        kind = rng.choice(["slice", "slice", "int", *["array", "array", "mask"] * arrays])
        span = rng.randint(1, len(shape) - dim) if kind == "mask" else 1
        if kind == "mask":
            key.append(random_mask(rng, shape[dim : dim + span]))
        elif kind == "array":
            key.append(random_positions(rng, shape[dim], common))
        else:
            key.append(rng.randrange(-shape[dim], shape[dim]) if kind == "int" and shape[dim] else random_slice(rng))
        dim += span
    start = rng.randint(0, len(key))
    if rng.random() < 0.4:
        key[start : rng.randint(start, min(start + 1, len(key)))] = [...]
    elif rng.random() < 0.3:
        del key[start:]
    for _ in range(rng.choice([0, 0, 1, 2])):
        key.insert(rng.randint(0, len(key)), rng.choice([None, None, None, *[True, True, False] * arrays]))
    return key[0] if len(key) == 1 and rng.random() < 0.8 else tuple(key)


def disguise(rng, key, device):
    """The same key, with its arrays and integers in any of the forms that they may take."""
    if isinstance(key, tuple):
        return tuple(disguise(rng, each, device) for each in key)
    if isinstance(key, np.ndarray):
        forms = [key, tensor(key), tensor(key, device=device), torch.from_numpy(key)]
        return rng.choice(forms + [key.tolist()] * (key.size > 0 and key.ndim > 0))
    return rng.choice([key, np.array(key)[()]]) if isinstance(key, int) else key


def random_case(rng, arrays, device):
    shape = [rng.choice([0, *[1, 2, 3, 4, 5] * 6]) for _ in range(rng.choice([0, 1, 1, 1, 2, 2, 3, 3, 4, 5]))]
    array = (np.arange(np.prod(shape, dtype=int)) % 101).reshape(shape)
    array = np.array(array, dtype=rng.choice(DTYPES))
    x = tensor(array, device=device)
    if array.ndim > 0 and rng.random() < 0.3:
        array, x = array.T[::-1], x.permute(*reversed(range(x.ndim)))[::-1]
    key = random_key(rng, array.shape, arrays)
    return array, key, x, disguise(rng, key, device)


def check_against_numpy(cases, arrays, device="cpu"):
    rng = random.Random(1)
    for _ in range(cases):
        array, key, x, own_key = random_case(rng, arrays, device)
        try:
            picked = np.asarray(array[key])
        except IndexError:
            check_refused(x, own_key)
            continue
        result = x[own_key]
        assert (result.shape, result.dtype, result.tolist()) == (picked.shape, x.dtype, picked.tolist()), key
        fresh = np.array(np.arange(picked.size).reshape(picked.shape) % 7, dtype=array.dtype)
        value = rng.choice([1, fresh, fresh[..., :1] if fresh.size and fresh.ndim else fresh])
        array[key] = value
        x[own_key] = value if rng.random() < 0.5 or isinstance(value, int) else tensor(value, device=device)
        assert x.tolist() == array.tolist(), key


def check_refused(x, key):
    before = x.tolist()
    with pytest.raises(IndexError):
        (x[key], opdock.synchronize(x.device))
    with pytest.raises(IndexError):
        (x.__setitem__(key, 1), opdock.synchronize(x.device))
    assert x.tolist() == before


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

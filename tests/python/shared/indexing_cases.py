"""Seeded keys of every kind for `tensor[key]`, judged by NumPy."""

import random

import numpy as np
import pytest
import torch

import opdock
from opdock import tensor

DTYPES = ["bool", "uint8", "int16", "float16", "float32", "uint32", "int64", "complex64", "complex128"]


def random_slice(rng):
    def bound():
        return rng.choice([None, None, None, rng.randint(-6, 6), 10**30, -(10**30)])

    return slice(bound(), bound(), rng.choice([None, None, 2, -1, -3, 2**62]))


def random_positions(rng, size, shape):
    """Of a shape that broadcasts to `shape`, and now and then with one out of range."""
    own = [rng.choice([1, each, each]) for each in shape[rng.randint(0, len(shape)) :]]
    values = [
        rng.randrange(-size, size) if size and rng.random() < 0.99 else size for _ in range(np.prod(own, dtype=int))
    ]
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

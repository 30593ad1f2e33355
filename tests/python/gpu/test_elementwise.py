"""The paths of formulas and copies that the small cases of `opdock check` do not reach."""

import itertools

import numpy as np
import pytest

import opdock

DTYPES = [name for name, value in vars(opdock).items() if isinstance(value, opdock.dtype) and str(value).endswith(name)]
PAST_32_BITS = 2**32 + 37


def random(shape, dtype, seed=0):
    return np.random.default_rng(seed).integers(1, 100, shape).astype(dtype)


def on(gpu, array):
    return opdock.from_dlpack(array).to(gpu)


def back(tensor):
    return tensor.to("cpu").numpy()


@pytest.mark.parametrize("dtype", ["uint8", "float16", "float32", "int64", "complex128"])
@pytest.mark.parametrize(("shape", "order"), [((130, 257), (1, 0)), ((3, 65, 2, 48), (2, 3, 0, 1))])
def test_transposes(gpu, dtype, shape, order):
    array = random(shape, dtype)
    turned = on(gpu, array).permute(order)
    np.testing.assert_array_equal(back(turned.contiguous()), array.transpose(order))
    target = opdock.zeros([*turned.shape[:-1], 2 * turned.shape[-1]], dtype=turned.dtype, device=gpu)
    target[..., 1::2] = turned
    np.testing.assert_array_equal(back(target)[..., 1::2], array.transpose(order))
    assert not back(target)[..., ::2].any()


def test_a_large_transposed_operand(gpu):
    left, right = random((520, 520), "float32"), random((520, 520), "float32", seed=1)
    np.testing.assert_array_equal(back(on(gpu, left) - on(gpu, right).T), left - right.T)
    np.testing.assert_array_equal(back(on(gpu, right).T.to(opdock.int8).contiguous()), right.T)


def test_dimensions_that_do_not_merge(gpu):
    array = random((3,) * 8, "float32")
    inner = (slice(0, 2),) * 8
    expected = array.copy()
    expected[inner] = array[inner] * array[inner].T + 1
    tensor = on(gpu, array)
    opdock.add(tensor[inner] * tensor[inner].permute(list(range(7, -1, -1))), 1, out=tensor[inner])
    np.testing.assert_array_equal(back(tensor), expected)
    np.testing.assert_array_equal(back(tensor[inner].to(opdock.int32)), expected[inner])
    tensor[inner] = expected[inner] = 7
    np.testing.assert_array_equal(back(tensor), expected)


def test_every_conversion_gives_the_bits_of_the_cpu(gpu):
    reals = [0.0, -0.0, 0.9, -1.5, 200.0, 65519.0, 1 + 2**-11 + 2**-40, 1e-7, 3e9, -3e9, 1e19, 1e30, np.inf, np.nan]
    integers = [-1, 127, 2049, 2**24 + 2**16 + 1, 2**31, 2**60 + 2**52 + 1, -(2**63)]
    seeds = [opdock.tensor(reals * 3, dtype=opdock.float64), opdock.tensor(integers * 5)]
    assert len(DTYPES) == 15
    for seed, source, target in itertools.product(seeds, DTYPES, DTYPES):
        values = seed.to(getattr(opdock, source))
        actual = values.to(gpu).to(getattr(opdock, target)).to("cpu").tolist()
        assert repr(actual) == repr(values.to(getattr(opdock, target)).tolist()), (source, target)


def test_linspace_between_integers_that_no_double_holds(gpu):
    for start, end, steps in [(-(2**63), 2**63 - 1, 1001), (2**62 + 1, -(2**60) - 3, 77), (2**60 + 1, 2**60 + 9, 1)]:
        expected = opdock.linspace(start, end, steps, dtype=opdock.int64).tolist()
        assert opdock.linspace(start, end, steps, dtype=opdock.int64, device=gpu).tolist() == expected


def test_more_than_2_to_the_32_elements(gpu, monkeypatch):
    monkeypatch.setenv("OPDOCK_SIM_ENDS", "2")
    flat = opdock.full([PAST_32_BITS], 3, dtype=opdock.int8, device=gpu)
    flat[-2] = 5
    assert (flat * 2)[-3:].tolist() == [6, 10, 6]
    assert flat.to(opdock.float32)[-3:].tolist() == [3, 5, 3]
    assert opdock.arange(PAST_32_BITS, device=gpu)[-1].item() == PAST_32_BITS - 1


def test_more_than_2_to_the_32_threads_over_rows(gpu, monkeypatch):
    monkeypatch.setenv("OPDOCK_SIM_ENDS", "2")
    rows = 2**16 + 1
    column = opdock.arange(rows, device=gpu).unsqueeze(1) * 10**6
    table = column + opdock.arange(2 * rows + 1, device=gpu)
    assert table[-1, -3:].tolist() == [(rows - 1) * 10**6 + 2 * rows - back for back in (2, 1, 0)]


def test_offsets_past_2_to_the_32(gpu):
    array = random((20, 24), "int8")
    spread = opdock.empty([20, 2**28], dtype=opdock.int8, device=gpu)[:, -24:]
    spread.copy_(on(gpu, array.T.copy()).T)
    np.testing.assert_array_equal(back(spread.T.contiguous()), array.T)
    np.testing.assert_array_equal(back(spread - 1), array - 1)

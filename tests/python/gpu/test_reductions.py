"""Each way of launching the reductions, the scans, softmax and layer_norm, against NumPy."""

import numpy as np
import pytest

import opdock

# The shape in memory, the view of it, and the reduced dimensions.
WALKS = {
    "short rows in packs": ((300, 16), np.s_[:], (1,)),
    "short rows singly": ((300, 7), np.s_[:], (1,)),
    "rows with loose ends": ((5, 2051), np.s_[:], (1,)),
    "a row split over blocks": ((150_001,), np.s_[1:], (0,)),
    "columns in packs": ((3, 2056), np.s_[:], (0,)),
    "columns singly": ((70, 67), np.s_[:], (0,)),
    "columns in packs, split": ((9000, 8), np.s_[:], (0,)),
    "columns singly, split": ((20_000, 3), np.s_[:], (0,)),
    "columns of slabs": ((37, 50, 3), np.s_[:], (1,)),
    "runs in packs": ((70, 3, 32), np.s_[:], (0, 2)),
    "runs with loose ends, split": ((41, 2, 1031), np.s_[:], (0, 2)),
    "columns of runs": ((5, 6, 7, 8), np.s_[:], (0, 2)),
    "reversed rows": ((9, 1040), np.s_[::-1, ::-1], (1,)),
    "reversed columns": ((90, 40), np.s_[::-1, ::-1], (0,)),
    "all of a stepped view": ((60, 90), np.s_[::2, ::3], (0, 1)),
    "too many axes": ((2,) * 12, np.s_[:], (0, 2, 4, 6, 8, 10)),
}
DTYPES = [np.int8, np.float16, np.float32, np.float64]


def random(shape, dtype, low=-4, high=4):
    return np.random.default_rng(0).uniform(low, high, shape).astype(dtype)


def on(gpu, array):
    return opdock.tensor(array).to(gpu)


def host(tensor):
    return tensor.to("cpu").numpy()


def assert_close(tensor, expected, scale=0.0):
    """Within 16 eps of the result's size plus `scale`, and then one rounding to a half type."""
    got = host(tensor)
    assert got.shape == expected.shape
    if got.dtype.kind != "f":
        np.testing.assert_array_equal(got, expected)
        return
    eps = np.finfo(np.promote_types(got.dtype, np.float32)).eps
    rounding = np.spacing(np.abs(expected).astype(got.dtype)).astype(np.longdouble) / 2
    np.testing.assert_array_less(np.abs(got - expected), 16 * eps * (np.abs(expected) + scale) + rounding)


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("walk", WALKS)
def test_reductions(gpu, walk, dtype):
    shape, view, dims = WALKS[walk]
    array = random(shape, dtype)
    x, exact = on(gpu, array)[view], array[view].astype(np.longdouble)
    assert_close(opdock.sum(x, dims), exact.sum(dims), np.abs(exact).sum(dims))
    assert_close(opdock.count_nonzero(x, dims), np.count_nonzero(exact, dims))
    np.testing.assert_array_equal(host(opdock.amin(x, dims)), exact.min(dims))
    if len(dims) in (1, len(shape)):
        dim = dims[0] if len(dims) == 1 else None
        assert_close(opdock.argmax(x, dim), exact.argmax(dim))
    if dtype != np.int8:
        assert_close(opdock.var(x, dims), exact.var(dims, ddof=1))
        assert_close(opdock.logsumexp(x, dims), np.log(np.exp(exact).sum(dims)), 1)
        assert_close(opdock.norm(x, 2, dims), np.sqrt(np.square(exact).sum(dims)))


@pytest.mark.parametrize("position", [0, 2, 3, 70_000, 149_998, 150_000])
def test_the_first_nan_wins_wherever_it_lies(gpu, position):
    array = random(150_002, np.float32)
    array[[position + 1, -1]] = np.nan
    value, index = opdock.max(on(gpu, array)[1:], 0)
    assert np.isnan(value.item())
    assert index.item() == position


def test_equal_terms_do_not_add_up_their_roundings(gpu):
    terms = opdock.broadcast_to(on(gpu, np.array([0.1], np.float32)), [3_000_000])
    assert_close(opdock.sum(terms), np.array(3e6 * float(np.float32(0.1))))


def test_a_large_mean_costs_a_variance_no_precision(gpu):
    array = random(100_000, np.float32, 1e6, 1e6 + 1)
    assert_close(opdock.var(on(gpu, array)), np.array(array.astype(np.float64).var(ddof=1)))


@pytest.mark.parametrize(
    ("dtype", "size"), [(np.float32, 1e30), (np.float32, 1e-40), (np.float64, 1e300), (np.float64, 1e-300)]
)
def test_a_norm_neither_overflows_nor_underflows(gpu, dtype, size):
    array = np.full(100, size, dtype)
    assert_close(opdock.norm(on(gpu, array)), np.array(10 * float(array[0])))


SLICES = {
    "rows of one thread": ((700, 1), 1),
    "short rows in packs": ((300, 16), 1),
    "short rows singly": ((300, 7), 1),
    "rows of several warps": ((5, 6000), 1),
    "rows of a large block, in packs": ((3, 16_000), 1),
    "rows of a large block, singly": ((3, 16_001), 1),
    "rows in tiles, in packs": ((2, 40_000), 1),
    "rows in tiles, singly": ((2, 40_001), 1),
    "columns of one thread": ((3, 5000), 0),
    "columns": ((100, 70), 0),
    "columns of a large block": ((900, 35), 0),
    "columns in tiles": ((2, 4500, 17), 1),
    "columns of narrow slabs": ((90, 40, 3), 1),
}


@pytest.mark.parametrize("dtype", DTYPES[1:])
@pytest.mark.parametrize("slices", SLICES)
def test_softmax(gpu, slices, dtype):
    shape, dim = SLICES[slices]
    array = random(shape, dtype)
    weights = np.exp(array.astype(np.longdouble))
    assert_close(opdock.softmax(on(gpu, array), dim), weights / weights.sum(dim, keepdims=True))


@pytest.mark.parametrize("length", [50, 40_000])
def test_softmax_of_infinities_and_nan(gpu, length):
    array = np.zeros((4, length), np.float32)
    array[0, 1:], array[1], array[2, -1], array[3, -1] = -np.inf, -np.inf, np.inf, np.nan
    got = host(opdock.softmax(on(gpu, array)))
    np.testing.assert_array_equal(got[0], np.eye(1, length)[0])
    assert np.isnan(got[1:]).all()


@pytest.mark.parametrize("dtype", DTYPES[1:])
@pytest.mark.parametrize("slices", [name for name in SLICES if "rows" in name])
def test_layer_norm(gpu, slices, dtype):
    shape, _ = SLICES[slices]
    array, (weight, bias) = random(shape, dtype, 1000, 1008), random((2, shape[1]), dtype)
    centred = array.astype(np.longdouble) - array.astype(np.longdouble).mean(1, keepdims=True)
    expected = centred / np.sqrt(centred.var(1, keepdims=True) + 1e-5) * weight + bias
    assert_close(opdock.layer_norm(on(gpu, array), shape[1:], on(gpu, weight), on(gpu, bias)), expected, 4)


@pytest.mark.parametrize("dtype", [np.int8, np.int64, np.float32, np.float64])
@pytest.mark.parametrize(("shape", "dim"), [*SLICES.values(), ((300_000,), 0)])
def test_scans(gpu, shape, dim, dtype):
    array = random(shape, dtype)
    x, exact = on(gpu, array), array.astype(np.longdouble)
    assert_close(opdock.cumsum(x, dim), exact.cumsum(dim), np.abs(exact).cumsum(dim))
    values, indices = opdock.cummin(x, dim)
    least = np.minimum.accumulate(array, dim)
    positions = np.indices(shape)[dim]
    np.testing.assert_array_equal(host(values), least)
    np.testing.assert_array_equal(host(indices), np.maximum.accumulate(np.where(array == least, positions, 0), dim))


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
def test_a_zero_factor_outweighs_any_overflow(device, dtype):
    rows = np.full((3, 5000), 1e30, dtype)
    rows[0, 0] = rows[1, -1] = rows[2, 0] = 0
    rows[2, -1] = np.inf
    np.testing.assert_array_equal(np.isnan(products := host(opdock.prod(on(device, rows), 1))), [False, False, True])
    assert not products[:2].any()
    running = host(opdock.cumprod(on(device, rows[2]), 0))
    assert not running[:-1].any()
    assert np.isnan(running[-1])


def test_the_order_of_threads_and_blocks_changes_no_bit(gpu, monkeypatch):
    x = on(gpu, random(100_000, np.float32))
    runs = []
    for seed in "12":
        monkeypatch.setenv("OPDOCK_SIM_SEED", seed)
        runs.append([host(op(x, 0)).tobytes() for op in (opdock.sum, opdock.var, opdock.softmax, opdock.cumsum)])
    assert runs[0] == runs[1]


def test_rows_past_two_to_the_31_elements(gpu, monkeypatch):
    x = opdock.empty([2**21 + 8, 1024], dtype=opdock.float16, device=gpu)
    last = random(1024, np.float16)
    x[-1] = on(gpu, last)
    monkeypatch.setenv("OPDOCK_SIM_ENDS", "2")
    exact = last.astype(np.float64)
    assert opdock.argmax(x, 1)[-1].item() == exact.argmax()
    assert_close(opdock.softmax(x, 1)[-1], np.exp(exact) / np.exp(exact).sum())
    assert_close(opdock.cumsum(x, 1)[-1], exact.cumsum(), np.abs(exact).cumsum())

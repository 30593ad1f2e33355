"""What the generated cases cannot show of reductions and scans: extreme ranges, long lines and thread counts."""

import numpy as np
import pytest

import opdock

SHAPES = [(200_003,), (70_001, 3), (3, 70_001), (523, 517), (2, 2_600, 50), (9, 2_100), (5_000, 5, 3), (70, 4_200)]
LAYOUTS = {
    "contiguous": lambda array: array,
    "transposed": np.asfortranarray,
    "stepped": lambda a: a.repeat(2, -1)[..., ::2],
}


def call(name, array, *arguments, **keywords):
    result = getattr(opdock, name)(opdock.from_dlpack(array), *arguments, **keywords)
    return [each.numpy() for each in result] if isinstance(result, tuple) else result.numpy()


def random(shape, dtype=np.float32):
    return np.random.default_rng(0).standard_normal(shape).astype(dtype)


@pytest.fixture
def restored_threads():
    threads = opdock.get_num_threads()
    yield
    opdock.set_num_threads(threads)


@pytest.mark.usefixtures("restored_threads")
@pytest.mark.parametrize("name", ["prod", "var", "logsumexp", "norm", "max", "cumsum", "cumprod", "cummax"])
def test_bits_do_not_depend_on_threads(name):
    for shape in SHAPES:
        array = 1 + random(shape) / 1000
        for dim in range(array.ndim):
            outcomes = set()
            for threads in (1, 2, 3):
                opdock.set_num_threads(threads)
                outcomes.add(np.array(call(name, array, dim=dim)).tobytes())
            assert len(outcomes) == 1, (shape, dim)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dtype", [np.int16, np.int64, np.float32])
def test_scans_carry_across_tiles_and_segments(layout, dtype):
    for shape in SHAPES:
        steps = LAYOUTS[layout](np.random.default_rng(0).integers(-3, 4, shape).astype(dtype))
        for dim in range(steps.ndim):
            walk = np.cumsum(steps, dim)
            np.testing.assert_array_equal(call("cumsum", steps, dim), walk)
            np.testing.assert_array_equal(call("cumsum_", steps.copy("K"), dim), walk)
            signs = np.sign(steps + 0.5).astype(dtype)
            np.testing.assert_array_equal(call("cumprod", signs, dim), np.cumprod(signs, dim))

            values, indices = call("cummin", LAYOUTS[layout](walk.astype(dtype)), dim)
            np.testing.assert_array_equal(values, np.minimum.accumulate(walk, dim))
            positions = np.where(walk == values, np.indices(shape)[dim], 0)
            np.testing.assert_array_equal(indices, np.maximum.accumulate(positions, dim))


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("shape", [(5_000_000,), (300_000, 2), (20_000, 130)])
def test_the_error_of_a_running_sum_does_not_grow(shape, dtype):
    sums = call("cumsum", np.full(shape, 0.1, dtype), 0).reshape(shape[0], -1)[:, -1]
    np.testing.assert_allclose(sums, np.arange(1, shape[0] + 1) * np.float64(dtype(0.1)), rtol=8 * np.finfo(dtype).eps)


def test_a_running_sum_stays_infinite_and_a_running_product_zero():
    array = np.full(200_000, 2, np.float32)
    array[5] = np.inf
    assert (call("cumsum", array, 0)[5:] == np.inf).all()
    array[5] = 0
    assert not call("cumprod", array, 0)[5:].any()


@pytest.mark.parametrize(("dtype", "exponent"), [(np.float32, 100), (np.float64, 900)])
@pytest.mark.parametrize("p", [2, 3, 1.5, -2])
@pytest.mark.parametrize("dim", [None, 0, 1])
def test_norm_neither_overflows_nor_underflows(dtype, exponent, p, dim):
    array = np.abs(random((400, 300), dtype)) + 0.5
    if p > 0:
        array[:250] = 0
    expected = np.sum(array.astype(np.longdouble) ** p, dim) ** (1 / np.longdouble(p))
    for shift in (exponent, -exponent):
        actual = np.ldexp(call("norm", np.ldexp(array, shift), p, dim), -shift)
        np.testing.assert_allclose(actual, expected, rtol=16 * np.finfo(dtype).eps)


@pytest.mark.parametrize("dim", [None, 0, 1])
def test_std_of_float32_neither_overflows_nor_underflows(dim):
    array = random((400, 300))
    for shift in (100, -100):
        actual = np.ldexp(call("std", np.ldexp(array, shift), dim), -shift)
        np.testing.assert_allclose(actual, array.astype(np.float64).std(dim, ddof=1), rtol=1e-6)


@pytest.mark.parametrize("dtype", [np.float32, np.float64])
@pytest.mark.parametrize("dim", [None, 0, 1])
def test_variance_is_centred(dtype, dim):
    offset = 1 / np.finfo(dtype).eps / 64
    array = random((700, 300), dtype) + offset
    np.testing.assert_allclose(
        call("var", array, dim), (array - offset).astype(np.longdouble).var(dim, ddof=1), rtol=16 * np.finfo(dtype).eps
    )
    assert not call("var", np.full_like(array, 0.1), dim).any()


@pytest.mark.parametrize("dim", [None, 0, 1])
def test_logsumexp_skips_masked_leaves_and_does_not_overflow(dim):
    array = random((700, 300)) + np.float32(1e4)
    array[:500] = -np.inf
    expected = np.logaddexp.reduce(array.astype(np.float64), dim)
    np.testing.assert_allclose(call("logsumexp", array, dim), expected, rtol=2e-7)


@pytest.mark.parametrize("dtype", [np.bool_, np.float16, np.float32, np.int64])
@pytest.mark.parametrize("dim", [None, 0, 1])
def test_one_odd_element_is_found_anywhere(dtype, dim):
    shape = (301, 1_003)
    for position in (0, 127, 32_768, 200_001, np.prod(shape) - 1):
        odd = np.zeros(shape, bool)
        odd.flat[position] = True
        lone, gap = odd.astype(dtype), (~odd).astype(dtype)
        np.testing.assert_array_equal(call("any", lone, dim), odd.any(dim))
        np.testing.assert_array_equal(call("all", gap, dim), ~odd.any(dim))
        np.testing.assert_array_equal(call("count_nonzero", gap, dim), np.count_nonzero(gap, dim))


def test_any_byte_but_zero_is_true():
    array = np.tile(np.array([0, 2, 128, 255], np.uint8), 1_000)
    assert call("count_nonzero", array.view(bool)) == 3_000
    assert call("all", array[array != 0].view(bool))
    assert call("cumsum", array.view(bool), 0)[-1] == 3_000

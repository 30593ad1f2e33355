"""What the generated cases of the linear algebra ops do not reach."""

import numpy as np
import pytest

import opdock

EPS = np.finfo(np.float32).eps


def on(device, array):
    return opdock.from_dlpack(array).to(device)


def fetched(tensor):
    return tensor.to("cpu").numpy()


@pytest.mark.parametrize("dtype", ["float32", "complex128"])
@pytest.mark.parametrize("side", [3, 45])
def test_a_repeated_row_is_singular(device, dtype, side):
    matrices = np.random.default_rng(side).normal(size=(3, side, 2 * side)).view(complex)
    matrices = (matrices if dtype == "complex128" else matrices.real).astype(dtype)
    matrices[1, -1] = matrices[1, 0]
    tensor = on(device, matrices.copy())
    with pytest.raises(ValueError, match="inverse: matrix 1 of 'input' is singular"):
        fetched(opdock.inverse(tensor))
    np.testing.assert_array_equal(fetched(tensor), matrices)


@pytest.mark.parametrize("side", [7, 70])
def test_the_error_of_an_inverse_follows_the_condition_number(device, side):
    random = np.random.default_rng(side)
    left, right = np.linalg.qr(random.normal(size=(2, side, side))).Q
    matrix = (left * np.geomspace(1, 1e-4, side) @ right).astype(np.float32)
    exact = np.linalg.inv(matrix.astype(float))
    assert np.linalg.norm(fetched(opdock.inverse(on(device, matrix))) - exact, 2) < 1e4 * EPS * np.linalg.norm(exact, 2)


def test_nan_spreads_through_an_inverse(device):
    assert np.isnan(fetched(opdock.inverse(opdock.tensor([[1, 2], [np.nan, 3]], device=device)))).all()


@pytest.mark.parametrize("side", [2, 40])
def test_a_factor_of_zero_leaves_out_nan(device, side):
    ones, nans = (opdock.full([1, side, side], value, device=device) for value in (1.0, np.nan))
    assert (fetched(opdock.baddbmm(nans, ones, ones, beta=0)) == side).all()
    assert (fetched(opdock.addmm(nans[0], ones[0], ones[0], beta=0, alpha=2)) == 2 * side).all()
    assert (fetched(opdock.addmm(ones[0], nans[0], ones[0], beta=3, alpha=0)) == 3).all()


@pytest.mark.parametrize(("rows", "columns", "depth"), [(1, 1, 3_000_000), (3, 40, 70_000), (17, 17, 140_000)])
def test_equal_terms_keep_the_bound_at_long_depths(device, rows, columns, depth):
    left = opdock.full([rows, 1], 0.1, device=device).broadcast_to([rows, depth])
    product = opdock.matmul(left, opdock.ones([depth, columns], device=device))
    np.testing.assert_allclose(fetched(product), depth * float(np.float32(0.1)), rtol=256 * EPS)


@pytest.mark.parametrize(("length", "count"), [(60_000, 40), (70_000, 3)])
def test_vecdot_keeps_the_bound_down_long_columns(device, length, count):
    tenths = opdock.full([length, count], 0.1, device=device)
    sums = opdock.vecdot(tenths, opdock.ones(length, 1, device=device), dim=0)
    np.testing.assert_allclose(fetched(sums), length * float(np.float32(0.1)), rtol=256 * EPS)
    sums = opdock.vecdot(tenths, opdock.ones_like(tenths), dim=0)
    np.testing.assert_allclose(fetched(sums), length * float(np.float32(0.1)), rtol=256 * EPS)


@pytest.mark.parametrize("dtype", ["int8", "float16", "float32", "complex128"])
@pytest.mark.parametrize(
    ("left", "right"),
    [
        ([2, 1, 2, 1, 2, 3, 5], [1, 2, 1, 2, 1, 5, 2]),
        ([2, 1, 2, 1, 2, 20, 9], [1, 2, 1, 2, 1, 9, 17]),
        ([272, 48], [48, 400]),
        ([259, 23], [23, 391]),
    ],
)
def test_products_of_many_batch_dimensions_and_of_large_tiles(device, dtype, left, right):
    random = np.random.default_rng(0)
    a, b = (random.integers(-2, 3, shape).astype(dtype) for shape in (left, right))
    expected = (a.astype(complex) @ b).real.astype(int).astype(dtype) if dtype != "complex128" else a @ b
    np.testing.assert_array_equal(fetched(on(device, a) @ on(device, b)), expected)
    transposed = [on(device, each.mT.copy()).transpose(-1, -2) for each in (a, b)]
    np.testing.assert_array_equal(fetched(transposed[0] @ transposed[1]), expected)


def test_a_vector_crossed_with_itself_is_zero(device):
    vectors = on(device, np.random.default_rng(0).normal(size=(100, 3)).astype(np.float32))
    assert not fetched(opdock.cross(vectors, vectors, 1)).any()

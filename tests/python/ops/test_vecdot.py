"""`vecdot` at sizes that the oracle suite does not reach."""

import numpy as np
import pytest

import opdock


@pytest.mark.parametrize("dtype", [np.float32, np.complex128])
@pytest.mark.parametrize("orders", ["CF", "FC", "CC"])
def test_vecdot_down_a_few_long_columns_in_any_order(dtype, orders):
    rng = np.random.default_rng(0)
    x, y = (rng.integers(-9, 9, (5003, 6)).astype(dtype).copy(order) for order in orders)
    if dtype is np.complex128:
        x *= 1 + 2j
    assert np.array_equal(opdock.vecdot(x, y, dim=0), np.vecdot(x, y, axis=0))

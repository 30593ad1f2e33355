"""Sparse construction and arithmetic on the simulator, and the faults that constructors name on any device."""

import re

import numpy as np
import pytest
from sparse_cases import check_every_op, construct, host, on

import opdock


@pytest.mark.parametrize(
    ("layout", "pattern", "dtype"),
    [("csr", "one huge row", "float32"), ("coo", "uniform", "complex64"), ("csr", "empty", "int64")],
)
def test_every_op_agrees_with_scipy(gpu, layout, pattern, dtype):
    check_every_op(layout, pattern, 300, gpu, dtype)


@pytest.mark.parametrize("width", [1, 5, 40])
def test_long_rows_are_summed_in_segments(gpu, width):
    rng = np.random.default_rng(width)
    lengths = [0, 128, 129, 1, 700, 300, 66, 256, 0, 1500, *[0] * 900]
    dense = (np.arange(1500) < np.array(lengths)[:, None]) * rng.integers(1, 5, 1500).astype("int32")
    for rows in (len(dense), 10):
        a = construct("csr", (rows, 1500), np.stack(dense.nonzero()), dense[dense != 0]).to(gpu)
        right = rng.integers(-9, 9, (1500, width)).astype("int32")
        np.testing.assert_array_equal(host(a @ on(gpu, right)), dense[:rows] @ right)


@pytest.mark.parametrize(
    ("starts", "columns", "size", "error", "message"),
    [
        ([1, 2, 3], [0, 1, 2], None, ValueError, "'crow_indices' must start at 0, got 1 at position 0"),
        ([0, 9, 2, 1, 3], [0, 1, 2], None, ValueError, "'crow_indices' must not fall, got 2 after 9 at position 2"),
        ([0, -(2**62), 3], [0, 1, 2], None, ValueError, f"got {-(2**62)} after 0 at position 1"),
        ([0, 1, 2], [0, 1, 2], None, ValueError, "must end at the number of entries, 3; got 2 at position 2"),
        ([0, 1, 2**40], [0, 1, 2], None, ValueError, f"3; got {2**40} at position 2"),
        ([0, 1, 3], [0, 4, 5], (2, 4), IndexError, "'col_indices' must be in [0, 4), got 4 at position 1"),
        ([0, 1, 3], [0, 1, -1], None, IndexError, "got -1 at position 2"),
        ([0, 1, 3], [0, 1, 2**63 - 1], None, IndexError, "at position 2"),
        ([0, 1, 2], [0, 1], None, ValueError, "'col_indices' has 2 entries, but 'values' has 3"),
        ([0, 1, 3], [0, 1, 2], (3, 3), ValueError, "must have one element more than the 3 rows, got 3"),
        ([0, 1, 3], [0, 1, 2], (2, 3, 1), ValueError, "'size' must have 2 dimensions"),
        ([0, 1, 3], [0, 1, 2], (2, -3), ValueError, "cannot be negative"),
        ([0.0, 1, 3], [0, 1, 2], None, TypeError, "'crow_indices' must be int32 or int64"),
    ],
)
def test_a_malformed_csr_structure_is_refused(device, starts, columns, size, error, message):
    parts = [opdock.tensor(part, device=device) for part in (starts, columns, [1.0, 2.0, 3.0])]
    with pytest.raises(error, match=f"^sparse_csr_tensor: .*{re.escape(message)}"):
        opdock.sparse_csr_tensor(*parts, size)


@pytest.mark.parametrize(("dim", "index"), [(0, -1), (1, 7), (2, 2**31 - 1)])
def test_the_first_bad_coo_index_is_named(device, dim, index):
    indices = np.zeros((3, 5000), "int32")
    indices[dim, 4500] = indices[0, 4999] = index
    with pytest.raises(IndexError, match=re.escape(f"must be in [0, 7), got {index} at position [{dim}, 4500]")):
        opdock.sparse_coo_tensor(on(device, indices), opdock.ones([5000], device=device), (7, 7, 7))

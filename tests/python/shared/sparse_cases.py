"""Seeded sparse tensors of awkward patterns, and their comparison with SciPy's and NumPy's results."""

import numpy as np
import scipy.sparse

import opdock

LAYOUTS = ["csr", "coo"]
PATTERNS = ["uniform", "banded", "one huge row", "few rows in use", "full rows", "empty"]


def draw_entries(pattern, count, rng, dtype="float32"):
    """The shape, and indices and values in no order, with duplicates and zeros. Sums of the values are exact."""
    rows, columns = count // 7 + 3, count // 2 + 5
    count = 0 if pattern == "empty" else count
    i, j = rng.integers(0, rows, count), rng.integers(0, columns, count)
    if pattern == "banded":
        j = i + j % 9
        columns = rows + 9
    elif pattern == "one huge row":
        i[count // 5 :] = rows // 2
    elif pattern == "few rows in use":
        rows *= 200
        i = i * 100 + rows // 4
    elif pattern == "full rows":
        rows, i = 3, i % 3
    values = rng.integers(-4, 5, count) + (1j * rng.integers(-4, 5, count) if "complex" in dtype else 0)
    return (rows, columns), np.stack([i, j]), values.astype(dtype)


def on(device, array):
    return opdock.from_dlpack(array).to(device)


def host(tensor):
    return tensor.to("cpu").numpy()


def construct(layout, shape, indices, values, device="cpu", index_dtype="int64"):
    if layout == "coo":
        return opdock.sparse_coo_tensor(on(device, indices.astype(index_dtype)), on(device, values), shape)
    order = indices[0].argsort(kind="stable")
    starts = np.searchsorted(indices[0, order], np.arange(shape[0] + 1))
    parts = starts.astype(index_dtype), indices[1, order].astype(index_dtype), values[order]
    return opdock.sparse_csr_tensor(*(on(device, part) for part in parts), shape)


def draw_pair(layout, pattern, count, rng, device, dtype="float32", index_dtype="int64"):
    """One matrix, as opdock and as SciPy have it."""
    shape, indices, values = draw_entries(pattern, count, rng, dtype)
    theirs = scipy.sparse.coo_array((values, indices), shape).tocsr()
    return construct(layout, shape, indices, values, device, index_dtype), theirs


def check_entries(ours, layout, theirs):
    """The same entries in the same order, stored zeros included."""
    assert str(ours.layout).endswith(layout)
    assert tuple(ours.shape) == theirs.shape
    theirs = theirs.asformat(layout)
    theirs.sum_duplicates()
    if layout == "csr":
        np.testing.assert_array_equal(host(ours.crow_indices()), theirs.indptr)
        np.testing.assert_array_equal(host(ours.col_indices()), theirs.indices)
    else:
        np.testing.assert_array_equal(host(ours.indices()), theirs.coords)
    np.testing.assert_array_equal(host(ours.values()), theirs.data, strict=True)


def sum_with_zeros(a, b):
    """SciPy's own sum drops the zeros."""
    a, b = a.tocoo(), b.tocoo()
    return scipy.sparse.coo_array((np.append(a.data, b.data), np.hstack([a.coords, b.coords])), a.shape).tocsr()


def check_every_op(layout, pattern, count, device, dtype="float32"):
    rng = np.random.default_rng([count, PATTERNS.index(pattern)])
    narrow, other_width = rng.permutation(["int32", "int64"])
    a, s = draw_pair(layout, pattern, count, rng, device, dtype, narrow)
    b, t = draw_pair(layout, pattern, count, rng, device, dtype, other_width)
    rows, columns = s.shape
    check_entries(a, layout, s)
    check_entries(a.to_sparse_csr(), "csr", s)
    check_entries(a.to_sparse_coo(), "coo", s)
    check_entries(a.transpose(0, 1), layout, s.T)
    check_entries(a + b, layout, sum_with_zeros(s, t))
    check_entries(opdock.add(a, b, alpha=-2), layout, sum_with_zeros(s, t * -2))
    check_entries(a + opdock.ones_like(a), layout, scipy.sparse.csr_array((s.data + 1, s.indices, s.indptr), s.shape))
    for shape in ([], [columns], [rows, 1]):
        factor = np.array(rng.integers(1, 4, shape), dtype)
        expected = s.copy()
        expected.data *= np.broadcast_to(factor, s.shape)[s.tocoo().coords]
        check_entries(a * on(device, factor), layout, expected)
    for width in ([], [3], [int(rng.integers(8, 130))]) if count < 20_000 else ([], [9]):
        right = rng.integers(-3, 4, [columns, *width]).astype(dtype)
        np.testing.assert_array_equal(host(a @ on(device, right)), s @ right, strict=True)
    left = rng.integers(-3, 4, [2, rows]).astype(dtype)
    np.testing.assert_array_equal(host(on(device, left) @ a), left @ s, strict=True)
    assert a.sum().item() == s.sum()
    for dim in (0, 1):
        np.testing.assert_array_equal(host(a.sum(dim).to_dense()), s.sum(dim))
    if rows * columns < 3 * 10**6:
        dense = s.toarray()
        np.testing.assert_array_equal(host(a.to_dense()), dense, strict=True)
        np.testing.assert_array_equal(host(on(device, dense) + b), dense + t, strict=True)
        np.testing.assert_array_equal(host(opdock.add(b, on(device, dense), alpha=3)), t + 3 * dense, strict=True)
        check_entries(getattr(on(device, dense), f"to_sparse_{layout}")(), layout, scipy.sparse.csr_array(dense))

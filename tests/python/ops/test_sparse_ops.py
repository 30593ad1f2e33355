"""Sparse construction and arithmetic at sizes and patterns that the oracle suite does not reach."""

import subprocess
import sys

import numpy as np
import pytest
import scipy.sparse
from sparse_cases import LAYOUTS, PATTERNS, check_entries, check_every_op, construct, draw_entries, on, sum_with_zeros

import opdock


@pytest.fixture
def set_threads():
    before = opdock.get_num_threads()
    yield opdock.set_num_threads
    opdock.set_num_threads(before)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("pattern", PATTERNS)
@pytest.mark.parametrize("count", [1, 40, 3000, 70_000])
def test_every_op_agrees_with_scipy(count, pattern, layout):
    check_every_op(layout, pattern, count, "cpu")


@pytest.mark.parametrize("dtype", ["int8", "int32", "int64", "float64", "complex64", "complex128"])
def test_other_dtypes_agree_with_scipy(dtype):
    check_every_op("csr", "one huge row", 3000, "cpu", dtype)


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("pattern", ["uniform", "one huge row", "full rows"])
def test_the_bits_do_not_depend_on_the_threads(pattern, layout, set_threads):
    rng = np.random.default_rng(3)
    shape, indices, _ = draw_entries(pattern, 60_000, rng)
    values = rng.standard_normal(60_000, np.float32)
    right = rng.standard_normal((shape[1], 11), np.float32)

    def compute(threads):
        set_threads(threads)
        a = construct(layout, shape, indices, values)
        b = construct(layout, shape, indices[:, ::2], values[1::2].copy())
        results = a.values(), (a + b).values(), a.sum(1).values(), a @ on("cpu", right[:, 0]), a @ on("cpu", right)
        return [each.numpy().tobytes() for each in results]

    assert compute(1) == compute(2) == compute(7)


@pytest.mark.parametrize("width", [1, 8])
def test_long_sums_of_equal_terms_keep_their_bound(width):
    count, term = 2**20, np.float32(0.1)
    values = np.full(count, term)
    row = construct("csr", (1, count), np.stack([np.zeros(count, int), np.arange(count)]), values)
    one_place = construct("coo", (1, 1), np.zeros((2, count), int), values)
    for total in (row @ opdock.ones([count, width]), row.sum(1).values(), one_place.values()):
        np.testing.assert_allclose(total.numpy(), count * float(term), rtol=256 * 2.0**-23)


@pytest.mark.parametrize("step", [1, 3])
def test_a_matrix_past_the_cache_times_a_vector(step):
    rng = np.random.default_rng(step)
    diagonals = rng.integers(1, 5, (21, 110_000)).astype("float32")
    theirs = scipy.sparse.dia_array((diagonals, np.arange(-10, 11) * step), (110_000, 110_000)).tocsr()
    right = rng.integers(-3, 4, 110_000).astype("float32")
    np.testing.assert_array_equal((opdock.from_sparse(theirs) @ on("cpu", right)).numpy(), theirs @ right)


@pytest.mark.parametrize("shape", [(50,), (4, 1, 5, 3), (2**20 + 1,) * 3, (2**40, 2**22 + 1), (3, 2**61 + 5)])
def test_coo_of_any_rank_and_size(shape):
    rng = np.random.default_rng(len(shape))

    def draw():
        indices = np.array([rng.choice([0, 1, size // 2, size - 1], 60) % size for size in shape])
        values = rng.integers(1, 9, 60)
        return opdock.sparse_coo_tensor(on("cpu", indices), on("cpu", values), shape), indices, values

    def check(ours, indices, values):
        distinct, places = np.unique(indices, axis=1, return_inverse=True)
        assert ours.indices().tolist() == distinct.tolist()
        assert ours.values().tolist() == np.bincount(places.ravel(), values).tolist()

    (a, i, v), (b, j, w) = draw(), draw()
    check(a, i, v)
    check(a + b, np.hstack([i, j]), np.append(v, w))
    check(a.transpose(0, -1), i[[-1, *range(1, len(i) - 1), 0][: len(i)]], v)
    if len(shape) > 1:
        check(a.sum(1), np.delete(i, 1, 0), v)


def test_int32_indices_serve_a_shape_of_more_elements():
    indices = np.array([[2**31 - 1, 0, 2**31 - 1], [5, 2**31 - 1, 5]])
    a = construct("coo", (2**31, 2**31), indices, np.ones(3), index_dtype="int32")
    assert a.indices().dtype == opdock.int32
    assert (a + a.transpose(0, 1)).indices().tolist() == [[0, 5, 2**31 - 1, 2**31 - 1], [2**31 - 1, 2**31 - 1, 0, 5]]


@pytest.mark.parametrize("size", [(2**32, 2**32), None])
def test_a_shape_of_2_to_the_63_elements_is_refused(size):
    with pytest.raises(ValueError, match=r"sparse_coo_tensor: .* more than 2\^63 elements"):
        construct("coo", size, np.full((2, 2), 2**32 - 1), np.ones(2))


def test_sums_of_rows_that_do_not_meet():
    upper = np.stack(np.divmod(np.arange(30_000), 100))
    a, b = (construct("csr", (700, 100), indices, np.ones(30_000)) for indices in (upper, np.add(upper, [[350], [0]])))
    s, t = (scipy.sparse.csr_array(each.to_dense().numpy()) for each in (a, b))
    check_entries(b + a, "csr", sum_with_zeros(s, t))


@pytest.mark.parametrize("alpha", [1e300, float("inf")])
@pytest.mark.parametrize("dtype", [opdock.float16, opdock.float32])
def test_an_alpha_that_overflows_leaves_the_zeros(dtype, alpha):
    dense, sparse = opdock.tensor([1, 2], dtype=dtype), opdock.tensor([0, 1], dtype=dtype).to_sparse_coo()
    assert opdock.add(dense, sparse, alpha=alpha).tolist() == [1, float("inf")]


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("dims", [(0, 1), (1, -1)])
def test_a_transpose_has_values_of_its_own(dims, layout):
    a = construct(layout, (2, 3), np.array([[0, 1], [2, 0]]), np.array([1.0, 2.0]))
    a.transpose(*dims).mul_(0)
    assert a.values().tolist() == [1, 2]


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_transpose_counts_nothing_and_so_runs_on_meta(layout):
    a = construct(layout, (2, 3), np.array([[0, 1], [2, 0]]), np.ones(2, "float32")).to("meta")
    assert (a.T.shape, a.T.nnz, a.T.layout) == ((3, 2), 2, a.layout)
    assert (opdock.empty(5, 2, device="meta") @ a).shape == (5, 3)


def test_canonical_parts_are_shared_and_others_left_alone():
    starts, columns, values = np.array([0, 2, 3]), np.array([0, 2, 1]), np.array([1.0, 2.0, 3.0])
    a = opdock.sparse_csr_tensor(*map(opdock.from_dlpack, (starts, columns, values)))
    assert tuple(a.shape) == (2, 3)
    for ours, given in ((a.crow_indices(), starts), (a.col_indices(), columns), (a.values(), values)):
        assert np.shares_memory(ours.numpy(), given)

    columns = np.array([2, 0, 1])
    b = opdock.sparse_csr_tensor(*map(opdock.from_dlpack, (starts, columns, values)))
    assert (b.col_indices().tolist(), b.values().tolist()) == ([0, 2, 1], [2, 1, 3])
    assert (columns.tolist(), values.tolist()) == ([2, 0, 1], [1, 2, 3])


@pytest.mark.parametrize("layout", LAYOUTS)
def test_one_pair_out_of_order_is_found_anywhere(layout):
    indices = np.stack(np.divmod(np.arange(20_000), 50))
    for at in [0, 7, 48, 3998, 4000, 4095, 4096, 19_998]:
        changed = indices.copy()
        changed[1, at + 1] = changed[1, at]
        assert len(construct(layout, (400, 50), changed, np.ones(20_000)).values()) == 19_999


HUGE = """
import resource, sys, numpy as np, opdock
n, rng = 10**7, np.random.default_rng(0)
opdock.set_cache_limit(0)
indices, x = rng.integers(0, n, (2, 10**6)), opdock.ones([n])
before = resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
a = opdock.sparse_coo_tensor(opdock.from_dlpack(indices), opdock.ones([10**6]), (n, n))
if sys.argv[1] == "csr":
    a = a.to_sparse_csr()
    a = opdock.sparse_csr_tensor(a.crow_indices(), a.col_indices(), a.values(), (n, n))
for op in (
    "a.to_sparse_coo()", "a.to_sparse_csr()", "(a + a.transpose(0, 1)) * 0.5", "a * x", "x.unsqueeze(1) * a", "a @ x",
    "x @ a", "a @ x.unsqueeze(1)", "a.sum(0)", "a.sum(1, True)", "opdock.ones_like(a)", "a + opdock.zeros_like(a)",
):
    assert eval(op).sum().item() == 10**6, op
print((resource.getrusage(resource.RUSAGE_SELF).ru_maxrss - before) // 1024)
"""


@pytest.mark.parametrize("layout", LAYOUTS)
def test_a_huge_matrix_takes_memory_for_its_entries_and_rows(layout):
    grown_mib = subprocess.run([sys.executable, "-c", HUGE, layout], capture_output=True, text=True, check=True).stdout
    assert int(grown_mib) < 500  # One vector of row pointers takes 76.

"""Sorting, selection and search on data that takes the kernels' rarer paths. The oracle suite has the rest."""

import numpy as np
import pytest
from ordering import check_selections, check_sorts, rows_of, stable_order

import opdock

LENGTHS = [7, 24, 40, 41, 129, 1000, 8192, 8193, 70_001]
DTYPES = ["float16", "float32", "float64", "uint8", "int16", "int32", "int64"]


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("length", LENGTHS)
def test_sorts_are_stable_and_keep_every_bit(length, dtype):
    check_sorts(rows_of(length, dtype), "cpu")


@pytest.mark.parametrize("dtype", DTYPES)
@pytest.mark.parametrize("length", LENGTHS)
def test_selections_agree_with_a_stable_sort(length, dtype):
    check_selections(rows_of(length, dtype), "cpu")


@pytest.mark.parametrize("dtype", ["float16", "float32", "uint8", "int64"])
@pytest.mark.parametrize("length", [7, 33, 256, 4096, 70_001])
@pytest.mark.parametrize("count", [2, 600])
def test_search_agrees_with_numpy(count, length, dtype):
    rows = rows_of(length, dtype)
    sought = np.concatenate([np.sort(rows)[:, -1:], np.roll(rows, 1, 0)[:, :count], rows[:, :count]], 1)
    for side in ("left", "right"):
        expected = [np.sort(row).searchsorted(own, side) for row, own in zip(rows, sought, strict=True)]
        np.testing.assert_array_equal(opdock.searchsorted(np.sort(rows), sought, side=side).numpy(), expected)
        through_sorter = opdock.searchsorted(rows, sought, side=side, sorter=rows.argsort())
        np.testing.assert_array_equal(through_sorter.numpy(), expected)


@pytest.mark.parametrize("threads", [1, 3, 7])
def test_any_number_of_threads_gives_the_same(threads):
    before = opdock.get_num_threads()
    opdock.set_num_threads(threads)
    try:
        rows = rows_of(120_000, "float32")[-4:]
        check_sorts(rows, "cpu")
        check_selections(rows, "cpu")
    finally:
        opdock.set_num_threads(before)


def test_long_columns():
    rows = rows_of(40_000, "float32")
    values, indices = opdock.sort(rows.T.copy(), 0)
    np.testing.assert_array_equal(indices.numpy().T, stable_order(rows, False))
    np.testing.assert_array_equal(values.numpy().T, np.sort(rows))


@pytest.mark.parametrize("dtype", ["uint8", "float32"])
@pytest.mark.parametrize("k", [129, 9000, 30_001, 70_001])
def test_a_large_k_takes_the_earliest_ties(k, dtype):
    row = np.random.default_rng(0).integers(0, 5, 70_001).astype(dtype)
    np.testing.assert_array_equal(opdock.topk(row, k).indices.numpy(), np.argsort(4 - row, kind="stable")[:k])


@pytest.mark.parametrize("dtype", ["bool", "int8", "uint8"])
def test_unique_of_many_bytes(dtype):
    row = np.random.default_rng(0).integers(0, 200, 2**20 + 1).astype(dtype)
    np.testing.assert_array_equal(opdock.unique(row).numpy(), np.unique(row))


@pytest.mark.parametrize("count", [2000, 9000])
def test_unique_rows_that_differ_late_or_not_at_all(count):
    matrix = np.eye(300, dtype=np.int8)[np.random.default_rng(0).integers(0, 300, count)]
    expected = np.unique(matrix, axis=0, return_inverse=True, return_counts=True)
    for ours, theirs in zip(opdock.unique(matrix, True, True, True, 0), expected, strict=True):
        np.testing.assert_array_equal(ours.numpy(), theirs)


@pytest.mark.parametrize("distinct", [3, 200, 10**9])
@pytest.mark.parametrize(("columns", "dim"), [(3, None), (2, 0)])
def test_unique_of_an_input_that_is_taken_in_pieces(distinct, columns, dim):
    matrix = np.random.default_rng(0).integers(0, distinct, (columns, 2**20 + 5), np.int32).T
    values, inverse, counts = np.unique(matrix, axis=dim, return_inverse=True, return_counts=True)
    for asked, expected in [(False, [values, counts]), (True, [values, inverse, counts])]:
        for ours, theirs in zip(opdock.unique(matrix, True, asked, True, dim), expected, strict=True):
            np.testing.assert_array_equal(ours.numpy(), theirs)


def test_unique_gives_a_tuple_only_for_several_results():
    tensor = opdock.tensor([2, 1, 2])
    assert opdock.unique(tensor).tolist() == tensor.unique(return_counts=False).tolist() == [1, 2]
    assert [each.tolist() for each in tensor.unique(return_counts=True)] == [[1, 2], [1, 2]]


def test_histogram_of_a_range_wider_than_its_dtype():
    huge = float(np.finfo(np.float32).max)
    assert opdock.histc(opdock.tensor([-huge, -1e38, 1e38, 1e38, huge]), 4).tolist() == [1, 1, 2, 1]


@pytest.mark.parametrize("length", [2**61 + 4, 2**62, 2**63 - 1])
def test_a_broadcast_row_too_long_for_memory_is_refused(length):
    row = opdock.ones(1, dtype="float64").broadcast_to(length)
    with pytest.raises(MemoryError, match=f"^topk: .*{length}"):
        row.topk(1)
    with pytest.raises(MemoryError, match=f"^median: .*{length}"):
        row.median(0)

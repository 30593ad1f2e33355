"""What `opdock check` cannot show of the indexing ops on a GPU."""

import numpy as np
import pytest
from indexing_cases import check_against_numpy

import opdock
from opdock import tensor


def test_indexing_reads_and_writes_as_numpy_does(gpu):
    check_against_numpy(400, arrays=True, device=gpu)


@pytest.mark.parametrize("name", ["scatter_", "scatter_add_", "index_add_", "index_copy_"])
def test_a_bad_index_is_named_at_the_next_synchronisation_and_changes_nothing(gpu, name):
    x, ones, index = opdock.zeros(700, device=gpu), opdock.ones(700, device=gpu), opdock.arange(700, device=gpu)
    getattr(x, name)(0, index + 1, ones)
    with pytest.raises(IndexError, match=rf"{name}: 'index' must be in \[0, 699\], got 700"):
        opdock.synchronize(gpu)
    assert x.sum().item() == 0
    assert getattr(x, name)(0, index, ones).sum().item() == 700


@pytest.mark.parametrize("dtype", ["float16", "int16"])
def test_long_runs_of_one_index_add_up_exactly(gpu, dtype):
    index = np.random.default_rng(0).choice(3, size=5000, p=[0.9, 0.09, 0.01])
    totals = opdock.zeros(3, 2, dtype=dtype, device=gpu)
    totals.index_add_(0, tensor(index, device=gpu), opdock.ones(5000, 2, dtype=dtype, device=gpu), alpha=2)
    assert totals.tolist() == [[each, each] for each in (2 * np.bincount(index)).astype(dtype).tolist()]


def test_offsets_past_2_to_the_32(gpu):
    x = opdock.empty(2**32 + 9, dtype=opdock.uint8, device=gpu)
    places = [8, 2**31 + 8, 2**32 + 8]
    x[places] = [1, 2, 3]
    x.index_add_(0, tensor(places, device=gpu), tensor([10, 10, 10], dtype=opdock.uint8, device=gpu))
    ends = x[8 :: 2**31]
    assert x[places].tolist() == ends.tolist() == [11, 12, 13]
    assert ends[ends > 11].tolist() == [12, 13]
    assert ends.nonzero().tolist() == [[0], [1], [2]]


def test_more_than_2_to_the_31_positions(gpu, monkeypatch):
    monkeypatch.setenv("OPDOCK_SIM_ENDS", "2")
    size = 2**31 + 37
    x = opdock.empty(size, dtype=opdock.uint8, device=gpu)
    x[[1, -2]] = [5, 7]
    assert opdock.nonzero_static(x, size=3).tolist() == [[1], [size - 2], [-1]]
    index = tensor([size - 2], device=gpu).broadcast_to(size)
    assert x.gather(0, index)[-2:].tolist() == [7, 7]

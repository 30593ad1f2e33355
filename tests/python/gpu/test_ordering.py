"""The ordering kernels on awkward data, on either side of the length that fits a block."""

import pytest
from ordering import check_selections, check_sorts, rows_of

import opdock


@pytest.mark.parametrize(("length", "dtype"), [(7, "float16"), (2048, "int64"), (2049, "float32"), (6500, "uint8")])
def test_ordering(gpu, length, dtype):
    rows = rows_of(length, dtype)[4:]
    check_sorts(rows, gpu)
    check_selections(rows, gpu)


def test_bad_sorter_is_reported_at_the_next_synchronisation(gpu):
    sequence = opdock.tensor([2.0, 1.0], device=gpu)
    opdock.searchsorted(sequence, sequence, sorter=opdock.tensor([1, 2**40], device=gpu))
    with pytest.raises(IndexError, match=rf"searchsorted: 'sorter' must be in \[0, 1\], got {2**40}"):
        opdock.synchronize(gpu)
    assert opdock.searchsorted(sequence, sequence, sorter=opdock.tensor([1, 0], device=gpu)).tolist() == [1, 0]

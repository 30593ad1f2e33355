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


def test_more_than_2_to_the_32_elements(gpu, monkeypatch):
    rows = opdock.empty([2**22 + 1, 1024], dtype=opdock.int8, device=gpu)
    last = rows_of(1024, "int8")[0]
    rows[-1] = opdock.from_dlpack(last).to(gpu)
    monkeypatch.setenv("OPDOCK_SIM_ENDS", "2")
    assert opdock.argsort(rows)[-1].tolist() == last.argsort(kind="stable").tolist()

    sequence = opdock.empty([2**32 + 8], dtype=opdock.int8, device=gpu)
    sequence[-3:] = 1  # The simulator leaves zeros in so large a tensor.
    assert opdock.searchsorted(sequence, 1).item() == 2**32 + 5

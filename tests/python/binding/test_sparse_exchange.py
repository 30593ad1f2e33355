"""Sparse tensors from and to SciPy and PyTorch, in the forms that those really produce."""

import numpy as np
import pytest
import torch
from scipy import sparse

import opdock

pytestmark = pytest.mark.filterwarnings("ignore:Sparse .*:UserWarning")

WIDTHS = [np.int32, np.int64]
# Row starts, columns and values of matrices of shape (4, 5).
FORMS = {
    "canonical": ([0, 2, 2, 3, 3], [0, 4, 1], [1, 2, 3]),
    "unsorted": ([0, 3, 3, 3, 5], [4, 0, 2, 3, 1], [1, 2, 3, 4, 5]),
    "duplicates": ([0, 0, 3, 3, 5], [2, 0, 2, 1, 1], [1, 2, 3, 4, -4]),
    "explicit zeros": ([0, 1, 2, 2, 2], [3, 3], [0, 7]),
    "no entries": ([0, 0, 0, 0, 0], [], []),
}


def scipy_csr(form, width):
    starts, columns, values = FORMS[form]
    return sparse.csr_array((np.float32(values), np.array(columns, width), np.array(starts, width)), shape=(4, 5))


def arrays_of(matrix):
    return [*matrix.coords, matrix.data] if matrix.format == "coo" else [matrix.indptr, matrix.indices, matrix.data]


def addresses(tensor):
    indices = [tensor.crow_indices(), tensor.col_indices()] if "csr" in str(tensor.layout) else [tensor.indices()]
    return [part.data_ptr() for part in (*indices, tensor.values())]


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize(
    "kind", [sparse.csr_array, sparse.csr_matrix, sparse.coo_array, sparse.coo_matrix, sparse.csc_array]
)
def test_scipy_both_ways(kind, form, width):
    source = kind(scipy_csr(form, width))
    before = [array.copy() for array in arrays_of(source)]
    tensor = opdock.from_sparse(source)
    assert tensor.layout == (opdock.sparse_coo if source.format == "coo" else opdock.sparse_csr)
    np.testing.assert_equal(arrays_of(source), before)
    np.testing.assert_array_equal(tensor.to_dense().numpy(), source.toarray(), strict=True)

    back = tensor.to_scipy()
    canonical = back.__class__(source, copy=True)
    canonical.sum_duplicates()
    np.testing.assert_equal(arrays_of(back), arrays_of(canonical))
    np.testing.assert_array_equal(
        (back + back.multiply(back)) @ np.ones(5), (canonical + canonical.power(2)) @ np.ones(5)
    )


@pytest.mark.parametrize("width", WIDTHS)
def test_canonical_scipy_arrays_are_shared_both_ways(width):
    source = scipy_csr("canonical", width)
    tensor = opdock.from_sparse(source)
    for matrix in (source, tensor.to_scipy()):
        assert addresses(tensor) == [array.ctypes.data for array in arrays_of(matrix)]
    with pytest.raises(ValueError, match="read-only"):
        tensor.to_scipy().indices[0] = 9
    entries = source.tocoo()
    assert opdock.from_sparse(entries).to_scipy().data.ctypes.data == entries.data.ctypes.data


@pytest.mark.parametrize("name", ["lil", "dok", "dia", "bsr"])
def test_other_formats_of_scipy_become_csr(name):
    source = scipy_csr("canonical", np.int32)
    np.testing.assert_array_equal(opdock.from_sparse(source.asformat(name)).to_dense().numpy(), source.toarray())


@pytest.mark.parametrize("shape", [(6,), (1, 2, 3)])
def test_scipy_arrays_of_other_ranks(shape):
    dense = (np.arange(6.0) % 3).reshape(shape)
    source = (sparse.csr_array if len(shape) == 1 else sparse.coo_array)(dense)
    np.testing.assert_array_equal(opdock.from_sparse(source).to_scipy().toarray(), dense, strict=True)


def test_spare_room_in_a_scipy_matrix_is_left_out():
    source = scipy_csr("canonical", np.int32)
    source.indices, source.data = np.append(source.indices, np.int32(99)), np.append(source.data, np.float32(99))
    assert opdock.from_sparse(source).values().tolist() == [1, 2, 3]


def test_a_damaged_scipy_matrix_is_refused():
    source = scipy_csr("canonical", np.int32)
    source.indices[1] = 5
    with pytest.raises(IndexError, match="got 5 at position 1"):
        opdock.from_sparse(source)


def torch_tensor(layout, form, width):
    matrix = scipy_csr(form, width)
    if layout == "coo":
        entries = matrix.tocoo()
        return torch.sparse_coo_tensor(np.stack(entries.coords), entries.data, (4, 5), check_invariants=False)
    parts = [torch.from_numpy(array) for array in arrays_of(matrix)]
    if layout == "csc":
        return torch.sparse_csc_tensor(*parts, (5, 4), check_invariants=False)
    return torch.sparse_csr_tensor(*parts, (4, 5), check_invariants=False)


@pytest.mark.parametrize("width", WIDTHS)
@pytest.mark.parametrize("form", FORMS)
@pytest.mark.parametrize("layout", ["csr", "coo", "csc"])
def test_pytorch_both_ways(layout, form, width):
    source = torch_tensor(layout, form, width)
    before = repr(source)
    tensor = opdock.from_sparse(source)
    assert repr(source) == before
    expected = scipy_csr(form, width).toarray()
    for result in (tensor, tensor.to_torch(), tensor.to_sparse_coo().to_torch()):
        np.testing.assert_array_equal(result.to_dense().numpy(), expected.T if layout == "csc" else expected)


@pytest.mark.parametrize("layout", ["csr", "coo"])
def test_canonical_pytorch_tensors_are_shared_both_ways(layout):
    source = torch_tensor(layout, "canonical", np.int64)
    source = source.coalesce() if layout == "coo" else source
    tensor = opdock.from_sparse(source)
    assert addresses(source) == addresses(tensor) == addresses(tensor.to_torch())


@pytest.mark.parametrize("convert", [torch.Tensor.to_sparse_csr, torch.Tensor.to_sparse_coo])
def test_values_that_need_a_gradient_are_read_only(convert):
    assert opdock.from_sparse(convert(torch.eye(2)).requires_grad_()).values().is_read_only()


@pytest.mark.parametrize(
    ("make", "message"),
    [
        (lambda: torch.ones(2, 3, 3).to_sparse_csr(), "batch of shape"),
        (lambda: torch.ones(2, 3).to_sparse(1), r"hybrid: each of its entries has the shape \[3\]"),
        (lambda: torch.ones(2, 2).to_sparse_bsr((1, 1)), "sparse_bsr has no counterpart"),
        (lambda: torch.ones(2), "to_sparse_csr and to_sparse_coo take dense ones"),
        (lambda: None, "got NoneType"),
    ],
)
def test_what_has_no_counterpart_is_refused(make, message):
    with pytest.raises(TypeError, match=message):
        opdock.from_sparse(make())


@pytest.mark.parametrize(
    "source", [scipy_csr("unsorted", np.int32), torch_tensor("coo", "unsorted", np.int64)], ids=type
)
def test_ops_take_them_as_they_take_arrays(source):
    assert opdock.matmul(source, np.ones(5, np.float32)).tolist() == [6, 0, 0, 9]
    assert (opdock.ones(4, 5) + source).sum().item() == 35
    assert opdock.tensor(source, dtype="int64").values().tolist() == [2, 3, 1, 5, 4]

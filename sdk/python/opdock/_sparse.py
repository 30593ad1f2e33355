"""Converts sparse tensors from and to SciPy's and PyTorch's. The constructors check, and copy what they must sort."""

from __future__ import annotations

import sys
from collections.abc import Callable
from importlib import import_module
from typing import Any

import opdock
from opdock import Tensor


def from_sparse(source: Any) -> Tensor:
    if isinstance(source, Tensor) and source.is_sparse:
        return source
    scipy, torch = sys.modules.get("scipy.sparse"), sys.modules.get("torch")
    if scipy is not None and scipy.issparse(source):
        return _from_scipy(source)
    if torch is not None and isinstance(source, torch.Tensor) and source.layout != torch.strided:
        return _from_torch(source)
    raise TypeError(
        f"from_sparse: expected a sparse tensor of SciPy or PyTorch, got {type(source).__name__}; "
        "to_sparse_csr and to_sparse_coo take dense ones"
    )


def _from_compressed(starts: Any, indices: Any, values: Any, shape: tuple[int, ...], *, by_columns: bool) -> Tensor:
    if by_columns:
        return opdock.sparse_csr_tensor(starts, indices, values, shape[::-1]).transpose(0, 1)
    return opdock.sparse_csr_tensor(starts, indices, values, shape)


def _from_scipy(matrix: Any) -> Tensor:
    if matrix.format == "coo" or matrix.ndim != 2:
        entries = matrix.tocoo()
        return opdock.sparse_coo_tensor(sys.modules["numpy"].stack(entries.coords), entries.data, entries.shape)
    if matrix.format not in ("csr", "csc"):
        matrix = matrix.tocsr()
    indices, values = matrix.indices, matrix.data
    if len(matrix.indptr) > 0 and 0 <= (count := matrix.indptr[-1]) < len(values):
        indices, values = indices[:count], values[:count]  # SciPy may keep spare room after the entries.
    return _from_compressed(matrix.indptr, indices, values, matrix.shape, by_columns=matrix.format == "csc")


def _from_torch(tensor: Any) -> Tensor:
    layout, shape = str(tensor.layout).removeprefix("torch."), tuple(tensor.shape)
    if layout not in ("sparse_coo", "sparse_csr", "sparse_csc"):
        raise TypeError(f"PyTorch's layout {layout} has no counterpart; convert the tensor with to_sparse_coo()")
    if tensor.dense_dim() > 0:
        raise TypeError(
            f"the tensor is hybrid: each of its entries has the shape {list(shape[-tensor.dense_dim() :])}, "
            "and an entry here is one number"
        )
    if layout == "sparse_coo":
        # Only the private accessors serve an uncoalesced tensor. Values that need a gradient are shared read-only.
        values = tensor._values().detach().requires_grad_(tensor.requires_grad)
        return opdock.sparse_coo_tensor(tensor._indices(), values, shape)
    if len(shape) > 2:
        raise TypeError(
            f"the tensor is a batch of shape {list(shape)}, and a CSR tensor is one matrix; convert it with "
            "to_sparse_coo(), or one matrix at a time"
        )
    if layout == "sparse_csc":
        return _from_compressed(tensor.ccol_indices(), tensor.row_indices(), tensor.values(), shape, by_columns=True)
    return _from_compressed(tensor.crow_indices(), tensor.col_indices(), tensor.values(), shape, by_columns=False)


def to_scipy(tensor: Tensor) -> Any:
    sparse = import_module("scipy.sparse")
    values = tensor.values().numpy()
    if tensor.layout == opdock.sparse_csr:
        indices = (tensor.col_indices().numpy(), tensor.crow_indices().numpy())
        matrix = sparse.csr_array((values, *indices), shape=tensor.shape)
    else:
        matrix = sparse.coo_array((values, tuple(tensor.indices().numpy())), shape=tensor.shape)
    matrix.has_canonical_format = True
    return matrix


def to_torch(tensor: Tensor) -> Any:
    torch = import_module("torch")

    def share(indices: Tensor) -> Any:
        """Asked for it by PyTorch, a read-only tensor gives a copy."""
        return torch.from_dlpack(indices.__dlpack__(max_version=(1, 0)) if indices.device.type == "cpu" else indices)

    values = torch.from_dlpack(tensor.values())
    if tensor.layout == opdock.sparse_csr:
        indices = share(tensor.crow_indices()), share(tensor.col_indices())
        return torch.sparse_csr_tensor(*indices, values, tensor.shape, check_invariants=False)
    positions = share(tensor.indices()).long()
    return torch.sparse_coo_tensor(positions, values, tensor.shape, check_invariants=False, is_coalesced=True)


def reduce(tensor: Tensor) -> tuple[Callable[..., Tensor], tuple[object, ...]]:
    """A sparse tensor is pickled as a call of its constructor, which checks it again."""
    if tensor.layout == opdock.sparse_csr:
        return opdock.sparse_csr_tensor, (tensor.crow_indices(), tensor.col_indices(), tensor.values(), tensor.shape)
    return opdock.sparse_coo_tensor, (tensor.indices(), tensor.values(), tensor.shape)

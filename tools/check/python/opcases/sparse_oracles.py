"""The sparse ops that PyTorch lacks, or has for only some dtypes, in terms of its strided ones."""

from typing import Any

import torch

INDEX_DTYPES = (torch.int32, torch.int64)


def require(condition: object) -> None:
    if not condition:
        raise ValueError("the arguments do not fit")


def entries_of(sparse: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The int64 indices [ndim, nnz] and the values."""
    if sparse.layout == torch.sparse_coo:
        return sparse._indices(), sparse._values()
    return with_rows(sparse.crow_indices(), sparse.col_indices()), sparse.values()


def with_rows(crow_indices: torch.Tensor, col_indices: torch.Tensor) -> torch.Tensor:
    return torch.stack([torch.repeat_interleave(crow_indices.diff().long()), col_indices.long()])


def survey_indices(indices: torch.Tensor, crow_indices: torch.Tensor | None) -> torch.Tensor:
    require(indices.dtype in INDEX_DTYPES and indices.ndim == (2 if crow_indices is None else 1))
    rows = torch.atleast_2d(indices).tolist()
    require(rows)
    greatest = [max([0, *row]) for row in rows]
    malformed = bool((indices < 0).any())
    if crow_indices is not None:
        require(crow_indices.dtype in INDEX_DTYPES and crow_indices.ndim == 1)
        starts = crow_indices.tolist()
        malformed |= starts[0] != 0 or starts[-1] != len(indices) or starts != sorted(starts)
        rows = rows if malformed else with_rows(crow_indices, indices).tolist()
    entries = list(zip(*rows, strict=True))
    return torch.tensor([2 if malformed else int(entries != sorted(set(entries))), *greatest])


def count_below(vector: torch.Tensor, size: int, inclusive: bool) -> torch.Tensor:
    require(vector.dtype in INDEX_DTYPES and vector.ndim == 1)
    return torch.searchsorted(vector.contiguous(), torch.arange(size), right=inclusive).to(vector.dtype)


def unravel_positions(positions: torch.Tensor, shape: int | list[int], dtype: Any) -> torch.Tensor:
    dtype = getattr(torch, dtype) if isinstance(dtype, str) else dtype
    sizes = [shape] if isinstance(shape, int) else shape
    require(positions.dtype in INDEX_DTYPES and dtype in INDEX_DTYPES and positions.ndim == 1 and min(sizes) > 0)
    indices = [positions.long()]
    for size in reversed(sizes[1:]):
        indices[:1] = indices[0] // size, indices[0] % size
    return torch.stack(indices).to(dtype)


def summed(indices: torch.Tensor, values: torch.Tensor) -> tuple[torch.Tensor, torch.Tensor]:
    """The entries in order, and each position once."""
    if len(values) == 0:
        return indices, values
    distinct, places = indices.unique(dim=1, return_inverse=True)
    terms = values if values.is_floating_point() or values.is_complex() else values.long()
    if distinct.shape == indices.shape:
        return distinct, terms[places.argsort()].to(values.dtype)
    return distinct, terms.new_zeros(distinct.size(1)).index_put_((places,), terms, accumulate=True).to(values.dtype)


def checked_coo(indices: torch.Tensor, values: torch.Tensor, size: Any, dtype: Any, device: Any) -> torch.Tensor:
    require(indices.dtype in INDEX_DTYPES and indices.ndim == 2 and len(indices) > 0)
    require(values.shape == indices.shape[1:])
    entries = summed(indices.long(), values.to(device, dtype))
    return torch.sparse_coo_tensor(*entries, size=size, is_coalesced=True, check_invariants=True)


def checked_csr(starts: torch.Tensor, columns: torch.Tensor, values: torch.Tensor, size: Any, *to: Any) -> torch.Tensor:
    verdict, greatest = survey_indices(columns, starts).tolist()
    size = [len(starts) - 1, greatest + 1 if len(columns) else 0] if size is None else size
    require(verdict != 2 and len(size) == 2 and size[0] == len(starts) - 1)
    (rows, columns), values = entries_of(checked_coo(with_rows(starts, columns), values, size, *to))
    return torch.sparse_csr_tensor(count_below(rows, size[0] + 1, False), columns, values, size)


def with_values(sparse: torch.Tensor, values: torch.Tensor) -> torch.Tensor:
    if sparse.layout == torch.sparse_coo:
        return torch.sparse_coo_tensor(sparse._indices(), values, sparse.shape, is_coalesced=True)
    return torch.sparse_csr_tensor(sparse.crow_indices(), sparse.col_indices(), values, sparse.shape)


def stored_like(maker: Any, sparse: torch.Tensor, dtype: Any, device: Any) -> torch.Tensor:
    return with_values(sparse, maker(entries_of(sparse)[1], dtype=dtype, device=device))


def scale_stored(sparse: torch.Tensor, factor: Any) -> torch.Tensor:
    indices, values = entries_of(sparse)
    if isinstance(factor, torch.Tensor) and factor.ndim > 0:
        factor = factor.broadcast_to(sparse.shape)[tuple(indices)]
    return with_values(sparse, values * factor)


def multiply_stored(sparse: torch.Tensor, dense: torch.Tensor, transposed: bool = False) -> torch.Tensor:
    """No term is made where nothing is stored, so an infinity there gives no NaN."""
    require(sparse.ndim == 2 and dense.ndim in (1, 2) and sparse.dtype == dense.dtype != torch.bool)
    indices, values = entries_of(sparse)
    (rows, columns), (height, depth) = (indices.flip(0), sparse.shape[::-1]) if transposed else (indices, sparse.shape)
    require(depth == len(dense))
    terms = dense[columns] * (values[:, None] if dense.ndim == 2 else values)
    return dense.new_zeros(height, *dense.shape[1:]).index_put_((rows,), terms, accumulate=True)


def merge_entries(first: torch.Tensor, second: torch.Tensor) -> tuple[torch.Tensor, ...]:
    require((first.layout, first.shape, first.dtype) == (second.layout, second.shape, second.dtype))
    joined = [torch.cat(parts, -1) for parts in zip(entries_of(first), entries_of(second), strict=True)]
    indices, values = summed(*joined)
    padded = [
        torch.cat([part, torch.zeros_like(room[..., len(values) :])], -1)
        for part, room in zip((indices, values), joined, strict=True)
    ]
    if first.layout == torch.sparse_coo:
        return torch.tensor([0, len(values)]), *padded
    dtype = torch.promote_types(first.col_indices().dtype, second.col_indices().dtype)
    return count_below(indices[0], len(first) + 1, False).to(dtype), padded[0][1].to(dtype), padded[1]

"""The sparse ops that PyTorch lacks, or has for only some dtypes, in terms of its strided ones."""

from typing import Any

import torch

INDEX_DTYPES = (torch.int32, torch.int64)
SIGNED = {torch.uint16: torch.int16, torch.uint32: torch.int32, torch.uint64: torch.int64}
"""For the dtypes that are only stored, the one as which PyTorch can move their bits."""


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


def keys_of(indices: torch.Tensor) -> torch.Tensor:
    """Numbers that compare as the columns of `indices` do."""
    keys = indices[0].long()
    for row in indices[1:]:
        keys = torch.unique(keys, return_inverse=True)[1] * len(row) + torch.unique(row, return_inverse=True)[1]
    return keys


def survey_indices(indices: torch.Tensor, starts: torch.Tensor | None) -> torch.Tensor:
    require(indices.dtype in INDEX_DTYPES and indices.ndim == (2 if starts is None else 1))
    rows = indices if starts is None else indices[None]
    require(0 < len(rows) <= 32)
    greatest = [max(int(row.max()), 0) if len(row) else 0 for row in rows]
    malformed = bool((indices < 0).any())
    if starts is not None:
        require(starts.dtype in INDEX_DTYPES and starts.ndim == 1)
        malformed |= bool(starts[0] != 0 or starts[-1] != len(indices) or (starts[1:] < starts[:-1]).any())
        rows = rows if malformed else with_rows(starts, indices)
    return torch.tensor([2 if malformed else int((keys_of(rows).diff() <= 0).any()), *greatest])


def count_below(vector: torch.Tensor, size: int, inclusive: bool) -> torch.Tensor:
    require(vector.dtype in INDEX_DTYPES and vector.ndim == 1)
    return torch.searchsorted(vector.contiguous(), torch.arange(size), right=inclusive).to(vector.dtype)


def unravel_positions(positions: torch.Tensor, shape: int | list[int], dtype: Any) -> torch.Tensor:
    dtype = dtype or torch.int64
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
    keys, places = torch.unique(keys_of(indices), return_inverse=True)
    firsts = torch.empty_like(keys).scatter_(0, places, torch.arange(len(places)))
    terms = values if values.is_floating_point() or values.is_complex() else values.long()
    sums = terms[firsts] if len(keys) == len(terms) else terms.new_zeros(len(keys)).index_add_(0, places, terms)
    return indices[:, firsts], sums.to(values.dtype)


def checked_coo(indices: torch.Tensor, values: torch.Tensor, size: Any, dtype: Any, device: Any) -> torch.Tensor:
    require(indices.dtype in INDEX_DTYPES and indices.ndim == 2 and len(indices) > 0)
    require(values.shape == indices.shape[1:])
    require((indices >= 0).all())
    size = [int(row.max()) + 1 if len(row) else 0 for row in indices] if size is None else size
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


def bits_of(tensor: torch.Tensor) -> torch.Tensor:
    return tensor.view(SIGNED.get(tensor.dtype, tensor.dtype))


def to_dense(tensor: torch.Tensor) -> torch.Tensor:
    """PyTorch's own would add to zeros, and so lose the sign of a stored one."""
    if tensor.layout == torch.strided:
        return tensor
    indices, values = entries_of(tensor)
    return bits_of(values).new_zeros(tensor.shape).index_put_(tuple(indices), bits_of(values)).view(tensor.dtype)


def to_sparse(dense: torch.Tensor, as_csr: bool) -> torch.Tensor:
    require(dense.ndim == 2 if as_csr else dense.ndim > 0)
    sparse = bits_of(dense).to_sparse_csr() if as_csr else bits_of(dense).to_sparse()
    return with_values(sparse, entries_of(sparse)[1].view(dense.dtype))


def transpose(sparse: torch.Tensor, dim0: int, dim1: int) -> torch.Tensor:
    indices, values = entries_of(sparse)
    order = list(range(sparse.ndim))
    order[dim0], order[dim1] = order[dim1], order[dim0]
    return checked_coo(indices[order], values, [sparse.shape[dim] for dim in order], None, None)


def add(first: torch.Tensor, second: torch.Tensor, alpha: Any) -> torch.Tensor:
    """`alpha` is not rounded to a narrow dtype, and meets no zero that is not stored."""
    dtype = torch.promote_types(first.dtype, second.dtype)
    require(first.shape == second.shape and dtype not in SIGNED)
    wide = dtype if dtype == torch.bool else torch.promote_types(dtype, torch.int64)
    wide = torch.promote_types(wide, torch.float32) if wide.is_floating_point else wide
    a, b = (to_dense(term).to(dtype).to(wide) for term in (first, second))
    total = torch.add(a, b, alpha=alpha)
    if second.layout != torch.strided:
        total = total.where(to_dense(stored_like(torch.ones_like, second, torch.bool, None)), a)
    return total.to(dtype)


def total(sparse: torch.Tensor, dim: Any, keepdim: bool, dtype: Any) -> torch.Tensor:
    require((dtype or sparse.dtype) not in SIGNED)
    return torch.sum(to_dense(sparse), dim, keepdim, dtype=dtype)


def stored_like(maker: Any, sparse: torch.Tensor, dtype: Any, device: Any) -> torch.Tensor:
    return with_values(sparse, maker(entries_of(sparse)[1], dtype=dtype, device=device))


def scale_stored(sparse: torch.Tensor, factor: Any) -> torch.Tensor:
    indices, values = entries_of(sparse)
    if isinstance(factor, torch.Tensor) and factor.ndim > 0:
        factor = factor.broadcast_to(sparse.shape)[tuple(indices)]
    dtype = torch.result_type(values, factor)
    require(dtype not in SIGNED)
    return with_values(sparse, (values.to(torch.complex64) if dtype == torch.complex32 else values) * factor)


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

"""Sparse tensors between the cases, opdock and PyTorch."""

import torch

import opdock


def to_opdock(array):
    """Shares the memory of a case's tensor."""
    if array.layout == opdock.strided:
        return opdock.from_dlpack(array)
    constructor = opdock.sparse_csr_tensor if array.layout == opdock.sparse_csr else opdock.sparse_coo_tensor
    return constructor(*map(opdock.from_dlpack, array.parts), array.shape)


def on_meta(array):
    if array.layout == opdock.strided:
        return opdock.empty(array.shape, dtype=array.dtype, device="meta")
    return to_opdock(array).to("meta")


def assemble(parts, shape):
    """A PyTorch tensor from canonical parts."""
    if len(parts) == 3:
        return torch.sparse_csr_tensor(*parts, shape, check_invariants=False)
    return torch.sparse_coo_tensor(parts[0].long(), parts[1], shape, check_invariants=False, is_coalesced=True)


def parts_of(tensor):
    """For either library's sparse tensors."""
    if "csr" in str(tensor.layout):
        return [tensor.crow_indices(), tensor.col_indices(), tensor.values()]
    return [tensor.indices(), tensor.values()]


def map_values(tensor, function):
    """`function(tensor)`, or for a sparse tensor that of its values, for which PyTorch has more dtypes."""
    if tensor.layout == torch.strided:
        return function(tensor)
    *indices, values = parts_of(tensor)
    return assemble([*indices, function(values.clone())], tensor.shape)  # A view of CSR has no `real`.


def coordinates(tensor):
    """The [ndim, nnz] positions of the entries of either library's sparse tensor."""
    *indices, last = (torch.from_dlpack(part).long() for part in parts_of(tensor)[:-1])
    return torch.stack([torch.repeat_interleave(indices[0].diff()), last]) if indices else last


def find_fault(ours):
    """Tells if a sparse result is not in canonical form."""
    if ours.layout == opdock.sparse_csr:
        starts = ours.crow_indices().tolist()
        if starts[0] != 0 or starts[-1] != ours.nnz or starts != sorted(starts):
            return "its row starts do not rise from 0 to nnz"
    positions = coordinates(ours)
    if (positions < 0).any() or (positions >= torch.tensor(ours.shape)[:, None]).any():
        return "an index lies outside its shape"
    keys = torch.zeros(ours.nnz, dtype=torch.int64)
    for row, size in zip(positions, ours.shape, strict=True):
        keys = keys * size + row
    return None if (keys.diff() > 0).all() else "its entries are not in row-major order, each position once"


def stored_values(theirs, ours):
    """The elements of a reference at the entries of our result, or None if it has others."""
    positions = coordinates(ours)
    if theirs.layout != torch.strided:
        theirs = theirs.coalesce() if theirs.layout == torch.sparse_coo else theirs
        return theirs.values() if torch.equal(coordinates(theirs), positions) else None
    # PyTorch indexes no unsigned dtype but uint8, so this moves bytes.
    elements = theirs.resolve_conj().contiguous().unsqueeze(-1).view(torch.uint8)
    elsewhere = (theirs != 0).index_put_(tuple(positions), torch.tensor(False))
    return None if elsewhere.any() else elements[tuple(positions)].view(theirs.dtype).squeeze(-1)

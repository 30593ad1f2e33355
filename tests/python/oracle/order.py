"""What opdock's ordering ops give where PyTorch's result is undefined. differences.py says when each applies."""

import itertools

import torch


def places_with_nan_last(call, sequence, sought):
    places = call.replace(sorted_sequence=sequence.masked_fill(sequence.isnan(), torch.inf)).outcome[0]
    if call["sorter"] is not None:
        sequence = sequence.gather(-1, call["sorter"])
    numbers = sequence.isnan().logical_not().sum(-1, keepdim=sequence.ndim > 1)
    of_nan = sequence.shape[-1] if call["right"] or call["side"] == "right" else numbers
    return [torch.where(sought.isnan(), of_nan, places.minimum(numbers)).to(places.dtype)]


def unique_with_nan_last(call):
    whole = call["dim"] is None
    tensor, dim = (call["input"].flatten(), 0) if whole else (call["input"], call["dim"])
    rows = tensor.movedim(dim, 0).reshape(tensor.shape[dim], -1).tolist()
    order = sorted(
        range(len(rows)), key=lambda row: [(each != each, each if each == each else 0) for each in rows[row]]
    )
    starts = torch.tensor([True] + [rows[a] != rows[b] for a, b in itertools.pairwise(order)])
    inverse = (starts.cumsum(0) - 1)[torch.tensor(order).argsort()]
    extras = [inverse.view(call["input"].shape if whole else -1)] * call["return_inverse"] + [
        inverse.bincount()
    ] * call["return_counts"]
    return [tensor.index_select(dim, torch.tensor(order)[starts]), *extras]


def histogram(call):
    """PyTorch's, with half types widened, and with all numbers made smaller if its arithmetic would overflow."""
    tensor = call["input"].to(torch.promote_types(call["input"].dtype, torch.float32))
    ends = torch.tensor([call["min"], call["max"]], dtype=tensor.dtype)
    if call["min"] == call["max"] and tensor.numel() > 0:
        ends = torch.stack(tensor.aminmax())
    if ends.isfinite().all() and ((ends[1] - ends[0]) * call["bins"]).isinf():
        tensor = tensor[(tensor >= ends[0]) & (tensor <= ends[1])] * 2.0**-40
        call = call.replace(min=ends[0].item() * 2.0**-40, max=ends[1].item() * 2.0**-40)
    return call.replace(input=tensor).outcome

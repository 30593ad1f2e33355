"""Seeded tensors, cut from a few blocks of memory that all workloads share."""

import math

import torch
from torch.utils.dlpack import from_dlpack

import opdock
from opcases import Array

type Domain = tuple[float, float]

PERIOD = 2**20
"""Values repeat after this many, which is more than a predictor of branches can learn."""
STAGGER = 320
"""Elements by which each operand starts later than the last, so that they do not compete for the same cache sets."""


class Inputs:
    def __init__(self, seed: int) -> None:
        self.seed = seed
        self._blocks: dict[tuple[str, Domain, int], torch.Tensor] = {}

    def tensor(self, model: Array, layout: str, domain: Domain, position: int, written: bool) -> torch.Tensor:
        """Like `model` and uniform in `domain`, for the operand at `position`. A model with elements is copied."""
        step = 2 if layout == "stepped" else 1
        start = (position + 1) * STAGGER
        end = start + math.prod(model.shape) * step
        if model.address:
            block = from_dlpack(opdock.empty(end, dtype=getattr(opdock, model.dtype)))
        else:
            block = self._block(model.dtype, domain, -1 if written else position, end)
        dims = list(range(len(model.shape)))
        order = {"transposed": dims[::-1], "channels-last": dims[:1] + dims[2:] + dims[1:2]}.get(layout, dims)
        elements = block[start:end:step].view([model.shape[dim] for dim in order]).permute([*map(order.index, dims)])
        return elements.copy_(from_dlpack(model)) if model.address else elements

    def _block(self, dtype: str, domain: Domain, stream: int, count: int) -> torch.Tensor:
        key = (dtype, domain, stream)
        if key not in self._blocks or len(self._blocks[key]) < count:
            period = torch.empty(PERIOD, dtype=getattr(torch, dtype))
            generator = torch.Generator().manual_seed(self.seed * 16 + stream + 1)
            if period.is_floating_point():
                period.uniform_(*domain, generator=generator)
            elif period.is_complex():  # The domain is that of the modulus.
                size, turns = torch.rand(2, PERIOD, dtype=torch.float64, generator=generator)
                period.copy_(torch.polar(domain[0] + (domain[1] - domain[0]) * size, 2 * math.pi * turns))
            else:
                low, high = (0, 2) if dtype == "bool" else domain
                period.random_(int(low if period.dtype.is_signed else max(low, 0)), int(high), generator=generator)
            # It is aligned as PyTorch's memory is, and on huge pages as NumPy's is.
            rows = from_dlpack(opdock.empty([math.ceil(1.4 * count / PERIOD), PERIOD], dtype=getattr(opdock, dtype)))
            self._blocks[key] = rows.copy_(period).view(-1)
        return self._blocks[key]

"""Checks that a timed call did its work. It is the oracle suite that holds results to their bounds."""

import functools
import math
from dataclasses import dataclass
from typing import Any

import numpy as np
import torch
from torch.utils.dlpack import from_dlpack

from opbench.workloads import Workload

CHECKED_ELEMENTS = 1024
TOLERANCES = {"bfloat16": 2**-5, "float16": 2**-8, "float64": 1e-9, "complex128": 1e-9}
SINGLE_TOLERANCE = 1e-4
"""For the other dtypes, whose floating results are float32."""
MOST_GAP = 3
"""As a Kolmogorov-Smirnov statistic, which chance passes once in 30 million times."""
SMALLEST_SCALE = 1e-3
"""Of results that are all zero but for rounding, as those of `sinc` are for integers."""


@dataclass(frozen=True)
class Excerpt:
    """Elements from all over one tensor of a result."""

    shape: tuple[int, ...]
    values: torch.Tensor


@functools.lru_cache(maxsize=4)
def checked_positions(count: int) -> torch.Tensor:
    return torch.linspace(0, count - 1, min(count, CHECKED_ELEMENTS), dtype=torch.float64).long()


def excerpts_of(result: Any) -> list[Excerpt]:
    if isinstance(result, list | tuple):
        return [each for part in result for each in excerpts_of(part)]
    tensor = from_dlpack(result) if hasattr(result, "__dlpack__") else torch.tensor(np.asarray(result))
    if tensor.dtype == torch.uint64:  # NumPy's sums of unsigned dtypes, which PyTorch cannot index.
        tensor = tensor.view(torch.int64)
    values = tensor.resolve_conj().take(checked_positions(tensor.numel()))
    return [
        Excerpt(tuple(tensor.shape), (torch.view_as_real(values) if values.is_complex() else values).double().ravel())
    ]


def spoil(output: torch.Tensor) -> None:
    """Changes the checked elements, so that no side passes on what the last one wrote."""
    positions = checked_positions(output.numel())
    output.put_(positions, output.take(positions).logical_not().to(output.dtype))


def reset(written: torch.Tensor) -> None:
    """For an argument that the op may keep or add to, which each side must find the same throughout."""
    written.fill_(7)


def agree(workload: Workload, ours: list[Excerpt], pytorch: list[Excerpt]) -> bool:
    if [each.shape for each in ours] != [each.shape for each in pytorch]:
        return False
    if math.isinf(float(workload.op.checking.get("bound", {}).get("ulp", 0))):
        return True
    if workload.is_random:
        return all(are_alike(actual.values, expected.values) for actual, expected in zip(ours, pytorch, strict=True))
    tolerance = TOLERANCES.get("bfloat16" if workload.has_bfloat16 else workload.dtype, SINGLE_TOLERANCE)
    # PyTorch rounds each step of a half-precision quotient, and so is at times a whole unit out.
    share = 0.95 if workload.has_half and workload.op.name in ("div.rounded", "floor_divide") else 1
    if workload.op.name in ("topk", "median.dim"):  # The peers may give the index of any of the elements that tie.
        ours, pytorch = ours[:1], pytorch[:1]
    for actual, expected in zip(ours, pytorch, strict=True):
        scale = float(expected.values.nan_to_num(0, 0, 0).abs().mean().nan_to_num()) + size_of_sums(workload)
        slack = tolerance * max(scale, SMALLEST_SCALE)
        close = torch.isclose(actual.values, expected.values, rtol=tolerance, atol=slack, equal_nan=True)
        if close.double().mean() < share:
            return False
    return True


def are_alike(first: torch.Tensor, second: torch.Tensor) -> bool:
    """Whether two samples of one size may come from one distribution, by the largest gap between their CDFs."""
    both = torch.cat([first, second])
    ranks = [torch.searchsorted(each.sort().values, both, right=True) for each in (first, second)]
    return len(both) == 0 or int((ranks[0] - ranks[1]).abs().max()) <= MOST_GAP * math.sqrt(len(both))


def size_of_sums(workload: Workload) -> float:
    """The typical size of a sum of the inputs, to which the error of one that happens to cancel is in proportion."""
    if not workload.op.subject.has_terms:
        return 0
    root = math.sqrt(max(max(each.shape) for each in workload.arguments.values() if isinstance(each, torch.Tensor)))
    return 1 / root if workload.op.function == "mean" else root

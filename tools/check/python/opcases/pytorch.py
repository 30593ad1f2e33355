"""How PyTorch spells an op."""

from collections.abc import Collection
from typing import Any

import torch

from opcases import densities, drawn, layers, pools, resampling, sparse_oracles, updates
from opcases.convolutions import convolve
from opcases.schema import Op


def batch_to_space(tensor: torch.Tensor, factors: list[int], crops: list[int]) -> torch.Tensor:
    """`batch_to_space_nd`, one dimension at a time."""
    pairs = list(zip(crops[::2], crops[1::2], strict=True))
    if not 0 < len(pairs) < tensor.ndim:
        raise ValueError("the crops do not fit the rank")
    factors = factors * len(pairs) if len(factors) == 1 else factors
    for dim, factor, (start, end) in zip(range(-len(pairs), 0), factors, pairs, strict=True):
        if min(factor - 1, start, end) < 0:
            raise ValueError("a factor or a crop is too small")
        tensor = torch.unflatten(tensor, 0, (factor, len(tensor) // factor)).movedim(0, dim).flatten(dim - 1, dim)
        tensor = tensor.narrow(dim, start, tensor.size(dim) - start - end)
    return tensor


def repeat_to_size(tensor: torch.Tensor, repeats: torch.Tensor, dim: int, size: int) -> torch.Tensor:
    """`repeat_interleave_static`."""
    if repeats.dtype not in (torch.int32, torch.int64) or repeats.shape != (tensor.shape[dim],) or size < 0:
        raise ValueError("the repeats or the size do not fit")
    positions = torch.repeat_interleave(repeats.long().clamp(0, size))
    padded = torch.cat([positions, torch.full([size], len(repeats) - 1)])[:size]
    return tensor.movedim(dim, 0)[padded].movedim(0, dim)


NAMESPACE: dict[str, Any] = {
    "repeat_to_size": repeat_to_size,
    "densities": densities,
    "updates": updates,
    "sparse": sparse_oracles,
    "torch": torch,
    "F": torch.nn.functional,
    "layers": layers,
    "batch_to_space": batch_to_space,
    "convolve": convolve,
    "pools": pools,
    **resampling.NAMES,
    "drawn": drawn,
}
"""What a spelling may use besides the op's arguments."""

_HOMES = {"torch": torch, "F": torch.nn.functional, "torch.Tensor": torch.Tensor}


def function_name(op: Op) -> str | None:
    """The function of the op's own name, if PyTorch has one."""
    found = (f"{path}.{op.function}" for path, home in _HOMES.items() if callable(getattr(home, op.function, None)))
    return next(found, None)


def spell(op: Op, given: Collection[str], timed: bool = False) -> str:
    """A Python expression for the op, over variables named as its parameters, of which the call gives `given`.

    With `timed` it is the op's quicker expression for its timed samples, if it has one.
    """
    oracle = op.checking.get("oracle", {})
    spellings: dict[str, str] = {"call": oracle} if isinstance(oracle, str) else oracle
    if expression := spellings.get("timed" if timed else "call", spellings.get("call")):
        return expression
    function = function_name(op)
    if function is None:
        raise LookupError(f"PyTorch has no {op.function}, so {op.name} needs an `oracle`; see docs/checking.md")
    return f"{function}({op.spell_arguments(given)})"


def dtype_name(dtype: torch.dtype) -> str:
    return str(dtype).removeprefix("torch.")

"""How PyTorch spells an op."""

from collections.abc import Collection
from typing import Any

import torch

from opcases.schema import Op

NAMESPACE: dict[str, Any] = {"torch": torch, "F": torch.nn.functional}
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

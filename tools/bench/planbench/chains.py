"""Times one chain as a plan, and beside that unfused, eagerly, and through torch.compile."""

import functools
from collections.abc import Callable
from typing import Any

import torch

import opdock
from opbench.contest import WrongResultError
from opbench.entrant import Entrant
from planbench.cases import Case

SIDES = ("plan", "unfused", "eager", "torch.compile")


def same_layout_copy(tensor: torch.Tensor) -> torch.Tensor:
    return torch.empty_strided(tensor.shape, tensor.stride(), dtype=tensor.dtype).copy_(tensor)


def prepare(side: str, case: Case, operands: list[torch.Tensor]) -> tuple[Callable[..., Any], list[Any]]:
    """The side's function and its own operands, which it may write."""
    tensors = list(map(same_layout_copy, operands))
    if side == "torch.compile":
        torch.compiler.reset()  # Else it gives up on a function after a few shapes.
        compiled = torch.compile(lambda *each: case.function(torch, *each), dynamic=False, fullgraph=True)
        compiled(*map(same_layout_copy, operands))
        return compiled, tensors
    inputs = list(map(opdock.from_dlpack, tensors))
    eager = functools.partial(case.function, opdock)
    return eager if side == "eager" else opdock.capture(eager, *inputs, fuse=side == "plan"), inputs


def check(plan: Entrant, other: Entrant, dtype: torch.dtype) -> None:
    """torch.compile neither rounds intermediates nor has our functions, so it need only come close."""
    close = 0.1 if dtype == torch.bfloat16 else 1e-4
    tolerance = close if other.side == "torch.compile" else 0
    for ours, theirs in zip(plan.excerpts, other.excerpts, strict=True):
        if ours.shape != theirs.shape or not torch.allclose(ours.values, theirs.values, tolerance, tolerance):
            raise WrongResultError(f"the plan's result is not that of {other.side}")


def time_chain(case: Case, shape: tuple[int, int], sides: list[str], rounds: int) -> dict[str, float]:
    """The seconds of each side's best round. They take turns, so that a disturbance meets all alike."""
    operands = case.operands(*shape)
    entrants = []
    for side in sides:
        function, inputs = prepare(side, case, operands)
        entrants.append(Entrant(side, "function(*inputs)", {"function": function, "inputs": tuple(inputs)}))
    for other in entrants[1:]:
        check(entrants[0], other, operands[0].dtype)
    for _ in range(rounds):
        for entrant in entrants:
            entrant.run_round()
    return {entrant.side: entrant.seconds for entrant in entrants}

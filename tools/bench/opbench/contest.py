"""Checks and times one workload on every side."""

from dataclasses import dataclass

import torch
from torch.utils.dlpack import from_dlpack

from opbench import sides
from opbench.agreement import Excerpt, agree
from opbench.entrant import LONG_CALL_SECONDS, Entrant
from opbench.workloads import Workload
from opcases.schema import Flag

FLOOR = 1.0
"""No case should be slower than this, against the faster peer."""
ROUNDS = 5
OPEN_ROUNDS = 3
"""The first of them, in which a peer also runs if it seems outpaced: it may only have started cold."""
ROUNDS_OF_LONG_CALLS = 1
"""Besides the checked call, which for a long one is as good as a round."""
DRIFTING_IN_FLOAT32 = ("prod", "norm", "rnn_cell", "grid_sample", "interpolate", "clip_by_norm")
DRIFTING_IN_HALF = (
    *("div", "histc", "lstm_cell", "gru_cell", "nll_loss", "cross_entropy"),
    *(f"fractional_max_pool{end}" for end in ("", "_with_indices", "2d", "3d")),
)
"""Where PyTorch's own long results drift, all sides are checked against its result in a wider dtype."""
DISTRIBUTIONS = tuple(f"{name}_{of}" for name in ("normal", "uniform") for of in ("prob", "log_prob", "entropy"))
"""PyTorch's side of these is an expression, whose steps would wrap in a narrow integer."""


class NoContestError(Exception):
    """The workload is not worth timing, or a side has no such call."""


class WrongResultError(Exception):
    """opdock's result is not PyTorch's."""


@dataclass(frozen=True)
class Result:
    op: str
    call: str
    dtype: str
    size: str
    layout: str
    form: str
    is_view: bool
    seconds: dict[str, float]
    """Of one call, by side."""
    bytes_moved: int = 0
    """At the least; counted only on a device."""

    @property
    def speedup(self) -> float:
        return min(each for side, each in self.seconds.items() if side != "opdock") / self.seconds["opdock"]


def run_contest(workload: Workload, effort: int) -> Result:
    """`effort` multiplies the number of rounds."""
    variables = workload.op.defaults | workload.arguments
    try:
        is_view = gives_view(workload, variables)
        if workload.form == "out" and not workload.op.written:
            result = eval(*sides.opdock_call(workload, variables))
            variables["out"] = tuple(map(from_dlpack, result)) if isinstance(result, tuple) else from_dlpack(result)
        ours = sides.enter_opdock(workload, variables)
    except TypeError as error:  # Which dtypes an op takes is for the oracle suite to judge.
        raise NoContestError(f"{workload.op.function} ({workload.dtype})") from error
    except (ValueError, IndexError, RuntimeError) as error:
        raise WrongResultError(repr(error)) from error
    try:
        oracle = sides.enter_pytorch(workload, variables)
    except RuntimeError as error:  # It took the same call on a smaller input.
        raise NoContestError(f"{workload.op.function} ({workload.dtype})") from error
    expected = widened_result(workload) or oracle.excerpts
    if isinstance(variables.get("out"), torch.Tensor) and not agree(workload, ours.excerpts, expected):
        oracle = sides.enter_copying_pytorch(workload, variables)  # Its avg_pool3d fills a strided `out` wrongly.
        expected = widened_result(workload) or oracle.excerpts
    if not agree(workload, ours.excerpts, expected):
        raise WrongResultError("the result is not PyTorch's")
    candidates = sides.enter_numpy(workload, variables, oracle.seconds)
    peers = [oracle, *(each for each in candidates if agree(workload, each.excerpts, expected))]

    race(ours, peers, effort)
    seconds = {each.side: each.seconds for each in sorted([ours, *peers], key=lambda each: -each.seconds)}
    return Result(
        workload.op.name, workload.call, workload.dtype, workload.size, workload.layout, workload.form, is_view, seconds
    )


def widened_result(workload: Workload) -> list[Excerpt] | None:
    """None if PyTorch's result in the workload's own dtype will do."""
    if workload.op.function in DRIFTING_IN_FLOAT32 and workload.dtype in ("float16", "bfloat16", "float32"):
        wider = torch.float64
    elif workload.op.function in DRIFTING_IN_HALF and workload.dtype in ("float16", "bfloat16"):
        wider = torch.float32
    elif workload.op.function in DISTRIBUTIONS and workload.dtype in ("int8", "uint8", "bool"):
        return result_for(workload, sides.convert(workload.arguments, torch.Tensor.float, torch))
    elif workload.op.function == "linspace" and workload.dtype == "float16":  # PyTorch counts its steps in float16.
        return result_for(workload, workload.arguments | {"dtype": torch.float32})
    else:
        return None
    return result_for(
        workload,
        sides.convert(workload.arguments, lambda each: each.to(wider) if each.is_floating_point() else each, torch),
    )


def result_for(workload: Workload, arguments: sides.Variables) -> list[Excerpt]:
    """PyTorch's, with these in place of the workload's own."""
    return sides.enter_pytorch(workload, workload.op.defaults | arguments).excerpts


def gives_view(workload: Workload, variables: sides.Variables) -> bool:
    if Flag.VIEW not in workload.op.flags:
        return False
    result = eval(*sides.opdock_call(workload, variables))
    first = from_dlpack(result[0] if isinstance(result, list | tuple) else result)
    memory = next(iter(workload.arguments.values())).untyped_storage()
    return bool(0 <= first.data_ptr() - memory.data_ptr() < memory.nbytes())


def race(ours: Entrant, peers: list[Entrant], effort: int) -> None:
    """The sides take turns, so that a disturbance meets all alike, and each keeps its best round."""

    def quickest() -> float:
        return min(peer.seconds for peer in peers)

    def run_rounds(count: int) -> None:
        for _ in range(count):
            for entrant in [ours, *(peer for peer in peers if peer.seconds < sides.OUTPACED * quickest())]:
                entrant.run_round()

    is_long = quickest() > 4 * LONG_CALL_SECONDS
    for _ in range(0 if is_long else OPEN_ROUNDS):
        for entrant in (ours, *(peer for peer in peers if peer.seconds < max(3 * quickest(), LONG_CALL_SECONDS))):
            entrant.run_round()
    run_rounds(effort * ROUNDS_OF_LONG_CALLS if is_long else effort * ROUNDS - OPEN_ROUNDS)
    if FLOOR * 0.6 < quickest() / ours.seconds < FLOOR * 1.05:  # Here noise could decide which side of the floor it is.
        run_rounds(2 * (ROUNDS_OF_LONG_CALLS if is_long else ROUNDS))

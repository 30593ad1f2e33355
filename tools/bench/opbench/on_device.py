"""Checks and times workloads on a plugin's device, beside PyTorch alone. Each side has its own copy of the inputs."""

import contextlib
import dataclasses
import functools
import math
import time
import timeit
from collections.abc import Callable
from typing import Any

import torch
from torch.utils.dlpack import from_dlpack

import opdock
from opbench import sides
from opbench.agreement import Excerpt, agree, checked_positions
from opbench.contest import NoContestError, Result, WrongResultError, gives_view
from opbench.workloads import Workload, tensors_in
from opcases import pytorch

ROUNDS = 4
BATCH_SECONDS = 3e-3
"""Long enough that the wait at its end does not count."""
LONG_CALL_SECONDS = 0.05
KEPT_BLOCKS = 12


class Side:
    """One library on one device. `library` is `opdock` or `torch`, which spell all that is needed here alike."""

    def __init__(self, library: Any, device: Any, wait: Callable[[], None]) -> None:
        self.library, self.device, self.wait = library, device, wait
        self._blocks: dict[int, tuple[torch.Tensor, Any]] = {}

    def upload(self, tensor: torch.Tensor) -> Any:
        return self.library.from_dlpack(tensor).to(self.device)

    def kept_copy(self, block: torch.Tensor) -> Any:
        """Workloads cut their inputs from the same few blocks, so the latest copies are kept."""
        kept = self._blocks.pop(block.data_ptr(), None) or (block, self.upload(block))
        self._blocks[block.data_ptr()] = kept
        if len(self._blocks) > KEPT_BLOCKS:
            del self._blocks[next(iter(self._blocks))]
        return kept[1]

    def place(self, tensor: torch.Tensor, written: bool) -> Any:
        """With the same strides and alignment."""
        block = torch.empty(0, dtype=tensor.dtype).set_(tensor.untyped_storage())
        copy = self.upload(block).clone() if written else self.kept_copy(block)
        # Every layout is some order of dimensions over evenly spaced elements.
        order = sorted(range(tensor.ndim), key=lambda dim: -tensor.stride()[dim])
        step = min((tensor.stride(dim) for dim in order if tensor.size(dim) > 1), default=1)
        elements = copy[tensor.storage_offset() :: step][: tensor.numel()]
        return elements.reshape([tensor.size(dim) for dim in order]).permute([*map(order.index, range(tensor.ndim))])

    def variables(self, workload: Workload) -> sides.Variables:
        variables: sides.Variables = {}
        for name, value in (workload.op.defaults | workload.arguments).items():
            place = functools.partial(self.place, written=name in workload.op.written)
            variables |= sides.convert({name: value}, place, self.library)
        return variables | ({"device": self.device} if "device" in workload.arguments else {})

    def excerpts(self, result: Any) -> list[Excerpt]:
        if isinstance(result, list | tuple):
            return [each for part in result for each in self.excerpts(part)]
        if not isinstance(result, self.library.Tensor):
            return [Excerpt((), torch.tensor([result]).double())]
        chosen = result.reshape(-1).index_select(0, self.upload(checked_positions(result.numel())))
        return [Excerpt(tuple(result.shape), from_dlpack(chosen.to("cpu")).double())]

    def time(self, timer: timeit.Timer, seconds: float) -> float:
        """Of one call among many that are queued back to back, where one is thought to take `seconds`."""
        count = math.ceil(BATCH_SECONDS / seconds)
        self.wait()
        start = time.perf_counter()
        timer.timeit(count)
        self.wait()
        return (time.perf_counter() - start) / count


class Arena:
    def __init__(self, device: str, torch_device: str) -> None:
        ours, theirs = opdock.device(device), torch.device(torch_device)
        self.ours = Side(opdock, ours, lambda: opdock.synchronize(ours))
        self.theirs = Side(torch, theirs, lambda: torch.get_device_module(theirs).synchronize(theirs))

    def describe(self) -> dict[str, object]:
        theirs = self.theirs.device
        name = torch.cuda.get_device_name(theirs) if theirs.type == "cuda" else theirs.type
        return {"device": str(self.ours.device), "torch_device": name}

    def race(self, timers: dict[Side, timeit.Timer], effort: int) -> dict[Side, float]:
        """The sides take turns, and each keeps its best round. The first is of one call, and sizes the others."""
        seconds = {side: side.time(timer, BATCH_SECONDS) for side, timer in timers.items()}
        for _ in range(effort * (1 if min(seconds.values()) > LONG_CALL_SECONDS else ROUNDS)):
            for side, timer in timers.items():
                seconds[side] = min(seconds[side], side.time(timer, seconds[side]))
        return seconds

    def copy_bandwidth(self, count: int) -> float:
        """The bytes read and written per second by the quicker side's plain copy of `count` bytes."""
        timers = {}
        for side in (self.ours, self.theirs):
            a, b = (side.library.ones([count], dtype=side.library.uint8, device=side.device) for _ in range(2))
            timers[side] = timeit.Timer("a.copy_(b)", globals={"a": a, "b": b})
        return 2 * count / min(self.race(timers, effort=3).values())

    def in_float64(self, workload: Workload, call: str) -> list[Excerpt]:
        """A second opinion: PyTorch's scans and scattered sums round each partial result to the input's dtype."""
        variables = self.theirs.variables(workload)
        widened = sides.convert(variables, lambda each: each.double() if each.is_floating_point() else each, torch)
        return self.theirs.excerpts(eval(call, pytorch.NAMESPACE | widened))

    def run_contest(self, workload: Workload, effort: int) -> Result:
        op = workload.op
        if workload.form == "out" and not op.written:
            raise NoContestError("a device's cache makes it the same as the call with a new output")
        if "device" in op.parameters and not tensors_in(workload.arguments.values()):
            on_device = dataclasses.replace(workload, arguments=workload.arguments | {"device": None})
        else:
            on_device = workload
        their_call = pytorch.spell(op, on_device.arguments, timed=True)
        try:
            their_variables = pytorch.NAMESPACE | self.theirs.variables(on_device)
            expected = eval(their_call, their_variables)
            outputs = tensors_in(expected if isinstance(expected, tuple) else [expected])
            if any(each.device.type != self.theirs.device.type for each in outputs):
                raise NoContestError("PyTorch's expression leaves the device")
            their_excerpts = self.theirs.excerpts(expected)
        except (TypeError, ValueError, IndexError, RuntimeError) as error:
            raise NoContestError(f"PyTorch refuses it: {error}".splitlines()[0]) from error

        our_call = f"{op.in_opdock}({op.spell_arguments(on_device.arguments)})"
        try:
            if gives_view(workload, op.defaults | workload.arguments):
                raise NoContestError("it is a view")
            our_variables = self.ours.variables(on_device) | {"opdock": opdock}
            excerpts = self.ours.excerpts(eval(our_call, our_variables))
            if not agree(workload, excerpts, their_excerpts) and not agree(
                workload, excerpts, self.in_float64(on_device, their_call)
            ):
                raise WrongResultError("the result is not PyTorch's")
            ours = timeit.Timer(our_call, globals=our_variables)
            theirs = timeit.Timer(their_call, globals=their_variables)
            seconds = self.race({self.ours: ours, self.theirs: theirs}, effort)
        except (TypeError, ValueError, IndexError, RuntimeError, MemoryError) as error:
            with contextlib.suppress(Exception):  # So that the next workload is not blamed for a queued error.
                self.ours.wait()
            raise WrongResultError(repr(error)) from error

        times = {"opdock": seconds[self.ours], "torch": seconds[self.theirs]}
        details = (workload.dtype, workload.size, workload.layout, workload.form)
        return Result(op.name, workload.call, *details, False, times, bytes_moved(workload, outputs))


def bytes_moved(workload: Workload, outputs: list[torch.Tensor]) -> int:
    """If each input is read once and each output written once. A `_like` op reads nothing."""
    if workload.op.function.startswith("empty"):
        return 0
    read = [value for name, value in workload.arguments.items() if name not in workload.op.written]
    inputs = [] if workload.op.function.endswith("_like") else tensors_in(read)
    return sum(each.numel() * each.element_size() for each in [*inputs, *outputs])

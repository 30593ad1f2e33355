"""How each side enters a workload. All work on the same memory."""

import contextlib
from collections.abc import Callable, Iterator
from typing import Any

import numpy as np
import torch

import opdock
from opbench import numpy_peer
from opbench.agreement import reset, spoil
from opbench.entrant import LONG_CALL_SECONDS, Entrant
from opbench.workloads import Workload, tensors_in
from opcases import pytorch
from opcases.schema import Flag

type Variables = dict[str, Any]
"""The arguments by name as PyTorch takes them, with `out` if the call has one."""

OUTPACED = 1.5
"""A peer that takes this many times as long as another is timed no further."""
PILOT_SHARE = 32

# PyTorch's quickest way to write into `out`, for functions that have no such argument.
WRITING_IN_PYTORCH = {
    "clone": "out.copy_(input)",
    "zeros_like": "out.zero_()",
    "ones_like": "out.fill_(1)",
    "full_like": "out.fill_(fill_value)",
    "eps": "out.fill_(torch.finfo(input.dtype).eps)",
    "relu": "torch.clamp_min(input, 0, out=out)",
    "relu6": "torch.clamp(input, 0, 6, out=out)",
    "leaky_relu": "torch._C._nn.leaky_relu(input, negative_slope, out=out)",
    "elu": "torch._C._nn.elu(input, alpha, out=out)",
    "selu": "torch._C._nn.elu(input, 1.6732632423543772, 1.0507009873554805, out=out)",
    **{name: f"torch._C._nn.{name}(input, out=out)" for name in ("silu", "mish", "hardsigmoid", "hardswish")},
    "softsign": "torch.div(input, torch.abs(input, out=out).add_(1), out=out)",
    "softmax": "torch._softmax(input, dim, False, out=out)",
    "softmin": "torch._softmax(-input, dim, False, out=out)",
    "log_softmax": "torch._log_softmax(input, dim, False, out=out)",
}


def convert(variables: Variables, tensor: Callable[[torch.Tensor], Any], dtypes: object) -> Variables:
    def converted(value: Any) -> Any:
        if isinstance(value, torch.dtype):
            return getattr(dtypes, pytorch.dtype_name(value))
        if isinstance(value, list | tuple):
            return type(value)(map(converted, value))
        return tensor(value) if isinstance(value, torch.Tensor) else value

    return {name: converted(value) for name, value in variables.items()}


def spoil_outputs(workload: Workload, variables: Variables) -> None:
    outs = variables.get("out", ())
    for output in outs if isinstance(outs, tuple) else [outs]:
        spoil(output)
    for written in tensors_in(variables[name] for name in workload.op.written):
        reset(written)


def opdock_call(workload: Workload, variables: Variables) -> tuple[str, Variables]:
    arguments = workload.op.spell_arguments(workload.arguments) + (", out=out" if "out" in variables else "")
    return f"{workload.op.in_opdock}({arguments})", convert(variables, opdock.from_dlpack, opdock) | {"opdock": opdock}


def enter_opdock(workload: Workload, variables: Variables) -> Entrant:
    spoil_outputs(workload, variables)
    return Entrant("opdock", *opdock_call(workload, variables))


def enter_pytorch(workload: Workload, variables: Variables) -> Entrant:
    spoil_outputs(workload, variables)
    expression = pytorch.spell(workload.op, workload.arguments, timed=True)
    variables = pytorch.NAMESPACE | variables
    if "out" not in variables:
        return Entrant("torch", expression, variables)
    with contextlib.suppress(TypeError, RuntimeError, SyntaxError):
        return Entrant("torch", f"{expression[:-1]}, out=out)", variables)
    if isinstance(variables["out"], tuple):  # It makes new results, as NumPy does.
        return Entrant("torch", expression, variables)
    with contextlib.suppress(KeyError, RuntimeError):  # Some take only floats.
        return Entrant("torch", WRITING_IN_PYTORCH[workload.op.name], variables)
    return enter_copying_pytorch(workload, variables)


def enter_copying_pytorch(workload: Workload, variables: Variables) -> Entrant:
    spoil_outputs(workload, variables)
    expression = pytorch.spell(workload.op, workload.arguments, timed=True)
    return Entrant("torch", f"out.copy_({expression})", pytorch.NAMESPACE | variables)


def enter_numpy(workload: Workload, variables: Variables, to_beat: float) -> Iterator[Entrant]:
    """Each of its expressions that runs, except those that a pilot shows to be far slower than `to_beat` seconds."""
    if workload.has_bfloat16:
        return
    # It cannot write two results in place, and so makes new ones.
    has_out = isinstance(variables.get("out"), torch.Tensor)
    for expression in numpy_peer.spell(workload.op, workload.arguments, workload.dtype, has_out):
        with contextlib.suppress(TypeError, ValueError, NameError, IndexError, OverflowError, NotImplementedError):
            if to_beat > 4 * LONG_CALL_SECONDS and least_seconds(workload, expression, variables) > OUTPACED * to_beat:
                continue
            spoil_outputs(workload, variables)
            yield Entrant("numpy", expression, convert(variables, torch.Tensor.numpy, np) | numpy_peer.NAMESPACE)


def least_seconds(workload: Workload, expression: str, variables: Variables) -> float:
    """On one thread, an elementwise call costs no less per element than its first rows do from the cache."""
    if Flag.ELEMENTWISE not in workload.op.flags:
        return 0
    first_rows = convert(variables, lambda tensor: tensor[: len(tensor) // PILOT_SHARE].numpy(), np)
    pilot = Entrant("numpy", expression, first_rows | {"np": np})
    pilot.run_round()
    return pilot.seconds * PILOT_SHARE

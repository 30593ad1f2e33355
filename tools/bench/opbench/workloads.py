"""The calls that are timed, and their inputs."""

import itertools
import math
import random
from collections.abc import Collection, Iterable, Iterator
from dataclasses import dataclass
from typing import Any

import torch

from opbench.inputs import Domain, Inputs
from opcases import Array, Op, drawn, pytorch
from opcases.schema import Flag

USUAL_DTYPES = ("float32", "bfloat16", "float64", "int64")
DTYPES = (*USUAL_DTYPES, "float16", "int32", "int16", "int8", "uint8", "bool", "complex64", "complex128")
SIZES = {"16": 16, "4K": 2**12, "260K": 2**18, "16M": 2**24, "64M": 2**26}
CPU_SIZES = ("16", "4K", "260K", "16M")
DEVICE_SIZES = ("4K", "64M")
"""The larger is past a GPU's cache in any dtype."""
LAYOUTS = ("contiguous", "strided", "channels-last")
FORMS = ("new", "out")

# Inputs are uniform in the first of these ranges on which the op gives only finite results.
FLOAT_DOMAINS = ((-3.0, 3.0), (0.1, 3.0), (-0.9, 0.9), (1.1, 4.0))
# A long product of these is neither 0 nor infinite.
FACTOR_DOMAINS = ((0.997, 1.003),)
INTEGER_DOMAINS = ((1, 50), (1, 8), (-1, 2), (0, 1))

# The multiplications in one product of matrices. The peers have no fast one for integers.
MOST_FLOAT_WORK = 2**33
MOST_INTEGER_WORK = 2**27


@dataclass(frozen=True)
class Selection:
    ops: Collection[Op]
    dtypes: Collection[str]
    sizes: Collection[str]
    layouts: Collection[str]
    forms: Collection[str]


@dataclass(frozen=True)
class Workload:
    op: Op
    dtype: str
    size: str
    layout: str
    """`contiguous`, `stepped`, `transposed` or `channels-last`."""
    form: str
    arguments: dict[str, Any]
    """As PyTorch takes them. All sides use the same memory."""
    is_random: bool = False
    """Whether the call draws random numbers, so that sides agree only in distribution."""

    @property
    def call(self) -> str:
        shown = [
            " ".join(str(list(each.shape)) for each in tensors_in([value])) or f"{name}={value}".replace("torch.", "")
            for name, value in self.arguments.items()
        ]
        return f"{self.op.function}({', '.join(shown)})"

    @property
    def has_bfloat16(self) -> bool:
        return self.dtype == "bfloat16" or any(value is torch.bfloat16 for value in self.arguments.values())

    @property
    def has_half(self) -> bool:
        return self.has_bfloat16 or self.dtype == "float16"

    @property
    def label(self) -> str:
        return f"{self.call} {self.dtype} {self.layout} {self.form}"


def is_integral(dtype: str) -> bool:
    return "int" in dtype or dtype == "bool"


def tensors_in(values: Iterable[Any]) -> list[Any]:
    """Those in lists too."""
    items = (each for value in values for each in (value if isinstance(value, list) else [value]))
    return [each for each in items if isinstance(each, Array | torch.Tensor)]


def is_channels_last(model: Array) -> bool:
    """Whether its sample names it so, and that differs from contiguous."""
    return len(model.shape) > 2 and model.strides[1] < model.strides[-1]


def list_workloads(selection: Selection, seed: int) -> Iterator[Workload]:
    """A workload does not depend on which others are selected."""
    for dtype in selection.dtypes:
        inputs = Inputs(seed)
        for op, size in itertools.product(selection.ops, selection.sizes):
            yield from workloads_of(op, dtype, size, selection, inputs)


def workloads_of(op: Op, dtype: str, size: str, selection: Selection, inputs: Inputs) -> Iterator[Workload]:
    seed = inputs.seed
    draw = random.Random(f"{seed} {op.name} {size}")
    elements = round(SIZES[size] * draw.uniform(0.9, 1.25))
    work = (MOST_INTEGER_WORK if is_integral(dtype) else MOST_FLOAT_WORK) * (1 if size in CPU_SIZES else 8)
    probes = variants(op, op.subject.timed_calls(dtype, 400, work, seed), dtype)
    sketches = variants(op, op.subject.timed_calls(dtype, elements, work, seed), dtype)
    for probe, sketch in zip(probes, sketches, strict=True):
        strided = draw.choice(("stepped", "transposed"))
        domain = find_domain(op, probe, dtype, inputs)
        if domain is None or not reaches_size(op, sketch, size):
            continue
        is_random = op.generator is not None and draws(op, make_arguments(op, probe, "contiguous", domain, inputs))
        for layout in selection.layouts:
            if layout == "strided" and not any(each.shape for each in tensors_in(sketch.values())):
                continue
            if layout == "channels-last" and not any(map(is_channels_last, tensors_in(sketch.values()))):
                continue
            detail = strided if layout == "strided" else layout
            arguments = make_arguments(op, sketch, detail, domain, inputs)
            for form in selection.forms:
                if has_form(op, form):
                    yield Workload(op, dtype, size, detail, form, arguments, is_random)


def call_pytorch(op: Op, arguments: dict[str, Any]) -> Any:
    return eval(pytorch.spell(op, arguments, timed=True), pytorch.NAMESPACE | op.defaults | arguments)


def draws(op: Op, arguments: dict[str, Any]) -> bool:
    return drawn.watch(lambda: call_pytorch(op, arguments))[1]


def has_form(op: Op, form: str) -> bool:
    """An op that writes an argument counts as an `out=` form. With `out=`, `empty` has nothing to do."""
    if form == "out" and op.function.startswith("empty"):
        return False
    return not op.written if form == "new" else bool(op.written) or Flag.HAS_OUT in op.flags


def reaches_size(op: Op, sketch: dict[str, Any], size: str) -> bool:
    """False for a call that cannot grow so large, such as `item`. An `extent` says that its result does."""
    if any("extent" in sample for sample in op.checking.get("samples", [])):
        return True
    counts = [math.prod(each.shape) for each in tensors_in(sketch.values())]
    return not counts or SIZES[size] == min(SIZES.values()) or max(counts) >= SIZES[size] / 8


def variants(op: Op, calls: list[dict[str, Any]], dtype: str) -> list[dict[str, Any]]:
    """Each timed sample, with each choice that it leaves open, and with numbers where an elementwise op takes them."""
    for name, parameter in op.parameters.items():
        if parameter.choices and not parameter.optional:
            calls = [
                call | {name: choice}
                for call in calls
                for choice in ([call[name]] if name in call and name in op.defaults else parameter.choices)
            ]
        elif parameter.type == "DType" and not op.operands:
            calls = [call | {name: dtype} for call in calls if call.get(name, dtype) == dtype]
    if Flag.ELEMENTWISE not in op.flags or op.parameters[op.operands[-1]].type != "Operand":
        return calls
    numbers = [name for name in op.operands if op.parameters[name].optional] or op.operands[-1:]
    return calls + [call | dict(zip(reversed(numbers), itertools.count(2, -1))) for call in calls]


def find_domain(op: Op, probe: dict[str, Any], dtype: str, inputs: Inputs) -> Domain | None:
    """None if PyTorch has no such call."""
    floats = FACTOR_DOMAINS if "factor_eps" in op.checking.get("bound", {}) else FLOAT_DOMAINS
    for domain in INTEGER_DOMAINS if is_integral(dtype) else floats:
        arguments = make_arguments(op, probe, "contiguous", domain, inputs)
        try:
            result = call_pytorch(op, arguments)
        except (RuntimeError, TypeError, ValueError, AttributeError, LookupError):  # The last two in older releases.
            continue
        if op.function.startswith("empty") or not isinstance(result, torch.Tensor) or result.isfinite().all():
            return domain
    return None


def make_arguments(op: Op, sketch: dict[str, Any], layout: str, domain: Domain, inputs: Inputs) -> dict[str, Any]:
    positions = itertools.count()

    def make(model: Any, written: bool) -> Any:
        if isinstance(model, list):
            return [make(each, written) for each in model]
        if not isinstance(model, Array):
            return model
        position = next(positions)
        # With only the first operand transposed, no order of walking suits them all.
        is_plain = position > 0 if layout == "transposed" else layout == "channels-last" and not is_channels_last(model)
        return inputs.tensor(model, "contiguous" if is_plain else layout, domain, position, written)

    arguments = {name: make(value, op.parameters[name].written) for name, value in sketch.items()}
    for name, parameter in op.parameters.items():
        if parameter.type == "DType" and name in arguments:
            arguments[name] = getattr(torch, arguments[name])
    return arguments

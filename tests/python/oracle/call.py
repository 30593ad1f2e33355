"""A call as PyTorch sees it."""

import dataclasses
import functools
from dataclasses import dataclass
from typing import Any

import torch
from torch._prims_common import ELEMENTWISE_TYPE_PROMOTION_KIND, elementwise_dtypes

from opcases import Array, Op, pytorch
from opcases.schema import Flag

from . import sparse

HALF = (torch.float16, torch.bfloat16)
SOURCES = {"to": "input", "copy_": "src", "fill_": "value"}
"""The argument that each converting op reads."""
REFUSALS = (TypeError, ValueError, IndexError, RuntimeError, OverflowError, MemoryError)

compiled = functools.cache(lambda expression: compile(expression, "oracle", "eval"))


def map_tensors(value, function, kind=torch.Tensor):
    if isinstance(value, list):
        return [map_tensors(item, function, kind) for item in value]
    return function(value) if isinstance(value, kind) else value


def to_torch(array):
    """PyTorch has no negative strides, and so gets a copy of such a tensor."""
    if array.layout != "strided":
        return sparse.assemble([to_torch(part) for part in array.parts], array.shape)
    return torch.from_dlpack(array.dense_copy() if min(array.strides, default=0) < 0 else array)


def is_rounded(dtype):
    return dtype.is_floating_point or dtype.is_complex


def computing(dtype):
    return torch.float32 if dtype in HALF else dtype


def is_integer(dtype):
    return dtype is not None and not is_rounded(dtype) and dtype != torch.bool


def is_number(value):
    return isinstance(value, int | float | complex)


def convert(tensor, dtype):
    """Rounds once. PyTorch goes to a half type through float32, which is harmless only if that step rounds to odd."""
    if dtype not in HALF:
        return tensor.to(dtype)
    exact = tensor.real.double()
    single = exact.float()
    bits = single.view(torch.int32) - (single.abs() > exact.abs()).int()
    return (bits | (single.double() != exact).int()).view(torch.float32).to(dtype)


def as_tensor(number):
    """With all its digits."""
    return torch.tensor(number, dtype={float: torch.float64, complex: torch.complex128}.get(type(number)))


@dataclass(frozen=True)
class Call:
    op: Op
    arguments: dict[str, Any]

    @classmethod
    def of(cls, op, arguments):
        converted = {name: map_tensors(value, to_torch, Array) for name, value in arguments.items()}
        converted.pop(op.generator, None)  # PyTorch draws from its own.
        for name, value in converted.items():
            if op.parameters[name].type == "DType" and isinstance(value, str):
                converted[name] = getattr(torch, value)
        return cls(op, converted)

    def __getitem__(self, name):
        return self.arguments.get(name, self.op.defaults.get(name))

    def replace(self, **changes):
        return dataclasses.replace(self, arguments=self.arguments | changes)

    def map_operands(self, function):
        return self.replace(**{name: function(value) for name, value in self.operands.items()})

    def map_tensors(self, function):
        names = [name for name in self.arguments if name not in self.op.selectors]
        on_values = functools.partial(sparse.map_values, function=function)
        return self.replace(**{name: map_tensors(self[name], on_values) for name in names})

    @functools.cached_property
    def promotes(self):
        """Whether the operands meet in one dtype."""
        kinds = {self.op.parameters[name].type for name in self.op.operands}
        return Flag.ELEMENTWISE in self.op.flags or kinds == {"Operand"}

    @functools.cached_property
    def operands(self):
        return {name: self[name] for name in self.op.operands if self[name] is not None}

    @functools.cached_property
    def tensors(self):
        return [value for value in self.operands.values() if isinstance(value, torch.Tensor)]

    @functools.cached_property
    def numbers(self):
        return [value for value in self.operands.values() if is_number(value)]

    @functools.cached_property
    def dtype(self):
        """That in which the op works, if the call tells; None also where PyTorch's rules have no common dtype."""
        if not self.promotes:
            return self["dtype"] or next((tensor.dtype for tensor in self.tensors), None)
        kind = "INT_TO_FLOAT" if Flag.PROMOTES_TO_FLOAT in self.op.flags else "DEFAULT"
        try:
            _, dtype = elementwise_dtypes(
                *self.operands.values(), type_promotion_kind=ELEMENTWISE_TYPE_PROMOTION_KIND[kind]
            )
        except RuntimeError:
            return None
        return torch.complex64 if dtype == torch.complex32 else dtype

    def converted(self, dtype):
        """With each operand a tensor of `dtype`."""
        return self.map_operands(lambda value: (as_tensor(value) if is_number(value) else value).to(dtype))

    @functools.cached_property
    def outcome(self):
        """The results as a list, or the error."""
        variables = pytorch.NAMESPACE | self.op.defaults | self.arguments
        for name in self.op.written:
            variables[name] = map_tensors(variables[name], torch.clone)
        try:
            result = eval(compiled(pytorch.spell(self.op, self.arguments)), variables)
        except REFUSALS as error:
            return error
        return list(result) if isinstance(result, list | tuple) else [result]

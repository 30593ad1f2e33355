"""`Tensor.__array_ufunc__`. Without it, NumPy would answer `array += tensor` by leaving the array unwritten."""

from typing import Any

from opdock._core import Tensor, built_in_functions

# With that method defined, an operator whose left side is NumPy's arrives as its ufunc.
_OPERATORS = {
    "add": "add",
    "subtract": "sub",
    "multiply": "mul",
    "divide": "div",
    "floor_divide": "floor_divide",
    "remainder": "remainder",
    "power": "pow",
    "matmul": "matmul",
    "bitwise_and": "bitwise_and",
    "bitwise_or": "bitwise_or",
    "bitwise_xor": "bitwise_xor",
    "less": "lt",
    "less_equal": "le",
    "equal": "eq",
    "not_equal": "ne",
    "greater": "gt",
    "greater_equal": "ge",
}


def _for_numpy(value: object) -> Any:
    if isinstance(value, tuple):
        return tuple(map(_for_numpy, value))
    return value.numpy() if isinstance(value, Tensor) else value


def apply(_tensor: Tensor, ufunc: Any, method: str, *inputs: object, **options: object) -> Any:
    is_operator = method == "__call__" and not options and ufunc.__name__ in _OPERATORS
    if is_operator and not any(isinstance(value, list | tuple) for value in inputs):
        return built_in_functions[_OPERATORS[ufunc.__name__]](*inputs)
    return getattr(ufunc, method)(*_for_numpy(inputs), **{name: _for_numpy(value) for name, value in options.items()})

"""Writes _ops.pyi, the types of the dtypes and the built-in ops, for the build: `python -m opdock._stubs FILE`."""

from __future__ import annotations

import sys
from collections.abc import Iterator
from pathlib import Path
from textwrap import indent

from opdock import _core
from opdock._describe import summary

# An op or a dtype may take a builtin's name, so builtins are spelled in full.
_HEADER = """\
# Generated from the ops' schemas. Do not edit.
# mypy: disable-error-code="overload-overlap, overload-cannot-match"
import builtins
from collections.abc import Sequence
from typing import Any, Literal, NamedTuple, Self, SupportsFloat, SupportsIndex, TypeVar, overload

from opdock import _core
from opdock._core import Array, DeviceLike, DTypeLike, Operand, Tensor

_Written = TypeVar("_Written", bound=Array)
"""

_ARGUMENT_TYPES = {
    "Tensor": "Array",
    "Operand": "Operand",
    "Condition": "Array",
    "Tensor[]": "Sequence[Array]",
    "Scalar": "Operand",
    "bool": "builtins.bool",
    "int": "SupportsIndex",
    "float": "SupportsFloat",
    "int[]": "Sequence[SupportsIndex]",
    "int?[]": "Sequence[SupportsIndex | None]",
    "float[]": "Sequence[SupportsFloat]",
    "DType": "DTypeLike",
    "Device": "DeviceLike",
    "None": "None",
    "Generator": "_core.Generator | builtins.tuple[builtins.int, builtins.int]",
}
_RESULT_TYPES = {
    "Tensor": "Tensor",
    "Tensor[]": "builtins.tuple[Tensor, ...]",
    "bool": "builtins.bool",
    "Scalar": "_core.Number",
}


def _parameter(arg: _core.Argument, annotation: str | None = None) -> str:
    annotation = annotation or (f"Literal{arg['choices']!r}" if arg["choices"] else _ARGUMENT_TYPES[arg["type"]])
    if arg["repeat"]:
        annotation += " | SupportsIndex"
    if arg["optional"] and arg["type"] != "None":
        annotation += " | None"
    return f"{arg['name']}: {annotation}" + (" = ..." if "default" in arg else "")


def _has_named_results(form: _core.Form) -> bool:
    return len(form["results"]) > 1 and bool(form["results"][0]["name"])


def _result_type(form: _core.Form) -> str:
    if _has_named_results(form):
        return f"_{form['name'].replace('.', '_')}_results"
    # What a `Tensor[1]` gives depends on the values of arguments.
    types = ["Any" if result["repeat"] else _RESULT_TYPES[result["type"]] for result in form["results"]]
    return types[0] if len(types) == 1 else f"builtins.tuple[{', '.join(types)}]"


def _signatures(form: _core.Form, as_method: bool) -> Iterator[str]:
    """One for each way to give a list of sizes, with and without `out`."""
    args = form["args"]
    takes_lists = form["name"] in ("sparse_csr_tensor", "sparse_coo_tensor")
    positional = [
        _parameter(arg, "Array | Sequence[Any]" if takes_lists and arg["type"] == "Tensor" else None)
        for arg in args
        if not arg["keyword_only"]
    ]
    keywords = [_parameter(arg) for arg in args if arg["keyword_only"]]
    result = _result_type(form)
    if form["in_place"] or (form["results"][0]["written"] and args[0]["written"] and args[0]["type"] == "Tensor"):
        positional[0], result = _parameter(args[0], "_Written"), "Self" if as_method else "_Written"
    if as_method:
        positional[0] = "self"

    endings = [(keywords, result)]
    if form["has_out"] and len(form["results"]) == 1:
        endings = [([*keywords, "out: None = None"], result), ([*keywords, "out: _Written"], "_Written")]
    elif form["has_out"]:
        endings = [([*keywords, "out: Sequence[Array] | None = None"], result)]
    if form["name"] == "nonzero":
        endings += [(["as_tuple: Literal[False]"], result), (["as_tuple: Literal[True]"], _RESULT_TYPES["Tensor[]"])]
    for names, returned in endings:
        yield f"({', '.join([*positional, '*', *names] if names else positional)}) -> {returned}"
        if form["variadic"]:
            sizes = f"*{args[len(positional) - 1]['name']}: SupportsIndex"
            yield f"({', '.join([*positional[:-1], sizes, *names])}) -> {returned}"


def _function(name: str, op: _core.Op, *, as_method: bool) -> str:
    definitions = [
        f"def {name}{signature}:\n    {summary(form)!r}\n"
        for form in _core.list_forms(op)
        if not form["by_layout"]  # Its types are those of the overload for strided tensors.
        for signature in _signatures(form, as_method)
    ]
    return "".join(f"@overload\n{each}" for each in definitions) if len(definitions) > 1 else definitions[0]


def _named_tuple(form: _core.Form) -> str:
    fields = "".join(f"    {result['name']}: {_RESULT_TYPES[result['type']]}\n" for result in form["results"])
    return f"class {_result_type(form)}(NamedTuple):\n{fields}"


def write_stubs(functions: dict[str, _core.Op]) -> str:
    forms = {form["name"]: form for op in functions.values() for form in _core.list_forms(op)}
    methods = [
        _function(name, op, as_method=True) for name, op in functions.items() if vars(_core.Tensor).get(name) is op
    ]
    return "\n".join(
        [
            _HEADER,
            "".join(f"{name}: _core.dtype\n" for name in _core.dtypes),
            *(_named_tuple(form) for form in forms.values() if _has_named_results(form)),
            *(_function(name, op, as_method=False) for name, op in functions.items()),
            "class _Methods:\n" + indent("\n".join(methods), "    "),
        ]
    )


if __name__ == "__main__":
    Path(sys.argv[1]).write_text(write_stubs(_core.built_in_functions), encoding="utf-8")

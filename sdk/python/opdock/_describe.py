"""An op's name, signature and documentation, written from its schemas when they are first asked for."""

from __future__ import annotations

import inspect
import textwrap
from collections.abc import Callable
from inspect import Parameter

from opdock import _core

_ANY_ARGUMENTS = [Parameter("args", Parameter.VAR_POSITIONAL), Parameter("kwargs", Parameter.VAR_KEYWORD)]


def short_name(op: _core.Op) -> str:
    return op.name.rpartition("::")[2]


def _parameters(form: _core.Form) -> list[Parameter]:
    parameters = [
        Parameter(
            arg["name"],
            Parameter.KEYWORD_ONLY if arg["keyword_only"] else Parameter.POSITIONAL_OR_KEYWORD,
            default=arg.get("default", Parameter.empty),
        )
        for arg in form["args"]
    ]
    if form["has_out"]:
        parameters.append(Parameter("out", Parameter.KEYWORD_ONLY, default=None))
    return parameters


def signature(op: _core.Op) -> inspect.Signature:
    """That of the first overload, unless another names its arguments differently."""
    first, *others = (_parameters(form) for form in _core.list_forms(op) if not form["by_layout"])
    alike = all([each.name for each in other] == [each.name for each in first] for other in others)
    return inspect.Signature(first if alike else _ANY_ARGUMENTS)


def summary(form: _core.Form) -> str:
    """What one overload does, in prose."""
    sentences = [form["doc"]]
    if form["in_place"]:
        sentences.append(f"Writes the result into `{form['args'][0]['name']}`, and returns that.")
    if form["variadic"]:
        listed = next(arg["name"] for arg in form["args"] if arg["type"] in ("int[]", "int?[]"))
        sentences.append(f"The items of `{listed}` may be given one by one.")
    if form["deprecated_since"] is not None:
        sentences.append(f"Deprecated since {form['deprecated_since']}: use {form['replacement'] or 'another op'}.")
    return " ".join(sentences)


def documentation(op: _core.Op) -> str:
    sections = []
    for form in _core.list_forms(op):
        paragraphs = [summary(form)]
        if form["dtypes"]:
            paragraphs.append("Dtypes: " + ", ".join(dtype.name for dtype in form["dtypes"]) + ".")
        body = "\n".join(
            textwrap.fill(text, 100, initial_indent="    ", subsequent_indent="    ") for text in paragraphs
        )
        sections.append(f"{short_name(op)}{form['signature']}\n{body}")
    return "\n\n".join(sections)


def find(name: str) -> _core.Op:
    function = _core.built_in_functions.get(name) or _core.list_functions().get(name)
    if function is None:
        raise ValueError(f"there is no op {name!r}; load its plugin first")
    return function


def reduce(op: _core.Op) -> tuple[Callable[[str], _core.Op], tuple[str]]:
    """An op is pickled by name."""
    return find, (op.name,)

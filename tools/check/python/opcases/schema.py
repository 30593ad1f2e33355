"""An op's schema, and the text of a call to it."""

import enum
import functools
import json
from collections.abc import Collection
from dataclasses import dataclass
from typing import Any

from opcases._native import Subject
from opdock import _core


class Flag(enum.IntFlag):
    """The OPDOCK_OP_ flags of <opdock/schema.h> that matter here."""

    ELEMENTWISE = 1
    PROMOTES_TO_FLOAT = 2
    RETURNS_BOOL = 4
    COMPOSITE = 16
    VIEW = 32
    HAS_OUT = 64
    HAS_IN_PLACE = 128


@dataclass(frozen=True)
class Parameter:
    name: str
    type: str
    optional: bool
    written: bool
    sparse: bool
    keyword_only: bool
    repeat: int
    choices: list[str]
    default: Any = ...


class Op:
    """One overload of a registered op."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.function = name.partition(".")[0]
        form = next(each for each in _core.list_forms(_core.list_functions()[self.function]) if each["name"] == name)
        self.parameters = {each["name"]: Parameter(**each) for each in form["args"]}
        self.signature = form["signature"]
        self.returns_sparse = form["results"][0]["sparse"]
        self.checking: dict[str, Any] = json.loads(form["checking"])

    @functools.cached_property
    def subject(self) -> Subject:
        """The maker of its cases, which needs its samples."""
        return Subject(self.name)

    @functools.cached_property
    def flags(self) -> Flag:
        return Flag(self.subject.flags)

    @functools.cached_property
    def defaults(self) -> dict[str, Any]:
        return {name: each.default for name, each in self.parameters.items() if each.default is not ...}

    @functools.cached_property
    def written(self) -> list[str]:
        return [name for name, each in self.parameters.items() if each.written]

    @functools.cached_property
    def generator(self) -> str | None:
        """The name of the parameter that takes one."""
        return next((name for name, each in self.parameters.items() if each.type == "Generator"), None)

    @functools.cached_property
    def operands(self) -> list[str]:
        """The parameters that take part in promotion."""
        return [name for name, each in self.parameters.items() if each.type in ("Tensor", "Operand")]

    @functools.cached_property
    def selectors(self) -> set[str]:
        """The masks and indices: the conditions, and the later tensors to which the first sample gives such a dtype."""
        first = self.checking.get("samples", [{}])[0]
        patterns = {name: each[0] if isinstance(each, list) and each else each for name, each in first.items()}
        dtypes = {name: each.get("dtype") for name, each in patterns.items() if isinstance(each, dict)}
        parts = {
            name for name, each in patterns.items() if isinstance(each, dict) and "indices" in each.get("part", "")
        }
        return parts | {
            name
            for position, (name, each) in enumerate(self.parameters.items())
            if each.type == "Condition" or (position > 0 and dtypes.get(name) in ("bool", "int32", "int64"))
        }

    @functools.cached_property
    def is_sparse(self) -> bool:
        return self.returns_sparse or any(each.sparse for each in self.parameters.values())

    @property
    def in_opdock(self) -> str:
        """The Python expression for the op's function."""
        return "opdock.ops." + self.function.replace("::", ".") if "::" in self.function else f"opdock.{self.function}"

    def spell_arguments(self, given: Collection[str]) -> str:
        """The argument list of a call, in which each argument is a variable of its parameter's name.

        Required arguments go by position. An omitted one is passed all the same if a later positional one is given,
        since PyTorch tells its overloads apart that way.
        """
        positional = [name for name, each in self.parameters.items() if not each.keyword_only]
        while positional and positional[-1] not in given:
            positional.pop()
        keywords = [name for name, each in self.parameters.items() if each.keyword_only and name in given]
        spelled = [f"{name}={name}" if name in self.defaults else name for name in positional]
        return ", ".join(spelled + [f"{name}={name}" for name in keywords])

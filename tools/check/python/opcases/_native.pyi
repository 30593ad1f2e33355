from typing import Any

class Array:
    """A tensor of a case, to be passed on through DLPack."""

    @staticmethod
    def of(tensor: object, /) -> Array: ...
    shape: tuple[int, ...]
    strides: tuple[int, ...]
    dtype: str
    address: int
    layout: str
    parts: list[Array]
    def dense_copy(self) -> Array: ...
    def __dlpack__(self, **options: object) -> object: ...
    def __dlpack_device__(self) -> tuple[int, int]: ...

class Recipe:
    name: str
    sample: int

class Subject:
    def __init__(self, name: str, /) -> None: ...
    flags: int
    is_exact: bool
    has_terms: bool
    valid_samples: list[int]
    def timed_calls(self, dtype: str, elements: int, work: int, seed: int, /) -> list[dict[str, Any]]: ...
    def recipes(self, seed: int, /) -> list[Recipe]: ...

class Case:
    def __init__(self, subject: Subject, recipe: Recipe, /) -> None: ...
    arguments: dict[str, Any]
    originals: dict[str, Any]
    outs: list[Array]
    error: int
    def find_stray_write(self) -> str | None: ...
    def find_lost_layout(self, result: Array, /) -> str | None: ...
    def judge(
        self,
        actual: object,
        values: object,
        dtype: str,
        terms: object = None,
        peer: object = None,
        excused: object = None,
    ) -> str | None: ...

def op_names(with_collectives: bool = False) -> list[str]:
    """Collective ops have no cases, which would take several processes."""

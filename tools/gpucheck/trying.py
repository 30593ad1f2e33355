"""What the trials share."""

import traceback
from collections.abc import Callable


def expect(actual: object, expected: object) -> None:
    if actual != expected:
        raise AssertionError(f"got {actual}, expected {expected}")


def expect_error(kind: type[Exception], call: Callable[[], object]) -> None:
    try:
        call()
    except kind:
        return
    raise AssertionError(f"there was no {kind.__name__}")


def name_of(trial: Callable[[str], None]) -> str:
    return trial.__name__.replace("_", " ")


def run_trial(trial: Callable[[str], None], device: str) -> bool:
    """Prints and returns whether it passed."""
    try:
        trial(device)
    except Exception:
        print(f"FAILED   {name_of(trial)}\n{traceback.format_exc()}", flush=True)
        return False
    print(f"passed   {name_of(trial)}", flush=True)
    return True

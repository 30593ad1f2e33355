"""The ops of plugins, as `opdock.ops.NAMESPACE.NAME`."""

import sys as _sys

from opdock import _core

# The standard `types` would be the package's only import that Python has not already made.
_Module = type(_sys)


def _refresh() -> None:
    """Gives each namespace in the registry a module here, and each of its ops a function there."""
    for full_name, function in _core.list_functions().items():
        namespace, _, name = full_name.rpartition("::")
        if namespace:
            module = globals().setdefault(namespace, _Module(f"{__name__}.{namespace}", f"The {namespace} ops."))
            vars(module).setdefault(name, function)


def __getattr__(namespace: str) -> _Module:
    if not namespace.startswith("_"):
        _refresh()
    if namespace not in globals():
        raise AttributeError(f"no plugin defines ops in the namespace {namespace!r}; see opdock.plugins()")
    module: _Module = globals()[namespace]
    return module


def __dir__() -> list[str]:
    _refresh()
    return [name for name in globals() if not name.startswith("_")]

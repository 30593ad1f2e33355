"""The ops of plugins, as `opdock.ops.NAMESPACE.NAME`."""

from sys import modules as _modules
from types import ModuleType as _Module

from opdock import _core

_namespaces: dict[str, _Module] = {}


def _refresh() -> None:
    """Gives each namespace in the registry a module here, and each of its ops a function there."""
    for full_name, function in _core.list_functions().items():
        namespace, _, name = full_name.rpartition("::")
        if not namespace:
            continue
        members = vars(_namespaces.setdefault(namespace, _Module(f"{__name__}.{namespace}")))
        if members.setdefault(name, function) is function:
            members.setdefault("__all__", []).append(name)
    globals().update(_namespaces)
    _modules.update({module.__name__: module for module in _namespaces.values()})


def __getattr__(namespace: str) -> _Module:
    if not namespace.startswith("_"):  # The import system asks for `__path__`.
        _refresh()
    if namespace not in _namespaces:
        raise AttributeError(f"no plugin defines ops in the namespace {namespace!r}; see opdock.plugins()")
    return _namespaces[namespace]


def __dir__() -> list[str]:
    _refresh()
    return list(_namespaces)


_refresh()

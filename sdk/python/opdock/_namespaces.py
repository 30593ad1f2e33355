"""Keeps a module under `opdock.ops` for each namespace of outside ops."""

from __future__ import annotations

import sys
from types import ModuleType

from opdock import _core

TYPE_CHECKING = False
if TYPE_CHECKING:
    from importlib.machinery import ModuleSpec

_PACKAGE = "opdock.ops"

# A module outlasts its plugin, so that whoever holds it sees the ops of the next one.
_modules: dict[str, ModuleType] = {}


def refresh() -> dict[str, ModuleType]:
    """Makes the modules match the registry, and returns those in use. It loads discovered plugins that define ops."""
    offered: dict[str, dict[str, _core.Op]] = {}
    for full_name, function in _core.list_functions().items():
        namespace, _, name = full_name.rpartition("::")
        if namespace:
            offered.setdefault(namespace, {})[name] = function

    package = vars(sys.modules[_PACKAGE])
    for namespace in offered.keys() | _modules.keys():
        module = _modules.setdefault(namespace, ModuleType(f"{_PACKAGE}.{namespace}"))
        functions, members = offered.get(namespace, {}), vars(module)
        for name in members.get("__all__", []) - functions.keys():
            members.pop(name, None)
        members.update(functions, __all__=list(functions))
        if functions:
            package[namespace] = module
        else:
            package.pop(namespace, None)
            sys.modules.pop(module.__name__, None)
    return {namespace: _modules[namespace] for namespace in offered}


def find(namespace: str) -> ModuleType:
    module = None if namespace.startswith("_") else refresh().get(namespace)
    if module is None:
        raise AttributeError(f"no plugin defines ops in the namespace {namespace!r}; see opdock.plugins()")
    return module


def names() -> list[str]:
    return list(refresh())


class Importer:
    """Serves `import opdock.ops.NAMESPACE`, from `sys.meta_path`."""

    def find_spec(self, name: str, _path: object, _target: object = None) -> ModuleSpec | None:
        package, _, namespace = name.rpartition(".")
        if package != _PACKAGE or namespace not in refresh():
            return None
        from importlib.machinery import ModuleSpec

        return ModuleSpec(name, self)  # type: ignore[arg-type] # importlib.abc.Loader is slow to import

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _modules[spec.name.rpartition(".")[2]]

    def exec_module(self, _module: ModuleType) -> None:
        pass

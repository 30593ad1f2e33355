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
# Those that hold functions now.
_filled: dict[str, ModuleType] = {}


class _Namespace(ModuleType):
    """Fills itself when it is next used."""

    def __getattr__(self, name: str) -> object:
        if name == "__all__" or not name.startswith("__"):
            _fill()
        if name not in vars(self):
            raise AttributeError(f"module {self.__name__!r} has no attribute {name!r}")
        return vars(self)[name]

    def __dir__(self) -> list[str]:
        _fill()
        return list(vars(self))


def _empty(namespace: str) -> None:
    if module := _filled.pop(namespace, None):
        for name in vars(module).pop("__all__", []):
            vars(module).pop(name, None)
        vars(sys.modules[_PACKAGE]).pop(namespace, None)
        sys.modules.pop(module.__name__, None)


def refresh() -> None:
    """Follows each load and unload. It only empties the modules, so that a run of those takes linear time."""
    for namespace in list(_filled):
        _empty(namespace)


def _fill() -> dict[str, ModuleType]:
    """Makes the modules match the registry, and returns those in use. It loads discovered plugins that define ops."""
    offered: dict[str, dict[str, _core.Op]] = {}
    for full_name, function in _core.list_functions().items():
        namespace, _, name = full_name.rpartition("::")
        if namespace:
            offered.setdefault(namespace, {})[name] = function

    for namespace in _filled.keys() - offered.keys():
        _empty(namespace)
    for namespace, functions in offered.items():
        module = _filled[namespace] = _modules.setdefault(namespace, _Namespace(f"{_PACKAGE}.{namespace}"))
        members = vars(module)
        for name in members.get("__all__", []) - functions.keys():
            members.pop(name, None)
        members.update(functions, __all__=list(functions))
        vars(sys.modules[_PACKAGE])[namespace] = module
    return {namespace: _modules[namespace] for namespace in offered}


def find(namespace: str) -> ModuleType:
    module = None if namespace.startswith("_") else _fill().get(namespace)
    if module is None:
        raise AttributeError(f"no plugin defines ops in the namespace {namespace!r}; see opdock.plugins()")
    return module


def names() -> list[str]:
    return list(_fill())


class Importer:
    """Serves `import opdock.ops.NAMESPACE`, from `sys.meta_path`."""

    def find_spec(self, name: str, _path: object, _target: object = None) -> ModuleSpec | None:
        package, _, namespace = name.rpartition(".")
        if package != _PACKAGE or namespace not in _fill():
            return None
        from importlib.machinery import ModuleSpec

        return ModuleSpec(name, self)  # type: ignore[arg-type] # importlib.abc.Loader is slow to import

    def create_module(self, spec: ModuleSpec) -> ModuleType:
        return _modules[spec.name.rpartition(".")[2]]

    def exec_module(self, _module: ModuleType) -> None:
        pass

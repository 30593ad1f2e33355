"""The ops of plugins, as `opdock.ops.NAMESPACE.NAME`."""

import sys as _sys

from opdock import _namespaces

__path__: list[str] = []  # It is a package, whose modules the importer makes.
_sys.meta_path.append(_namespaces.Importer())

__getattr__ = _namespaces.find
__dir__ = _namespaces.names

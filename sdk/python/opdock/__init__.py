"""Tensor ops with PyTorch's semantics, served by plugins.

Every built-in op is a function here, and most are methods of `Tensor`. Those of plugins are in `opdock.ops.NAMESPACE`.
"""

from opdock import _core, ops
from opdock._core import (
    Op,
    Tensor,
    cached_bytes,
    device,
    dtype,
    from_dlpack,
    get_num_threads,
    set_cache_limit,
    set_num_threads,
    tensor,
)
from opdock._runtime import explain, load_plugin, plugins

__version__ = _core.version
__all__ = [
    "Op",
    "Tensor",
    "cached_bytes",
    "device",
    "dtype",
    "explain",
    "from_dlpack",
    "get_num_threads",
    "load_plugin",
    "ops",
    "plugins",
    "set_cache_limit",
    "set_num_threads",
    "tensor",
]

# They are plain globals because a module with `__getattr__` makes every look-up in it slower.
globals().update(_core.dtypes, **_core.built_in_functions)
__all__ += [*_core.dtypes, *_core.built_in_functions]

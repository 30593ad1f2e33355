"""Tensor ops with PyTorch's semantics, served by plugins.

Every built-in op is a function here, and most are methods of `Tensor`. Those of plugins are in `opdock.ops.NAMESPACE`.
"""

from opdock import _core, _entry_points, distributed, ops
from opdock._core import (
    Candidate,
    Event,
    FallbackInfo,
    Generator,
    MemoryInfo,
    Op,
    Plan,
    PlanInfo,
    PluginInfo,
    Stream,
    Tensor,
    Trace,
    TraceRow,
    cached_bytes,
    capture,
    copy_async,
    default_generator,
    device,
    devices,
    discover_plugins,
    dtype,
    empty_pinned,
    explain,
    fallbacks,
    from_dlpack,
    from_sparse,
    get_num_threads,
    get_rng_state,
    initial_seed,
    is_capturing,
    load,
    load_plugin,
    manual_seed,
    memory_info,
    plugins,
    save,
    seed,
    set_cache_limit,
    set_fallback,
    set_num_threads,
    set_rng_state,
    sparse_coo,
    sparse_csr,
    strided,
    synchronize,
    tensor,
    unload_plugin,
)

__version__ = _core.version
__all__ = [
    "Candidate",
    "Event",
    "FallbackInfo",
    "Generator",
    "MemoryInfo",
    "Op",
    "Plan",
    "PlanInfo",
    "PluginInfo",
    "Stream",
    "Tensor",
    "Trace",
    "TraceRow",
    "cached_bytes",
    "capture",
    "copy_async",
    "default_generator",
    "device",
    "devices",
    "discover_plugins",
    "distributed",
    "dtype",
    "empty_pinned",
    "explain",
    "fallbacks",
    "from_dlpack",
    "from_sparse",
    "get_num_threads",
    "get_rng_state",
    "initial_seed",
    "is_capturing",
    "load",
    "load_plugin",
    "manual_seed",
    "memory_info",
    "ops",
    "plugins",
    "save",
    "seed",
    "set_cache_limit",
    "set_fallback",
    "set_num_threads",
    "set_rng_state",
    "sparse_coo",
    "sparse_csr",
    "strided",
    "synchronize",
    "tensor",
    "unload_plugin",
]

TYPE_CHECKING = False  # Importing `typing` would take longer than all the rest.
if TYPE_CHECKING:
    from opdock._ops import *  # noqa: F403
else:
    # They are plain globals because a module with `__getattr__` makes every look-up in it slower.
    globals().update(_core.dtypes, **_core.built_in_functions)
    __all__ += [*_core.dtypes, *_core.built_in_functions]
del TYPE_CHECKING

_entry_points.discover()

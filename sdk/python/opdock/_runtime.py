"""Loading plugins, and asking which kernel serves what."""

from opdock import _core, ops


def load_plugin(path):
    _core.load_plugin(path)
    ops._refresh()


def plugins(load=False):
    return _core.list_plugins(load)


def explain(op, device="cpu", dtype="float32"):
    return _core.list_candidates(op, device, dtype)

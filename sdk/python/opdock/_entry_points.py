"""Finds the plugins that were installed as Python packages, by their entry points in the group `opdock.plugins`.

It reads the files itself, because importing `importlib.metadata` takes several times as long as importing opdock.
"""
# ruff: noqa: PTH112, PTH118, PTH120, PTH121, PTH123, PTH208  # So does importing pathlib.

import os
import sys

from opdock import _core

_SECTION = "[opdock.plugins]"
_HOME = os.path.dirname(os.path.dirname(__file__))


def _is_searched(place: str) -> bool:
    """Python puts the working directory on its path unasked. That counts only if opdock itself is installed there."""
    try:
        return not os.path.samefile(place, os.curdir) or os.path.samefile(place, _HOME)
    except OSError:  # Also for "".
        return False


def _search_path() -> list[str]:
    return list(filter(_is_searched, sys.path))


def _metadata_folders() -> list[str]:
    """Of two installations of one distribution, the first on `sys.path` counts."""
    folders: dict[str, str] = {}
    for place in _search_path():
        try:
            names = os.listdir(place)
        except OSError:
            continue
        for name in sorted(name for name in names if name.endswith((".dist-info", ".egg-info"))):
            folders.setdefault(name.rpartition(".")[0].partition("-")[0].lower(), os.path.join(place, name))
    return list(folders.values())


def _packages_named_in(metadata_folder: str) -> list[str]:
    try:
        with open(os.path.join(metadata_folder, "entry_points.txt"), "rb", buffering=0) as file:
            text = file.read().decode(errors="replace")
    except OSError:
        return []
    if _SECTION not in text:
        return []
    packages, section = [], ""
    for line in map(str.strip, text.splitlines()):
        if line.startswith("["):
            section = line
        elif section == _SECTION and "=" in line and not line.startswith(("#", ";")):
            packages.append(line.partition("=")[2].strip())
    return packages


def _folders_of(package: str, metadata_folder: str) -> list[str]:
    """Runs none of the package's code."""
    top, *rest = parts = package.split(".")
    if not all(part.isidentifier() for part in parts):
        return []
    if os.path.isdir(beside := os.path.join(os.path.dirname(metadata_folder), *parts)):
        return [beside]
    # An editable installation lies elsewhere.
    specs = (finder.find_spec(top, _search_path()) for finder in sys.meta_path)
    spec = next(filter(None, specs), None)
    folders = (os.path.join(folder, *rest) for folder in (spec and spec.submodule_search_locations) or [])
    return list(filter(os.path.isdir, folders))


def _warn(message: str) -> None:
    import warnings

    warnings.warn(message, stacklevel=2)


def plugin_folders() -> list[str]:
    folders = []
    for metadata in _metadata_folders():
        for package in _packages_named_in(metadata):
            found = _folders_of(package, metadata)
            if not found:
                _warn(f"an entry point in {metadata} must name a package that holds plugins; {package!r} is no package")
            folders += found
    return folders


def discover() -> None:
    """Only reads manifests. That comes before any call, so the same kernel wins whenever it is asked for."""
    for folder in plugin_folders():
        try:
            _core.discover_plugins(folder)
        except RuntimeError as error:
            _warn(str(error))

"""Remembers which clang-tidy runs have passed, by the content of all that they read."""

import functools
import hashlib
import os
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path


@dataclass(frozen=True)
class TidyCache:
    directory: Path
    locations: tuple[Path, ...]  # Folders whose own place must not affect a key; inner ones first.
    tool_version: str
    settings: tuple[Path, ...]  # Files that affect every run.

    def key(self, arguments: Iterable[str], files: Iterable[Path]) -> str:
        """Returns the key of a run with these compiler arguments that reads these files."""
        contents = sorted(_file_digest(file, file.stat().st_mtime_ns, self.locations) for file in files)
        settings = [_file_digest(file, file.stat().st_mtime_ns, self.locations) for file in self.settings]
        return _digest(os.fsencode("\0".join([self.tool_version, *arguments, *settings, *contents])), self.locations)

    def has_passed(self, key: str) -> bool:
        return (self.directory / key).exists()

    def record_pass(self, key: str) -> None:
        self.directory.mkdir(parents=True, exist_ok=True)
        (self.directory / key).touch()


def _digest(data: bytes, locations: tuple[Path, ...]) -> str:
    for number, location in enumerate(locations):
        data = data.replace(bytes(location), b"<location %d>" % number)
    return hashlib.sha256(data).hexdigest()


@functools.cache
def _file_digest(file: Path, _modified: int, locations: tuple[Path, ...]) -> str:
    """Digests a file's name and content. The date only keeps this memo fresh."""
    return _digest(bytes(file) + b"\0" + file.read_bytes(), locations)

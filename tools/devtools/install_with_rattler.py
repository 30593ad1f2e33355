"""Installs an environment file with py-rattler, on a machine that has no conda installer.

This runs on the system's Python, so it uses only rattler and the standard library of Python 3.8.
"""

from __future__ import annotations

import asyncio
import re
import sys
from pathlib import Path

import rattler


def read_list(document: str, key: str) -> list[str]:
    """Returns the items of a top-level YAML list that has one plain item a line."""
    section = document.split(f"\n{key}:", 1)[1]
    section = re.split(r"\n(?=\w)", section)[0]
    return re.findall(r"^ *- +([^#\n]*[^#\s])", section, re.MULTILINE)


async def install(environment_file: Path, prefix: Path) -> None:
    document = environment_file.read_text(encoding="utf-8")
    records = await rattler.solve(
        read_list(document, "channels"),
        [rattler.MatchSpec(spec, strict=False) for spec in read_list(document, "dependencies")],
        virtual_packages=rattler.VirtualPackage.detect(),
    )
    await rattler.install(records, prefix, execute_link_scripts=True, show_progress=sys.stderr.isatty())


if __name__ == "__main__":
    asyncio.run(install(Path(sys.argv[1]), Path(sys.argv[2])))

"""Compares two versions of the C headers as clang reads them. Run as a program, it is `tools/dev freeze-abi`."""

import json
import re
import shutil
import subprocess
import sys
from collections.abc import Iterator
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
CURRENT = ROOT / "sdk/include"
FROZEN = ROOT / "tests/abi/frozen"


@dataclass(frozen=True)
class Record:
    name: str
    size: int
    alignment: int
    fields: list[tuple[int, str]]  # The offset, then the type and name.

    def may_grow(self) -> bool:
        """Others are embedded, passed by value or laid out in arrays. Only the library makes a whole tensor."""
        return self.fields[0][1].endswith(" struct_size") or self.name == "struct OpdockTensor"


def headers(include: Path) -> list[Path]:
    """philox.h holds only inline code, whose results tests/python/random_numbers pins."""
    return sorted(header for header in include.glob("opdock/*.h") if header.name != "philox.h")


def clang(include: Path, *flags: str, language: str = "c") -> str:
    source = "".join(f"#include <opdock/{header.name}>\n" for header in headers(include))
    return subprocess.check_output(["clang", "-x", language, "-I", include, *flags, "-"], input=source, text=True)


def macros(include: Path) -> Iterator[tuple[str, str]]:
    for language in ("c", "c++"):
        for name, text in re.findall(r"#define (OPDOCK\w+)(.*)", clang(include, "-E", "-dM", language=language)):
            yield f"macro {name} in {language.upper()}", text.strip()


def declarations(include: Path) -> Iterator[tuple[str, str]]:
    """Yields each enumerator with its value, and each typedef, variable and function with its type."""
    for node in json.loads(clang(include, "-fsyntax-only", "-Xclang", "-ast-dump=json"))["inner"]:
        if node["kind"] == "EnumDecl":
            value = -1
            for constant in node["inner"]:
                given = re.search(r'"ConstantExpr".*?"value": "(-?\d+)"', json.dumps(constant))
                value = int(given[1]) if given else value + 1
                yield constant["name"], str(value)
        elif "type" in node and node["name"].lower().startswith("opdock"):
            yield node["name"], node["type"]["qualType"]


def records(include: Path) -> dict[str, Record]:
    dump = clang(include, "-fsyntax-only", "-Xclang", "-fdump-record-layouts-complete")
    dump = re.sub(r"\(unnamed .*:\d+:\d+\)", "(unnamed)", dump)
    found = {}
    for name, body, size, alignment in re.findall(r"0 \| (\w+ Opdock.*)\n((?:.+\n)*?).*=(\d+), align=(\d+)", dump):
        fields = [(int(offset), field) for offset, field in re.findall(r"(?m)^ *(\d+)\S* \|   (\S.*)", body)]
        found[name] = Record(name, int(size), int(alignment), fields)
    return found


def record_breaks(old: Record, new: Record) -> Iterator[str]:
    for offset, field in old.fields:
        if (offset, field) not in new.fields:
            yield f"{old.name} no longer has `{field}` at offset {offset}"
    if new.alignment != old.alignment:
        yield f"{old.name} changed its alignment from {old.alignment} to {new.alignment}"
    if new.size != old.size and not old.may_grow():
        yield f"{old.name} has no struct_size, but changed its size from {old.size} to {new.size}"
    for offset, field in new.fields:
        # Padding counts: an old struct_size covers it, so it would pass for the new field.
        if (offset, field) not in old.fields and offset < old.size and old.name.startswith("struct"):
            yield f"{old.name} has `{field}` at offset {offset}, inside its old {old.size} bytes"


def breaks(frozen: Path, current: Path) -> Iterator[str]:
    """Yields each difference between two include folders that is not an append."""
    for read in (macros, declarations):
        now = dict(read(current))
        for name, was in read(frozen):
            if name not in now:
                yield f"{name} is gone"
            elif now[name] != was:
                yield f"{name} changed from `{was}` to `{now[name]}`"
    layouts = records(current)
    for name, old in records(frozen).items():
        yield from record_breaks(old, layouts[name]) if name in layouts else [f"{name} is gone"]


def freeze() -> None:
    if found := [f"{copy.name}: {text}" for copy in sorted(FROZEN.glob("*")) for text in breaks(copy, CURRENT)]:
        sys.exit("\n".join(["The headers break a frozen version, so nothing was copied:", *found]))
    (version,) = re.findall(r"project\(opdock VERSION (\S+)", (ROOT / "CMakeLists.txt").read_text())
    folder = FROZEN / version / "opdock"
    if folder.exists():
        sys.exit(f"Version {version} is frozen already; set a new one in CMakeLists.txt")
    folder.mkdir(parents=True)
    for header in headers(CURRENT):
        shutil.copyfile(header, folder / header.name)
    print(f"Copied the C headers to {folder}")


if __name__ == "__main__":
    freeze()

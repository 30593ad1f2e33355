"""`tools/dev lint` and `tools/dev format`: hands each file to the tools for its language."""

import argparse
import os
import subprocess
import sys
from pathlib import Path

from devtools import abi, tidy
from devtools.tidy_cache import TidyCache

ROOT = Path(__file__).resolve().parents[2]
SOURCE_SUFFIXES = {".c", ".cpp", ".cu", ".hip"}
HEADER_SUFFIXES = {".h", ".hpp", ".cuh"}
PYTHON_SUFFIXES = {".py", ".pyi"}


def project_files(paths: list[Path]) -> list[Path]:
    """Returns the tracked and new files at or under `paths`, but for frozen ones. Exits if a path has none."""
    command = ["git", "ls-files", "-z", "--cached", "--others", "--exclude-standard", "--error-unmatch", "--"]
    listing = subprocess.run([*command, *(path.resolve() for path in paths)], cwd=ROOT, stdout=subprocess.PIPE)
    if listing.returncode != 0:
        sys.exit(listing.returncode)
    files = {ROOT / os.fsdecode(name) for name in listing.stdout.split(b"\0")}
    return sorted(file for file in files if file.is_file() and not file.is_relative_to(abi.FROZEN))


def having(suffixes: set[str], files: list[Path]) -> list[Path]:
    return [file for file in files if file.suffix in suffixes]


def run(command: list[str], files: list[Path]) -> bool:
    """Returns whether `command` succeeds on `files`, which it does when there are none."""
    if not files:
        return True
    print(f"{' '.join(command)}: {len(files)} files", flush=True)
    return subprocess.run([*command, *(file.relative_to(ROOT) for file in files)], cwd=ROOT).returncode == 0


def can_tidy(file: Path) -> bool:
    """clang cannot parse the vendors' device headers, and the rest of a vendor's folder needs its toolkit."""
    for vendor in ("cuda", "hip"):
        if file.is_relative_to(ROOT / "plugins" / vendor):
            is_built = (ROOT / f"build/plugins/gpu/opdock_{vendor}.sources").exists()
            return is_built and file.suffix in (".cpp", ".hpp")
    return file.suffix != ".cuh"


def run_tidy(files: list[Path]) -> bool:
    files = list(filter(can_tidy, files))
    sources, headers = having(SOURCE_SUFFIXES, files), having(HEADER_SUFFIXES, files)
    if not sources and not headers:
        return True
    cache = TidyCache(
        directory=Path(os.environ["OPDOCK_LINT_CACHE"]),
        locations=(Path(sys.prefix).resolve(), ROOT),
        tool_version=tidy.version(),
        settings=(ROOT / ".clang-tidy", Path(tidy.__file__)),
    )
    units = tidy.load_units(ROOT / "build", having(SOURCE_SUFFIXES, project_files([ROOT])))
    selected, problems = tidy.select_units(units, sources, headers)
    for problem in problems:
        print(problem, flush=True)
    return tidy.check_units(ROOT, selected, cache) and not problems


def check(files: list[Path]) -> dict[str, bool]:
    native, python = having(SOURCE_SUFFIXES | HEADER_SUFFIXES, files), having(PYTHON_SUFFIXES, files)
    return {
        "clang-format": run(["clang-format", "--dry-run", "--Werror"], native),
        "ruff format": run(["ruff", "format", "--check", "--quiet"], python),
        "ruff check": run(["ruff", "check", "--quiet"], python),
        "mypy": run(["mypy"], [file for file in python if not file.is_relative_to(ROOT / "tests")]),
        "clang-tidy": run_tidy(files),
    }


def reformat(files: list[Path]) -> dict[str, bool]:
    native, python = having(SOURCE_SUFFIXES | HEADER_SUFFIXES, files), having(PYTHON_SUFFIXES, files)
    return {
        "clang-format": run(["clang-format", "-i"], native),
        "ruff check": run(["ruff", "check", "--quiet", "--select=I", "--fix"], python),
        "ruff format": run(["ruff", "format", "--quiet"], python),
    }


def main() -> None:
    actions = {"check": check, "format": reformat}
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("action", choices=actions)
    parser.add_argument("paths", nargs="*", type=Path, default=[ROOT], help="files or folders")
    arguments = parser.parse_args()
    results = actions[arguments.action](project_files(arguments.paths))
    if failed := [tool for tool, passed in results.items() if not passed]:
        sys.exit(f"Failed: {', '.join(failed)}")


if __name__ == "__main__":
    main()

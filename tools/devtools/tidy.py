"""Runs clang-tidy on sources that gcc builds, and on headers through the sources that include them."""

import functools
import json
import os
import re
import shlex
import subprocess
import tempfile
import time
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from dataclasses import dataclass
from pathlib import Path

from devtools.tidy_cache import TidyCache

JOBS = 2

# Only flags that change how code parses reach clang, which rejects many of gcc's others.
PARSING_FLAG = re.compile(r"-([IDUOm].*|std=.*|pthread|fopenmp.*|f(no-)?(exceptions|rtti))")
PARSING_FLAGS_WITH_VALUE = {"-I", "-D", "-U", "-isystem", "-iquote", "-idirafter", "-include", "-x"}

# Generated files that only #include sources: one per instruction set for a SIMD source, and CMake's unity batches.
# A source takes the flags of its first wrapper in this order.
WRAPPER_SUFFIXES = (".avx2.cpp", ".baseline.cpp", ".avx512.cpp", "_cxx.cxx")


@dataclass(frozen=True)
class Unit:
    source: Path
    arguments: list[str]  # The compiler, then its flags.
    files: frozenset[Path]  # All that compiling it reads; empty if it does not preprocess.
    is_generated: bool  # If so it is not judged, and serves only to reach headers that nothing else includes.


def version() -> str:
    return subprocess.check_output(["clang-tidy", "--version"], text=True).split("Host CPU")[0]


def parsing_arguments(command: str) -> Iterator[str]:
    words = iter(shlex.split(command))
    yield next(words)
    for word in words:
        if word in PARSING_FLAGS_WITH_VALUE:
            yield from (word, next(words))
        elif PARSING_FLAG.fullmatch(word):
            yield word


def compile_arguments(build: Path) -> dict[Path, list[str]]:
    """Returns the arguments of each compiled file, with wrappers replaced by the sources that they include."""
    entries = json.loads((build / "compile_commands.json").read_text())
    arguments = {Path(entry["file"]).resolve(): list(parsing_arguments(entry["command"])) for entry in entries}
    for suffix in WRAPPER_SUFFIXES:
        for wrapper in [file for file in arguments if file.name.endswith(suffix)]:
            words = arguments.pop(wrapper)
            for included in re.findall(r'#include "(.*\.cpp)"', wrapper.read_text()):
                arguments.setdefault((wrapper.parent / included).resolve(), words)
    return arguments


def scan_includes(arguments: dict[Path, list[str]]) -> dict[Path, frozenset[Path]]:
    """Returns the files that each source reads. One that does not preprocess is left out."""
    entries = [
        {"directory": str(source.parent), "file": str(source), "arguments": [*words, "-c", str(source)]}
        for source, words in arguments.items()
    ]
    with tempfile.NamedTemporaryFile("w", suffix=".json") as database:
        json.dump(entries, database)
        database.flush()
        command = ["clang-scan-deps", "-format=experimental-full", f"-compilation-database={database.name}"]
        report = json.loads(subprocess.run(command, stdout=subprocess.PIPE).stdout)
    resolve = functools.cache(lambda name: Path(name).resolve())
    scans = (scan for unit in report["translation-units"] for scan in unit["commands"])
    return {resolve(scan["input-file"]): frozenset(map(resolve, scan["file-deps"])) for scan in scans}


def load_units(build: Path, sources: list[Path]) -> dict[Path, Unit]:
    """Returns a unit for each of `sources` that has a compile command, and for each generated source."""
    arguments = {
        source: words
        for source, words in compile_arguments(build).items()
        if source in sources or source.is_relative_to(build)
    }
    files = scan_includes(arguments)
    return {
        source: Unit(source, words, files.get(source, frozenset()), source.is_relative_to(build))
        for source, words in arguments.items()
    }


def select_units(units: dict[Path, Unit], sources: list[Path], headers: list[Path]) -> tuple[list[Unit], list[str]]:
    """Returns units that cover `sources` and `headers`, and an error for each file that none covers."""
    selected = [units[source] for source in sources if source in units]
    problems = [f"{source}: error: no CMake target compiles this source" for source in sources if source not in units]
    for header in headers:
        if any(header in unit.files for unit in selected):
            continue
        if includers := [unit for unit in units.values() if header in unit.files]:
            selected.append(min(includers, key=lambda unit: (unit.is_generated, len(unit.files))))
        else:
            problems.append(f"{header}: error: no compiled source includes this header")
    return selected, problems


def check_unit(root: Path, unit: Unit, cache: TidyCache) -> tuple[bool, float, str]:
    """Returns whether `unit` passes, the seconds that it took, and the diagnostics."""
    start, key = time.monotonic(), cache.key(unit.arguments, unit.files)
    ours = "^" + re.escape(str(root))
    exempt = r"(\.env/|build(/[^/.][^/]*)*$)"  # Paths come as spelt, and build/../ours.hpp is not exempt.
    filters = [f"--header-filter={ours}/", f"--exclude-header-filter={ours}/{exempt}"]
    with tempfile.TemporaryDirectory() as folder:
        main = unit.source
        if unit.is_generated:  # The filters exempt any file but the main one.
            main = Path(folder, unit.source.name)
            main.write_text(f'#include "{unit.source}"  // NOLINT(bugprone-suspicious-include)\n')
        entry = {"directory": folder, "file": str(main), "arguments": [*unit.arguments, str(main)]}
        Path(folder, "compile_commands.json").write_text(json.dumps([entry]))
        command = ["clang-tidy", "--quiet", f"--config-file={root}/.clang-tidy", "-p", folder, *filters, str(main)]
        result = subprocess.run(command, stdout=subprocess.PIPE, stderr=subprocess.STDOUT, text=True, errors="replace")
    passed = result.returncode == 0
    if passed and unit.files and key == cache.key(unit.arguments, unit.files):  # Not if edited meanwhile.
        cache.record_pass(key)
    return passed, time.monotonic() - start, "" if passed else result.stdout


def check_units(root: Path, units: list[Unit], cache: TidyCache) -> bool:
    """Returns whether all `units` pass. A diagnostic in a shared header is printed once."""
    stale = [unit for unit in units if not cache.has_passed(cache.key(unit.arguments, unit.files))]
    stale.sort(key=lambda unit: len(unit.files), reverse=True)  # Slow ones first, so that the jobs end together.
    print(f"clang-tidy: {len(units)} sources, {len(units) - len(stale)} cached", flush=True)
    all_passed, printed = True, set[str]()
    pool = ThreadPoolExecutor(JOBS)
    try:
        runs = {pool.submit(check_unit, root, unit, cache): unit for unit in stale}
        for run in as_completed(runs):
            passed, seconds, output = run.result()
            all_passed &= passed
            print(f"{'ok' if passed else 'FAILED':>6} {seconds:5.1f} s  {os.path.relpath(runs[run].source, root)}")
            diagnostics = re.split(r"^(?=.*:\d+:\d+: error: )", output, flags=re.MULTILINE)
            print("".join(text for text in diagnostics if text not in printed), end="", flush=True)
            printed.update(diagnostics)
    finally:
        pool.shutdown(cancel_futures=True)
    return all_passed

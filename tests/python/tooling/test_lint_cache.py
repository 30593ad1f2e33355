"""What the clang-tidy cache may and may not reuse, on a small project checked by the real tools."""

import json
import os
import sys
from dataclasses import replace
from pathlib import Path

import pytest

from devtools import tidy
from devtools.tidy_cache import TidyCache

CONFIG = "Checks: '-*,modernize-use-nullptr'\nWarningsAsErrors: '*'\n"
BAD_CODE = "inline int* nothing() { return 0; }\n"


class Project:
    """main.cpp includes outer.hpp, which includes inner.hpp and a generated header."""

    def __init__(self, root: Path):
        self.root = root
        self.cache = TidyCache(root.parent / "cache", (root,), tidy.version(), (root / ".clang-tidy",))
        self.write(".clang-tidy", CONFIG)
        self.write("main.cpp", '#include "outer.hpp"\n')
        self.write("outer.hpp", '#include "inner.hpp"\n#include <generated.hpp>\n')
        self.write("inner.hpp", "")
        self.write("build/generated.hpp", f"// Generated from {root}.\n")
        self.compile({"main.cpp": ""})

    def write(self, name, text):
        file = self.root / name
        before = file.stat().st_mtime if file.exists() else 0
        file.parent.mkdir(parents=True, exist_ok=True)
        file.write_text(text)
        os.utime(file, (before + 1, before + 1))  # Two writes may fall within one tick of the clock.

    def compile(self, flags_by_file):
        compiler = f"{sys.prefix}/bin/g++ -I{self.root}/build -fno-gnu-unique -Wlogical-op -Werror"
        entries = [
            {"file": str(self.root / name), "command": f"{compiler} {flags} -o out.o -c {self.root / name}"}
            for name, flags in flags_by_file.items()
        ]
        self.write("build/compile_commands.json", json.dumps(entries))

    def units(self):
        return tidy.load_units(self.root / "build", sorted(self.root.glob("*.cpp")))

    def lint(self):
        return tidy.check_units(self.root, list(self.units().values()), self.cache)

    def is_cached(self):
        unit = self.units()[self.root / "main.cpp"]
        return self.cache.has_passed(self.cache.key(unit.arguments, unit.files))


@pytest.fixture
def project(tmp_path):
    return Project(tmp_path / "first")


def test_a_pass_serves_a_clone_at_another_path(project, tmp_path):
    clone = Project(tmp_path / "elsewhere")
    assert not clone.is_cached()
    assert project.lint()
    assert clone.is_cached()


@pytest.mark.parametrize("name", ["main.cpp", "inner.hpp", "build/generated.hpp", ".clang-tidy"])
def test_editing_any_input_misses(project, name):
    assert project.lint()
    project.write(name, (project.root / name).read_text() + "\n")
    assert not project.is_cached()


def test_other_flags_miss(project):
    assert project.lint()
    project.compile({"main.cpp": "-DCHANGED"})
    assert not project.is_cached()


def test_another_tool_version_misses(project):
    assert project.lint()
    project.cache = replace(project.cache, tool_version="another")
    assert not project.is_cached()


@pytest.mark.parametrize("text", [BAD_CODE, '#include "missing.hpp"\n'])
def test_a_failure_is_reported_every_time(project, text, capsys):
    assert project.lint()
    project.write("inner.hpp", text)
    for _ in range(2):
        assert not project.lint()
        assert "inner.hpp:1:" in capsys.readouterr().out


def test_generated_code_is_not_judged(project):
    project.write("build/generated.hpp", BAD_CODE)
    assert project.lint()


@pytest.mark.parametrize(("header", "passes"), [("", True), (BAD_CODE, False)])
def test_a_generated_source_carries_a_header_but_is_not_judged(project, header, passes):
    project.write("rule.hpp", header)
    project.write("build/rules.cpp", '#include "../rule.hpp"\nint* unjudged = 0;\n')
    project.compile({"build/rules.cpp": ""})
    selected, problems = tidy.select_units(project.units(), [], [project.root / "rule.hpp"])
    assert not problems
    assert tidy.check_units(project.root, selected, project.cache) == passes


@pytest.mark.parametrize(("targets", "chosen"), [(["baseline", "avx2", "avx512"], "avx2"), (["baseline"], "baseline")])
def test_a_simd_source_takes_one_wrappers_flags(project, targets, chosen):
    for target in targets:
        project.write(f"build/main.{target}.cpp", f'#include "{project.root}/main.cpp"\n')
    project.compile({f"build/main.{target}.cpp": f"-DTARGET={target}" for target in targets})
    [unit] = project.units().values()
    assert unit.source == project.root / "main.cpp"
    assert f"-DTARGET={chosen}" in unit.arguments


def test_files_that_nothing_compiles_are_errors(project):
    stray, inner, unused = (project.root / name for name in ["stray.cpp", "inner.hpp", "unused.hpp"])
    selected, problems = tidy.select_units(project.units(), [stray], [inner, unused])
    assert [unit.source.name for unit in selected] == ["main.cpp"]
    assert [problem.split(":")[0] for problem in problems] == [str(stray), str(unused)]

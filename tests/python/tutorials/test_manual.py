"""The README and docs/ lead somewhere, name things that exist, and have examples that run."""

import os
import re
import subprocess
import sys
from pathlib import Path

import pytest
from follow import CODE_BLOCK, code_blocks

import opdock

HERE = Path(__file__).parent
ROOT = HERE.parents[2]
DOCS = ROOT / "docs"
BUILD = Path(opdock.__file__).parents[2]
PAGES = [*ROOT.glob("*.md"), *sorted(DOCS.rglob("*.md"))]
# The tutorials have a test of their own, and the kernels of gpu-kernels.md need a GPU's compiler.
WITH_EXAMPLES = [page for page in PAGES if page.parent.name != "tutorials" and page.name != "gpu-kernels.md"]

PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(manual VERSION 1 LANGUAGES C CXX)
find_package(opdock REQUIRED)
opdock_add_plugin(acme OPS ops.yaml)
file(GLOB cpp_plugins plugin*.cpp)
file(GLOB c_plugins plugin*.c)
opdock_add_plugin(in_cpp KERNELS ${cpp_plugins})
opdock_add_plugin(in_c SOURCES ${c_plugins})
add_executable(cpp_host host.cpp)
add_executable(c_host host.c)
target_link_libraries(cpp_host PRIVATE opdock::opdock acme_ops)
target_link_libraries(c_host PRIVATE opdock::opdock)
"""
C_PRELUDE = "#include <stdlib.h>\n#define check(status) if ((status) != OPDOCK_OK) abort()\n"


def each(pages):
    return pytest.mark.parametrize("page", pages, ids=lambda page: page.name)


def prose(page):
    return CODE_BLOCK.sub("", page.read_text())


def anchors(page):
    """As GitHub spells them."""
    headings = re.findall(r"^#+ (.*)$", prose(page), re.MULTILINE)
    return {re.sub(r"[^\w\- ]", "", heading.lower()).replace(" ", "-") for heading in headings}


def links(page):
    """Those within the repository, as a file and an anchor."""
    found = re.findall(r"\]\((?!https?:)([^)#\s]*)#?([^)\s]*)\)", prose(page))
    return [((page.parent / file).resolve() if file else page, anchor) for file, anchor in found]


def run(folder, *command, **variables):
    done = subprocess.run(command, cwd=folder, env=os.environ | variables, capture_output=True, text=True, timeout=900)
    assert done.returncode == 0, done.stdout + done.stderr


@pytest.fixture
def folder(tmp_path):
    """Holds the example plugins and the tensor files that pages refer to."""
    (tmp_path / "build").mkdir()
    (tmp_path / "build/examples").symlink_to(BUILD / "examples")
    opdock.save(opdock.ones(2, 768), tmp_path / "x.npy")
    opdock.save(opdock.ones(768, 4), tmp_path / "w.npy")
    norm = {f"transformer.ln_f.{name}": opdock.ones(768) for name in ("weight", "bias")}
    opdock.save({"proj.weight": opdock.ones(768, 4), **norm}, tmp_path / "model.safetensors")
    return tmp_path


@each(PAGES)
def test_links_lead_somewhere(page):
    broken = [(file, to) for file, to in links(page) if not file.exists() or (to and to not in anchors(file))]
    assert not broken


def test_the_readme_links_every_page():
    assert set(DOCS.rglob("*.md")) <= {file for file, _ in links(ROOT / "README.md")}


@each(PAGES)
def test_named_files_exist(page):
    paths = re.findall(r"`((?:docs|opdefs|plugins|registry|sdk|tests|tools)/[a-z0-9_./*-]+)`", prose(page))
    assert not [path for path in paths if not any(ROOT.glob(path))]
    headers = re.findall(r"<(opdock/[\w/.]+)>", page.read_text())
    folders = [ROOT / "sdk/include", BUILD / "opdefs/include"]
    assert not [header for header in headers if not any((folder / header).exists() for folder in folders)]


@each([page for page in WITH_EXAMPLES if code_blocks(page, "python", "pycon")])
def test_python_examples_run(page, folder):
    variables = {}
    if page.name == "gpu.md":
        variables["OPDOCK_PLUGIN_PATH"] = "build/examples"
        (folder / page.name).write_text(page.read_text().replace('"cuda"', '"npu"'))
        page = folder / page.name
    run(folder, sys.executable, HERE / "follow.py", page, "python", "pycon", **variables)


def test_c_and_cpp_examples_build_and_run(folder):
    """An example that registers something is a plugin's source. Any other is includes and then statements."""
    for language, prelude in (("cpp", ""), ("c", C_PRELUDE)):
        includes, statements = [], []
        for number, (_, text) in enumerate(block for page in WITH_EXAMPLES for block in code_blocks(page, language)):
            if re.search(r"^OPDOCK_(REGISTER|PLUGIN)\(", text, re.MULTILINE):
                (folder / f"plugin{number}.{language}").write_text(text)
            else:
                includes += re.findall(r"^#include .*\n", text, re.MULTILINE)
                statements += ["{\n", re.sub(r"^#include .*\n", "", text, flags=re.MULTILINE), "}\n"]
        (folder / f"host.{language}").write_text(
            "".join([*includes, prelude, "int main(void) {\n", *statements, "}\n"])
        )
    ((_, swish),) = code_blocks(ROOT / "README.md", "yaml")
    (folder / "ops.yaml").write_text(swish)
    (folder / "CMakeLists.txt").write_text(PROJECT)

    unoptimised = ["-DCMAKE_BUILD_TYPE=None", "-DCMAKE_C_FLAGS=", "-DCMAKE_CXX_FLAGS=", "-DOPDOCK_ISAS=baseline"]
    run(folder, "cmake", "-B", "build", *unoptimised)
    run(folder, "cmake", "--build", "build")
    run(folder, "build/cpp_host")
    run(folder, "build/c_host")
    run(folder, "opdock", "check", "build/libopdock_in_c.so")
    run(folder, "opdock", "check", "build/libopdock_in_cpp.so")

"""Finds what each folder uses of the others, by includes, imports and CMake, and what docs/architecture.md allows."""

import ast
import os
import re
import sys
from collections import defaultdict
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).parents[3]
NATIVE = (".c", ".cpp", ".cu", ".cuh", ".h", ".hip", ".hpp")
LIBRARY = "libopdock"  # Linking it shows a host nothing but the C table, so it is not a use of registry/.
HOMONYMS = {"cat", "trace"}  # In the core these are a key of the timeline and the name of a parameter, not ops.


def read_tree():
    """The text of each source file by its path. Tests may use anything, so they are left out."""
    folders = [ROOT / name for name in ("opdefs", "plugins", "registry", "sdk", "tools")]
    paths = [path for folder in folders for path in folder.rglob("*")]
    wanted = (*NATIVE, ".cmake", ".py", ".pyi", ".txt", ".yaml")
    return {str(path.relative_to(ROOT)): path.read_text(errors="replace") for path in paths if path.suffix in wanted}


def table_rows(page, first_heading):
    table = re.search(rf"^\| {re.escape(first_heading)} \|.*\n.*\n((?:\|.*\n)+)", page, re.MULTILINE)[1]
    return [[cell.strip() for cell in row.split("|")[1:-1]] for row in table.splitlines()]


def read_rules():
    """For each folder, the others that it may use."""
    page = (ROOT / "docs/architecture.md").read_text()
    rules = {}
    for folders, _, uses in table_rows(page, "Folder"):
        for folder in re.findall(r"`(.+?)`", folders):
            rules[folder] = set(re.findall(rf"[\w/]+/|{LIBRARY}", uses))
    allowed = rules.pop("registry/")
    for folder, _ in table_rows(page, "In `registry/`"):
        layer = "registry/" + folder.strip("`")
        rules[layer], allowed = allowed, allowed | {layer}
    rules["registry/"] = allowed
    return rules


@dataclass(frozen=True)
class Use:
    name: str
    candidates: list[str]  # The files that it may mean: which one it does depends on search paths.


class Tree:
    def __init__(self, files, rules):
        self.files = files
        self.rules = rules
        definitions = "".join(text for path, text in files.items() if re.fullmatch(r"opdefs/.*\.yaml", path))
        self.ops = set(re.findall(r"^- op: (\w+)", definitions, re.MULTILINE)) - {"copy_"} - HOMONYMS
        self.by_ending = defaultdict(list)
        self.targets = defaultdict(list)
        for path in files:
            parts = path.split("/")
            for start in range(len(parts)):
                self.by_ending["/".join(parts[start:])].append(path)
            for command, words in self.commands(path):
                if re.fullmatch(r"(nanobind_)?add_(executable|library|module)", command):
                    self.targets[words[0]].append(path)
                elif command == "opdock_add_plugin":
                    self.targets[f"opdock_{words[0]}"].append(path)
        self.targets |= {"opdock::opdock": [LIBRARY], "opdock::plugin": ["sdk/include"]}

    def folder_of(self, path):
        """The innermost one that has a rule, or None."""
        if path == LIBRARY:
            return LIBRARY
        return max((folder for folder in self.rules if f"{path}/".startswith(folder)), key=len, default=None)

    def commands(self, path):
        if path.endswith(("CMakeLists.txt", ".cmake")):
            text = re.sub(r"#.*", "", self.files[path])
            for command, arguments in re.findall(r"^\s*(\w+)\(([^()]+)\)", text, re.MULTILINE):
                yield command, arguments.replace('"', " ").split()

    def includes(self, path):
        for bracket, name in re.findall(r'^\s*#\s*include\s*(["<])(.+?)[">]', self.files[path], re.MULTILINE):
            beside = os.path.normpath(Path(path).parent / name)
            if bracket == '"' and (beside in self.files or name.startswith("..")):
                yield Use(name, [beside])
            elif bracket == '"' or "/" in name:
                yield Use(name, self.by_ending[name])

    def imports(self, path):
        for node in ast.walk(ast.parse(self.files[path])):
            if isinstance(node, ast.Import | ast.ImportFrom) and not getattr(node, "level", 0):
                for name in [node.module] if isinstance(node, ast.ImportFrom) else [each.name for each in node.names]:
                    top = name.partition(".")[0]
                    if top not in sys.stdlib_module_names:
                        yield Use(name, self.by_ending[f"{top}/__init__.py"] or self.by_ending[f"{top}.py"])

    def build_uses(self, path):
        for command, words in self.commands(path):
            if command.endswith("link_libraries"):
                yield from (Use(word, self.targets[word]) for word in words if "$" not in word)
            # The install rules gather files from everywhere, and a vendor's folder is built from plugins/gpu.
            for word in words if path.endswith("CMakeLists.txt") else []:
                place = word.replace("${CMAKE_CURRENT_SOURCE_DIR}/", "")
                if place.startswith("${PROJECT_SOURCE_DIR}/") and self.folder_of(place := place.partition("/")[2]):
                    yield Use(word, [place])
                elif place.startswith(".."):
                    yield Use(word, [os.path.normpath(Path(path).parent / place)])

    def uses(self, path):
        if path.endswith(NATIVE):
            return self.includes(path)
        return self.imports(path) if path.endswith((".py", ".pyi")) else self.build_uses(path)

    def forbidden_uses(self, path):
        home = self.folder_of(path)
        if home is None or (home == "registry/" and path != "registry/CMakeLists.txt"):
            yield f"{path} is in no folder of docs/architecture.md"
            return
        for use in self.uses(path):
            folders = {self.folder_of(candidate) for candidate in use.candidates}
            if folders and not folders & {home, *self.rules[home]}:
                yield f"{path} uses {use.name}, but {home} may not use {' or '.join(sorted(map(str, folders)))}"

    def plugins_that_link_the_library(self, path):
        """For the examples and benchmarks, whose folders hold hosts too."""
        commands = list(self.commands(path))
        plugins = {f"opdock_{words[0]}" for command, words in commands if command == "opdock_add_plugin"}
        for command, words in commands:
            if command == "target_link_libraries" and words[0] in plugins and {"opdock", "opdock::opdock"} & {*words}:
                yield f"{path} links the plugin {words[0]} to {LIBRARY}"

    def names_in_the_core(self, path):
        """The ops that registry/ looks up or has stubs of, and the plugins' devices that it names."""
        text = self.files[path] if path.startswith("registry/") and path.endswith(NATIVE) else ""
        for header in re.findall(r"#include <opdock/((?:ops|args|formulas?|families)\b.*|opdock\.hpp)>", text):
            yield f"{path} includes {header}"
        for string in re.findall(r"//.*|#include.*|'\\?.'|\"((?:\\.|[^\"\\\n])*)\"", text):
            if string in self.ops or re.search(r"\b(cuda|hip|npu|rocm|sim)\b", string, re.IGNORECASE):
                yield f'{path} names "{string}"'

    def violations(self, path):
        return [*self.forbidden_uses(path), *self.plugins_that_link_the_library(path), *self.names_in_the_core(path)]

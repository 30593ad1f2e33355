"""Which folder may use which. The rules are the two tables under "Folders" in docs/architecture.md."""

import graphlib

import pytest
from dependencies import LIBRARY, ROOT, Tree, read_rules, read_tree

FILES = read_tree()
RULES = read_rules()


def test_the_tree_keeps_the_rules():
    tree = Tree(FILES, RULES)
    assert [found for path in FILES for found in tree.violations(path)] == []


def test_the_rules_name_real_folders_and_form_no_cycle():
    assert [folder for folder in RULES if not (ROOT / folder).is_dir()] == []
    assert set().union(*RULES.values()) <= {*RULES, LIBRARY}
    graphlib.TopologicalSorter(RULES).prepare()


@pytest.mark.parametrize("folder", [folder for folder in RULES if not folder.startswith("registry/")])
def test_the_rules_keep_plugins_and_hosts_to_the_sdk(folder):
    allowed = {"sdk/include/"}
    if folder in ("plugins/cuda/", "plugins/hip/"):
        allowed.add("plugins/gpu/")
    if folder == "sdk/" or folder.startswith("tools/"):
        allowed |= {"sdk/", LIBRARY}
    if folder.startswith("tools/"):
        allowed |= {other for other in RULES if other.startswith("tools/")}
    assert RULES[folder] <= allowed


@pytest.mark.parametrize(
    ("path", "line", "complaint"),
    [
        ("plugins/cpu/new.cpp", '#include "tensor/record.hpp"', "plugins/cpu/ may not use registry/tensor/"),
        ("plugins/cpu/new.cpp", "#include <table/op.hpp>", "plugins/cpu/ may not use registry/table/"),
        ("plugins/mpi/new.cpp", '#include "../cpu/simd.hpp"', "plugins/mpi/ may not use plugins/cpu/"),
        ("plugins/gpu/new.cu", '#include "../cuda/runtime.cpp"', "plugins/gpu/ may not use plugins/cuda/"),
        ("sdk/python/src/new.cpp", '#include "support/fork.hpp"', "sdk/ may not use registry/support/"),
        ("registry/device/new.cpp", '#include "tensor/record.hpp"', "registry/device/ may not use registry/tensor/"),
        ("sdk/python/opdock/new.py", "from opcases.schema import Op", "sdk/ may not use tools/check/"),
        ("tools/check/python/opcases/new.py", "import opbench", "tools/check/ may not use tools/bench/"),
        ("plugins/gpu/CMakeLists.txt", "target_link_libraries(${target} PRIVATE opdock::opdock)", "not use libopdock"),
        ("plugins/mpi/CMakeLists.txt", "target_link_libraries(opdock_mpi opdock_cpu)", "may not use plugins/cpu/"),
        ("tools/cli/CMakeLists.txt", "include_directories(${PROJECT_SOURCE_DIR}/registry)", "may not use registry/"),
        ("tools/cli/CMakeLists.txt", "add_library(table ../../registry/table/op.cpp)", "may not use registry/table/"),
        ("sdk/examples/npu/CMakeLists.txt", "target_link_libraries(opdock_npu opdock::opdock)", "links the plugin"),
        ("registry/api/new.cpp", 'const Op kAdd("add");', 'names "add"'),
        ("registry/api/new.cpp", 'bool is_gpu = device == "cuda:0";', 'names "cuda:0"'),
        ("registry/api/new.cpp", "#include <opdock/ops/unary.hpp>", "includes ops/unary.hpp"),
        ("registry/misc/new.cpp", "", "is in no folder"),
        ("tools/loose.py", "", "is in no folder"),
    ],
)
def test_a_planted_violation_is_found(path, line, complaint):
    tree = Tree({**FILES, path: f"{FILES.get(path, '')}\n{line}\n"}, RULES)
    [found] = tree.violations(path)
    assert complaint in found

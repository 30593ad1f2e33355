"""opdock_add_plugin() on the projects of `opdock new`, as their authors go on to change them."""

import subprocess
from pathlib import Path

import pytest


def edit(file, before, after):
    path = Path("acme", file)
    assert before in path.read_text()
    path.write_text(path.read_text().replace(before, after))


def build(*options):
    """What CMake and the compiler complain of; None if the build succeeds."""
    for words in (["-B", "build", *options], ["--build", "build"]):
        done = subprocess.run(["cmake", *words], cwd="acme", capture_output=True, text=True, timeout=300)
        if done.returncode != 0:
            return " ".join((done.stdout + done.stderr).split())
    return None


@pytest.mark.parametrize(
    ("kind", "before", "after", "complaint"),
    [
        ("kernel", "plugin(acme", "plugin(fast-relu", "letters, digits and underscores"),
        ("kernel", "KERNELS kernel.cpp", "KERNELS other.cpp SOURCES kernel.cpp", "under_KERNELS_not_SOURCES"),
        ("kernel", "KERNELS kernel.cpp", "SIMD_KERNELS kernel.cpp more/kernel.cpp", "need different names"),
        ("device", "device.c", "device.c SERVES mul", "claims go in OPDOCK_PLUGIN"),
    ],
)
def test_a_mistaken_call_says_so(command, kind, before, after, complaint):
    command("new", kind, "acme")
    Path("acme/other.cpp").touch()
    edit("CMakeLists.txt", before, after)
    assert complaint in build()


@pytest.mark.parametrize("isas", ["AVX2", "baseline,avx2", ""])
def test_a_misspelt_instruction_set_does_not_drop_the_kernels(command, isas):
    command("new", "op", "acme")
    assert "must list one or more of" in build(f"-DOPDOCK_ISAS={isas}")


def test_a_kernel_in_c_may_call_the_math_library(command):
    command("new", "device", "acme")
    edit("device.c", "#include <stdlib.h>", "#include <math.h>\n#include <stdlib.h>")
    edit("device.c", "input[i] * other[i]", "powf(input[i], other[i])")
    assert build() is None

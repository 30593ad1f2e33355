"""The wheel among other libraries, and a plugin's wheel beside it."""

import math
import re
import sys

import pytest

WORK = """
import os, signal, warnings, opdock

def works():
    x = opdock.ones(512, 512)
    try:
        x + opdock.ones(3)
    except ValueError:
        return (x @ x + x).sum().item() == 513 * 512**2

opdock.set_num_threads(2)
assert works()
warnings.simplefilter("ignore", DeprecationWarning)
if os.fork() == 0:
    signal.alarm(30)
    os._exit(0 if works() else 1)
assert os.wait()[1] == 0 and works()
"""

# As NumPy and PyTorch do, it brings the system's C++ library and OpenMP into the process, and uses them.
NEIGHBOUR = """
#include <cstdlib>
#include <iostream>
#include <sstream>
extern "C" int work() {
  int threads = 0;
#pragma omp parallel num_threads(2) reduction(+ : threads)
  threads += 1;
  std::ostringstream text;
  text << threads * 10.5;
  return std::atoi(text.str().c_str());
}
"""


@pytest.fixture
def user(wheel, tmp_path):
    return wheel.shell(tmp_path)


@pytest.fixture(scope="module")
def neighbour(wheel, tmp_path_factory):
    user = wheel.shell(tmp_path_factory.mktemp("neighbour"))
    (user.folder / "neighbour.cpp").write_text(NEIGHBOUR)
    # Its own search path keeps the interpreter's from supplying a newer libstdc++.
    libraries = user("g++", "-print-file-name=libstdc++.so.6").rpartition("/")[0]
    user("g++", "-shared", "-fPIC", "-fopenmp", f"-Wl,-rpath,{libraries}", "neighbour.cpp", "-o", "neighbour.so")
    return user.folder / "neighbour.so"


def test_the_package_imports_with_its_stubs(wheel, user):
    assert user.python("import opdock; print(opdock.__file__, end='')") == str(wheel.prefix / "__init__.py")
    assert "def softmax" in (wheel.prefix / "_ops.pyi").read_text()
    user.python(WORK)


@pytest.mark.parametrize("scope", ["RTLD_LOCAL", "RTLD_GLOBAL"])
@pytest.mark.parametrize("first", ["neighbour", "opdock"])
def test_it_shares_a_process_with_the_systems_libraries(user, neighbour, scope, first):
    other = f"import ctypes; assert ctypes.CDLL({str(neighbour)!r}, ctypes.{scope}).work() == 21\n"
    steps = [other, WORK, other] if first == "neighbour" else [WORK, other, WORK]
    # oneDNN then serves on any processor, and formats its log with streams.
    log = user.python("".join(steps) + "print(open('/proc/self/maps').read())", OPDOCK_ISA="baseline", ONEDNN_VERBOSE=1)
    assert "512x512" in log
    assert re.search(r" (/usr)?/lib\S*/libstdc\+\+\.so", log)
    assert len(set(re.findall(r"\S*/libg?omp\S*", log))) == 1

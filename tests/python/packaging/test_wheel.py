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

SINE = """
- op: sine
  doc: The sine.
  signature: "(Tensor input) -> Tensor"
  dtypes: [floating]
  formula: sin(input)
"""


def manual_block(root, language, words):
    blocks = re.findall(f"```{language}\n(.*?)```", (root / "docs/plugins.md").read_text(), re.DOTALL)
    return next(block for block in blocks if words in block)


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


def test_a_plugin_ships_as_a_wheel(wheel, wheel_file, install_wheels, user, root):
    """It follows the manual. Its formula calls SLEEF, and the opdock that it was built on is another installation."""
    user("opdock", "new", "op", "acme")
    project = user.folder / "acme"
    ops = (project / "ops.yaml").read_text()
    (project / "ops.yaml").write_text(ops + SINE)
    (project / "pyproject.toml").write_text(manual_block(root, "toml", "opdock.plugins"))
    with (project / "CMakeLists.txt").open("a") as lists:
        lists.write(manual_block(root, "cmake", "install("))
    pip = [sys.executable, "-m", "pip", "wheel", "--no-build-isolation", "--no-deps", "--no-index", "./acme"]
    user(*pip, PATH="/usr/bin:/bin", PYTHONPATH=wheel.prefix.parent, CMAKE_ARGS="-DOPDOCK_ISAS=baseline")

    elsewhere = install_wheels(wheel_file, *user.folder.glob("*.whl"))
    (plugin,) = elsewhere.prefix.parent.glob("*/libopdock_acme.so")
    customer = elsewhere.shell(elsewhere.commands)
    linking = customer("readelf", "--dynamic", plugin)
    assert "libsleef" in linking
    assert str(wheel.prefix) not in linking
    sine = pytest.approx(math.sin(2.0**100))
    assert float(customer.python("import opdock; print(opdock.ops.acme.sine(opdock.tensor(2.0**100)).item())")) == sine
    assert customer.report("run", "acme::sine", f"[{2.0**100}]")[0]["values"] == [sine]

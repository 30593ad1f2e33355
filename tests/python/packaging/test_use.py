"""A user with an installation and the system's tools runs the command, builds hosts and builds plugins."""

import math
import shlex
import shutil
from pathlib import Path

import pytest

HOST_PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(host LANGUAGES {language})
find_package(opdock 0.1 REQUIRED)
add_executable(host {source})
target_link_libraries(host PRIVATE opdock::opdock)
"""
SWISH_OF_ONE = pytest.approx([1 / (1 + math.exp(-1))])


def build_host(user, source, language):
    (user.folder / "host").mkdir()
    shutil.copy(source, user.folder / "host")
    (user.folder / "host/CMakeLists.txt").write_text(HOST_PROJECT.format(language=language, source=source.name))
    return user.build("host") / "host"


def scaffold(user, kind, *options):
    user("opdock", "new", kind, "acme")
    plugin = user.build("acme", *options) / "libopdock_acme.so"
    assert " 0 failed" in user("opdock", "check", plugin)
    return plugin


def test_the_command_runs_ops_with_every_plugin(package, user, gpu_vendors):
    plugins = user.report("plugins")
    states = {plugin["name"]: plugin["state"] for plugin in plugins}
    for vendor in gpu_vendors:
        assert states.pop(vendor) in ("loaded", "unavailable")
    assert states == {"cpu": "loaded", "mpi": "loaded", "onednn": "loaded"}
    assert all(plugin["path"].startswith(str(package.prefix)) for plugin in plugins)
    user("opdock", "run", "ones", "[256, 256]", "-o", "x.npy")
    # On the baseline, oneDNN serves float32 on any processor.
    log = user("opdock", "run", "matmul", "x.npy", "x.npy", "-o", "y.npy", OPDOCK_ISA="baseline", ONEDNN_VERBOSE="1")
    assert "256x256" in log
    assert user.report("run", "mean", "y.npy")[0]["values"] == 256


def test_a_c_host_builds_with_cmake(user, root):
    assert user(build_host(user, root / "sdk/examples/hello.c", "C")).endswith(": 0.5 1 1.5\n")


def test_a_cpp_host_builds_with_cmake(archive, root, tmp_path):
    user = archive.shell(tmp_path)
    assert "softmax" in user(build_host(user, root / "sdk/examples/tour.cpp", "CXX"), OPDOCK_ISA="baseline")


def test_a_host_and_a_plugin_build_with_pkg_config(package, user, root):
    def flags(module):
        folder = package.prefix / "lib/pkgconfig"
        return shlex.split(user("pkg-config", "--cflags", "--libs", module, PKG_CONFIG_PATH=folder))

    user("cc", root / "sdk/examples/hello.c", *flags("opdock"), "-o", "hello")
    assert user("./hello").endswith(": 0.5 1 1.5\n")
    user("cc", "-shared", "-fPIC", root / "tests/abi/plugins/op.c", *flags("opdock-plugin"), "-o", "plugin.so")
    assert user.report("run", "old_op::twice", "[1.5]", "--plugin", "./plugin.so")[0]["values"] == [3]


def test_a_scaffolded_op_builds(user):
    plugin = scaffold(user, "op")
    assert user.report("run", "acme::swish", "[1.0]", "--plugin", plugin)[0]["values"] == SWISH_OF_ONE


def test_a_scaffolded_op_gets_kernels_for_each_gpu(archive, gpu_vendors, tmp_path):
    if not gpu_vendors:
        pytest.skip("no GPU plugin was built")
    user = archive.shell(tmp_path)
    user.variables["PATH"] += f":{Path(shutil.which('nvcc') or '/usr/bin/nvcc').parent}"
    plugin = scaffold(user, "op", "-DOPDOCK_ISAS=baseline", *(f"-DOPDOCK_{each.upper()}=ON" for each in gpu_vendors))
    user.variables["OPDOCK_PLUGIN_PATH"] = plugin.parent
    plugins = {each["name"]: each for each in user.report("plugins")}
    for vendor in gpu_vendors:
        twin = plugins[f"acme_{vendor}"]
        assert (twin["state"], twin["reason"], twin["kernels"] > 0) == ("loaded", "", True)
    assert user.report("run", "acme::swish", "[1.0]")[0]["values"] == SWISH_OF_ONE


@pytest.mark.parametrize(("kind", "op", "device"), [("kernel", "relu", "cpu"), ("device", "mul", "acme")])
def test_a_scaffolded_kernel_or_device_builds(user, kind, op, device):
    plugin = scaffold(user, kind)
    assert user.report("explain", op, "--device", device, "--plugin", plugin)["candidates"][0]["plugin"] == "acme"


def test_a_plain_installation_builds_a_host_and_an_op(unbundled, root, tmp_path):
    user = unbundled.shell(tmp_path)
    assert user(build_host(user, root / "sdk/examples/hello.c", "C")).endswith(": 0.5 1 1.5\n")
    plugin = scaffold(user, "op", "-DOPDOCK_ISAS=baseline")
    assert user.report("run", "acme::swish", "[1.0]", "--plugin", plugin)[0]["values"] == SWISH_OF_ONE

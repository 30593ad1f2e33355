"""pip and FetchContent build opdock from a git URL. One instruction set and few kernels keep that short."""

import shutil
import subprocess

import pytest

KEPT_KERNELS = ["copy", "ranges", "sums"]
OPTIONS = [
    "-DCMAKE_CXX_FLAGS_RELEASE=-O0",
    "-DOPDOCK_ISAS=baseline",
    "-DCMAKE_C_COMPILER_LAUNCHER=ccache",
    "-DCMAKE_CXX_COMPILER_LAUNCHER=ccache",
]

PROJECT = """
cmake_minimum_required(VERSION 3.25)
project(consumer VERSION 1.0 LANGUAGES C CXX)
include(FetchContent)
FetchContent_Declare(opdock GIT_REPOSITORY {url} GIT_TAG main)
FetchContent_MakeAvailable(opdock)

add_executable(demo ${{opdock_SOURCE_DIR}}/sdk/examples/hello.c)
target_link_libraries(demo PRIVATE opdock::opdock)
opdock_add_plugin(npu OPS ops.yaml)
"""


@pytest.fixture(scope="module")
def url(root, tmp_path_factory):
    """A repository of the checkout as it stands, committed or not, less most of the hand-written CPU kernels."""
    repository = tmp_path_factory.mktemp("repository")
    git = ["git", "--git-dir", repository, "--work-tree", root, "-c", "user.name=Test", "-c", "user.email=test@invalid"]
    subprocess.run(["git", "init", "--quiet", "--bare", "--initial-branch=main", repository], check=True)
    subprocess.run([*git, "add", "--all"], cwd=root, check=True)
    others = ["plugins/cpu/kernels", *(f":!plugins/cpu/kernels/{name}.cpp" for name in KEPT_KERNELS)]
    subprocess.run([*git, "rm", "--quiet", "--cached", "-r", *others], cwd=root, check=True)
    subprocess.run([*git, "commit", "--quiet", "--message=Snapshot", "--no-gpg-sign"], cwd=root, check=True)
    return repository.as_uri()


def test_pip_builds_a_self_contained_wheel(url, developer, install_wheels):
    pip = ["python", "-m", "pip", "wheel", "--no-build-isolation", "--no-index", "--config-settings=build-dir=build"]
    options = " ".join(["--preset=default", *OPTIONS])
    developer(*pip, f"git+{url}", CMAKE_ARGS=options, CXXFLAGS=f"-fmacro-prefix-map={developer.folder}/= ")
    user = install_wheels(*developer.folder.glob("opdock-*.whl")).shell(developer.folder)
    assert user.python("import opdock; print(opdock.ones(2, 3).exp().log().sum().item())") == "6.0\n"
    assert [plugin["state"] for plugin in user.report("plugins")] == ["loaded"] * 3


def test_fetch_content_builds_a_host_and_a_plugin(url, developer, root):
    """The project's targets have names that opdock uses when it is built by itself."""
    project = developer.folder / "consumer"
    project.mkdir()
    (project / "CMakeLists.txt").write_text(PROJECT.format(url=url))
    shutil.copy(root / "sdk/templates/op/ops.yaml", project)
    build = developer.build("consumer", "-GNinja", "-DOPDOCK_ONEDNN=OFF", *OPTIONS)
    assert developer(build / "demo").endswith(": 0.5 1 1.5\n")
    command = [build / "_deps/opdock-build/bin/opdock", "--plugin", build / "libopdock_npu.so"]
    assert "1.5" in developer(*command, "run", "npu::swish", "[3.0]", "beta=0")

"""Installations of opdock, and a user who has one and the system's tools. `tools/dev package` fills dist/."""

import json
import os
import subprocess
import sys
import tarfile
import textwrap
import venv
from dataclasses import dataclass
from pathlib import Path

import pytest

ROOT = Path(__file__).resolve().parents[3]


@dataclass
class Shell:
    """Runs commands in one folder, with just these variables."""

    folder: Path
    variables: dict

    def __call__(self, *command, **variables):
        env = {name: str(value) for name, value in {**self.variables, **variables}.items()}
        done = subprocess.run(command, cwd=self.folder, env=env, capture_output=True, text=True, timeout=1800)
        assert done.returncode == 0, f"{command}\n{done.stdout}\n{done.stderr}"
        return done.stdout

    def python(self, program, **variables):
        return self("python", "-c", textwrap.dedent(program), **variables)

    def report(self, *words):
        return json.loads(self("opdock", *words, "--json"))

    def build(self, project, *options):
        self("cmake", "-S", project, "-B", f"{project}/build", *options)
        self("cmake", "--build", f"{project}/build", "--parallel", "2")
        return self.folder / project / "build"


@dataclass
class Installation:
    prefix: Path
    commands: Path

    def shell(self, folder):
        no_gpus = {"OPDOCK_CUDA": "OFF", "OPDOCK_HIP": "OFF"}
        return Shell(folder, {"PATH": f"{self.commands}:/usr/bin:/bin", "HOME": folder, **no_gpus})


def only_package(pattern):
    found = list(ROOT.glob(f"dist/opdock-{pattern}"))
    assert len(found) == 1, "run `tools/dev package` first"
    return found[0]


@pytest.fixture(scope="session")
def root():
    return ROOT


@pytest.fixture(scope="session")
def gpu_vendors():
    """Those whose plugins were built."""
    return [vendor for vendor in ("cuda", "hip") if (ROOT / f"build/lib/opdock/libopdock_{vendor}.so").exists()]


@pytest.fixture(scope="session")
def archive(tmp_path_factory):
    folder = tmp_path_factory.mktemp("archive") / "with a space"
    with tarfile.open(only_package("*.tar.gz")) as packed:
        packed.extractall(folder, filter="data")
    (prefix,) = folder.iterdir()
    return Installation(prefix, prefix / "bin")


@pytest.fixture(scope="session")
def install_wheels(tmp_path_factory):
    """Makes a virtual environment that holds the given wheels alone."""

    def install(*wheels):
        folder = tmp_path_factory.mktemp("venv")
        venv.create(folder, symlinks=True)
        installation = Installation(next(folder.glob("lib/python*/site-packages")) / "opdock", folder / "bin")
        pip = [sys.executable, "-m", "pip", "--python", folder / "bin/python"]
        installation.shell(folder)(*pip, "install", "--no-index", *wheels)
        return installation

    return install


@pytest.fixture(scope="session")
def wheel_file():
    return only_package("*.whl")


@pytest.fixture(scope="session")
def wheel(install_wheels, wheel_file):
    return install_wheels(wheel_file)


@pytest.fixture(scope="session")
def unbundled(tmp_path_factory):
    """Plain `cmake --install`, moved afterwards."""
    folder = tmp_path_factory.mktemp("unbundled")
    subprocess.run(["cmake", "--install", ROOT / "build", "--prefix", folder / "first"], check=True)
    prefix = (folder / "first").rename(folder / "second")
    return Installation(prefix, prefix / "bin")


@pytest.fixture(params=["archive", "wheel"])
def package(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def user(package, tmp_path):
    return package.shell(tmp_path)


@pytest.fixture
def developer(tmp_path):
    """Has opdock's build dependencies, but not opdock."""
    variables = {name: value for name, value in os.environ.items() if name != "PYTHONPATH"}
    variables["PATH"] = f"{sys.prefix}/bin:/usr/bin:/bin"
    # ccache then keys on relative paths, and serves the next run too.
    return Shell(
        tmp_path, {**variables, "CMAKE_PREFIX_PATH": sys.prefix, "TMPDIR": tmp_path, "CCACHE_BASEDIR": tmp_path}
    )

import json
import shutil
import subprocess
from pathlib import Path

import pytest


class Command:
    """The built `opdock`, which `tools/dev` puts on PATH."""

    def attempt(self, *words, **options):
        options = {"stdout": subprocess.PIPE, "stderr": subprocess.PIPE, **options}
        return subprocess.run(["opdock", *map(str, words)], text=True, timeout=600, check=False, **options)

    def __call__(self, *words, **options):
        """The output of a command that must succeed with no warning."""
        done = self.attempt(*words, **options)
        assert (done.returncode, done.stderr) == (0, "")
        return done.stdout

    def json(self, *words, **options):
        return json.loads(self(*words, "--json", **options))

    def values(self, *words):
        """The elements of an op's only result."""
        (result,) = self.json("run", *words)
        return result["values"]

    def refusal(self, *words, status=1, **options):
        """The message of a command that must fail, print no result and change no file."""
        before = folder_contents()
        done = self.attempt(*words, **options)
        assert (done.returncode, done.stdout) == (status, ""), done.stderr
        assert done.stderr.startswith("opdock: ")
        assert folder_contents() == before
        return done.stderr


def folder_contents():
    return {path: path.read_bytes() if path.is_file() else None for path in Path().rglob("*")}


@pytest.fixture
def command(tmp_path, monkeypatch):
    """Runs in an empty folder, which is also the test's working directory."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.delenv("OPDOCK_PLUGIN_PATH", raising=False)
    return Command()


@pytest.fixture(scope="session")
def build():
    return Path(shutil.which("opdock")).parents[1]


@pytest.fixture(scope="session")
def npu(build):
    return build / "examples" / "libopdock_npu.so"


@pytest.fixture(scope="session")
def faulty(build):
    """Its fault is picked by the environment variable FAULT."""
    return build / "tests" / "plugins" / "libopdock_faulty.so"

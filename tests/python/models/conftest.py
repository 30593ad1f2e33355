from pathlib import Path

import pytest

import opdock


@pytest.fixture(autouse=True)
def strict_npu(monkeypatch):
    """Hosts find the npu, and a call that falls back from it to the CPU is an error."""
    monkeypatch.setenv("OPDOCK_PLUGIN_PATH", str(Path(opdock.__file__).parents[2] / "examples/libopdock_npu.so"))
    monkeypatch.setenv("OPDOCK_STRICT", "1")

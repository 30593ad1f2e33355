from pathlib import Path

import pytest

import opdock


@pytest.fixture(scope="session")
def spice_path():
    return Path(opdock.__file__).parents[2] / "tests" / "plugins" / "libopdock_spice.so"


@pytest.fixture(scope="session")
def examples_folder():
    """Holds the plugins `npu` and `fused`."""
    return Path(opdock.__file__).parents[2] / "examples"

from pathlib import Path

import pytest

import opdock


@pytest.fixture(scope="session")
def simulator():
    """The path of the GPU simulator, which is loaded."""
    path = Path(opdock.__file__).parents[2] / "tests" / "gpu" / "libopdock_gpusim.so"
    opdock.load_plugin(path)
    return path


@pytest.fixture(params=["sim:0", "sim:1"], ids=["warp32", "warp64"])
def gpu(request, simulator):
    """The name of a simulated GPU, on which nothing may fall back to the CPU."""
    opdock.set_fallback("none")
    yield request.param
    opdock.set_fallback("any")


@pytest.fixture(params=["cpu", "sim:0", "sim:1"], ids=["cpu", "warp32", "warp64"])
def device(request, simulator):
    """Likewise, or the CPU."""
    opdock.set_fallback("none")
    yield request.param
    opdock.set_fallback("any")

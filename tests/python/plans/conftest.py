import warnings

import pytest
from replaying import PLUGINS

import opdock


@pytest.fixture(params=["cpu", "npu", "primitives", "acme"])
def device(request):
    """The CPU; a device with streams; one that decomposes every op; and one on which nearly all fall back."""
    if request.param != "cpu":
        opdock.discover_plugins(PLUGINS[request.param])
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".*CPU")
        yield request.param


@pytest.fixture(params=[True, False], ids=["fused", "unfused"])
def fuse(request):
    return request.param

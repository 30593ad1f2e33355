"""The real GPU plugins, as far as a machine with no card can take them."""

from pathlib import Path

import pytest

import opdock


@pytest.mark.parametrize(("vendor", "reason"), [("cuda", "NVIDIA driver|no CUDA device"), ("hip", "no AMD GPU")])
def test_with_no_card_it_is_unavailable_and_says_why(vendor, reason):
    if not (Path(opdock.__file__).parents[2] / f"lib/opdock/libopdock_{vendor}.so").exists():
        pytest.skip(f"the {vendor} plugin was not built")
    (plugin,) = (each for each in opdock.plugins(load=True) if each.name == vendor)
    if plugin.state == "loaded":
        assert (opdock.ones(2, device=vendor) + 1).tolist() == [2, 2]
        return
    assert plugin.state == "unavailable"
    with pytest.raises(RuntimeError, match=f"no device '{vendor}'.*is unavailable: .*({reason})"):
        opdock.ones(2, device=vendor)
    assert (opdock.ones(2) + 1).tolist() == [2, 2]

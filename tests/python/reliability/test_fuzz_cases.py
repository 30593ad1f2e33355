"""Gives the fuzz targets their seeds, and each input that once made them fail."""

import runpy
from pathlib import Path

import pytest
from capped import BUILD, run_capped

FUZZ = Path(__file__).parents[2] / "fuzz"


@pytest.mark.parametrize("target", ["npy", "safetensors", "signature", "manifest"])
def test_seeds_and_kept_cases(tmp_path, target):
    for index, seed in enumerate(runpy.run_path(FUZZ / "seeds.py")[target]()):
        (tmp_path / f"seed-{index}").write_bytes(seed)
    ended = run_capped(BUILD / "tests" / "bin" / f"fuzz_{target}", *tmp_path.iterdir(), *FUZZ.glob(f"kept/{target}/*"))
    assert (ended.returncode, ended.stderr) == (0, "")

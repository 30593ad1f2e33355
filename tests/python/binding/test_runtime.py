import numpy as np
import pytest

import opdock


def test_plugins_and_explain():
    assert "cpu" in [plugin.name for plugin in opdock.plugins(load=True) if plugin.state == "loaded"]
    first = opdock.explain(opdock.exp, dtype=np.float64)[0]
    assert (first.op, first.route, first.plugin, first.dtype, first.rank) == ("exp", "kernel", "cpu", opdock.float64, 0)
    with pytest.raises(ValueError, match="no op 'absent'"):
        opdock.explain("absent")


def test_npy_files_are_numpys(tmp_path):
    path = tmp_path / "x.npy"
    opdock.save(opdock.arange(3)[::-1], path)
    assert np.load(path).tolist() == [2, 1, 0]
    np.save(path, np.eye(2))
    assert opdock.load(str(path)).tolist() == [[1, 0], [0, 1]]


def test_safetensors_files_hold_named_tensors(tmp_path):
    path = tmp_path / "x.safetensors"
    opdock.save({"a": np.ones(2), "b": opdock.ones(1, dtype=opdock.bfloat16)}, path)
    assert {name: each.tolist() for name, each in opdock.load(path).items()} == {"a": [1, 1], "b": [1]}
    assert opdock.load(path, "b").dtype is opdock.bfloat16


def test_a_missing_file_is_an_os_error(tmp_path):
    with pytest.raises(OSError, match=r"absent\.npy"):
        opdock.load(tmp_path / "absent.npy")

"""A plugin's kernels for one layout, as `explain`, `ops` and `check` see them."""

import json

import pytest


@pytest.fixture
def plugin(build):
    return build / "tests" / "plugins" / "libopdock_faulty_sparse.so"


def test_the_layout_is_part_of_a_kernels_key(command, plugin):
    def chosen(layout, dtype):
        report = command.json("explain", "to_dense", "--layout", layout, "--dtype", dtype, "--plugin", plugin)
        assert (report["op"], report["layout"]) == ("to_dense.sparse", f"sparse_{layout}")
        return report["candidates"][0]["plugin"]

    assert chosen("csr", "float32") == chosen("coo", "int32") == "faulty_sparse"
    assert chosen("csr", "int32") == chosen("coo", "float32") == "cpu"


def test_kernels_whose_layouts_meet_cannot_tie(command, plugin, monkeypatch):
    monkeypatch.setenv("FAULT", "tie")
    assert "has priority 20" in command.refusal("explain", "to_dense", "--plugin", plugin)


def test_explain_refuses_a_layout_that_the_op_does_not_take(command):
    assert "cos takes no sparse_csr tensor" in command.refusal("explain", "cos", "--layout", "csr")
    assert "there is no layout 'csc'" in command.refusal("explain", "cos", "--layout", "csc")


def test_ops_lists_each_layout(command):
    (report,) = command.json("ops", "to_dense.sparse")
    assert list(report["layouts"]) == ["sparse_csr", "sparse_coo"]
    assert "sparse_coo, native: " in command("ops", "to_dense.sparse")


def test_run_shows_a_sparse_result(command):
    parts = {"crow_indices": [0, 1, 1], "col_indices": [1], "values": [2]}
    assert command.values("to_sparse_csr", "[[0, 2], [0, 0]]") == parts


@pytest.mark.parametrize(
    ("fault", "kind"),
    [("", None), ("narrow", "wrong value"), ("empty-row", "unwritten output"), ("indices", "changed input")],
)
def test_check_judges_a_sparse_kernel(command, plugin, monkeypatch, fault, kind):
    monkeypatch.setenv("FAULT", fault)
    (result,) = json.loads(command.attempt("check", plugin, "--json").stdout)["results"]
    assert result["op"] == "to_dense.sparse"
    if kind is None:
        assert (result["status"], result["cases"] > 20) == ("passed", True)
    else:
        assert result["failure"]["kind"] == kind
        assert "input=sparse_csr[" in result["failure"]["call"]

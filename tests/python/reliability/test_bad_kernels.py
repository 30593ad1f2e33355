"""A plugin's function that fails outside the rules gives a typed error that names the op, on every path of a call."""

import pytest
from plugin_files import in_python, unruly, write

ERRORS = {
    "fails": "ValueError: {}: no licence",
    "throws": "RuntimeError: {}: no licence",
    "throws_int": "RuntimeError: {}: an exception of unknown type",
    "is_silent": "ValueError: {}: no cause was recorded",
    "gives_99": "RuntimeError: {}: no cause was recorded",
}


def errors_of(tmp_path, name, calls):
    program = f"""
        import opdock
        small, large = opdock.ones(4), opdock.ones(1 << 20)
        opdock.load_plugin(sys.argv[1])
        op = opdock.ops.{name}.op
        attempt(opdock.add, small, large)  # Its message must not come back.
        report([attempt(call) for call in [{", ".join(f"lambda: {call}" for call in calls)}] * 2])
        opdock.unload_plugin("{name}")
        assert opdock.neg(opdock.ones(4)).tolist() == [-1] * 4
    """
    return set(in_python(program, write(tmp_path / "plugin.so", unruly(name))))


@pytest.mark.parametrize("way", ERRORS)
@pytest.mark.parametrize("kind", ["run", "block"])
def test_a_kernel(tmp_path, kind, way):
    calls = ["-small", "opdock.neg(small, out=small)", "-large", "-large[::2]"]
    calls += ["opdock.capture(opdock.neg, small)(small)", "opdock.capture(lambda x: -(x + 1), large)(large)"]
    assert errors_of(tmp_path, f"{kind}_{way}", calls) == {ERRORS[way].format("neg")}


@pytest.mark.parametrize("way", ERRORS)
@pytest.mark.parametrize("kind", ["shape", "composite"])
def test_a_shape_rule_or_composite(tmp_path, kind, way):
    name = f"{kind}_{way}"
    assert errors_of(tmp_path, name, ["op(small)", "op(small, 1)"]) == {ERRORS[way].format(f"{name}::op")}


@pytest.mark.parametrize(
    ("name", "call", "cause"),
    [
        ("block_declines", "-small", "neg: no cause was recorded"),
        ("composite_idle", "op(small)", "it returned no result"),
        ("rank_of_result", "op(small)", "its shape rule gave result 0 the rank 1000"),
        ("dtype_of_result", "op(small)", "and the dtype 1000"),
    ],
)
def test_an_impossible_answer(tmp_path, name, call, cause):
    (error,) = errors_of(tmp_path, name, [call])
    assert error.startswith("RuntimeError: ")
    assert cause in error

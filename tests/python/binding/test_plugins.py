"""Each test loads the pack in a new interpreter, so that no other test meets its ops."""

import textwrap

import pytest

import opdock

LOAD = """
import inspect, pickle, pydoc, sys, warnings
import opdock
assert not hasattr(opdock.ops, "spice")
opdock.load_plugin(sys.argv[1])
spice = opdock.ops.spice
x = opdock.tensor([1.0, -2.0])
"""


@pytest.fixture
def with_spice(run_python, spice_path):
    return lambda program: run_python(LOAD + textwrap.dedent(program), spice_path)


def test_a_new_op_has_its_function_keywords_and_defaults(with_spice):
    with_spice("""
        assert spice.season(x).tolist() == [1.5, -1.5]
        assert spice.salt(pinch=2, input=x).tolist() == [3, 0]
        out = opdock.empty(2)
        assert spice.season(x, out=out) is out
        assert spice.season_(x) is x and x.tolist() == out.tolist() == [1.5, -1.5]
        assert not hasattr(opdock, "season") and not hasattr(x, "season")
    """)


def test_a_new_op_is_described_imported_and_pickled(with_spice):
    page = with_spice("""
        from opdock.ops.spice import season
        assert season is spice.season and "spice" in dir(opdock.ops)
        assert pickle.loads(pickle.dumps(season))(x).tolist() == [1.5, -1.5]
        assert opdock.explain(season)[0].plugin == "spice"
        assert [each.state for each in opdock.plugins() if each.name == "spice"] == ["loaded"]
        help(spice)
    """)
    assert "season(input, pinch=0.5, *, out=None)" in page
    assert "blend(tensors, weights=(1.0, 1.0), *, mode='sum', out=None)" in page
    assert "Adds a pinch to each element." in page


def test_lists_choices_and_named_results(with_spice):
    with_spice("""
        import numpy as np
        assert spice.blend([x, np.ones(2, "f4")]).tolist() == [2, -1]
        assert spice.blend((x, x), [1, -0.5], mode="max").tolist() == [1, 1]
        assert spice.blend([x] * 100, [float(each) for each in range(100)]).tolist() == [4950, -9900]
        parts = spice.sift(x)
        assert (parts.positive.tolist(), parts[1].tolist()) == ([1, 0], [0, -2])
        outs = opdock.empty(2), np.empty(2, "f4")
        assert all(a is b for a, b in zip(spice.sift(x, out=outs), outs, strict=True))
        assert outs[1].tolist() == [0, -2]
    """)


def test_a_deprecated_op_still_works_and_warns_once_at_the_callers_line(with_spice):
    with_spice("""
        with warnings.catch_warnings(record=True) as caught:
            warnings.simplefilter("always")
            assert opdock.stack([x, x + x], 1).tolist() == [[1, 2], [-2, -4]] and not caught
            for _ in range(2):
                assert spice.pack([x, x + x], axis=1).tolist() == [[1, 2], [-2, -4]]
                assert spice.plus(x, 1).tolist() == spice.tensor_add(x, 1, out=opdock.empty(2)).tolist() == [2, -1]
            assert spice.tensor_add_(x, x).tolist() == [2, -4]
        assert [str(warning.message) for warning in caught] == [
            "spice::pack is deprecated since 1.2; use stack",
            "spice::tensor_add is deprecated since 1.1; use add",
        ]
        assert {warning.filename for warning in caught} == {"<string>"}
        assert "Deprecated since 1.2: use stack." in spice.pack.__doc__
    """)


def test_only_long_calls_release_the_gil(with_spice):
    with_spice("""
        import threading

        def is_answered(size, seconds):
            array = opdock.zeros(size)

            def answer():
                while array[0] == 0:
                    pass
                array[0] = 2

            thread = threading.Thread(target=answer)
            thread.start()
            answered = spice.simmer(array, seconds)
            thread.join()
            return answered

        assert is_answered(1 << 20, 100)
        assert not is_answered(16, 0.05)
    """)


def test_unloading_withdraws_functions_until_the_plugin_is_back(with_spice):
    # The tutorial for ops covers loading a rebuilt file.
    with_spice("""
        import importlib
        from opdock.ops.spice import season
        opdock.unload_plugin("spice")
        assert [each.state for each in opdock.plugins() if each.name == "spice"] == ["unloaded"]
        assert dir(opdock.ops) == [] and not hasattr(opdock.ops, "spice") and not hasattr(spice, "season")
        for call, error, cause in [
            (lambda: season(x), RuntimeError, "spice::season: its plugin was unloaded"),
            (lambda: importlib.import_module("opdock.ops.spice"), ModuleNotFoundError, "opdock.ops.spice"),
            (lambda: opdock.unload_plugin("spice"), RuntimeError, "no plugin named 'spice'"),
        ]:
            try:
                call()
            except error as raised:
                assert cause in str(raised)
            else:
                raise AssertionError(cause)
        opdock.load_plugin(sys.argv[1])
        assert opdock.ops.spice is spice and spice.season is season and season(x).tolist() == [1.5, -1.5]
    """)


def test_a_discovered_pack_needs_no_loading(run_python, spice_path, monkeypatch):
    monkeypatch.setenv("OPDOCK_PLUGIN_PATH", str(spice_path))
    program = "from opdock.ops.spice import season; import opdock; print(season(opdock.ones(1)).item())"
    assert run_python(program) == "1.5"


def test_missing_namespaces_and_plugins(tmp_path):
    with pytest.raises(AttributeError, match="namespace 'nowhere'"):
        _ = opdock.ops.nowhere
    with pytest.raises(RuntimeError, match=r"absent\.so"):
        opdock.load_plugin(tmp_path / "absent.so")

"""tests/python/tutorials builds the projects."""

import resource
import shutil
import signal
from pathlib import Path

import pytest

BUILD = Path(shutil.which("opdock")).parents[1]


@pytest.mark.parametrize(
    ("kind", "source", "line_limit"), [("op", "ops.yaml", 8), ("kernel", "kernel.cpp", 30), ("device", "device.c", 80)]
)
def test_a_project_is_short_and_has_its_own_name(command, kind, source, line_limit):
    assert "opdock check build/libopdock_zebra_2.so" in command("new", kind, "zebra_2")
    files = {path.name: path.read_text() for path in Path("zebra_2").iterdir()}
    assert files.keys() - {"ops.schema.json"} == {".gitignore", "CMakeLists.txt", source}
    assert len(files[source].splitlines()) <= line_limit
    assert "opdock_add_plugin(zebra_2 " in files["CMakeLists.txt"]
    assert not any("acme" in text for text in files.values())


@pytest.mark.parametrize(
    ("kind", "name", "cause"),
    [
        ("kernel", "fast-relu", "letters, digits and underscores"),
        ("kernel", "../up", "letters, digits and underscores"),
        ("op", "", "letters, digits and underscores"),
        ("op", "2d", "an ASCII letter"),
        ("op", "café", "an ASCII letter"),
        ("op", "x" * 129, "at most 128"),
        ("op", "class", "keyword"),
        ("op", "lambda", "keyword in Python"),
        ("op", "signal", "the C library has that name"),
        ("op", "std", "the generated code uses it"),
        ("op", "sigmoid", "the built-in op"),
        ("op", "opdock", "taken"),
        ("kernel", "cpu", "taken"),
        ("device", "meta", "taken"),
        ("device", "NPU", "lower-case"),
    ],
)
def test_a_name_that_could_not_work_is_refused(command, kind, name, cause):
    assert cause in command.refusal("new", kind, name)


@pytest.mark.parametrize("words", [(), ("op",), ("backend", "acme"), ("op", "acme", "more")])
def test_wrong_words_are_a_usage_error(command, words):
    command.refusal("new", *words, status=2)


def test_nothing_that_exists_is_touched(command):
    Path("folder").mkdir()
    Path("folder/ops.yaml").write_text("mine")
    Path("file").write_text("mine")
    Path("shortcut").symlink_to("nowhere")
    for name in ("folder", "file", "shortcut"):
        assert f"'{name}' exists already" in command.refusal("new", "op", name)


def test_a_failed_write_leaves_no_half_project(command):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (1000, 1000))

    assert "cannot write 'acme/" in command.refusal("new", "op", "acme", preexec_fn=limit_file_size)


def test_gen_takes_its_defaults_from_the_project(command):
    command("new", "op", "acme")
    assert command("gen", cwd="acme") == ""
    assert 'Op op("acme::swish")' in Path("acme/generated/include/acme/ops/ops.hpp").read_text()


def test_gen_writes_what_the_build_does(command):
    command("gen", Path(__file__).parents[1] / "binding/plugin/spice.yaml", "--pack", "spice", "-o", "out")
    built = BUILD / "tests/python/binding/plugin/opdock_spice.generated"
    files = [path.relative_to("out") for path in Path("out").rglob("*.*")]
    assert len(files) == 10
    assert all(("out" / file).read_text() == (built / file).read_text() for file in files)


def test_gen_reports_mistakes_and_writes_nothing(command):
    assert "ops.yaml:1:1: cannot read the file" in command.refusal("gen", "--pack", "acme")
    Path("ops.yaml").write_text("- {op: f, doc: F., signature: (Tensor x) -> Tensor, dtypes: all, formula: sigmod(x)}")
    assert "\nops.yaml:1:75: " in (message := command.refusal("gen", "--pack", "acme"))
    assert "did you mean 'sigmoid'" in message
    assert "give another with --pack" in command.refusal("gen", "--pack", "opdock")

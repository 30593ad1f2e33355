"""Text from YAML, and the names of files, reach each output as text."""

import ast
import json
import os
import shutil
import subprocess
from pathlib import Path

import pytest
import yaml
from capped import AWKWARD, BUILD, python_output, refusal, run_capped

SOURCE = Path(__file__).parent / "awkward" / "awkward.yaml"
TEXT = yaml.safe_load(SOURCE.read_bytes())[0]["doc"]
FILE_NAME = "a\"b' \\n *??= %s {0} |c| <i &amp; `温度` \\"


def test_it_passes_through_cpp_into_python_and_its_stubs():
    program = """
        import json, opdock._stubs
        op = opdock.ops.awkward.quote
        stubs = opdock._stubs.write_stubs({"quote": op, "print": opdock.ops.awkward.print, "neg": opdock.neg})
        print(json.dumps([opdock._core.list_forms(op)[0]["doc"], stubs]))
    """
    doc, stubs = json.loads(python_output(program))
    assert doc == TEXT
    functions = [node for node in ast.parse(stubs).body if isinstance(node, ast.FunctionDef)]
    assert {function.name for function in functions} == {"quote", "print", "neg"}
    assert ast.get_docstring(functions[0], clean=False) == f"{TEXT} Deprecated since {TEXT}: use neg."


@pytest.mark.parametrize("folder", [FILE_NAME + "\n", os.fsdecode(b"caf\xe9")])
def test_reports_are_json_whatever_the_text_and_the_path(tmp_path, folder):
    (tmp_path / folder).mkdir()
    plugin = shutil.copy(AWKWARD, tmp_path / folder)

    def report(*words):
        ended = run_capped("opdock", *words, "--json", "--plugin", plugin)
        assert ended.returncode == 0, ended.stderr
        return json.loads(ended.stdout)

    (op,) = report("ops", "awkward::quote")
    assert op["doc"] == TEXT
    (listed,) = [each for each in report("plugins") if each["name"] == "awkward"]
    assert listed["version"] == "1&amp;<b>"
    assert os.fsencode(folder).decode(errors="replace") in listed["path"]


def test_a_trace_is_json(tmp_path):
    python_output(f"""
        import contextlib, warnings
        warnings.simplefilter("ignore")
        with opdock.Trace({str(tmp_path / FILE_NAME)!r}), contextlib.suppress(ValueError):
            opdock.ops.awkward.quote(opdock.ones(1))
    """)
    events = json.loads((tmp_path / FILE_NAME).read_bytes())["traceEvents"]
    (event,) = [event for event in events if event["name"] == "awkward::quote"]
    assert TEXT in event["args"]["error"]


def test_awkward_names_work():
    shown = python_output("""
        import inspect
        from opdock.ops.awkward import main, match, print as digits
        x = opdock.zeros(1)
        print(digits(x).item(), match(self=x, type=5, values=4, op=3, result=2, override=1).item(), main(x, 9).item())
        print(*inspect.signature(digits).parameters)
    """)
    assert shown == "12345.0 54321.0 92345.0\nself type values op result override digraph out\n"


def test_the_name_of_a_yaml_file(tmp_path):
    path = tmp_path / f"{FILE_NAME}.yaml"
    path.write_text("- {op: f, doc: Text., signature: (Tensor input) -> Tensor, dtypes: float32, formula: input}")
    assert run_capped("opdock", "gen", "--pack", "acme", "-o", tmp_path, path).returncode == 0
    heading = "## a\"b' \\\\n \\*??= %s {0} \\|c\\| \\<i \\&amp; `温度` \\\\\n"
    assert heading in (tmp_path / "reference.md").read_text()

    # The preprocessor must find each header by its name, and take the path in #line for a string.
    folders = [tmp_path / "include", Path(__file__).parents[3] / "sdk" / "include", BUILD / "opdefs" / "include"]
    command = [os.environ["CXX"], "-std=c++20", "-E", *(f"-I{folder}" for folder in folders), "-xc++", "-"]
    source = "#include <acme/ops.hpp>\n#include <acme/formulas.hpp>\n"
    code = subprocess.run(command, input=source, stdout=subprocess.PIPE, text=True, check=True).stdout
    assert "inline Tensor f(" in code
    assert f"# 1 {json.dumps(str(path), ensure_ascii=False)}" in code


@pytest.mark.parametrize("name", ["a>b.yaml", "a\n#error b.yaml"])
def test_a_file_name_that_cpp_cannot_include(tmp_path, name):
    (tmp_path / name).touch()
    assert "its name has a '>' or a line break" in refusal("gen", "--pack", "acme", "-o", tmp_path, tmp_path / name)

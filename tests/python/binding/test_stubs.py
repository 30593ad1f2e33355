import ast
import subprocess
import sys
from pathlib import Path

import opdock

PACKAGE = Path(opdock.__file__).parent

# Under --strict, an `ignore` that silences nothing is itself an error.
PROGRAM = """
from typing import assert_type

import numpy as np

import opdock
from opdock import Tensor

x = opdock.ones(2, 3, dtype=opdock.float32)
array = np.ones(3)
assert_type(opdock.add(x, array, alpha=2), Tensor)
assert_type((2 * x @ x.T + 1)[0, ::-1].softmax(dim=-1).reshape(1, 2), Tensor)
assert_type(x.sum([0, 1], keepdim=True).to("meta").shape, tuple[int, ...])
assert_type(x.split(1), tuple[Tensor, ...])
assert_type(x.add_(1), Tensor)
assert_type(opdock.allclose(x, x), bool)
assert_type(opdock.tensor([[1, 2.5]], dtype=np.float32), Tensor)
opdock.exp(x, out=array).flags
opdock.ops.acme.swish(x)

opdock.exp("x")  # type: ignore[call-overload]
opdock.gelu(x, "fast")  # type: ignore[call-overload]
x.sum(axes=0)  # type: ignore[call-overload]
opdock.absent  # type: ignore[attr-defined]
"""


def names_in(body):
    targets = [target for node in body for target in getattr(node, "targets", [getattr(node, "target", node)])]
    return {getattr(target, "name", None) or getattr(target, "id", None) for target in targets}


def test_the_stubs_name_all_that_the_module_has():
    body = [node for name in ("_core.pyi", "_ops.pyi") for node in ast.parse((PACKAGE / name).read_text()).body]
    assert set(opdock.__all__) - names_in(body) == {"distributed", "ops"}
    members = [each for node in body if getattr(node, "name", "") in ("Tensor", "_Methods") for each in node.body]
    assert {name for name in vars(opdock.Tensor) if not name.startswith("_")} <= names_in(members)


def test_mypy_accepts_the_stubs_and_finds_mistakes_with_them(tmp_path):
    (tmp_path / "program.py").write_text(PROGRAM)
    (tmp_path / "mypy.ini").write_text(f"[mypy]\nstrict = true\nmypy_path = {PACKAGE.parent}\n")
    command = [sys.executable, "-m", "mypy", "program.py", str(PACKAGE)]
    checked = subprocess.run(command, cwd=tmp_path, capture_output=True, text=True, check=False)
    assert checked.returncode == 0, checked.stdout + checked.stderr

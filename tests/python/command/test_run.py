"""`opdock run`: its arguments, its mistakes and what it prints."""

import os
from pathlib import Path

import numpy as np
import pytest
import torch
from safetensors.numpy import save_file


@pytest.fixture(autouse=True)
def _matrix(command):
    np.save("x.npy", np.array([[1, 2, 3], [4, 5, 6]], "f4"))


@pytest.mark.parametrize(
    ("words", "values"),
    [
        (["add", "x.npy", "-1"], [[0, 1, 2], [3, 4, 5]]),
        (["add", "x.npy", "[1, 0, -1]", "alpha=2"], [[3, 2, 1], [6, 5, 4]]),
        (["sub", "other=x.npy", "input=-.5"], [[-1.5, -2.5, -3.5], [-4.5, -5.5, -6.5]]),
        (["sum", "x.npy", "dim=-1", "keepdim=True"], [[6], [15]]),
        (["sum", "x.npy", "dim=0,1", "keepdim=false"], 21),
        (["sum", "x.npy", "None"], 21),
        (["reshape", "x.npy", "(3, -1)"], [[1, 2], [3, 4], [5, 6]]),
        (["reshape", "x.npy", "(6,)"], [1, 2, 3, 4, 5, 6]),
        (["matmul", "[[1.0, 2], [3, 4]]", "[1.0, 1e1]"], [21, 43]),
        (["gelu", "[0.0, 20]", "approximate=tanh"], [0, 20]),
        (["gelu", "[0.0, 20]", "approximate='none'"], [0, 20]),
        (["where", "[True, False]", "1", "2"], [1, 2]),
        (["exp", "-inf"], 0),
        (["clone", "[nan, inf, -inf]"], ["nan", "inf", "-inf"]),
        (["mul", "[1+2j]", "-1j"], [[2, -1]]),
        (["full", "[]", "9007199254740993"], 9007199254740993),
        (["full", "1", "18446744073709551615", "dtype=uint64"], [2**64 - 1]),
        (["arange", "3"], [0, 1, 2]),
        (["arange", "5", "0", "-2"], [5, 3, 1]),
        (["allclose", "x.npy", "x.npy"], True),
    ],
    ids=str,
)
def test_values_are_read_as_python_writes_them(command, words, values):
    assert command.values(*words) == values


@pytest.mark.parametrize(
    "path",
    ["my file (1).npy", "12:30:00.npy", "lr=0.1.npy", "a,b.npy", "[x].npy", "données.npy", "weights", "run:1/x.npy"],
)
def test_any_path(command, path):
    Path("run").mkdir()
    Path("run:1").mkdir()
    Path("x.npy").rename(path)
    assert command.values("sum", path) == 21
    assert command.values("sum", f"input={path}") == 21
    command("run", "sum", path, "-o", f"{path}.safetensors")
    assert command.values("clone", f"{path}.safetensors:result") == 21


def test_a_file_does_not_hide_a_word(command):
    Path("int8").touch()
    assert command.json("run", "to", "x.npy", "int8")[0]["dtype"] == "int8"


def test_a_path_and_a_name_may_both_hold_colons(command):
    save_file({"kernel:0": np.ones(2), "bias:0": np.zeros(2)}, "at 12:30.safetensors")
    assert command.values("sum", "at 12:30.safetensors:kernel:0") == 2


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["matmull", "x.npy"], "there is no op 'matmull'; did you mean 'matmul'?"),
        (["matmul", "x.npy"], "'other' is missing\n  matmul(Tensor input, Tensor other)"),
        (["relu", "x.npy", "x.npy"], "takes 1 positional argument, got 2\n  relu(Tensor input)"),
        (["sum", "x.npy", "keepdims=True"], "no argument 'keepdims'; did you mean 'keepdim'?"),
        (["relu", "x.npy", "out=y.npy"], "save a result with -o FILE"),
        (["sum", "x.npy", "0", "dim=1"], "'dim' is given twice"),
        (["sum", "x.npy", "dim="], "in 'dim=': a value is missing"),
        (["sum", "x.npy", "dim=0.5"], "got the float 0.5"),
        (["sum", "x.npy", "dim=[0, one]"], "'one' is no number or file"),
        (["sum", "x.npy", "dim=7"], "'dim' must be in [-2, 1], got 7"),
        (["sum", "x.npy", "dtype=np.float32"], "must be a dtype or None, got 'np.float32'"),
        (["sum", "x.npy", "--device", "gpu"], "there is no device 'gpu'"),
        (["gelu", "x.npy", "approximate=fast"], "one of 'none', 'tanh', got 'fast'"),
        (["matmul", "x.npy", "x.npy"], "[2, 3]"),
        (["relu", "y.npy"], "cannot read 'y.npy': No such file"),
        (["relu", "x"], "cannot read 'x': No such file"),
        (["relu", "."], "it is a folder"),
        (["relu", "[[1, 2], [3]]"], "rows differ in length"),
        (["relu", "[1,", "2]"], "brackets do not match"),
        (["relu", "[1e39]"], "out of the range of float32"),
        (["relu", "99999999999999999999"], "out of range"),
        (["relu", "[" * 1000 + "]" * 1000], "32"),
    ],
    ids=lambda value: str(value)[:50],
)
def test_a_mistake_names_its_cause(command, words, cause):
    assert cause in command.refusal("run", *words, "-o", "out.npy")


@pytest.mark.parametrize("option", ["--dim=0", "-d"])
def test_an_argument_written_as_an_option_is_a_usage_error(command, option):
    assert "name=value" in command.refusal("run", "sum", "x.npy", option, status=2)


def test_a_pipe_is_refused_without_waiting(command):
    os.mkfifo("pipe.npy")
    assert "no regular file" in command.refusal("run", "relu", "pipe.npy")


def test_the_meta_device_gives_shapes_alone(command):
    report = command.json("run", "sum", "x.npy", "dim=0", "--device", "meta")
    assert report == [{"name": "result", "dtype": "float32", "shape": [3]}]
    assert command("run", "ones", "[1000000, 1000000]", "--device", "meta") == (
        "tensor(..., device='meta', size=(1000000, 1000000))\n"
    )


def test_several_results_are_printed_under_their_names(command):
    assert command("run", "unbind", "x.npy") == "0:\ntensor([1., 2., 3.])\n1:\ntensor([4., 5., 6.])\n"


@pytest.mark.parametrize(
    "tensor",
    [
        torch.tensor(2.5),
        torch.tensor([True, False]),
        torch.tensor([1e-7, 1.0]),
        torch.tensor([0.5, float("nan"), -float("inf")]),
        torch.tensor([-1, 200], dtype=torch.int16),
        torch.arange(-12.0, 12).reshape(2, 3, 4),
        torch.linspace(0, 1, 30, dtype=torch.float64),
        torch.zeros(0, 3),
    ],
)
def test_small_tensors_are_printed_as_pytorch_prints_them(command, tensor):
    np.save("in.npy", tensor.numpy())
    assert command("run", "clone", "in.npy") == repr(tensor).replace("torch.", "") + "\n"


def test_a_large_tensor_is_printed_by_its_edges(command):
    assert command("run", "arange", 2000) == "tensor([   0,    1,    2,  ..., 1997, 1998, 1999], size=(2000,))\n"


def test_complex_numbers_are_aligned_too(command):
    assert command("run", "clone", "[[1+2j], [-3-0.5j]]") == "tensor([[ 1.+2.0000j],\n        [-3.-0.5000j]])\n"

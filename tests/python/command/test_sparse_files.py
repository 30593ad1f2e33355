"""`opdock run` keeps a sparse tensor in a safetensors file as the arguments of its constructor."""

import numpy as np
import pytest
from safetensors.numpy import load_file, save_file

DENSE = np.array([[1, 0, -2], [0, 3, 0]], np.float32)
PARTS = {
    "csr": {"crow_indices": [0, 2, 3], "col_indices": [0, 2, 1], "values": [1.0, -2.0, 3.0], "size": [2, 3]},
    "coo": {"indices": [[0, 0, 1], [0, 2, 1]], "values": [1.0, -2.0, 3.0], "size": [2, 3]},
}


def save_parts(parts, **others):
    save_file({f"a.{name}": np.array(part) for name, part in parts.items()} | others, "a.safetensors")


@pytest.mark.parametrize("layout", PARTS)
def test_a_sparse_result_is_saved_as_its_parts_and_read_again(command, layout):
    np.save("dense.npy", DENSE)
    command("run", f"to_sparse_{layout}", "dense.npy", "-o", "a.safetensors")
    saved = {name: part.tolist() for name, part in load_file("a.safetensors").items()}
    assert saved == {f"result.{name}": part for name, part in PARTS[layout].items()}
    assert command.values("matmul", "a.safetensors", "1.0,1.0,1.0") == [-1, 3]
    assert command.values(f"{layout}_abs", "a.safetensors:result")["values"] == [1, 2, 3]
    assert command.values("to_dense", "input=a.safetensors") == DENSE.tolist()
    assert "use .safetensors" in command.refusal("run", "relu", "a.safetensors", "-o", "b.npy")


@pytest.mark.parametrize("layout", PARTS)
def test_among_other_tensors_it_needs_its_name(command, layout):
    save_parts(PARTS[layout], A=np.ones(3))
    assert command.values("matmul", "a.safetensors:a", "a.safetensors:A") == [-1, 3]
    assert command.values("sum", "a.safetensors:a.values") == 2
    assert "write FILE:NAME" in command.refusal("run", "sum", "a.safetensors")


def test_it_goes_to_the_device(command, npu):
    save_parts(PARTS["csr"])
    done = command.attempt("run", "sum", "a.safetensors", "--plugin", npu, "--device", "npu")
    assert done.stdout.startswith("tensor(2."), done.stderr
    assert "npu" in done.stdout


@pytest.mark.parametrize(
    ("change", "cause"), [({"col_indices": [0, 3, 1]}, "col_indices"), ({"size": [2.0, 3.0]}, "a vector of int64")]
)
def test_wrong_parts_are_refused(command, change, cause):
    save_parts(PARTS["csr"] | change)
    message = command.refusal("run", "sum", "a.safetensors")
    assert "the sparse tensor 'a' of 'a.safetensors'" in message
    assert cause in message

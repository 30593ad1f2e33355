"""`opdock run -o`: files appear whole or not at all."""

import resource
import signal
from pathlib import Path

import numpy as np
import pytest
from safetensors.numpy import load_file

TWO_RESULTS = ["unbind", "[[1, 2], [3, 4]]"]


@pytest.fixture(autouse=True)
def _earlier_output(command):
    np.save("old.npy", np.arange(3))


def test_saving_prints_nothing_but_the_report_that_is_asked_for(command):
    assert command("run", "ones", 2, "-o", "a.npy") == ""
    assert command.json("run", "ones", 2, "-o", "a.npy") == [{"name": "result", "dtype": "float32", "shape": [2]}]


def test_several_results_go_to_one_file_or_to_one_each(command):
    command("run", *TWO_RESULTS, "-o", "both.safetensors")
    assert {name: row.tolist() for name, row in load_file("both.safetensors").items()} == {"0": [1, 2], "1": [3, 4]}
    command("run", *TWO_RESULTS, "-o", "old.npy", "-o", "new.npy")
    assert [np.load(path).tolist() for path in ("old.npy", "new.npy")] == [[1, 2], [3, 4]]
    assert sorted(path.name for path in Path().iterdir()) == ["both.safetensors", "new.npy", "old.npy"]


def test_a_number_is_saved_as_a_0_d_tensor(command):
    command("run", "allclose", "old.npy", "old.npy", "-o", "same.npy")
    assert np.load("same.npy").tolist() is True


def test_a_view_of_a_large_input_may_replace_it(command):
    matrix = np.arange(600_000, dtype="f4").reshape(1000, 600)
    np.save("x.npy", matrix)
    command("run", "transpose", "x.npy", 0, 1, "-o", "x.npy")
    np.testing.assert_array_equal(np.load("x.npy"), matrix.T)


@pytest.mark.parametrize("words", [["clone", "[1, 2]", "-o", "link.npy"], [*TWO_RESULTS, "-olink.npy", "-ob.npy"]])
def test_a_link_is_followed_and_never_replaced(command, words):
    Path("link.npy").symlink_to("old.npy")
    command("run", *words)
    assert Path("link.npy").is_symlink()
    assert np.load("old.npy").tolist() == [1, 2]
    Path("old.npy").unlink()
    assert "link to nothing" in command.refusal("run", *words)


@pytest.mark.parametrize("words", [["clone", "[1, 2]", "-o", "old.npy"], [*TWO_RESULTS, "-oold.npy", "-ob.npy"]])
def test_a_replaced_file_keeps_its_permissions(command, words):
    Path("old.npy").chmod(0o600)
    command("run", *words)
    assert Path("old.npy").stat().st_mode & 0o777 == 0o600


@pytest.mark.parametrize(
    ("words", "cause"),
    [
        (["ones", 1, "-o", "out.txt"], "cannot write 'out.txt': its name must end in .npy or .safetensors"),
        (["ones", 1, "-o", "absent/out.npy"], "cannot write 'absent/out.npy': No such file"),
        (["ones", 1, "dtype=bfloat16", "-o", "old.npy"], ".npy has no bfloat16"),
        (["ones", 1, "dtype=complex128", "-o", "out.safetensors"], "safetensors has no complex128"),
        (["ones", 1, "--device", "meta", "-o", "old.npy"], "no elements to save"),
        (["ones", 1, "-o", "old.npy", "-o", "b.npy"], "2 output files for 1 result"),
        ([*TWO_RESULTS, "-o", "old.npy"], "holds one tensor, not 2; use .safetensors"),
        ([*TWO_RESULTS, "-o", "old.npy", "-o", "./old.npy"], "two results would go to './old.npy'"),
        ([*TWO_RESULTS, "-o", "old.npy", "-o", "absent/b.npy"], "cannot write 'absent/b.npy': No such file"),
        ([*TWO_RESULTS, "-o", "old.npy", "-o", "b.txt"], "cannot write 'b.txt': its name must end in"),
    ],
    ids=str,
)
def test_a_refused_output_changes_no_file(command, words, cause):
    assert cause in command.refusal("run", *words)


def test_a_folder_is_not_replaced(command):
    Path("folder.npy").mkdir()
    assert "no regular file" in command.refusal("run", "ones", 1, "-o", "folder.npy")


@pytest.mark.parametrize("path", ["old.npy", "new.safetensors"])
def test_a_write_that_fails_halfway_leaves_nothing(command, path):
    def limit_file_size():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (4096, 4096))

    assert "File too large" in command.refusal("run", "ones", 100_000, "-o", path, preexec_fn=limit_file_size)


def test_lost_standard_output_is_a_failure(command):
    with Path("old.npy").open() as read_only:
        done = command.attempt("run", "ones", 1, stdout=read_only)
    assert (done.returncode, done.stderr) == (1, "opdock: cannot write to standard output\n")

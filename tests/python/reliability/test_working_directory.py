"""No library comes from the working directory unless it is named, and that directory need not exist."""

import os
import re
import sys

import pytest
from plugin_files import BUILD, built, declare_entry_point, in_python, run, unruly, write

BINARIES = [*BUILD.glob("bin/op*"), *BUILD.glob("lib/**/*.so"), *BUILD.glob("python/*/*.so")]
NEG = "opdock.neg(opdock.ones(1)).item()"


def dynamic_strings(binary, tag):
    return re.findall(rf"\({tag}\).*\[(.*)\]", run("readelf", "-d", binary, LC_ALL="C").stdout.decode())


@pytest.mark.parametrize("binary", BINARIES, ids=lambda path: path.name)
def test_no_run_path_is_empty_or_relative(binary):
    """They also steer the libraries that plugins open by name: cuBLASLt, cuDNN, NCCL and MPI."""
    entries = [entry for path in dynamic_strings(binary, "R(?:UN)?PATH") for entry in path.split(":")]
    assert [entry for entry in entries if not entry.startswith(("/", "$ORIGIN"))] == []


def test_libraries_in_it_are_not_opened(tmp_path):
    needed = {name for binary in BINARIES for name in dynamic_strings(binary, "NEEDED")}
    for name in needed | {"libopdock_cpu.so", "opdock/libopdock_cpu.so"}:
        write(tmp_path / name, b"Opening this would fail. " * 10)
    write(tmp_path / "stray.so", unruly("stray"))
    ended = run("opdock", "plugins", cwd=tmp_path, OPDOCK_PLUGIN_PATH="::")
    assert (ended.returncode, ended.stderr) == (0, b"")
    assert not re.search(b"refused|stray", ended.stdout)
    program = f"import opdock; opdock.plugins(load=True); report([{NEG}, warned])"
    assert in_python(program, cwd=tmp_path, OPDOCK_PLUGIN_PATH=":") == [-1, []]


def test_a_plugin_does_not_find_its_dependency_there(tmp_path):
    write(tmp_path / "libanswer1.so", built("libanswer1.so"))
    plugin = write(tmp_path / "elsewhere" / "plugin.so", built("libopdock_rebuilt1.so"))
    error = in_python("import opdock; report(attempt(opdock.load_plugin, sys.argv[1]))", plugin, cwd=tmp_path)
    assert "libanswer1.so: cannot open" in error


def test_entry_points_in_it_do_not_count(tmp_path):
    declare_entry_point(tmp_path, "pack")
    write(tmp_path / "pack" / "stray.so", unruly("stray"))
    write(tmp_path / "script.py", f"import sys; sys.path.append('.'); import opdock; print({NEG})".encode())
    for words in (["script.py"], ["-m", "script"]):
        assert run(sys.executable, *words, cwd=tmp_path).stdout == b"-1.0\n"


def test_a_relative_entry_stays_with_the_directory_of_the_import(tmp_path):
    write(tmp_path / "first" / "plugins" / "named.so", unruly("named", 21))
    write(tmp_path / "later" / "plugins" / "stray.so", unruly("stray", 22))
    program = f"import opdock; os.chdir('../later'); report({NEG})"
    assert in_python(program, cwd=tmp_path / "first", OPDOCK_PLUGIN_PATH="plugins") == 21


def test_a_bare_name_is_a_path_and_is_not_searched_for(tmp_path):
    write(tmp_path / "libraries" / "stray.so", unruly("stray"))
    program = "import opdock; report(attempt(opdock.load_plugin, 'stray.so'))"
    error = in_python(program, cwd=tmp_path, LD_LIBRARY_PATH=tmp_path / "libraries")
    assert error.endswith(f"{tmp_path}/stray.so was refused: cannot read it: No such file or directory")


@pytest.mark.parametrize("steps", ["os.rmdir(os.getcwd()); import opdock", "import opdock; os.rmdir(os.getcwd())"])
def test_it_may_be_deleted(tmp_path, steps):
    (tmp_path / "doomed").mkdir()
    program = f"""
        {steps}
        before = {NEG}
        errors = [attempt(function, "relative") for function in (opdock.load_plugin, opdock.discover_plugins)]
        opdock.load_plugin(sys.argv[1])
        report([before, {NEG}, errors, warned])
    """
    plugin = write(tmp_path / "sound.so", unruly("sound"))
    before, after, errors, (warning,) = in_python(program, plugin, cwd=tmp_path / "doomed", OPDOCK_PLUGIN_PATH="near")
    assert (before, after) == (-1, 20)
    assert errors == ["RuntimeError: cannot find 'relative': the working directory has been deleted"] * 2
    assert re.match(r"OPDOCK_PLUGIN_PATH: cannot look for plugins in '.*near'", warning)


def test_the_command_runs_in_a_deleted_one(tmp_path):
    (tmp_path / "doomed").mkdir()
    ended = run("sh", "-c", 'rmdir "$PWD" && exec opdock plugins', cwd=tmp_path / "doomed", PWD=tmp_path / "doomed")
    assert ended.returncode == 0
    assert os.fsencode(BUILD) in ended.stdout

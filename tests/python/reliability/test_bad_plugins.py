"""Every kind of bad plugin, by every way in. Each gives one message and changes nothing."""

import json
import os

import pytest
from plugin_files import built, declare_entry_point, in_python, run, unruly, write
from plugin_growth import measure

# By the name that makes the plugin misbehave: what its message must say.
FAULTS = {
    "init_fails": "its initialiser failed: no licence",
    "init_throws": "its initialiser failed: no licence",
    "init_throws_int": "its initialiser failed: an exception of unknown type",
    "init_is_silent": "its initialiser failed: no cause was recorded",
    "init_gives_99": "its initialiser failed: no cause was recorded",
    "init_declines": "its initialiser failed: no cause was recorded",
    **dict.fromkeys(["loads_itself", "unloads_itself", "discovers_itself"], "an initialiser must not"),
    **dict.fromkeys(["op_null", "kernel_null", "device_null", "fuser_null"], "it registered a null pointer"),
    "op_short": "needs a name and a schema",
    "op_no_shape": "needs a shape rule",
    "op_no_args": "needs at most",
    "op_arg_count": "needs at most",
    "op_result_count": "results",
    "op_cost": "needs a cost",
    **dict.fromkeys(["arg_short", "arg_type", "result_type", "result_no_name"], "needs named arguments of types"),
    "arg_no_choices": "needs choices for 'extra'",
    "arg_choice": "needs a default of the right type for 'extra'",
    "arg_default": "needs a default of the right type for 'input'",
    "arg_repeat": "needs a repeat",
    "arg_if_none": "needs a known if_none",
    "arg_written": "needs tensors to write to",
    "kernel_short": "needs a schema",
    "kernel_no_device": "needs a device",
    "kernel_no_dtype": "needs a dtype",
    "kernel_layout": "needs a layout",
    "kernel_no_function": "needs just one of run, block and copy",
    "device_short": "needs a name",
    "device_count": "needs a count of 1 to 256",
    "device_no_functions": "needs allocate, free and copy",
    **dict.fromkeys(["fuser_short", "fuser_no_function"], "its fuser needs a device and a fuse function"),
}


def with_byte(content, offset, value):
    return content[:offset] + bytes([value]) + content[offset + 1 :]


def needing(folder, name, library):
    """A plugin that needs a library beside it, which has that content."""
    needed = f"lib{name}.1"
    assert len(needed) == len("libanswer1.so")
    if library is not None:
        write(folder / needed, library)
    plugin = built("libopdock_rebuilt1.so").replace(b"libanswer1.so", needed.encode())
    return plugin.replace(b"name: rebuilt", b"name: " + name[:7].encode())


@pytest.fixture(scope="module")
def site(tmp_path_factory):
    return tmp_path_factory.mktemp("bad") / os.fsdecode("插件 with spaces ".encode() + b"\xff")


@pytest.fixture(scope="module")
def causes(site):
    """Fills a package with bad plugins, and gives what to expect of each file."""
    folder = site / "pack"
    declare_entry_point(site, "pack")
    whole, library = unruly("whole"), built("libanswer1.so")
    lengths = [4, 5, 63, 64, 65, *range(100, len(whole), len(whole) // 100), len(whole) - 1]
    files = {name: (unruly(name), cause) for name, cause in FAULTS.items()}
    files |= {f"cut{length}": (whole[:length], "it is truncated") for length in lengths}
    files |= {
        "empty": (b"", "it is not a shared library"),
        "text": (b"INPUT(libother.so)\n", "it is not a shared library"),
        "powerpc": (with_byte(whole, 18, 21), "another architecture (ELF machine 21"),
        "narrow": (with_byte(whole, 4, 1), "another architecture (32-bit)"),
        "plain": (library, "it has no manifest"),
        "entryless": (unruly("entryless").replace(b"plugin_entry", b"plugin_other"), "does not export"),
        "newer": (unruly("newer", abi=2), "it was built for ABI 2, and this library has ABI 1"),
        "namesake": (unruly("cpu"), "the name 'cpu' is taken by"),
        "tied": (unruly("tied", priority=0), "has priority 0, as one of the plugin 'cpu' does"),
        "lonely": (needing(folder, "missing_", None), "libmissing_.1: cannot open"),
        "needs_text": (needing(folder, "wordy___", b"text" * 100), "libwordy___.1: invalid ELF header"),
    }
    for length in (1000, 5000, 9000):
        name = f"c{length}___"
        files[name] = (needing(folder, name, library[:length]), f"lib{name}.1, and it is truncated")
    for name, (content, _) in files.items():
        write(folder / f"{name}.so", content)
    (folder / "dangling.so").symlink_to("gone")
    (folder / "loop.so").symlink_to("loop.so")
    (folder / "folder.so").mkdir()
    os.mkfifo(folder / "pipe.so")
    return {name: cause for name, (_, cause) in files.items()} | {
        "dangling": "it is a link to gone, which is missing",
        "loop": "Too many levels of symbolic links",
        "folder": "Is a directory",
        "pipe": "it is not a regular file",
    }


def check_one_message_each(causes, messages):
    assert len(messages) == len(causes)
    for name, cause in causes.items():
        (message,) = (each for each in messages if f"/{name}.so was refused: " in each)
        assert cause in message
        assert "插件 with spaces \\xff" in message


UNHARMED = """
assert opdock.neg(opdock.ones(2)).tolist() == [-1, -1] and dir(opdock.ops) == []
assert {each.state for each in opdock.plugins(load=True) if each.path.parent.name == "pack"} == {"refused"}
"""


def test_loading_each(site, causes):
    program = "import opdock\nerrors = [attempt(opdock.load_plugin, path) for path in sys.argv[1:]]"
    errors, warned = in_python(program + UNHARMED + "report([errors, warned])", *(site / "pack").glob("*.so"))
    check_one_message_each(causes, errors)
    assert all(error.startswith("RuntimeError: the plugin /") for error in errors)
    assert warned == []


@pytest.mark.parametrize("ways", ["variable", "call", "entry_point", "variable call entry_point"])
def test_discovering_them(site, causes, ways):
    variables = {"OPDOCK_PLUGIN_PATH": site / "pack"} if "variable" in ways else {}
    if "entry_point" in ways:
        variables["PYTHONPATH"] = f"{os.environ['PYTHONPATH']}:{site}"
    program = "import opdock\n" + ("opdock.discover_plugins(sys.argv[1])" if "call" in ways else "")
    check_one_message_each(causes, in_python(program + UNHARMED + "report(warned)", site / "pack", **variables))


def test_the_command_lists_them(site, causes):
    table = run("opdock", "plugins", OPDOCK_PLUGIN_PATH=site / "pack")
    listing = run("opdock", "plugins", "--json", OPDOCK_PLUGIN_PATH=site / "pack")
    assert (table.returncode, table.stderr, listing.returncode, listing.stderr) == (0, b"", 0, b"")
    listed = {each["path"].rpartition("/")[2]: each for each in json.loads(listing.stdout)}
    assert listed["libopdock_cpu.so"]["state"] == "loaded"
    for name, cause in causes.items():
        assert listed[f"{name}.so"]["state"] == "refused"
        assert cause in listed[f"{name}.so"]["reason"]
        assert cause.encode() in table.stdout


def test_an_unreadable_file_or_folder(tmp_path):
    write(tmp_path / "open" / "secret.so", unruly("secret")).chmod(0)
    (tmp_path / "shut").mkdir(mode=0)
    program = """
        import opdock
        opdock.neg(opdock.ones(1))
        folders = [os.open(path, os.O_PATH) for path in sys.argv[1:]]
        if os.geteuid() == 0:  # Root reads everything.
            os.seteuid(65534)
        opened, shut = (f"/proc/self/fd/{folder}" for folder in folders)
        report([attempt(opdock.load_plugin, opened + "/secret.so"), attempt(opdock.discover_plugins, shut)])
        assert opdock.neg(opdock.ones(1)).item() == -1
    """
    file, folder = in_python(program, tmp_path / "open", tmp_path / "shut")
    assert file.endswith("secret.so was refused: cannot read it: Permission denied")
    assert "cannot look for plugins in" in folder
    assert folder.endswith("Permission denied")


def test_a_plugin_that_comes_twice_loads_once(site, tmp_path):
    plugin = write(tmp_path / site.name / "once.so", unruly("once"))
    (tmp_path / "soft.so").symlink_to(plugin)
    (tmp_path / "linked").symlink_to(plugin.parent)
    (tmp_path / "hard").hardlink_to(plugin)
    program = """
        import opdock
        errors = [attempt(opdock.load_plugin, path) for path in sys.argv[1:]]
        loaded = [each.name for each in opdock.plugins() if each.state == "loaded"]
        report([errors, warned, loaded.count("once"), opdock.neg(opdock.ones(1)).item()])
    """
    paths = [plugin, plugin, tmp_path / "soft.so", tmp_path / "linked" / "once.so", tmp_path / "hard"]
    errors, *rest = in_python(program, *paths, OPDOCK_PLUGIN_PATH=f"{tmp_path}:{plugin.parent}:{tmp_path}/linked")
    assert errors[:4] == [None] * 4
    assert "the name 'once' is taken by" in errors[4]
    assert rest == [[], 1, 20]


@pytest.mark.parametrize("way", ["load_plugin", "discover_plugins"])
def test_an_initialiser_that_calls_an_op_does_no_harm(tmp_path, way):
    plugin = write(tmp_path / "eager.so", unruly("calls_an_op"))
    program = f"import opdock; opdock.{way}(sys.argv[1]); report([opdock.neg(opdock.ones(1)).item(), warned])"
    assert in_python(program, plugin) == [20, []]


@pytest.mark.parametrize(("way", "cause"), [("throws", "no licence"), ("throws_int", "an exception of unknown type")])
def test_a_static_constructor_that_throws(tmp_path, way, cause):
    program = """
        import opdock
        report([attempt(opdock.load_plugin, sys.argv[1]) for _ in range(2)])
        assert opdock.neg(opdock.ones(1)).item() == -1
    """
    first, second = in_python(program, write(tmp_path / "plugin.so", unruly(f"static_{way}")))
    assert first == second
    assert first.endswith(f"a static constructor threw, so restart the process without it: {cause}")


def test_two_hundred_plugins_load_serve_and_unload():
    assert len(measure(200, repeats=1)) == 4  # It checks each step's results.

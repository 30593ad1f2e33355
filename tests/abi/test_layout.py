"""The C headers differ from each frozen copy by appends alone, and the check that says so notices all else."""

import shutil
import subprocess

import pytest

from devtools import abi

FIRST = abi.FROZEN / "0.1.0"  # It never changes, so the edits below keep applying to it.

BREAKS = {
    "a field inserted": (
        "int64_t numel;",
        "int64_t spare; int64_t numel;",
        "struct OpdockTensor no longer has `int64_t numel` at offset 24",
    ),
    "a field removed": ("int64_t allocations;", "", "struct OpdockMemoryInfo no longer has `int64_t allocations`"),
    "fields of one type swapped": (
        "int32_t op_count;\n  int32_t kernel_count;",
        "int32_t kernel_count; int32_t op_count;",
        "struct OpdockPluginInfo no longer has `int32_t op_count`",
    ),
    "a type of the same size": ("double seconds;", "int64_t seconds;", "no longer has `double seconds`"),
    "a member of a union": ("double real;", "float real;", "no longer has `double real`"),
    "a union grown": ("double real;", "double real; double four[4];", "changed its size from 24 to 40"),
    "a struct with no size grown": ("} OpdockTile;", "void* more; } OpdockTile;", "OpdockTile has no struct_size"),
    "a field in the padding": ("} OpdockArgDef;", "int32_t more; } OpdockArgDef;", "at offset 60, inside its old 64"),
    "packing": ("struct OpdockStream {", "struct __attribute__((packed)) OpdockStream {", "changed its alignment"),
    "an entry's parameter": ("(*set_num_threads)(int32_t", "(*set_num_threads)(int64_t", "(int32_t) set_num_threads"),
    "an entry's result": ("size_t (*cached_bytes)", "int32_t (*cached_bytes)", "size_t (*)(void) cached_bytes"),
    "a callback's parameter": ("int64_t begin, int64_t end)", "int64_t end)", "OpdockRangeFn changed"),
    "a typedef": ("typedef int32_t OpdockStatus", "typedef uint32_t OpdockStatus", "OpdockStatus changed"),
    "a variable": ("extern const OpdockApi* opdock_api", "extern const OpdockApi opdock_api", "opdock_api changed"),
    "an enumerator inserted": ("OPDOCK_INT8,", "OPDOCK_INT4, OPDOCK_INT8,", "OPDOCK_INT8 changed from `2` to `3`"),
    "an enumerator removed": (",\n  OPDOCK_FILE_ERROR", "", "OPDOCK_FILE_ERROR is gone"),
    "a flag's value": ("OPDOCK_OP_METHOD = 256", "OPDOCK_OP_METHOD = 1 << 9", "changed from `256` to `512`"),
    "a macro's value": ("OPDOCK_MAX_ARGS 24", "OPDOCK_MAX_ARGS 32", "macro OPDOCK_MAX_ARGS in C changed"),
    "a macro removed": ("#define OPDOCK_MAX_STREAMS 64", "", "macro OPDOCK_MAX_STREAMS in C is gone"),
    "a macro of C++ alone": ('OPDOCK_C_LINKAGE extern "C"', "OPDOCK_C_LINKAGE", "OPDOCK_C_LINKAGE in C++ changed"),
    "the entry point's name": ("opdock_plugin_entry", "opdock_plugin_start", "macro OPDOCK_PLUGIN in C changed"),
}

APPENDS = [
    ("} OpdockApi;", "void (*more)(void); } OpdockApi;"),
    ("} OpdockDeviceDef;", "int64_t more; } OpdockDeviceDef;"),
    ("} OpdockTensor;", "void* more; } OpdockTensor;"),
    ("} as;", "void* more; } as;"),
    ("  OPDOCK_FILE_ERROR", "OPDOCK_FILE_ERROR, OPDOCK_OTHER_ERROR"),
    ("typedef uint32_t OpdockDTypeSet;", "typedef uint32_t OpdockDTypeSet; typedef struct { int a; } OpdockMore;"),
    ("#define OPDOCK_MAX_RANK 32", "#define OPDOCK_MORE 1\n#define OPDOCK_MAX_RANK   32 /* as before */"),
    ("(*set_num_threads)(int32_t count)", "(*set_num_threads)(int32_t threads)"),
]


def breaks_after(edits, folder):
    shutil.copytree(FIRST, folder, dirs_exist_ok=True)
    for before, after in edits:
        (header,) = [header for header in folder.glob("opdock/*.h") if before in header.read_text()]
        header.write_text(header.read_text().replace(before, after, 1))
    return "\n".join(abi.breaks(FIRST, folder))


@pytest.mark.parametrize("frozen", sorted(abi.FROZEN.iterdir()), ids=lambda folder: folder.name)
def test_the_headers_have_only_grown(frozen):
    assert list(abi.breaks(frozen, abi.CURRENT)) == []


def test_every_c_header_is_checked():
    assert set(abi.CURRENT.rglob("*.h")) == {*abi.headers(abi.CURRENT), abi.CURRENT / "opdock/philox.h"}


@pytest.mark.parametrize("header", abi.headers(abi.CURRENT), ids=lambda header: header.name)
def test_each_header_is_plain_c_on_its_own(header):
    command = ["clang", "-x", "c", "-std=c11", "-pedantic-errors", "-fsyntax-only", "-I", abi.CURRENT, header]
    ended = subprocess.run(command, capture_output=True, text=True, check=False)
    assert (ended.returncode, ended.stderr) == (0, "")


def test_a_header_that_the_first_version_lacks_is_guarded_once_frozen(tmp_path):
    (tmp_path / "opdock").mkdir()
    for header in abi.headers(abi.CURRENT):
        (tmp_path / "opdock" / header.name).write_text(header.read_text().replace("int32_t escapes", "int32_t seen"))
    assert "struct OpdockFlow no longer has `int32_t seen`" in "".join(abi.breaks(tmp_path, abi.CURRENT))


@pytest.mark.parametrize(("before", "after", "complaint"), BREAKS.values(), ids=BREAKS)
def test_a_break_is_noticed(before, after, complaint, tmp_path):
    assert complaint in breaks_after([(before, after)], tmp_path)


def test_appends_pass(tmp_path):
    assert breaks_after(APPENDS, tmp_path) == ""


def test_freezing_copies_appends_and_refuses_breaks(tmp_path, monkeypatch):
    shutil.copytree(FIRST, tmp_path / "frozen/0.0.1")
    monkeypatch.setattr(abi, "FROZEN", tmp_path / "frozen")
    monkeypatch.setattr(abi, "CURRENT", tmp_path / "current")

    breaks_after([("OPDOCK_MAX_ARGS 24", "OPDOCK_MAX_ARGS 32")], abi.CURRENT)
    with pytest.raises(SystemExit, match="OPDOCK_MAX_ARGS"):
        abi.freeze()
    assert len(list(abi.FROZEN.iterdir())) == 1

    breaks_after(APPENDS, abi.CURRENT)
    abi.freeze()
    assert "OPDOCK_MORE" in (max(abi.FROZEN.iterdir()) / "opdock/types.h").read_text()
    with pytest.raises(SystemExit, match="frozen already"):
        abi.freeze()

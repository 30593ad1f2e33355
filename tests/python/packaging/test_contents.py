"""What the archive and the wheel hold, and what they leave to the system."""

import os
import re
import sys

SYSTEM_LIBRARY = re.compile(r"ld-linux.*|lib(c|m|dl|rt|pthread|gcc_s)\.so\.\d")
LICENCES = {
    "libdnnl-opdock": "onednn.txt",
    "libfmt-opdock": "fmt.txt",
    "libgomp": "gcc-runtime-exception.txt",
    "libsleef": "sleef.txt",
    "libstdc++-opdock": "gcc-runtime-exception.txt",
    "libyaml-cpp-opdock": "yaml-cpp.txt",
}


def files_of(package):
    return [file for file in package.prefix.rglob("*") if file.is_file() and file.suffix != ".pyc"]


def binaries_of(package):
    binaries = [file for file in files_of(package) if file.read_bytes().startswith(b"\x7fELF")]
    assert package.prefix / "lib/opdock/libopdock_cpu.so" in binaries
    return binaries


def test_no_file_names_the_checkout_or_the_environment(package, root):
    for place in (root, sys.prefix):
        assert [file for file in files_of(package) if os.fsencode(place) + b"/" in file.read_bytes()] == []


def test_binaries_need_only_the_package_and_the_c_library(package, user):
    for binary in binaries_of(package):
        (search_path,) = re.findall(r"R(?:UN)?PATH\).*\[(.*)\]", user("readelf", "--dynamic", binary))
        assert all(folder.startswith("$ORIGIN") for folder in search_path.split(":")), binary
        if binary.name == "libopdock_hip.so":  # It takes HIP from the system, with all that this needs.
            continue
        for name, place in re.findall(r"(\S+) => (.*)", user("ldd", binary)):
            assert SYSTEM_LIBRARY.fullmatch(name) or place.startswith(str(package.prefix)), (binary, name, place)


def test_the_wheels_tag_covers_the_system_libraries_that_it_needs(wheel, wheel_file, tmp_path):
    versions = wheel.shell(tmp_path)("readelf", "--version-info", *binaries_of(wheel))
    needed = max(map(int, re.findall(r"GLIBC_2\.(\d+)", versions)))
    assert needed <= int(re.search(r"manylinux_2_(\d+)", wheel_file.name)[1])
    assert max(map(int, re.findall(r"Name: GCC_(\d+)", versions))) <= 11  # The gcc of systems with glibc 2.34.


def test_each_bundled_library_has_its_licence(package):
    documents = package.prefix / "share/doc/opdock"
    assert {file.name.split(".so")[0] for file in package.prefix.glob("lib/opdock/bundled/*")} == set(LICENCES)
    listed = set(re.findall(r"`(\S+\.txt)`", (documents / "licenses/README.md").read_text()))
    assert set(LICENCES.values()) <= listed == {file.name for file in documents.glob("licenses/*.txt")}
    assert (documents / "LICENSE").is_file()


def test_the_cpu_plugin_has_every_instruction_set(package, user):
    if os.uname().machine == "x86_64":
        plugin = package.prefix / "lib/opdock/libopdock_cpu.so"
        assert {"avx2", "avx512"} <= set(user("strings", plugin).split())
        assert "%zmm" in user("objdump", "--disassemble", plugin)
    chosen = user("opdock", "explain", "exp", OPDOCK_ISA="baseline").split("chosen")[1].splitlines()[0]
    assert "baseline" in chosen

"""What nvcc and HIP made of the shared kernels, read from the built plugins: accesses are wide and nothing spills."""

import re
import struct
import subprocess
from pathlib import Path

import pytest

import opdock

PLUGINS = Path(opdock.__file__).parents[2] / "lib" / "opdock"
# The mangled names of all our kernels, and of those that must use packs.
OURS = "6opdock3gpu6target3run"
PACKED = re.compile(r"8formulas5Apply|7Convert|9Transpose|6Reduce.*Li(4|8|16)ELi1E|9Normalise.*Li[48]ELi")
# These reduce a huge angle in an array on the stack.
ANGLES = re.compile(r"\d(sin|cos|tan|sinc)_formula|_formula.*7Complex")


def plugin_bytes(vendor):
    path = PLUGINS / f"libopdock_{vendor}.so"
    if not path.exists():
        pytest.skip(f"the {vendor} plugin is not built")
    return path.read_bytes()


def embedded_elves(library, machine):
    """The GPU code within a library. Each ends with its table of sections or of segments."""
    for found in re.finditer(rb"\x7fELF\x02\x01.{12}" + re.escape(struct.pack("<H", machine)), library, re.DOTALL):
        header = struct.unpack_from("<QQ6xHHHH", library, found.start() + 32)
        segments, sections, segment_size, segment_count, section_size, section_count = header
        size = max(segments + segment_size * segment_count, sections + section_size * section_count)
        yield library[found.start() : found.start() + size]


def named_sections(elf):
    (table,), (count, names) = struct.unpack_from("<Q", elf, 40), struct.unpack_from("<HH", elf, 60)
    headers = [struct.unpack_from("<I20xQQ", elf, table + 64 * index) for index in range(count)]
    return {text_at(elf, headers[names][1] + name): elf[start : start + size] for name, start, size in headers}


def text_at(data, start):
    return data[start : data.index(0, start)].decode()


def frame_sizes(cubin):
    """The bytes of stack of each function, which is where spills go."""
    sections = named_sections(cubin)
    info, at = sections.get(".nv.info", b""), 0
    while at < len(info):
        form, attribute, size = struct.unpack_from("<BBH", info, at)
        if attribute == 0x11:
            symbol, frame = struct.unpack_from("<II", info, at + 4)
            yield text_at(sections[".strtab"], struct.unpack_from("<I", sections[".symtab"], 24 * symbol)[0]), frame
        at += 4 + (size if form == 4 else 0)


@pytest.fixture(scope="module")
def ptx():
    """The text of each of our kernels."""
    found = re.findall(rb"\.entry (\w+)\((.*?)\n}\n\n?(?=\.|\n|\0|//)", plugin_bytes("cuda"), re.DOTALL)
    kernels = {name.decode(): text.decode() for name, text in found if OURS in name.decode()}
    assert len(kernels) > 500, "the plugin holds no uncompressed PTX"
    return kernels


@pytest.fixture(scope="module")
def hip_objects(tmp_path_factory):
    folder = tmp_path_factory.mktemp("hip")
    for index, elf in enumerate(embedded_elves(plugin_bytes("hip"), machine=224)):
        (folder / f"{index}.o").write_bytes(elf)
    return sorted(folder.iterdir())


def llvm(tool, *words):
    compiler = subprocess.run(["hipconfig", "--hipclangpath"], capture_output=True, text=True, check=True).stdout
    program = max(Path(compiler.strip()).glob(f"llvm-{tool}*"))
    return subprocess.run([program, *words], capture_output=True, text=True, check=True).stdout


def narrow(kernels, wide_access):
    """Those whose widest operand moves in no 16-byte access. A formula may ignore its operands, and give bytes."""
    packed = {name: text for name, text in kernels.items() if PACKED.search(name)}
    assert len(packed) > 500
    constant = re.compile(r"(isnan|isinf|isfinite)_formula")
    return [name for name, text in packed.items() if not wide_access(name, text) and not constant.search(name)]


def is_wide(name, loads, stores):
    """A conversion, and a formula with a narrower result, are wide on one side only."""
    if "7Convert" in name:
        return loads or stores
    return loads and (stores or not re.search(r"9Transpose|\d(add|mul|exp|where)_formula", name))


def test_cuda_accesses_are_wide(ptx):
    wide = r"\.global(\.nc)?\.(v4\.[ubf]32|v2\.[ubf]64)"
    assert not narrow(ptx, lambda name, text: is_wide(name, re.search("ld" + wide, text), re.search("st" + wide, text)))


def test_cuda_float_formulas_use_no_doubles(ptx):
    floats = {name: text for name, text in ptx.items() if re.search(r"_formulaE(f|NS_\dB?Float16)", name)}
    assert len(floats) > 150
    allowed = re.compile(r"\d(sin|cos|tan|sinc|round)_formula")  # for huge angles, and for a power of ten
    assert not [name for name, text in floats.items() if re.search(r"\.f64\b", text) and not allowed.search(name)]


def test_cuda_kernels_do_not_spill(ptx):
    cubins = embedded_elves(plugin_bytes("cuda"), machine=190)
    frames = {name: frame for cubin in cubins for name, frame in frame_sizes(cubin) if name in ptx}
    assert frames.keys() == ptx.keys()
    assert not {name: frame for name, frame in frames.items() if frame > (80 if ANGLES.search(name) else 0)}


def test_hip_accesses_are_wide(hip_objects):
    parts = re.split(r"^\w+ <(\w+)>:$", llvm("objdump", "--disassemble", *hip_objects), flags=re.MULTILINE)
    kernels = dict(zip(parts[1::2], parts[2::2], strict=True))
    assert not narrow(kernels, lambda name, text: is_wide(name, "_load_dwordx4 v" in text, "_store_dwordx4 v" in text))


def test_hip_kernels_do_not_spill(hip_objects):
    notes = llvm("readelf", "--notes", *hip_objects)
    frames = dict(re.findall(rf"\.name: +(\w*{OURS}\w+)\s+\.private_segment_fixed_size: +(\d+)", notes))
    assert len(frames) > 500
    assert not {name: frame for name, frame in frames.items() if frame != "0"}

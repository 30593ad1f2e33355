"""Writes the first inputs of a fuzz target: python seeds.py TARGET FOLDER."""

import io
import json
import platform
import struct
import sys
from pathlib import Path

import numpy as np
import yaml

ROOT = Path(__file__).parents[2]


def npy():
    codes = ["?", "u1", ">i2", "u4", "i8", "f2", ">f4", "f8", "c8", ">c16", "S2", "M8[s]"]
    arrays = [np.arange(6).reshape(2, 3).astype(code) for code in codes]
    arrays += [np.ones((2, 1, 3), order="F"), np.ones(()), np.ones((2**40, 0), "u1"), np.ones((1,) * 32)]
    for index, array in enumerate([*arrays, np.zeros(1, [("field", "f4")])]):
        file = io.BytesIO()
        np.lib.format.write_array(file, array, version=(index % 3 + 1, 0))
        yield file.getvalue()


def safetensors():
    for dtype, size in {"BOOL": 1, "F8_E4M3": 1, "BF16": 2, "F32": 4, "U64": 8, "C64": 8}.items():
        header = {
            "__metadata__": {"format": "pt", "more": [[1.5, None, True, -1]]},
            "proj.weight": {"dtype": dtype, "shape": [2, 3], "data_offsets": [0, 6 * size]},
            "重": {"dtype": "U8", "shape": [], "data_offsets": [6 * size, 6 * size + 1]},
            "empty": {"dtype": dtype, "shape": [2**40, 0, 2**20], "data_offsets": [0, 0], "later": {}},
        }
        for entries, data in [(header, 6 * size + 1), ({"w": header["proj.weight"]}, 6 * size)]:
            text = json.dumps(entries, separators=(",", ":")).encode()
            yield struct.pack("<Q", len(text)) + text + bytes(range(data))


def signature():
    families = [yaml.load(file.read_bytes(), yaml.CSafeLoader) for file in sorted(ROOT.glob("opdefs/*.yaml"))]
    yield from sorted({op["signature"].encode() for family in families for op in family})


def manifest():
    """The least that an ELF file needs to carry one: a header, and a segment of notes."""
    machine = {"x86_64": 62, "aarch64": 183}[platform.machine()]
    for claims in [b"", b"devices: cpu npu\nops: relu acme::\n", b"namespaces: acme\nlater: key\n"]:
        text = b"abi: 1\nname: seed\nversion: 1.0\n" + claims + b"\0"
        notes = struct.pack("<3I4s4x3I8s", 4, 4, 3, b"GNU", 7, len(text), 1, b"opdock") + text
        header = struct.pack("<16s2HI3QI6H", b"\x7fELF\2\1\1", 3, machine, 1, 0, 64, 0, 0, 64, 56, 1, 64, 0, 0)
        yield header + struct.pack("<2I6Q", 4, 4, 120, 0, 0, len(notes), len(notes), 4) + notes


if __name__ == "__main__":
    target, folder = sys.argv[1], Path(sys.argv[2])
    folder.mkdir(parents=True, exist_ok=True)
    for index, seed in enumerate(globals()[target]()):
        (folder / f"seed-{index}").write_bytes(seed)

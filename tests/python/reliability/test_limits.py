"""Past a limit the answer is a quick refusal; just below it, and for thousands of ops, things work."""

import json
import struct

import pytest
from capped import AWKWARD, python_output, refusal, run_capped

OP = "- {{op: {}, doc: Text., signature: (Tensor input) -> Tensor, compose: rule, {}}}\n"


def npy(shape, claimed_length=None):
    header = f"{{'descr': '<f4', 'fortran_order': False, 'shape': {shape}}}".encode()
    return b"\x93NUMPY\2\0" + struct.pack("<I", claimed_length or len(header)) + header + bytes(4)


def safetensors(header):
    return struct.pack("<Q", len(header)) + header.encode() + bytes(4)


def entry(shape, end=4):
    return json.dumps({"w": {"dtype": "F32", "shape": shape, "data_offsets": [0, end]}})


TENSOR_FILES = {
    "npy rank": (lambda: npy((1,) * 33), "32"),
    "npy header": (lambda: npy((1,), 2**32 - 1), "the limit is 1048576"),
    "npy data": (lambda: npy((2**40,)), "truncated"),
    "npy elements": (lambda: npy((2**40, 2**40)), "more than 2^63 elements"),
    "safetensors rank": (lambda: safetensors(entry([1] * 1_000_000)), "32"),
    "safetensors header": (lambda: struct.pack("<Q", 100_000_001) + b'{"', "the limit is 100000000"),
    "safetensors depth": (lambda: safetensors('{"__metadata__":' + "[" * 1_000_000), "deeper than 64"),
    "safetensors data": (lambda: safetensors(entry([2**40], 2**42)), "truncated"),
}

YAML_FILES = {
    "size": (lambda: "#" * (4 * 2**20 + 1), "larger than 4 MiB"),
    "brackets": (lambda: "[" * 2**22, "more than 64 deep"),
    "dashes": (lambda: "- " * 2**21, "more than 64 deep"),
    "keys": (lambda: "? " * 2**21, "more than 64 deep"),
    "aliases": (lambda: "- &a0 [a, a]\n" + "".join(f"- &a{i + 1} [*a{i}, *a{i}]\n" for i in range(99)), "8 MiB"),
    "merges": (lambda: "- &m {k: " + "v" * 2**20 + "}\n" + "- {<<: *m}\n" * 10_000, "8 MiB"),
    "name": (lambda: OP.format("f" * 2**20, ""), "at most 128 characters"),
    "used name": (lambda: OP.format("f", "uses: " + "g" * 2**20), "unknown op"),
}


@pytest.mark.parametrize("case", TENSOR_FILES)
def test_a_tensor_file_past_a_limit(tmp_path, case):
    content, cause = TENSOR_FILES[case]
    (tmp_path / "x.npy").write_bytes(content())
    assert cause in refusal("run", "neg", tmp_path / "x.npy").partition("x.npy")[2]


@pytest.mark.parametrize("case", YAML_FILES)
def test_yaml_past_a_limit(tmp_path, case):
    content, cause = YAML_FILES[case]
    (tmp_path / "ops.yaml").write_text(content())
    message = refusal("gen", "--pack", "acme", "-o", tmp_path / "out", tmp_path / "ops.yaml")
    assert cause in message
    assert len(message) < 2000


def test_yaml_without_an_end(tmp_path):
    assert "larger than 4 MiB" in refusal("gen", "--pack", "acme", "-o", tmp_path, "/dev/zero")


def test_a_tensor_past_a_limit():
    shown = python_output("""
        endless = []
        endless.append(endless)
        makers = [lambda: opdock.ones([1] * 32).ndim, lambda: opdock.ones([1] * 33), lambda: opdock.tensor(endless)]
        for make in makers + [lambda: opdock.ones(2**59), lambda: opdock.ones(2**40, 2**40)]:
            try:
                print(make())
            except (ValueError, MemoryError) as error:
                print(error)
    """).splitlines()
    assert shown[0] == "32"
    for line, cause in zip(shown[1:], ["32", "32", "more than 2^60 bytes", "more than 2^63 elements"], strict=True):
        assert cause in line


@pytest.mark.parametrize("op", ["nest", "nest_by_parts"])
@pytest.mark.parametrize(
    "call", ["op(x, levels)", "op(x, levels, out=+x)", "opdock.capture(lambda x: op(x, levels), x)(x)"]
)
def test_decompositions_and_composites_nest_64_deep(op, call):
    shown = python_output(f"""
        op, x = opdock.ops.awkward.{op}, opdock.ones(1)
        for levels in [64, 65, 10**9, 64]:
            try:
                print({call}.item())
            except RuntimeError as error:
                print(error)
    """)
    too_deep = f"awkward::{op}: decompositions nest more than 64 deep"
    assert shown.splitlines() == ["1.0", too_deep, too_deep, "1.0"]


def test_a_chain_of_20000_uses():
    call = ["run", "awkward::link0", "[2.0]", "--plugin", AWKWARD]
    assert "-2" in run_capped("opdock", *call, CHAIN_ENDS_IN="neg").stdout
    assert "it needs nothing_known" in refusal(*call, CHAIN_ENDS_IN="nothing_known")
    cycle = "cycle: awkward::link19998 -> awkward::link19999 -> awkward::link19998"
    assert cycle in refusal(*call, CHAIN_ENDS_IN="awkward::link19998")


def test_5000_ops_are_generated(tmp_path):
    (tmp_path / "ops.yaml").write_text("".join(OP.format(f"f{i}", f"uses: f{i + 1}" * (i < 4999)) for i in range(5000)))
    ended = run_capped("opdock", "gen", "--pack", "acme", "-o", tmp_path, tmp_path / "ops.yaml")
    assert (ended.returncode, ended.stderr) == (0, "")
    assert (tmp_path / "src" / "ops_ops.cpp").read_text().count("add_op(") == 5000

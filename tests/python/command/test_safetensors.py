"""The safetensors reader and writer, against those of the safetensors package."""

import json
import struct
from pathlib import Path

import pytest
import torch
from safetensors.torch import load_file, save, save_file

DTYPES = ["bool", "float16", "bfloat16", "float32", "float64", "complex64"]
DTYPES += [f"{kind}{bits}" for kind in ("int", "uint") for bits in (8, 16, 32, 64)]


def sample(name, shape=(3, 5)):
    """Random bits, so NaNs and extremes too."""
    dtype = getattr(torch, name)
    size = (*shape, dtype.itemsize)
    bits = torch.randint(2 if name == "bool" else 256, size, dtype=torch.uint8, generator=torch.manual_seed(0))
    return bits.view(dtype).reshape(shape)


def bits_of(tensor):
    return tensor.dtype, tensor.shape, tensor.reshape(-1).view(torch.uint8).numpy().tobytes()


def with_header(header, data=b""):
    text = header if isinstance(header, bytes) else json.dumps(header).encode()
    return struct.pack("<Q", len(text)) + text + data


def entry(begin=0, end=4, shape=(1,), dtype="F32"):
    return {"dtype": dtype, "shape": shape, "data_offsets": [begin, end]}


def assert_reads_as(command, source, tensor):
    command("run", "clone", source, "-o", "out.safetensors")
    assert {name: bits_of(value) for name, value in load_file("out.safetensors").items()} == {"result": bits_of(tensor)}


@pytest.mark.parametrize("name", DTYPES)
def test_every_dtype_among_others_and_metadata(command, name):
    save_file({other: sample(other) for other in DTYPES}, "all.safetensors", metadata={"format": "pt"})
    assert_reads_as(command, f"all.safetensors:{name}", sample(name))


@pytest.mark.parametrize("shape", [(), (0,), (2, 0, 3), (700, 801)])
def test_a_lone_tensor_of_any_shape_needs_no_name(command, shape):
    save_file({"only": sample("bfloat16", shape)}, "in.safetensors")
    assert_reads_as(command, "in.safetensors", sample("bfloat16", shape))


def test_bfloat16_has_its_values(command):
    save_file({"x": torch.tensor([1.5, -2.0, 2.0**100], dtype=torch.bfloat16)}, "in.safetensors")
    assert command.values("clone", "in.safetensors") == [1.5, -2.0, 2.0**100]


@pytest.mark.parametrize("count", [3, 300_000])
def test_misaligned_data_as_early_versions_wrote_it(command, count):
    tensor = sample("float32", (count,))
    header = json.dumps({"x": entry(0, 4 * count, [count])}).encode().ljust(101)
    Path("in.safetensors").write_bytes(with_header(header, tensor.numpy().tobytes()))
    assert_reads_as(command, "in.safetensors:x", tensor)


@pytest.mark.parametrize("name", ["model/dense/kernel:0", "größe 重み", 'a "b", [c]', "k=v", "7"])
def test_any_name(command, name):
    save_file({name: torch.ones(1), "other": torch.zeros(1)}, "in.safetensors")
    assert command.values("clone", f"in.safetensors:{name}") == [1.0]


def test_a_foreign_dtype_spoils_only_its_own_tensor(command):
    save_file({"small": torch.ones(2).to(torch.float8_e4m3fn), "scale": torch.ones(1)}, "in.safetensors")
    assert command.values("clone", "in.safetensors:scale") == [1.0]
    assert "dtype 'F8_E4M3', which opdock lacks" in command.refusal("run", "clone", "in.safetensors:small")


@pytest.mark.parametrize(
    ("suffix", "advice"),
    [
        ("", "it holds 'model.bias', 'model.weight'; write FILE:NAME"),
        (":model.wieght", "did you mean 'model.weight'?"),
        (":bias", "did you mean 'model.bias'?"),
        (":unheard_of", "it holds 'model.bias', 'model.weight'"),
    ],
)
def test_a_wrong_name_gets_advice(command, suffix, advice):
    save_file({"model.weight": torch.ones(1), "model.bias": torch.ones(1)}, "in.safetensors")
    assert advice in command.refusal("run", "clone", "in.safetensors" + suffix)


GOOD = save({"x": torch.ones(3), "y": torch.ones(2)})

REFUSED = {
    "the data needs 20 bytes, and only 19": GOOD[:-1],
    "last 2 bytes belong to no tensor": GOOD + b"\r\n",
    "header claims 18446744073709551615 bytes": b"\xff" * 8 + GOOD[8:],
    "not valid JSON": GOOD.replace(b'"x":', b'"x";'),
    "not a JSON object": with_header([1]),
    "nests deeper than 64": with_header(b'{"__metadata__":' + b"[" * 10_000),
    "'x' has no shape": with_header({"x": {"dtype": "F32", "data_offsets": [0, 4]}}, bytes(4)),
    "shape of 'x' must be a list of integers": with_header({"x": entry(shape=[-1])}, bytes(4)),
    "must be a start and an end": with_header({"x": entry(4, 0)}, bytes(4)),
    "has 4 bytes, but float32 of shape [2] needs 8": with_header({"x": entry(shape=[2])}, bytes(4)),
    "more than 2^63 bytes": with_header({"x": entry(shape=[2**62])}, bytes(4)),
    "overlaps": with_header({"x": entry(), "y": entry()}, bytes(4)),
    "gap before the data of 'x'": with_header({"x": entry(4, 8)}, bytes(8)),
    "two tensors are named 'x'": GOOD.replace(b'"y"', b'"x"'),
    "it holds no tensors": save({}),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_file_is_refused_with_its_cause(command, cause):
    Path("bad.safetensors").write_bytes(REFUSED[cause])
    Path("out.safetensors").write_bytes(GOOD)
    message = command.refusal("run", "clone", "bad.safetensors:x", "-o", "out.safetensors")
    assert "cannot read 'bad.safetensors': " in message
    assert cause in message


def test_a_file_cut_anywhere_is_called_truncated(command):
    for length in [*range(2, 12), *range(12, len(GOOD), 7)]:
        Path("cut.safetensors").write_bytes(GOOD[:length])
        assert "it is truncated" in command.refusal("run", "clone", "cut.safetensors:x", "-o", "out.npy")


def test_a_pytorch_checkpoint_is_recognised(command):
    torch.save({"x": torch.ones(1)}, "model.pt")
    assert "PyTorch checkpoint" in command.refusal("run", "clone", "model.pt:x")

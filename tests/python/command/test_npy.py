"""The .npy reader and writer, against NumPy's."""

import io
import struct
from pathlib import Path

import numpy as np
import pytest

DTYPES = ["?", "u1", "u2", "u4", "u8", "i1", "i2", "i4", "i8", "f2", "f4", "f8", "c8", "c16"]


def sample(dtype, shape=(2, 3, 4)):
    """Random bits, so NaNs and extremes too."""
    dtype = np.dtype(dtype)
    bits = np.random.default_rng(0).integers(2 if dtype.kind == "b" else 256, size=(*shape, dtype.itemsize), dtype="u1")
    return bits.view(dtype).reshape(shape)


def saved(array, version=None):
    file = io.BytesIO()
    np.lib.format.write_array(file, array, version)
    return file.getvalue()


def with_header(header, data=b""):
    return b"\x93NUMPY\1\0" + struct.pack("<H", len(header)) + header.encode() + data


def assert_reads_as(command, content, array):
    """Saving it again must give the very bytes that NumPy gives for little-endian rows."""
    Path("in.npy").write_bytes(content)
    command("run", "clone", "in.npy", "-o", "out.npy")
    written = np.load("out.npy")
    wanted = array.astype(array.dtype.newbyteorder("<"))
    assert (written.dtype, written.shape) == (wanted.dtype, wanted.shape)
    assert written.tobytes() == wanted.tobytes()


@pytest.mark.parametrize("order", ["C", "F"])
@pytest.mark.parametrize("byte_order", ["<", ">"])
@pytest.mark.parametrize("dtype", DTYPES)
def test_every_dtype_in_either_order_and_byte_order(command, dtype, byte_order, order):
    array = sample(byte_order + dtype).copy(order)
    assert_reads_as(command, saved(array), array)


@pytest.mark.parametrize("shape", [(), (0,), (3, 0, 2), (1,), (5, 1), (1,) * 32])
@pytest.mark.parametrize("version", [(1, 0), (2, 0), (3, 0)])
def test_every_version_and_odd_shapes(command, version, shape):
    array = sample(">f8", shape)
    assert_reads_as(command, saved(array, version), array)


@pytest.mark.parametrize("dtype", ["<f4", ">f4", ">c16"])
def test_large_files(command, dtype):
    array = sample(dtype, (700, 401)).T
    assert_reads_as(command, saved(array), array)
    assert Path("in.npy").read_bytes() == saved(array)


@pytest.mark.parametrize(
    "header",
    [
        "{'descr': '<i2', 'fortran_order': False, 'shape': (2L, 1L), }\n",
        "{u'descr': u'<i2', u'fortran_order': False, u'shape': (2, 1)}\n",
        '{"shape":(2,1,),"fortran_order":True,"descr":"<i2"}',
    ],
)
def test_headers_of_python_2_and_of_other_writers(command, header):
    assert_reads_as(command, with_header(header, b"\1\0\2\0"), np.array([[1], [2]], "i2"))


def test_a_bool_is_true_for_any_byte_but_zero(command):
    np.save("flags.npy", np.array([0, 1, 2, 255], "u1").view(bool))
    assert command.values("sum", "flags.npy") == 3


def test_output_is_byte_for_byte_numpys(command):
    command("run", "eye", 3, "-o", "out.npy")
    assert Path("out.npy").read_bytes() == saved(np.eye(3, dtype="f4"))


def test_a_view_is_saved_in_row_major_order(command):
    np.save("in.npy", sample("i4"))
    command("run", "slice", "in.npy", "dim=2", "start=1", "step=2", "-o", "out.npy")
    np.testing.assert_array_equal(np.load("out.npy"), sample("i4")[..., 1::2])


GOOD = saved(np.arange(3.0))


def with_shape(shape):
    return with_header(f"{{'descr': '<f8', 'fortran_order': False, 'shape': {shape}}}")


REFUSED = {
    "it is empty": b"",
    "float64 data of shape [3] needs 24 bytes, and only 23": GOOD[:-1],
    "neither .npy nor safetensors: it starts with '1.0,2.0": b"1.0,2.0,3.0\n4.0,5.0,6.0\n",
    "Git LFS pointer": b"version https://git-lfs.github.com/spec/v1\n",
    "format version is 4.0": GOOD[:6] + b"\4" + GOOD[7:],
    "header claims 4294967295 bytes": b"\x93NUMPY\2\0\xff\xff\xff\xff",
    "expected True or False at 'Fa1se": GOOD.replace(b"False", b"Fa1se"),
    "unknown key 'shapo'": GOOD.replace(b"shape", b"shapo"),
    "lacks 'shape'": with_header("{'descr': '<f8', 'fortran_order': False}"),
    "expected a size from 0 to 2^63 at '-3": with_shape((-3,)),
    "needs 8000000000000 bytes": with_shape((10**6, 10**6)),
    "more than 2^63 bytes": with_shape((2**62,)),
    "33": with_shape((1,) * 33),
    "pickled Python objects": saved(np.array([{}, None])),
    "strings, not numbers": saved(np.array(["a"])),
    "dates or durations": saved(np.array(["2020-01-01"], "M8[D]")),
    "structured array": saved(np.zeros(2, [("x", "f4"), ("y", "i2")])),
    "bfloat16 (use .safetensors)": saved(np.zeros(2, "V2")),
    "long doubles": saved(np.zeros(2, np.longdouble)),
}


@pytest.mark.parametrize("cause", REFUSED)
def test_a_bad_file_is_refused_with_its_cause(command, cause):
    Path("bad.npy").write_bytes(REFUSED[cause])
    Path("out.npy").write_bytes(GOOD)
    message = command.refusal("run", "clone", "bad.npy", "-o", "out.npy")
    assert "cannot read 'bad.npy': " in message
    assert cause in message


def test_a_file_cut_anywhere_is_called_truncated(command):
    for length in [*range(1, 12), *range(12, len(GOOD), 7)]:
        Path("cut.npy").write_bytes(GOOD[:length])
        assert "it is truncated" in command.refusal("run", "clone", "cut.npy", "-o", "out.npy")


def test_no_damaged_byte_of_a_header_crashes(command):
    random = np.random.default_rng(1)
    for position in range(GOOD.index(b"}") + 1):
        content = bytearray(GOOD)
        content[position] ^= int(random.integers(1, 256))
        Path("damaged.npy").write_bytes(content)
        done = command.attempt("run", "clone", "damaged.npy")
        assert done.returncode == 0 or (done.returncode == 1 and "cannot read 'damaged.npy': " in done.stderr)


def test_npz_and_names_are_explained(command):
    np.savez("both.npz", x=np.ones(2))
    np.save("x.npy", np.ones(2))
    assert "unzip a .npz" in command.refusal("run", "clone", "both.npz:x")
    assert "one tensor with no name" in command.refusal("run", "clone", "x.npy:x")

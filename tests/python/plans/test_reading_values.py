"""Whatever reads or writes elements during a capture is recorded, or is refused."""

import copy
import pickle
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
import torch
from programs import assign, split
from replaying import assert_same, check_replay, numbers

import opdock

READS = """
x.tolist(); x[0].item(); opdock.item(x[0]); x.numpy(); bool(x[0]); int(x[0]); float(x[0]); complex(x[0]); 1 in x
[0, 1][x.argmin()]; x[: x.argmin()]; f"{x[0]:.1f}"; np.asarray(x); np.array(x, float); np.exp(x); np.from_dlpack(x)
torch.from_dlpack(x); x.__dlpack__(copy=True); pickle.dumps(x); opdock.save(x, folder / "x.npy"); x.nonzero(); x[x > 0]
opdock.nonzero(x, as_tuple=True); x.masked_select(x > 0); x.unique(); opdock.allclose(x, x); x.to_sparse_coo()
opdock.ones(x.argmin()); opdock.ones([x.argmin(), 2]); x.to("float16")[0].item(); opdock.one_hot(x.argsort())
opdock.tensor(1.0).to(x).add_(x[0]).item(); x.repeat_interleave(x.argsort())
opdock.save({"x": x}, folder / "x.safetensors"); np.ones(4).__iadd__(x)
"""
NAMES = {"np": np, "torch": torch, "pickle": pickle, "opdock": opdock}


def leak(tensor):
    kept = []
    opdock.capture(kept.append, tensor)
    return kept[0]


@pytest.mark.parametrize("read", split(READS))
def test_reading_a_value_is_refused(read, tmp_path):
    def function(x):
        eval(read, NAMES, {"x": x, "folder": tmp_path})

    real = opdock.tensor([0.0, 1.0, 2.0, 3.0])
    with pytest.raises(ValueError, match="capture"):
        opdock.capture(function, real)
    with pytest.raises(ValueError, match="capture"):
        opdock.capture(lambda: function(real))
    with pytest.raises(ValueError, match="capture"):
        function(leak(real))
    assert not list(tmp_path.iterdir())
    function(real)


@pytest.mark.parametrize("read", [lambda m: m.item(), lambda m: m.nonzero(), lambda m: numbers(1)[m], bool])
def test_a_closed_over_tensor_is_not_read_by_a_short_cut(read):
    mask = opdock.tensor([True])
    with pytest.raises(ValueError, match="capture"):
        opdock.capture(lambda: read(mask) is None)


def test_a_tensor_made_inside_is_not_read_either():
    with pytest.raises(ValueError, match="capture"):
        opdock.capture(lambda: opdock.tensor(3.0).item())


def test_a_generators_state_cannot_be_read():
    for read in (opdock.get_rng_state, opdock.Generator().step, opdock.seed):
        with pytest.raises(ValueError, match="capture"):
            opdock.capture(read)


RECORDED = """
x[i]; x.gather(0, i); x.index_select(0, i); opdock.index(x, [i]); x.scatter_(0, i, v); x.index_copy_(0, i, v); x[i[0]]
opdock.index_put_(x, [i], v); assign(x, i, v); assign(x, i, 7); assign(x, 1, 7); assign(x, m, 7); assign(x, m, v[0])
assign(x, [0, 1], [8, 9]); assign(x, slice(2), [v[1], 5]); assign(x, True, 3); list(x); copy.copy(x); copy.deepcopy(x)
opdock.tensor(x); opdock.tensor([[x[0], 1], v, [2, x[3]]]); opdock.tensor([v, v], "float16"); opdock.from_dlpack(x) + 1
np.float32(2) * x; np.ones(4, "float32") - x; x.masked_fill(m, i[0])
assign(x, opdock.arange(4) % 2 == 0, v); v.repeat_interleave(i * 0 + 2, output_size=4); opdock.one_hot(i, 4)
"""


@pytest.mark.parametrize("text", split(RECORDED))
def test_short_cuts_are_recorded_as_ops(text):
    def make(seed):
        x = numbers(4, seed=seed)
        return [x, opdock.tensor([seed, seed + 1]), numbers(2, seed=seed + 9), x > 0]

    def function(*tensors):
        return eval(text, NAMES | {"assign": assign, "copy": copy}, dict(zip("xivm", tensors, strict=True)))

    check_replay(function, make)
    held, eager = make(0), make(1)
    plan = opdock.capture(lambda: function(*held))
    assert_same(held, make(0))
    for tensor, new in zip(held, eager, strict=True):
        tensor.copy_(new)
    assert_same((plan(), held), (function(*eager), eager))


@pytest.mark.parametrize(
    ("function", "good", "bad"),
    [
        (lambda x: opdock.normal(x, x), 1.0, -1.0),
        (opdock.bernoulli, 0.5, 2.0),
        (lambda x: opdock.multinomial(x, 1), 1.0, -1.0),
        (lambda x: opdock.binary_cross_entropy(x, x), 0.5, 2.0),
        (lambda i: i[i], 0, 2),
        (lambda i: i.repeat_interleave(i, output_size=2), 1, 2),
        (lambda i: i.to("int8").masked_fill(i > 0, i[0]), 1, 1000),
    ],
)
def test_an_op_that_checks_values_does_so_at_each_replay(function, good, bad, device):
    good, bad = (opdock.tensor([value] * 2, device=device) for value in (good, bad))
    plan = opdock.capture(function, bad)
    with pytest.raises((ValueError, IndexError)):
        plan(bad).tolist()
    assert_same(*([opdock.manual_seed(1), call(good)] for call in (plan, function)))


def test_arrays_are_read_afresh_or_refused():
    array, index = np.ones(2, np.float32), np.array([0])
    plan = opdock.capture(lambda x: (opdock.tensor(array), opdock.tensor([array]), x[index]), numbers(2))
    array[0], index[0] = 5, 1
    assert [each.tolist() for each in plan(opdock.tensor([3.0, 4.0]))] == [[5, 1], [[5, 1]], [4]]
    for copied in (np.zeros(9, np.uint8)[1:].view(np.float32), torch.ones(2, dtype=torch.complex64).conj()):
        with pytest.raises(ValueError, match="cannot be shared"):
            opdock.capture(lambda copied=copied: opdock.neg(copied))
        assert_same(opdock.capture(opdock.neg, copied)(copied), opdock.neg(copied))


def test_printing_shows_the_shape_and_dtype():
    real, texts = opdock.ones(2, 3, dtype=opdock.int8), []
    opdock.capture(lambda x: texts.extend([repr(x), str(real), f"{x.sum()}"]), real)
    assert texts == ["tensor(..., size=(2, 3), dtype=int8)"] * 2 + ["tensor(..., size=(), dtype=int64)"]
    assert repr(leak(numbers(2))) == "tensor(..., size=(2,), dtype=float32)"


ESCAPES = """
x + 1; x.sum(); real + x; real.copy_(x); x.copy_(real); x.fill_(0); opdock.neg(real, out=x); opdock.cat([real, x])
assign(x, 0, 1); assign(real, slice(None), x); x[opdock.tensor([0])]; x.data_ptr(); opdock.tensor(x); copy.copy(x)
opdock.tensor([x]); opdock.copy_async(real, x); opdock.copy_async(x, real); opdock.capture(opdock.neg, real)(x); x @ x
opdock.capture(lambda: x + 1); opdock.capture(lambda: x); opdock.capture(lambda: 0, constants=[x]); x[1:].exp()
x.uniform_(); x.to("int8"); x.add_(x)
"""


@pytest.mark.parametrize("text", split(ESCAPES))
def test_a_placeholder_that_outlives_its_capture_is_refused(text, device):
    real = numbers(4, device=device)
    with pytest.raises(ValueError, match="capture"):
        eval(text, NAMES | {"assign": assign, "copy": copy, "x": leak(real), "real": real})


def test_a_placeholder_is_refused_on_another_thread():
    with ThreadPoolExecutor(1) as pool, pytest.raises(ValueError, match="capture"):
        opdock.capture(lambda x: pool.submit(opdock.neg, x).result(), numbers(2))

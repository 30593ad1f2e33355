import inspect
import pickle
import pydoc
import random
import sys

import numpy as np
import pytest
import torch

import opdock
from opdock import _core, tensor


def test_every_built_in_op_is_a_documented_function():
    names = [name for name in _core.list_functions() if "::" not in name]
    assert {"add", "add_", "clip", "clip_", "arange", "copy_"} <= set(names)
    for name in names:
        function = getattr(opdock, name)
        assert function.__name__ == name
        assert name in opdock.__all__
        assert function.__doc__.startswith(f"{name}(")
        assert inspect.signature(function).parameters
        assert pickle.loads(pickle.dumps(function)) is function


def test_signatures_and_help_come_from_the_schema():
    assert str(inspect.signature(opdock.add)) == "(input, other, *, alpha=1, out=None)"
    assert str(inspect.signature(opdock.gelu_)) == "(input, approximate='none')"
    assert str(inspect.signature(opdock.ones(1).softmax)) == "(dim=-1, dtype=None, *, out=None)"
    page = pydoc.plain(pydoc.render_doc(opdock.softmax))
    assert "softmax(input, dim=-1, dtype=None, *, out=None)" in page
    assert _core.list_forms(opdock.softmax)[0]["doc"] in " ".join(page.split())
    assert "softmax" in pydoc.render_doc(opdock)


def test_keywords_and_defaults():
    a, b = tensor([1, 2]), tensor([10, 20])
    assert opdock.add(a, b).tolist() == [11, 22]
    assert opdock.add(a, b, alpha=2).tolist() == [21, 42]
    assert opdock.sub(other=a, input=b).tolist() == [9, 18]
    assert opdock.clamp(b, max=15, out=None).tolist() == [10, 15]
    assert opdock.add(a, b, **{"".join(["al", "pha"]): 3}).tolist() == [31, 62]


def test_direct_calls_agree_with_general_ones():
    """A NumPy array in the place of a tensor makes a call general."""
    rng = random.Random(1)
    array = np.arange(1, 5, dtype="f4").reshape(2, 2)
    values = [0, 1, -1, 2.0, True, None, (1, 0), [2, 2], (), "floor", "int8", "cpu", opdock.int8, tensor(array)]

    def outcome(function, first, args, keywords):
        opdock.manual_seed(0)
        try:
            return repr(function(first, *args, **keywords))
        except (TypeError, ValueError, IndexError, RuntimeError) as error:
            return repr(error)

    functions = [
        function
        for name, function in _core.built_in_functions.items()
        if not name.endswith("_") and "empty" not in name and not _core.list_forms(function)[0]["results"][0]["written"]
    ]
    for function in functions:
        names = sorted({arg["name"] for form in _core.list_forms(function) for arg in form["args"][1:]})
        for _ in range(200 if names else 2):
            args = rng.choices(values, k=rng.randint(0, 2))
            keywords = {sys.intern(name): rng.choice(values) for name in names if rng.random() < 0.2}
            direct, general = (outcome(function, first, args, keywords) for first in (tensor(array), array))
            assert direct == general, (function, args, keywords)


def test_overloads_are_chosen_by_their_arguments():
    assert opdock.arange(3).tolist() == [0, 1, 2]
    assert opdock.arange(1, 3).tolist() == [1, 2]
    assert opdock.div(tensor([7]), 2).tolist() == [3.5]
    assert opdock.div(tensor([7]), 2, rounding_mode="floor").tolist() == [3]
    assert [part.shape for part in opdock.ones(4).split(3)] == [(3,), (1,)]
    assert [part.shape for part in opdock.ones(4).split([1, 3])] == [(1,), (3,)]
    assert opdock.ones(1).to("meta").device == "meta"
    assert opdock.ones(1).to("int8").dtype is opdock.int8
    assert opdock.ones(1).to(tensor(True)).dtype is opdock.bool


@pytest.mark.parametrize(
    "size",
    [(2, 3), ((2, 3),), ([2, 3],), (range(2, 4),), (torch.Size([2, 3]),), (np.int32(2), tensor(3))],
    ids=repr,
)
def test_sizes_come_in_many_forms(size):
    assert opdock.zeros(*size).shape == (2, 3)
    assert opdock.zeros(6).reshape(*size).shape == (2, 3)


@pytest.mark.parametrize("dtype", [opdock.float64, "float64", float, np.float64, np.dtype("f8"), torch.float64])
def test_dtypes_come_in_many_forms(dtype):
    assert opdock.ones(1, dtype=dtype).dtype is opdock.float64
    assert tensor(1, dtype=dtype).dtype is opdock.float64


@pytest.mark.parametrize("device", ["meta", opdock.device("meta"), torch.device("meta")])
def test_devices_come_in_many_forms(device):
    assert opdock.ones(1, device=device).device == opdock.device("meta")
    assert tensor(1, device=device).device.type == "meta"


def test_numbers_keep_their_kind_and_every_bit():
    assert opdock.full(1, 2**63 - 1).item() == 2**63 - 1
    assert opdock.full(1, 2**64 - 1, dtype=opdock.uint64).item() == 2**64 - 1
    assert opdock.full(1, True).item() is True
    assert opdock.full(1, 1 + 2j).item() == 1 + 2j
    assert (opdock.ones(1, dtype=opdock.float16) * np.float64(2)).dtype is opdock.float16


def test_scalars_and_tensors_of_no_dimensions_stand_for_each_other():
    assert opdock.sqrt(np.float32(4)).item() == 2
    assert opdock.full(2, tensor(3.5)).tolist() == [3.5, 3.5]
    assert opdock.ones(2, 3).sum(dim=tensor(1)).tolist() == [3, 3]


def test_out_and_in_place_forms_return_the_object_written():
    a, out = tensor([1.0, 4.0]), opdock.empty(2)
    assert opdock.sqrt(a, out=out) is out
    assert out.tolist() == [1, 2]
    assert a.mul_(2) is a
    assert opdock.add_(other=1, input=a) is a
    assert a.tolist() == [3, 9]
    assert out.copy_(a) is out
    assert out.contiguous() is out


def test_results_that_are_no_tensors():
    assert opdock.allclose(tensor(1.0), 1.0) is True
    assert type(tensor([2]).item()) is int
    assert type(opdock.ones(2).unbind()) is tuple


@pytest.mark.parametrize(
    ("call", "error", "message"),
    [
        (lambda x: opdock.exp(), TypeError, "exp: 'input' is missing"),
        (lambda x: opdock.exp(x, x), TypeError, "takes 1 positional argument, got 2"),
        (lambda x: opdock.exp(*[x] * 100), TypeError, "too many arguments"),
        (lambda x: opdock.exp(x, input=x), TypeError, "'input' is given twice"),
        (lambda x: opdock.sum(x, axes=0), TypeError, "no argument 'axes'"),
        (lambda x: opdock.add(x, x, 2), TypeError, "takes 2 positional arguments"),
        (lambda x: opdock.add(x, {}), TypeError, "add: 'other' cannot be of type dict"),
        (lambda x: opdock.add(x, None), TypeError, "'other' must be a tensor or a number"),
        (lambda x: opdock.exp([[1.0]]), TypeError, r"opdock\.tensor\(\)"),
        (lambda x: opdock.gelu(x, 1), TypeError, "'approximate' must be one of"),
        (lambda x: opdock.exp(x, out=1), TypeError, "'out' must be a tensor, got int"),
        (lambda x: opdock.exp_(x, out=x), TypeError, "takes no 'out'"),
        (lambda x: opdock.add_(1, x), TypeError, "must be a tensor to write"),
        (lambda x: opdock.arange("3"), TypeError, "no form takes these arguments"),
        (lambda x: opdock.ones(1, dtype=np.str_), TypeError, "there is no dtype"),
        (lambda x: x + opdock.ones(4), ValueError, "do not broadcast"),
        (lambda x: x + 2**64, ValueError, "64 bits"),
        (lambda x: opdock.gelu(x, "fast"), ValueError, "'approximate' must be one of"),
        (lambda x: opdock.gelu(x, "none\0"), ValueError, "null character"),
        (lambda x: opdock.ones([1] * 100), ValueError, "32 dimensions"),
        (lambda x: x.sum(5), IndexError, "'dim'"),
        (lambda x: opdock.empty(2**55), MemoryError, "bytes"),
        (lambda x: opdock.load_plugin(__file__), RuntimeError, "test_calls.py"),
    ],
)
def test_errors_have_their_type_and_name_their_cause(call, error, message):
    with pytest.raises(error, match=message) as caught:
        call(opdock.ones(2, 3))
    assert caught.type is error


def test_an_error_in_a_users_own_code_passes_through():
    class Broken:
        def __index__(self):
            raise KeyError("mine")

    with pytest.raises(KeyError, match="mine"):
        opdock.ones([Broken()])


def test_short_cuts_answer_as_the_ops_do():
    x, z = opdock.tensor([2.5]), opdock.tensor([1 + 2j])
    assert opdock.item(x) == opdock.item(input=x) == opdock.item(x.to(opdock.float16)) == 2.5
    assert opdock.real(x) is x.to("cpu") is x.to(device="cpu") is x.to(x.device) is x
    assert opdock.real(z).tolist() == [1]
    assert x.to("cpu", copy=True) is not x
    assert x.to("cpu", opdock.int8).dtype == opdock.int8
    assert x.to(opdock.device("meta")).device == x.to(device="meta").device == "meta"
    for wrong in (lambda: opdock.item(x, 1), lambda: opdock.real(x, dim=0), lambda: x.to(dtype="cpu"), opdock.item):
        with pytest.raises(TypeError):
            wrong()
    with pytest.raises(ValueError, match="one element"):
        opdock.item(opdock.ones(2))

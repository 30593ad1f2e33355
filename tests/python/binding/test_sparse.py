"""Sparse tensors as a kind of tensor: their parts, what refuses them, and the functions on stored values."""

import copy
import inspect
import pickle

import numpy as np
import pytest

import opdock

KEEP_ZERO = ["abs", "neg", "square", "sqrt", "sin", "tan", "asin", "atan", "sinh", "tanh", "asinh", "atanh"]
KEEP_ZERO += ["expm1", "log1p", "floor", "ceil", "round", "relu", "relu6", "softsign", "isnan", "isinf"]
VALUES_ONLY = ["cos", "cosh", "exp", "sigmoid", "acos", "acosh", "log", "inv", "isfinite"]
DENSE = [[0.0, 0.5, 0.0], [0.0, 0.0, 0.0], [-0.25, 0.0, 0.75]]


@pytest.fixture(params=["csr", "coo"])
def kind(request):
    return request.param


@pytest.fixture
def matrix(kind):
    values = [0.5, -0.25, 0.75]
    if kind == "csr":
        return opdock.sparse_csr_tensor([0, 1, 1, 3], [1, 0, 2], values, (3, 3))
    return opdock.sparse_coo_tensor([[0, 2, 2], [1, 0, 2]], values, (3, 3))


def index_parts(tensor):
    return [tensor.crow_indices(), tensor.col_indices()] if tensor.layout == opdock.sparse_csr else [tensor.indices()]


def addresses(tensor):
    return [part.data_ptr() for part in index_parts(tensor)]


def test_attributes(matrix, kind):
    assert (matrix.layout, matrix.is_sparse, matrix.nnz) == (f"sparse_{kind}", True, 3)
    assert (matrix.shape, matrix.numel(), matrix.dtype, len(matrix)) == ((3, 3), 9, opdock.float32, 3)
    assert matrix.to_dense().tolist() == DENSE
    assert matrix.T.to_dense().tolist() == np.transpose(DENSE).tolist()
    dense = opdock.ones(2)
    assert (dense.layout, dense.is_sparse, hasattr(dense, "nnz")) == (opdock.strided, False, False)
    with pytest.raises(TypeError, match="not sparse"):
        dense.values()
    with pytest.raises(TypeError, match="not COO" if kind == "csr" else "not CSR"):
        matrix.indices() if kind == "csr" else matrix.crow_indices()


def test_printing():
    assert repr(opdock.sparse_csr_tensor([0, 1, 2], [1, 0], [1.5, 2], (2, 3), dtype="float64")).splitlines() == [
        "tensor(crow_indices=[0, 1, 2],",
        "       col_indices=[1, 0],",
        "       values=[1.5000, 2.0000], size=(2, 3), dtype=float64, nnz=2,",
        "       layout=sparse_csr)",
    ]
    assert repr(opdock.sparse_coo_tensor([[0, 1], [2, 0]], [3, 4], (2, 3))).splitlines() == [
        "tensor(indices=[[0, 1],",
        "                [2, 0]],",
        "       values=[3, 4], size=(2, 3), nnz=2, layout=sparse_coo)",
    ]
    assert "values=[], size=(5,), nnz=0" in repr(opdock.sparse_coo_tensor([[]], [], (5,)))


@pytest.mark.parametrize("name", KEEP_ZERO)
def test_a_function_that_keeps_zero_agrees_with_its_dense_form(name, matrix, kind):
    function = getattr(opdock, name)
    expected = function(matrix.to_dense()).numpy()
    for result in (function(matrix), getattr(matrix, name)(), getattr(opdock, f"{kind}_{name}")(matrix)):
        np.testing.assert_array_equal(result.to_dense().numpy(), expected, strict=True)
        assert addresses(result) == addresses(matrix)


def test_each_op_that_claims_to_keep_zero_does_in_every_dtype():
    forms = [form for op in opdock._core.built_in_functions.values() for form in opdock._core.list_forms(op)]
    by_name = {form["name"]: form for form in forms}
    claimed = [name for name, form in by_name.items() if form["elementwise"] and f"{name}.sparse" in by_name]
    assert sorted(claimed) == sorted(KEEP_ZERO)
    for name in claimed:
        for dtype in by_name[name]["dtypes"]:
            assert getattr(opdock, name)(opdock.zeros([1], dtype=dtype)).item() == 0, (name, dtype)


@pytest.mark.parametrize("name", VALUES_ONLY)
def test_any_other_function_refuses_and_offers_its_form_on_values(name, matrix, kind):
    plain = "reciprocal" if name == "inv" else name
    with pytest.raises(TypeError, match=rf"^{plain}: 'input' cannot be a sparse_{kind} .* {kind}_{plain} .* to_dense"):
        getattr(opdock, plain)(matrix)
    result = getattr(opdock, f"{kind}_{name}")(matrix)
    np.testing.assert_array_equal(result.values().numpy(), getattr(opdock, plain)(matrix.values()).numpy())
    assert addresses(result) == addresses(matrix)


def test_a_form_on_values_refuses_other_layouts(matrix, kind):
    other = "coo" if kind == "csr" else "csr"
    with pytest.raises(TypeError, match=f"{other}_sin: 'input' must be a sparse_{other} tensor, got a sparse_{kind}"):
        getattr(opdock, f"{other}_sin")(matrix)
    with pytest.raises(TypeError, match="got a dense one"):
        opdock.csr_sin(matrix.to_dense())


def test_further_arguments_reach_the_dense_op(matrix):
    assert opdock.round(matrix, decimals=1).values().tolist() == pytest.approx([0.5, -0.2, 0.8])
    assert list(inspect.signature(opdock.round).parameters) == ["input", "decimals", "out"]


def test_an_outside_op_gets_its_forms_by_one_line(kind, run_python, spice_path):
    program = f"""
        import sys, opdock
        opdock.load_plugin(sys.argv[1])
        matrix = opdock.tensor({DENSE}).to_sparse_{kind}()
        print(opdock.ops.spice.{kind}_season(matrix, pinch=1).values().tolist())
        try:
            opdock.ops.spice.season(matrix)
        except TypeError as error:
            print(error)
    """
    values, refusal = run_python(program, spice_path).splitlines()
    assert values == "[1.5, 0.75, 1.75]"
    assert f"use spice::{kind}_season" in refusal


def test_operators_and_in_place_forms(matrix):
    dense, ones = np.float32(DENSE), opdock.ones(3, 3)
    for result, expected in [
        (-matrix, -dense),
        (abs(matrix), abs(dense)),
        (2 * matrix, 2 * dense),
        (matrix + matrix, 2 * dense),
        (ones + matrix, 1 + dense),
        (matrix @ ones, dense @ ones.numpy()),
    ]:
        np.testing.assert_array_equal(result.to_dense().numpy(), expected)
    same = matrix
    matrix *= 2
    matrix *= np.full(3, 2, np.float32)
    assert matrix is same
    assert matrix.neg_().values().tolist() == [-2, 1, -3]
    ones += matrix
    assert ones.tolist() == (1 - 4 * dense).tolist()
    with pytest.raises(TypeError, match="whose indices it shares"):
        opdock.neg(matrix, out=matrix.clone())
    with pytest.raises(TypeError, match="whose indices it shares"):
        opdock.neg(matrix, out=ones)


def test_copies(matrix):
    assert matrix.to("cpu") is matrix.to(opdock.float32) is matrix
    wide = matrix.to(opdock.float64)
    assert (wide.dtype, addresses(wide)) == (opdock.float64, addresses(matrix))
    copies = [
        matrix.clone(),
        copy.copy(matrix),
        copy.deepcopy(matrix),
        opdock.tensor(matrix),
        matrix.to("cpu", copy=True),
    ]
    copies.append(pickle.loads(pickle.dumps(matrix)))
    matrix.values().fill_(9)
    assert matrix.to_dense()[0, 1] == 9
    assert [(each.layout, each.to_dense().tolist()) for each in copies] == [(matrix.layout, DENSE)] * len(copies)


def test_meta(matrix):
    described = opdock.isnan(matrix.to("meta"))
    assert (described.device.type, described.dtype, described.nnz) == ("meta", opdock.bool, 3)
    assert (matrix.to("meta") @ opdock.empty(3, 5, device="meta")).shape == (3, 5)
    assert "values=..." in repr(described)


def test_a_slow_device_with_no_sparse_kernel_serves_it_on_two_streams(kind, run_python, examples_folder, monkeypatch):
    monkeypatch.setenv("NPU_DELAY_US", "200")
    program = f"""
        import sys, warnings, opdock
        warnings.filterwarnings("ignore", ".*CPU")
        opdock.discover_plugins(sys.argv[1])
        there = opdock.tensor({DENSE}).to_sparse_{kind}().to("npu")
        assert there.device == there.values().device == "npu:0"
        with opdock.Stream("npu"):
            doubled = there * 2
        assert (doubled @ opdock.ones(3, device="npu")).tolist() == [1, 0, 1]
        assert (opdock.ones(3, 3, device="npu") + there)[2].tolist() == [0.75, 1, 1.75]
        print(opdock.abs(there.to("npu:1")).to("cpu").values().tolist())
    """
    assert run_python(program, examples_folder) == "[0.5, 0.25, 0.75]"


def huge(kind):
    return getattr(opdock.sparse_coo_tensor([[0], [10**7 - 1]], [2.0], (3, 10**13)), f"to_sparse_{kind}")()


REFUSED = {
    "general op": lambda x: opdock.cumsum(x, 0),
    "second operand": lambda x: opdock.maximum(opdock.ones(1), x),
    "view": lambda x: x.reshape(-1),
    "list": lambda x: opdock.cat([x, x]),
    "source": lambda x: opdock.zeros(1).copy_(x),
    "target": lambda x: x.fill_(0),
    "out": lambda x: opdock.exp(opdock.ones(1), out=x),
    "reading": lambda x: x[0],
    "writing": lambda x: x.__setitem__(0, 1),
    "as a key": lambda x: opdock.ones(3)[x.to(opdock.int64)],
    "as values": lambda x: opdock.ones(3).__setitem__(slice(None), x),
    "iteration": list,
    "tolist": lambda x: x.tolist(),
    "nested": lambda x: opdock.tensor([x]),
    "numpy": lambda x: x.numpy(),
    "asarray": np.asarray,
    "DLPack": lambda x: x.__dlpack__(max_version=(1, 0)),
    "old DLPack": lambda x: x.__dlpack__(),
    "stride": lambda x: x.stride(),
    "address": lambda x: x.data_ptr(),
    "file": lambda x: opdock.save(x, "never-written.npy"),
    "transfer": lambda x: opdock.copy_async(opdock.ones(1), x),
}


@pytest.mark.parametrize("use", REFUSED)
def test_what_needs_every_element_refuses_and_offers_to_dense(use, kind, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    with pytest.raises(TypeError, match="to_dense"):
        REFUSED[use](huge(kind))
    assert not list(tmp_path.iterdir())


def test_short_cuts_for_small_vectors_refuse_too():
    one = opdock.sparse_coo_tensor([[0]], [0], (1,))
    index = opdock.tensor([0])
    for use in (one.item, lambda: bool(one), lambda: one.gather(0, index), lambda: index.index_select(0, one)):
        with pytest.raises(TypeError, match="to_dense"):
            use()


WRITES = [
    lambda x: x.fill_(99),
    lambda x: x.add_(99),
    lambda x: x.copy_(x + 99),
    lambda x: x.__setitem__(0, 99),
    lambda x: x.__setitem__(opdock.tensor([0]), 99),
    lambda x: x[1:].fill_(99),
    lambda x: x.numpy().fill(99),
]


@pytest.mark.parametrize("write", WRITES)
def test_indices_cannot_be_changed_while_a_sparse_tensor_has_them(write):
    starts, columns = opdock.tensor([0, 1, 2]), opdock.tensor([1, 0])
    matrix = opdock.sparse_csr_tensor(starts, columns, opdock.ones(2), (2, 2))
    assert addresses(matrix) == [starts.data_ptr(), columns.data_ptr()]
    for part in (starts, columns, *index_parts(matrix)):
        with pytest.raises(ValueError, match="read-only"):
            write(part)
    assert matrix.to_dense().tolist() == [[0, 1], [1, 0]]
    del matrix, part
    write(columns)
    assert max(columns.tolist()) >= 99


def test_parts_outlive_their_tensor(matrix):
    values, indices = (matrix * 2).values(), index_parts(matrix.clone())[-1]
    assert (values.tolist(), indices.flatten().tolist()[-3:]) == ([1, -0.5, 1.5], [1, 0, 2])


def test_explain_takes_a_layout(kind):
    assert opdock.explain("to_dense", layout=kind)[0][:2] == ("to_dense.sparse", "kernel")
    with pytest.raises(TypeError, match=f"cos takes no sparse_{kind} tensor"):
        opdock.explain(opdock.cos, layout=kind)

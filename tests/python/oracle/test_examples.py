"""The worked examples: those in each op's definition, and those from the MindSpore and Paddle manuals."""

import json
from pathlib import Path

import numpy as np
import pytest

import opdock
from opcases import Op, op_names

TOLERANCE = {"rtol": 1e-6, "atol": 1e-6}
DEFINED = [
    pytest.param(op.name, example, id=f"{op.name}-{number}")
    for op in map(Op, op_names(with_collectives=True))
    if "::" not in op.name
    for number, example in enumerate(op.checking.get("examples", []))
]
PUBLISHED = [
    pytest.param(example, id=f"{example['op']}-{number}")
    for number, example in enumerate(json.loads(Path(__file__).with_name("examples.json").read_text())["examples"])
    if hasattr(opdock, example["op"])
]


def numbers(value):
    """JSON spells NaN and the infinities as strings."""
    if isinstance(value, list):
        return [numbers(item) for item in value]
    return float(value) if value in ("nan", "inf", "-inf") else value


def assert_holds(result, expected):
    if isinstance(result, list | tuple):
        for part, expected_part in zip(result, expected, strict=True):
            assert_holds(part, expected_part)
        return
    if isinstance(result, opdock.Tensor) and result.is_sparse:
        result = result.to_dense()
    actual = np.array(result.tolist() if isinstance(result, opdock.Tensor) else result)
    np.testing.assert_allclose(actual, np.array(expected), **TOLERANCE, strict=True)


@pytest.mark.parametrize(("op_name", "example"), DEFINED)
def test_example_in_definition(op_name, example):
    op = Op(op_name)
    arguments = {name: numbers(value) for name, value in example.items() if name != "result"}
    for name, value in arguments.items():
        kind = op.parameters[name].type
        if kind == "Tensor[]":
            arguments[name] = [opdock.tensor(item) for item in value]
        elif (kind == "Tensor" and value is not None) or (kind in ("Operand", "Condition") and isinstance(value, list)):
            arguments[name] = opdock.tensor(value)
        if op.parameters[name].sparse:
            is_coo = f"Coo {name}" in op.signature or arguments[name].ndim != 2
            arguments[name] = arguments[name].to_sparse_coo() if is_coo else arguments[name].to_sparse_csr()
    assert_holds(getattr(opdock, op.function)(**arguments), numbers(example["result"]))


def published_argument(value):
    if isinstance(value, list):
        return [published_argument(item) for item in value]
    if not isinstance(value, dict):
        return value
    if "dtype_arg" in value:
        return getattr(opdock, value["dtype_arg"])
    if "layout" in value:
        values = published_argument(value["values"])
        if value["layout"] == "csr":
            return opdock.sparse_csr_tensor(value["indptr"], value["indices"], values, value["shape"])
        return opdock.sparse_coo_tensor(value["indices"], values, value["shape"])
    if "data" not in value:
        return opdock.ones(value["shape"], dtype=value["dtype"])
    return opdock.tensor(numbers(value["data"]), dtype=value["dtype"]).reshape(value["shape"])


def assert_published(result, expected):
    if isinstance(expected, list):
        for part, expected_part in zip(result, expected, strict=True):
            assert_published(part, expected_part)
    elif isinstance(expected, dict):
        assert list(result.shape) == expected["shape"]
        if "data" in expected:
            assert result.dtype == getattr(opdock, expected["dtype"])
            assert_holds(result.flatten(), numbers(expected["data"]))
    else:
        assert_holds(result, expected)


@pytest.mark.parametrize("example", PUBLISHED)
def test_published_example(example):
    keywords = {name: published_argument(value) for name, value in example["kwargs"].items()}
    result = getattr(opdock, example["op"])(*published_argument(example["args"]), **keywords)
    assert_published(result.values() if getattr(result, "is_sparse", False) else result, example["expect"])

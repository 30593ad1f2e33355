"""The suite itself: it catches planted faults, and its exceptions are those in the docs."""

import re
from pathlib import Path

import pytest
import torch

import opdock
from opcases import Op

from . import differences, unspecified
from .test_ops import check_op

EXP = opdock.exp


def a_few_ulp_out(input):
    return EXP(input) * (1 + 2**-19)


def losing_nan(input):
    return opdock.nan_to_num(EXP(input))


def changing_its_input(input):
    result = EXP(input)
    input.fill_(1)
    return result


def ignoring_strides(input):
    return EXP(opdock.from_dlpack(torch.from_dlpack(input).as_strided([input.numel()], [1])).reshape(input.shape))


def in_another_dtype(input):
    return EXP(input).to(opdock.float64)


def skipping_the_last_element(input, out):
    EXP(input.flatten()[:-1], out=out.flatten()[:-1])
    return out


def accepting_anything(input):
    return opdock.zeros([1])


@pytest.mark.parametrize(
    ("fault", "cases", "message"),
    [
        (a_few_ulp_out, "sample/0/float32", "elements are wrong"),
        (losing_nan, "values/special/0/float32", "expected -?nan"),
        (changing_its_input, "sample/0/float32", "changed an input"),
        (ignoring_strides, "layout/stepped/all/[012]", "elements are wrong"),
        (in_another_dtype, "sample/0/float32", "its dtype is float64"),
        (skipping_the_last_element, "out/fresh/float32", "1 of .* elements are wrong"),
        (accepting_anything, "mistyped/input", "must raise TypeError"),
    ],
)
def test_planted_fault_is_caught(monkeypatch, fault, cases, message):
    assert not check_op(Op("exp"), cases)
    monkeypatch.setattr(opdock, "exp", fault)
    assert re.search(message, check_op(Op("exp"), cases)[0])


def test_op_with_no_oracle_fails():
    op = Op("eps")
    del op.checking["oracle"]
    with pytest.raises(LookupError, match="needs an `oracle`"):
        check_op(op)


def test_every_rule_is_in_the_table_of_differences():
    table = (Path(__file__).parents[3] / "docs/pytorch-differences.md").read_text()
    listed = {name for cell in re.findall(r"\| ([`\w, ]+) \|$", table, re.M) for name in re.findall(r"`(\w+)`", cell)}
    assert listed == {rule.__name__ for rule in (*differences.RULES, *unspecified.RULES)}

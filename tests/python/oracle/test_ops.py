"""Every op against PyTorch, on the cases that its definition gives. See docs/checking.md."""

import fnmatch
import os

import pytest
import torch

import opdock
from opcases import Array, Case, Op, op_names, pytorch

from .call import map_tensors
from .sparse import to_opdock
from .trial import MismatchError, has_in_place_form, run_trial

SEED = int(os.environ.get("OPDOCK_SEED", "0"))
CASES = os.environ.get("OPDOCK_CASES", "*")
FAILURES_SHOWN = 5
BUILT_IN = [name for name in op_names() if "::" not in name]


# PyTorch warns of dropped imaginary parts, among other things.
pytestmark = pytest.mark.filterwarnings("ignore::UserWarning")


@pytest.fixture(autouse=True)
def _pytorch_on_one_thread():
    """With more, its writes through repeated indices race."""
    threads = torch.get_num_threads()
    torch.set_num_threads(1)
    yield
    torch.set_num_threads(threads)


def check_op(op, cases="*"):
    """Returns the failures, each with the command that repeats it."""
    pytorch.spell(op, op.parameters)
    recipes = [each for each in op.subject.recipes(SEED) if each.name == cases or fnmatch.fnmatch(each.name, cases)]
    failures = []
    compared = set()
    for recipe in recipes:
        case = Case(op.subject, recipe)
        try:
            if run_trial(op, case):
                compared.add(recipe.sample)
            if has_in_place_form(op, case):
                run_trial(op, Case(op.subject, recipe), in_place=True)
        except MismatchError as error:
            again = f"OPDOCK_SEED={SEED} OPDOCK_CASES='{recipe.name}' pytest '{__file__}::test_op[{op.name}]'"
            failures.append(f"{case}\n  {error}\n  {again}")
    assert recipes, f"no case matches {cases}"
    if cases == "*" and not failures:
        assert compared >= set(op.subject.valid_samples), "both sides refuse every case of a sample"
    return failures


@pytest.mark.parametrize("name", BUILT_IN)
def test_op(name):
    if failures := check_op(Op(name), CASES):
        pytest.fail("\n".join([f"{len(failures)} cases fail", *failures[:FAILURES_SHOWN]]), pytrace=False)


@pytest.mark.parametrize("name", BUILT_IN)
def test_op_refuses_a_malformed_call(name):
    op = Op(name)
    arguments = Case(op.subject, op.subject.recipes(SEED)[0]).arguments
    arguments = {name: map_tensors(value, to_opdock, Array) for name, value in arguments.items()}
    function = getattr(opdock, op.function)
    with pytest.raises(TypeError, match="no_such_argument"):
        function(**arguments, no_such_argument=1)
    with pytest.raises(TypeError, match=op.function):
        function()
    for name in arguments:
        with pytest.raises(TypeError, match=op.function):
            function(**arguments | {name: object()})


def has_sparse_form(name):
    forms = opdock._core.list_forms(getattr(opdock, name.partition(".")[0]))
    return any(each["sparse"] for form in forms for each in form["args"])


@pytest.mark.parametrize("name", [name for name in BUILT_IN if not has_sparse_form(name)])
def test_op_with_no_sparse_form_refuses_a_sparse_tensor(name):
    op = Op(name)
    function = getattr(opdock, op.function)
    originals = Case(op.subject, op.subject.recipes(SEED)[0]).arguments
    arguments = {key: map_tensors(value, to_opdock, Array) for key, value in originals.items()}
    sparse = opdock.sparse_coo_tensor([[0]], [1], (1,))
    for key, value in arguments.items():
        replaced = map_tensors(value, lambda _: sparse, opdock.Tensor)
        if repr(replaced) != repr(value):
            with pytest.raises(TypeError, match=f"(?s){op.function}.*to_dense"):
                function(**arguments | {key: replaced})

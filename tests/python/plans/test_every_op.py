"""The checking samples of every op, replayed against eager calls. OPDOCK_ALL_CASES=1 takes all and not a selection."""

import functools
import os
import random

import pytest
from case_tensors import on_device
from replaying import assert_same

import opdock
from opcases import Case, Op, op_names

SEED = int(os.environ.get("OPDOCK_SEED", "0"))
TAKES_ALL = os.environ.get("OPDOCK_ALL_CASES") == "1"
REFUSALS = (TypeError, ValueError, IndexError, RuntimeError, MemoryError)
BUILT_IN = [name for name in op_names() if "::" not in name]

RETURNING_NUMBERS = {"item", "allclose"}
SHAPED_BY_VALUES = {
    *(
        "nonzero",
        "where.alone",
        "masked_select",
        "index",
        "unique",
        "one_hot",
        "repeat_interleave.tensor",
        "repeat_interleave.indices",
    ),
    *("sparse_coo_tensor", "sparse_csr_tensor", "to_sparse_coo", "to_sparse_csr", "add.csr", "add.coo", "sum.sparse"),
}


@functools.cache
def load_op(name):
    op = Op(name)
    return op, op.subject.recipes(SEED)


def select_recipes(recipes, device):
    """One of each sample, and a few more."""
    if TAKES_ALL:
        return recipes
    shuffled = [each for each in recipes if not each.name.startswith("large/")]
    random.Random(SEED).shuffle(shuffled)
    if device != "cpu":
        return shuffled[:2]
    return [*{each.sample: each for each in shuffled}.values(), *shuffled[:6]]


def arguments_of(op, case, device):
    arguments = {name: on_device(value, device) for name, value in case.arguments.items()}
    if outs := on_device(case.outs, device):
        arguments["out"] = outs[0] if len(outs) == 1 else tuple(outs)
    if "device" in op.parameters and device != "cpu":
        arguments["device"] = device
    return arguments


def outcome_of(function, *arguments, device):
    opdock.manual_seed(1)
    try:
        result = function(*arguments)
        opdock.synchronize(device)
    except REFUSALS as error:
        return error
    return result


def check_case(op, recipe, device, closes_over):
    function = getattr(opdock, op.function)
    cases = [Case(op.subject, recipe) for _ in range(2)]
    ours, theirs = (arguments_of(op, case, device) for case in cases)
    expected = outcome_of(lambda: function(**theirs), device=device)
    state = opdock.get_rng_state()

    def capture_and_replay():
        if closes_over:
            return opdock.capture(lambda: function(**ours), fuse=False)()
        return opdock.capture(lambda given: function(**given), ours, fuse=False)(ours)

    actual = outcome_of(capture_and_replay, device=device)
    is_uncapturable = isinstance(actual, ValueError) and "during a capture" in str(actual)
    if isinstance(expected, Exception) and "read-only" in str(expected):
        # Only a replay sees that of an input, so another fault may come first, and `empty` writes nothing.
        assert isinstance(actual, Exception) or op.function.startswith("empty")
    elif isinstance(expected, Exception):
        assert type(actual) is type(expected) or is_uncapturable, (actual, expected)
    elif is_uncapturable:
        assert op.name in RETURNING_NUMBERS | SHAPED_BY_VALUES, "it cannot be captured"
    elif isinstance(actual, Exception):
        raise actual
    elif op.function.startswith("empty"):
        assert (actual.shape, actual.dtype, actual.stride()) == (expected.shape, expected.dtype, expected.stride())
    else:
        assert_same((actual, ours, opdock.get_rng_state()), (expected, theirs, state))
    assert cases[0].find_stray_write() is None


@pytest.mark.filterwarnings("ignore::UserWarning")
def test_every_op_replays_as_it_runs(device):
    failures = {}
    for name in BUILT_IN:
        op, recipes = load_op(name)
        for index, recipe in enumerate(select_recipes(recipes, device)):
            try:
                check_case(op, recipe, device, closes_over=index % 3 == 1)
            except (AssertionError, *REFUSALS) as error:
                failures.setdefault(name, f"{Case(op.subject, recipe)} [{index % 3}]: {error!r:.300}")
    assert not failures, "\n".join(failures.values())

"""What Python's plans take and return."""

import collections
import enum

import numpy as np
import pytest
import torch
from replaying import assert_same, check_replay, numbers

import opdock

Pair = collections.namedtuple("Pair", "first second")
Mode = enum.Enum("Mode", "FAST SLOW")


@pytest.mark.parametrize(
    "function",
    [
        lambda x: None,
        lambda x: (),
        lambda x: (x + 1,),
        lambda x: [x * 2, None, (x.shape, "text", x.dtype, 1.5)],
        lambda x: {"z": x + 1, 3: [Pair(x * 2, {})], "a": collections.OrderedDict(b=x - 1)},
        lambda x: x.sort(),
        lambda x: x.split(2),
    ],
)
def test_results_keep_their_structure(function):
    check_replay(function, lambda seed: [numbers(4, seed=seed)])


def test_each_replay_makes_new_containers():
    plan = opdock.capture(lambda: {"a": [1]})
    plan()["a"].append(2)
    assert plan() == {"a": [1]}


def test_inputs_may_nest():
    def make(seed):
        a, b, c = (numbers(3, seed=(seed, index)) for index in range(3))
        return {"pair": Pair(a, [b, None]), "scale": 2.5}, (c,)

    check_replay(lambda d, t: d["pair"].first * d["scale"] + d["pair"].second[0] - t[0].mul_(2), make)


@pytest.mark.parametrize(
    ("captured", "given"),
    [
        (2, 3),
        (2, 2.0),
        (1, True),
        (0.0, -0.0),
        ("a", "b"),
        (None, 0),
        (Mode.FAST, Mode.SLOW),
        (1j, 2j),
        (np.float32(1), np.float32(2)),
        (opdock.int8, opdock.bool),
        (opdock.Generator(), opdock.Generator()),
        (2, numbers(1)),
    ],
)
def test_a_value_that_is_no_tensor_must_stay_the_same(captured, given):
    plan = opdock.capture(lambda options: options["it"], {"it": captured})
    assert plan({"it": captured}) is captured
    with pytest.raises(ValueError, match=r"inputs\[0\]\['it'\] was .* at the capture"):
        plan({"it": given})


def test_an_equal_value_will_do():
    plan = opdock.capture(lambda *values: None, float("nan"), 10**30, np.float32(2), opdock.device("meta"))
    assert plan(float("nan"), int("1" + "0" * 30), np.float32(2), opdock.device("meta")) is None


def test_another_structure_is_refused():
    x = numbers(2)
    plan = opdock.capture(lambda a, d: None, [x, x], {"a": x, "b": x})
    for inputs, cause in [
        (([x, x],), "inputs was 2 long at the capture, and is now 1 long"),
        (([x], {}), r"inputs\[0\] was 2 long"),
        (((x, x), {}), "was of type list at the capture, and is now of type tuple"),
        (([x, 1], {}), r"inputs\[0\]\[1\] was a tensor"),
        (([x, x], {"b": x, "a": x}), r"keyed by \['b', 'a'\]"),
    ]:
        with pytest.raises(TypeError, match=cause):
            plan(*inputs)
    with pytest.raises(TypeError, match="by position"):
        plan([x, x], d={})


def test_objects_that_could_change_unseen_are_refused():
    with pytest.raises(TypeError, match=r"inputs\[1\] is of type set"):
        opdock.capture(lambda x, s: x, numbers(1), {1})
    with pytest.raises(TypeError, match=r"result\[0\] is of type object"):
        opdock.capture(lambda: [object()])
    with pytest.raises(TypeError, match="callable"):
        opdock.capture(numbers(1))
    with pytest.raises(TypeError):
        opdock.Plan.__new__(opdock.Plan)()
    endless = []
    endless.append(endless)
    with pytest.raises(ValueError, match="nest"):
        opdock.capture(print, endless)


@pytest.mark.parametrize("change", [lambda d: d.update(n=d["n"] + 1), lambda d: d.clear()])
def test_changing_an_input_container_is_refused(change):
    with pytest.raises(ValueError, match="changed a list or dict"):
        opdock.capture(change, {"n": numbers(1)})


@pytest.mark.parametrize("foreign", [np.array, torch.tensor])
def test_arrays_serve_as_inputs_constants_and_closed_over_tensors(foreign):
    x, live, fixed = (foreign([1.0, 2.0]) for _ in range(3))

    def function(x):
        before = x * live
        opdock.add_(live, 1)
        return before + x.mul_(2) * live[:] + fixed

    plan = opdock.capture(function, x, constants=[fixed])
    live[0], fixed[0] = 10, 1000
    assert plan(x).tolist() == [10 + 2 * 11 + 1, 4 + 4 * 3 + 2]
    assert (x.tolist(), live.tolist()) == ([2, 4], [11, 3])


@pytest.mark.parametrize("hold", [lambda w: w, lambda w: {"w": w}, lambda w: iter([w]), lambda w: [{"a": (w, None)}]])
def test_constants_come_in_any_container(hold):
    w = numbers(2, 2)
    plan = opdock.capture(lambda: w + 1, constants=hold(w))
    w.fill_(0)
    assert_same(plan(), numbers(2, 2) + 1)


@pytest.mark.parametrize("error", [KeyError("key"), KeyboardInterrupt(), ValueError("\udc80")])
def test_exceptions_pass_through(error):
    def function(x):
        x.add_(1)
        raise error

    x = numbers(2)
    with pytest.raises(type(error)) as raised:
        opdock.capture(function, x)
    assert raised.value is error
    assert raised.traceback[-1].name == "function"
    assert not opdock.is_capturing()
    assert_same(x, numbers(2))


def test_captures_do_not_nest():
    x = numbers(2)
    plan = opdock.capture(opdock.neg, x)
    for inner in (plan, lambda x: opdock.capture(opdock.neg, x)):
        with pytest.raises(ValueError, match="capture"):
            opdock.capture(inner, x)

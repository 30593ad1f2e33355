"""Chains of elementwise ops fuse, and give the very bits of the eager calls."""

import random

import numpy as np
import pytest
from replaying import PLUGINS, to_numpy

import opdock

SHAPES = [(), (1,), (4, 4), (3, 5, 7), (37, 129), (301, 517)]


def make(shape, dtype=opdock.float32, seed=0):
    values = np.random.default_rng(seed).normal(scale=4, size=shape)
    return opdock.tensor(np.asarray(values)).to(dtype)


def bits(tensor):
    values = to_numpy(tensor)
    if values.dtype.kind == "f":
        values = np.where(np.isnan(values), np.nan, values)  # Which NaN an op gives can depend on its position.
    return tensor.dtype, tuple(tensor.shape), values.tobytes()


def replayed(function, make_inputs):
    """Compares results and inputs after two replays with those after eager calls. Returns the plan."""
    plan = opdock.capture(function, *make_inputs())
    ours, theirs = make_inputs(), make_inputs()
    for _ in range(2):
        actual, expected = (
            [each] if isinstance(each, opdock.Tensor) else each for each in (plan(*ours), function(*theirs))
        )
        assert list(map(bits, [*actual, *ours])) == list(map(bits, [*expected, *theirs])), plan
    return plan


def assert_one_chain(function, make_inputs):
    plan = replayed(function, make_inputs)
    info = plan.info
    assert (info.steps, info.fused_steps, info.workspace_bytes) == (1, info.recorded_steps - info.folded_steps, 0), plan
    return plan


def five_ops(x, y):
    return ((x * y + 1.3).relu() - x) * 0.7


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("dtype", ["float32", "float64", "float16", "bfloat16", "int32", "uint8"])
def test_each_intermediate_rounds_to_its_dtype(shape, dtype):
    plan = assert_one_chain(five_ops, lambda: [make(shape, getattr(opdock, dtype), seed) for seed in (1, 2)])
    assert "mul, add, relu, sub, mul" in str(plan)


LAYOUTS = {
    "row": lambda rows, columns: make((columns,)),
    "column": lambda rows, columns: make((rows, 1)),
    "scalar": lambda rows, columns: make(()),
    "transposed": lambda rows, columns: make((columns, rows)).T,
    "padded": lambda rows, columns: make((rows, columns + 3))[:, 1:-2],
    "stepped": lambda rows, columns: make((rows, 2 * columns))[:, ::2],
    "reversed": lambda rows, columns: opdock.from_dlpack(make((rows, columns)).numpy()[::-1, ::-1]),
    "narrower": lambda rows, columns: make((rows, columns), opdock.int8),
}


@pytest.mark.parametrize("shape", [(3, 5), (1, 9), (700, 3), (70, 100), (301, 517)])
@pytest.mark.parametrize("layout", LAYOUTS)
def test_operands_of_any_layout(shape, layout):
    assert_one_chain(five_ops, lambda: [make(shape, seed=1), LAYOUTS[layout](*shape)])


def branches(x, y):
    left, right = x.sigmoid() * 2, y.tanh() - 1
    return opdock.where(left > right, left * right, left + y)


def several_outputs(x, y):
    product = x * y
    return product, (product + 1).to(opdock.bfloat16), product > x


def conversions_and_fills(x, y):
    return (x.to(opdock.float16).clone() * 3).to(opdock.int16) + opdock.full_like(y, 0.1) * y.to(opdock.float64)


def complex_numbers(x, y):
    return ((x * 1j + y) * (2 - 1j)).abs() + x


def reshaped(x, y):
    return ((x * 2).flatten() + 1).reshape(y.shape) * y


def in_place(x, y):
    before = x.clone()
    x.mul_(y).add_(1)
    y.sub_(x)
    return before * x


def swapped(x, y):
    held = x.clone()
    x.copy_(y)
    y.copy_(held)
    return x + y


def into_a_strided_view(x, y):
    x[..., ::2].mul_(y[..., ::2] + 1).relu_()
    return []


@pytest.mark.parametrize("shape", SHAPES[2:])
@pytest.mark.parametrize(
    "function",
    [
        branches,
        several_outputs,
        conversions_and_fills,
        complex_numbers,
        reshaped,
        in_place,
        swapped,
        into_a_strided_view,
    ],
)
def test_graphs_become_one_step(function, shape):
    assert_one_chain(function, lambda: [make(shape, seed=1), make(shape, seed=2)])


def test_outputs_beyond_the_cache():
    assert_one_chain(several_outputs, lambda: [opdock.arange(5_000_003.0).sin(), opdock.arange(5_000_003.0).cos()])


def test_closed_over_memory_is_read_and_written():
    total = opdock.zeros(1000)
    plan = opdock.capture(lambda x: total.mul_(0.5).add_(x * x), opdock.ones(1000))
    assert (plan.info.steps, plan.info.fused_steps) == (1, 3)
    plan(opdock.full((1000,), 2.0))
    plan(opdock.full((1000,), 3.0))
    assert total.tolist() == [11.0] * 1000


def test_outside_ops_fuse():
    opdock.load_plugin(PLUGINS["spice"])
    season = opdock.ops.spice.season
    plan = assert_one_chain(lambda x: season(season(x * 2, 0.25).exp(), pinch=3), lambda: [make((37, 129))])
    assert "season" in str(plan)


def test_unrelated_steps_do_not_break_a_chain():
    def function(x, y):
        doubled = x * 2
        product = y.cumsum(0)
        return (doubled + 1) * product

    info = replayed(function, lambda: [make((40, 40), seed=1), make((40, 40), seed=2)]).info
    assert (info.steps, info.fused_steps) == (2, 3)


def reads_a_transpose(x, y):
    doubled = x * 2 + y
    return (doubled + doubled.T) * 3


def reads_a_shifted_view(x, y):
    x[1:].add_(y[1:]).mul_(2)
    return x[:-1] * 3 + x[1:]


def overwrites_what_was_read(x, y):
    earlier = x.T * 2 + 1
    x.add_(y).mul_(2)
    return earlier + x


def broadcasts_an_intermediate(x, y):
    doubled = x * 2 + y
    return (doubled - doubled[0]) * doubled[:, :1]


def kernel_writes_an_operand(x, y):
    earlier = x * 2 + 1
    opdock.matmul(y, y, out=x)
    return earlier * x + 1


def kernel_reads_an_intermediate(x, y):
    doubled = x * 2 + y
    return (doubled - doubled.sum(0)) * 3


@pytest.mark.parametrize("side", [4, 300])
@pytest.mark.parametrize(
    "function",
    [
        reads_a_transpose,
        reads_a_shifted_view,
        overwrites_what_was_read,
        broadcasts_an_intermediate,
        kernel_writes_an_operand,
        kernel_reads_an_intermediate,
    ],
)
def test_hazards_end_a_chain(function, side):
    info = replayed(function, lambda: [make((side, side), seed=1), make((side, side), seed=2)]).info
    assert info.steps > 1
    assert info.fused_steps >= 2


def test_an_output_does_not_replace_an_operand_that_is_read_later():
    def function(x, y):
        product = x.cumsum(0)
        first = product + 1
        second = first * product
        return first.sum(0), second.sum(1)

    assert replayed(function, lambda: [make((50, 50), seed=1), make((50, 50), seed=2)]).info.fused_steps >= 2


def test_long_and_wide_chains_are_split():
    def function(*terms):
        total = terms[0]
        for index in range(600):
            total = total * 0.5 + terms[index % len(terms)] * index
        return total

    info = replayed(function, lambda: [make((700,), seed=seed) for seed in range(40)]).info
    assert info.fused_steps > 1700
    assert 1 < info.steps < 100


@pytest.mark.parametrize("count", [8, 400_000])
def test_an_error_names_its_op(count):
    x, y = opdock.ones(count, dtype=opdock.int32), opdock.ones(count, dtype=opdock.int32)
    plan = opdock.capture(lambda x, y: (x + 1) % (y * 2) * 3, x, y)
    assert plan.info.steps == 1
    y[count - 1] = 0
    with pytest.raises(ValueError, match="remainder: integer division by zero"):
        plan(x, y)
    assert plan(x, x + 1).tolist() == [6] * count


def test_a_failure_leaves_just_the_earlier_writes():
    def function(x, y):
        x.add_(1).mul_(2)
        x.add_(x // y + 1)

    x, y = opdock.ones(5000, dtype=opdock.int64), opdock.ones(5000, dtype=opdock.int64)
    plan = opdock.capture(function, x, y)
    y[2500] = 0
    with pytest.raises(ValueError, match="division by zero"):
        plan(x, y)
    assert x.tolist() == [4] * 5000


def random_program(seed):
    """Mostly elementwise ops, over views that overlap."""

    def program(*inputs):
        choose = random.Random(seed).choice
        side = inputs[0].shape[0]
        pool = list(inputs)
        views = [lambda t: t] * 8 + [lambda t: t.T, lambda t: t[0], lambda t: t[:, 1:2], lambda t: t[1, 1]]
        parts = [lambda t: t] * 3 + [lambda t: t.T, lambda t: t[1:], lambda t: t[:, ::2], lambda t: t[side // 2]]
        dtypes = [opdock.float32, opdock.float64, opdock.bfloat16, opdock.float16]
        makers = [
            lambda a, b: a + b,
            lambda a, b: a * b,
            lambda a, b: opdock.where(a > b, a, b),
            lambda a, b: (a - 0.1).tanh(),
            lambda a, b: a.to(choose(dtypes)),
            lambda a, b: a.clone(),
            lambda a, b: opdock.full_like(a, choose([0.3, 2])),
            lambda a, b: a - a.amax(choose([0, 1]), keepdim=True),
        ]
        writers = [lambda t, s: t.add_(s), lambda t, s: t.copy_(s), lambda t, s: t.mul_(0.5), lambda t, s: t.fill_(1.5)]
        for _ in range(20):
            first, second = choose(pool[-4:]), choose(pool)
            if choose(range(4)) == 0:
                part = choose(parts)
                choose(writers)(part(second), part(first) if first is not second else 2)
            else:
                pool.append(choose(makers)(choose([first, first, first, first.T]), choose(views)(second)))
        return [*pool[-2:], choose(pool)]

    return program


@pytest.mark.parametrize(("side", "count"), [(3, 300), (45, 150), (260, 15)])
def test_random_programs(side, count):
    inputs = [make((side, side), seed=seed) for seed in range(3)]
    fused = recorded = 0
    for seed in range(count):
        info = replayed(random_program(1000 * side + seed), lambda: [each.clone() for each in inputs]).info
        fused += info.fused_steps
        recorded += info.recorded_steps - info.dead_steps
    assert fused > recorded / 3

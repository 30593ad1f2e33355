"""Matrix products in plans: packed weights, and the steps that follow."""

import itertools
import random
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pytest
from replaying import assert_same, check_replay, numbers, run_alone

import opdock


@pytest.fixture(params=[True, False], ids=["constant", "closed-over"])
def constant(request):
    return request.param


@pytest.fixture
def threads():
    before = opdock.get_num_threads()
    yield opdock.set_num_threads
    opdock.set_num_threads(before)


def normal(*shape, seed=0):
    return opdock.tensor(np.random.default_rng(seed).standard_normal(shape, np.float32))


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("rows", [1, 7, 200])
def test_a_layer_is_one_step(constant, rows, dtype):
    weights = [numbers(70, 90, dtype=dtype), *(numbers(70, seed=seed, dtype=dtype) for seed in range(5))]
    weight, bias, mean, variance, scale, shift = weights
    variance.abs_().add_(1)

    def layer(x, residual):
        return opdock.batch_norm(opdock.linear(x, weight, bias), mean, variance, scale, shift).add_(residual).relu_()

    def inputs(seed):
        return numbers(rows, 90, seed=seed, dtype=dtype), numbers(rows, 70, seed=seed, dtype=dtype)

    plan = check_replay(layer, inputs, 1e-5, constants=weights if constant else [])
    assert plan.info.steps == 1
    assert rows == 1 or ("packed" in str(plan)) == constant
    assert "linear + batch_norm + add + relu" in str(plan)


def test_random_layers_give_what_eager_calls_do(constant, threads):
    """Their sums are exact in any order, so every bit must agree."""
    draw = random.Random(9)
    products = [
        lambda x, w, b: x @ w,
        lambda x, w, b: opdock.linear(x, w.T, b),
        lambda x, w, b: opdock.addmm(b, x.flatten(0, 1), w).reshape(*x.shape[:2], -1),
        lambda x, w, b: opdock.addmm(b, x.flatten(0, 1), w, beta=0).reshape(*x.shape[:2], -1),
        lambda x, w, b: opdock.addmm(b, x.flatten(0, 1), w, alpha=2).reshape(*x.shape[:2], -1),
        lambda x, w, b: opdock.baddbmm(b, x, w.broadcast_to([x.shape[0], *w.shape])),
        lambda x, w, b: opdock.linear(x, w.T, b[0]),
    ]
    steps = [
        lambda y, r: y + r,
        lambda y, r: r - y,
        lambda y, r: y * r[0, 0],
        lambda y, r: y + r[..., :1],
        lambda y, r: y * y,
        lambda y, r: y.flip(-1) * 0.5,
        lambda y, r: opdock.gelu(y, approximate="tanh"),
        lambda y, r: opdock.leaky_relu(y, 0.25),
        lambda y, r: opdock.silu(y),
        lambda y, r: y.clamp(-3, 9),
    ]

    def laid_out(*shape, seed, layout):
        if layout == "turned":
            return numbers(*shape[::-1], seed=seed).permute(*reversed(range(len(shape))))
        return numbers(*shape[:-1], shape[-1] + 3 * (layout == "padded"), seed=seed)[..., : shape[-1]]

    def check_one():
        batch, rows = draw.choice([1, 1, 2]), draw.choice([1, 2, 5, 13, 33, 101, 520])
        depth, columns = draw.choice([1, 9, 64, 385, 800]), draw.choice([1, 7, 16, 64, 65, 130, 600])
        layouts = draw.choices(["plain", "plain", "padded", "turned"], k=3)
        weight, bias = laid_out(depth, columns, seed=3, layout=layouts[0]), numbers(columns)
        product, chosen = draw.choice(products), draw.choices(steps, k=draw.randrange(4))

        def layer(x, residual):
            y = product(x, weight, bias)
            for step in chosen:
                y = step(y, residual)
            return y

        def inputs(seed):
            x = laid_out(batch, rows, depth, seed=seed, layout=layouts[1])
            return x, laid_out(batch, rows, columns, seed=seed, layout=layouts[2])

        threads(draw.choice([1, 2, 3]))
        return check_replay(layer, inputs, constants=[weight, bias] if constant else [])

    assert sum(check_one().info.fused_steps > 0 for _ in range(300)) > 100


@pytest.mark.parametrize("step", [lambda y: y.gt_(0), lambda y: opdock.isnan(y, out=y)], ids=["gt_", "isnan"])
def test_bools_written_to_floats_are_converted(constant, step):
    weight = numbers(32, 64)
    check_replay(lambda x: step(x @ weight), lambda seed: [numbers(8, 32, seed=seed)], constants=[weight] * constant)


@pytest.mark.parametrize(
    ("left", "right"),
    [((40,), (40, 50)), ((50, 40), (40,)), ((40,), (40,)), ((3, 5, 40), (3, 40, 20)), ((40,), (3, 40, 20)),
     ((0, 40), (40, 20)), ((5, 0), (0, 20)), ((2, 5000), (5000, 20))],
)  # fmt: skip
def test_vectors_batches_and_empty_factors(constant, left, right):
    weight = numbers(*right)
    constants = [weight] if constant else []
    check_replay(lambda x: (x @ weight + 1).relu(), lambda seed: [numbers(*left, seed=seed)], constants=constants)


def test_constants_are_snapshots_and_other_weights_are_read_afresh(constant):
    weight, bias, x = numbers(64, 48), numbers(64), numbers(20, 48)

    def layer(x):
        return opdock.linear(x, weight, bias).relu()

    plan = opdock.capture(layer, x, constants=[weight] if constant else [])
    captured = weight.clone()
    weight.neg_()
    bias.add_(1)
    assert_same(plan(x), opdock.linear(x, captured if constant else weight, bias).relu())


def test_a_product_that_is_needed_twice_is_kept(constant):
    weight = numbers(48, 64)

    def layer(x):
        y = x @ weight
        z = y.relu()
        return y, z * 2 + z.sum()

    check_replay(layer, lambda seed: [numbers(20, 48, seed=seed)], constants=[weight] if constant else [])


def test_a_residual_that_is_updated_in_place_may_be_the_left_factor(constant):
    weight = numbers(200, 200)
    constants = [weight] if constant else []
    check_replay(lambda x: x.add_(x @ weight), lambda seed: [numbers(50, 200, seed=seed)], constants=constants)


def test_weights_that_serve_many_products_are_held_once():
    weight = numbers(256, 256) / 64

    def recur(x):
        for _ in range(10):
            x = (x @ weight).tanh()
        return x

    plan = check_replay(recur, lambda seed: [numbers(4, 256, seed=seed)], 1e-4, constants=[weight])
    assert plan.info.steps == 10
    assert plan.info.constant_bytes < 1.1 * 4 * 256 * 256


def test_nan_and_infinity_reach_only_their_row_and_column():
    weight, x = numbers(40, 70), opdock.ones(9, 40)
    weight[3, 69], x[8, 0] = float("inf"), float("nan")
    result = opdock.capture(lambda x: (x @ weight).relu(), x, constants=[weight])(x).numpy()
    assert np.isnan(result[8]).all()
    assert np.isposinf(result[:8, 69]).all()
    assert np.isfinite(result[:8, :69]).all()


def test_packed_sums_keep_the_bound_and_their_bits_at_any_thread_count(threads):
    weight, x = normal(9000, 260), normal(4, 9000, seed=1)
    results = []
    for at_capture, at_replay in itertools.product([1, 3], repeat=2):
        threads(at_capture)
        plan = opdock.capture(lambda x: x @ weight, x, constants=[weight])
        threads(at_replay)
        results.append(plan(x))
    assert "packed" in str(plan)
    assert_same(results, results[:1] * 4)
    left, right = x.numpy().astype(float), weight.numpy().astype(float)
    assert (abs(results[0].numpy() - left @ right) <= 16 * 2.0**-23 * (abs(left) @ abs(right))).all()


def test_threads_share_a_plan(constant):
    weight, mean, variance = numbers(100, 130), numbers(130), opdock.ones(130)

    def layer(x, residual):
        return residual.T + opdock.batch_norm(x @ weight, mean, variance, eps=0.0)

    inputs = [(numbers(60, 100, seed=seed), numbers(130, 60, seed=seed)) for seed in range(8)]
    plan = opdock.capture(layer, *inputs[0], constants=[weight] if constant else [])
    with ThreadPoolExecutor(4) as pool:
        assert_same(list(pool.map(lambda each: plan(*each), inputs * 10)), [layer(*each) for each in inputs] * 10)


@pytest.mark.parametrize("dtype", ["bfloat16", "float16", "int32"])
@pytest.mark.parametrize("rows", [1, 30, 130])
def test_other_dtypes(constant, dtype, rows):
    weight, bias = numbers(500, 150, dtype=dtype), numbers(500, dtype=dtype)
    check_replay(
        lambda x: opdock.linear(x, weight, bias).relu(),
        lambda seed: [numbers(rows, 150, seed=seed, dtype=dtype)],
        constants=[weight, bias] if constant else [],
    )


@pytest.mark.parametrize("tiny", ["input", "weight", "bias"])
def test_bfloat16_subnormals_are_not_taken_for_zero(tiny):
    sizes = {"input": (2.0**-130, 1, 0), "weight": (1, 2.0**-130, 0), "bias": (0, 1, 2.0**-130)}[tiny]
    x, weight, bias = (
        opdock.full(shape, size, dtype=opdock.bfloat16)
        for shape, size in zip([(128, 128), (128, 128), (128,)], sizes, strict=True)
    )
    result = opdock.capture(lambda x: opdock.linear(x, weight, bias), x, constants=[weight, bias])(x)
    assert set(result.flatten().tolist()) == {2.0**-130 * (1 if tiny == "bias" else 128)}


@pytest.mark.parametrize(("isa", "plugin"), [("baseline", "onednn"), ("avx2", "cpu")])
def test_lower_instruction_sets(monkeypatch, isa, plugin):
    """On the baseline, float32 is oneDNN's."""
    monkeypatch.setenv("OPDOCK_ISA", isa)
    monkeypatch.setenv("PYTHONPATH", str(Path(__file__).parent), prepend=":")
    program = """
        import itertools, sys, opdock
        from replaying import assert_same, numbers

        shapes = [(130, 140, 150), (1, 1500, 1450), (9, 500, 600)]
        for (rows, columns, depth), constant, turned in itertools.product(shapes, [True, False], [True, False]):
            weight, bias, mean = numbers(columns, depth), numbers(columns), numbers(columns, seed=1)
            x, variance = numbers(rows, depth), opdock.ones(columns)
            residual = numbers(columns, rows).T if turned else numbers(rows, columns)
            residual[0, 0] = float("nan")

            def layer(x):
                return (residual + opdock.batch_norm(opdock.linear(x, weight, bias), mean, variance, eps=0.0)).relu()

            opdock.set_num_threads(2)
            plan = opdock.capture(layer, x, constants=[weight] if constant else [])
            if constant or rows > 64:
                label = "packed " * (constant and rows > 1) + "linear + batch_norm + add + relu"
                assert any(label in line and sys.argv[1] in line for line in str(plan).splitlines()), str(plan)
            for threads in (2, 1, 3):
                opdock.set_num_threads(threads)
                assert_same(plan(x), layer(x))
    """
    run_alone(program, plugin)

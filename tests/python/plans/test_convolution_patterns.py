"""Convolutions that plugins claim in plans, with the steps after them."""

import re
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from replaying import assert_same, run_alone

import opdock

EPS = np.finfo(np.float32).eps


def normal(rng, *shape, scale=1.0):
    return opdock.tensor((rng.standard_normal(shape) * scale).astype(np.float32))


def channels_last(tensor):
    rank = tensor.ndim
    return tensor.permute([0, *range(2, rank), 1]).contiguous().permute([0, rank - 1, *range(1, rank - 1)])


def with_gaps(tensor):
    return opdock.cat([tensor, tensor], -1)[..., ::2]


def claims_of(plan):
    """The label and the plugin of each claim of a convolution."""
    return re.findall(r"'(convolution[^']*)' of the plugin '(\w+)'", str(plan))


class BesideLarge:
    """A plan of `fn` and of one large convolution, without which the fusers would leave small ones alone."""

    def __init__(self, fn, x, constants=()):
        images, filters = opdock.ones(1, 16, 32, 32), opdock.ones(16, 16, 3, 3)
        self.plan = opdock.capture(lambda x: (opdock.conv2d(images, filters), fn(x)), x, constants=[filters, constants])
        self.claims = claims_of(self.plan)[1:]

    def __call__(self, x):
        return self.plan(x)[1]


def assert_close(actual, expected):
    for ours, theirs in zip(actual, expected, strict=True):
        assert ours.shape == theirs.shape
        assert all(a == b for a, b, size in zip(ours.stride(), theirs.stride(), ours.shape, strict=True) if size > 1)
        wanted = theirs.numpy()
        peak = np.abs(wanted[np.isfinite(wanted)]).max(initial=1e-30)
        np.testing.assert_allclose(ours.numpy(), wanted, rtol=0, atol=2e-5 * peak)


ACTIVATIONS = [
    opdock.relu,
    opdock.relu,
    opdock.relu_,
    opdock.relu_,
    opdock.relu6,
    opdock.silu,
    opdock.hardswish,
    lambda x: opdock.leaky_relu(x, 0.2),
    lambda x: opdock.clamp(x, min=0.0),
    lambda x: x * opdock.sigmoid(x),
    lambda x: x * x * 0.25 - 0.5,
    lambda x: x,
]


class Network:
    """A few random layers. It returns its last result, and some of the others."""

    def __init__(self, seed):
        self.rng = rng = np.random.default_rng(seed)
        self.rank = self.pick(1, 2, 2, 2, 3)
        sizes = rng.integers(3, {1: 300, 2: 24, 3: 8}[self.rank], self.rank).tolist()
        self.shape = [self.pick(1, 1, 2, 5), self.pick(3, 8, 64, 75), *sizes]
        self.lay_out = self.pick(channels_last, opdock.contiguous, with_gaps)
        self.weights, self.layers = [], []
        x = self.input(0)
        for _ in range(rng.integers(1, 5)):
            self.layers.append(self.pool(x) if self.layers and rng.random() < 0.25 else self.convolution(x))
            x = self.layers[-1](x, [])

    def pick(self, *choices):
        return choices[self.rng.integers(len(choices))]

    def weight(self, *shape, scale=1.0):
        self.weights.append(normal(self.rng, *shape, scale=scale))
        return self.weights[-1]

    def input(self, seed):
        return self.lay_out(normal(np.random.default_rng(seed), *self.shape))

    def pool(self, x):
        pool, stride = self.pick(opdock.max_pool, opdock.avg_pool), self.pick(1, 2)
        return lambda x, _: pool(x, [3] * self.rank, stride, 1)

    def convolution(self, x):
        channels = x.shape[1]
        filters = self.pick(channels, channels, 5, 16, 24, 64, 88, 150, 256)
        groups = self.pick(1, 1, 1, 2, channels)
        groups = groups if channels % groups == 0 and filters % groups == 0 else 1
        kernel = [self.pick(1, 2, 3, 3, 3, 5 if self.rank < 3 else 1) for _ in range(self.rank)]
        dilation, stride, transposed = self.pick(1, 1, 2), self.pick(1, 1, 1, 2, 3), self.rng.random() < 0.1
        padding = [dilation * (size - 1) // 2 if transposed else dilation * (size // 2) for size in kernel]
        sides = (channels, filters // groups) if transposed else (filters, channels // groups)
        weight = self.weight(*sides, *kernel, scale=(channels // groups * np.prod(kernel) / 2) ** -0.5)
        bias = self.pick(None, self.weight(filters))
        mean, root, scale, shift = (self.weight(filters, scale=0.5) for _ in range(4))
        norm = self.pick(None, (scale, shift), (scale, shift), (None, None))
        self.weights.append(variance := root * root + 0.5)
        per_channel = self.pick(None, None, self.weight(filters, *[1] * self.rank))
        add, activate = self.pick(opdock.add, opdock.add_), self.pick(*ACTIVATIONS)
        escapes = self.rng.integers(8)

        def layer(x, results):
            y = opdock.convolution(
                x, weight, bias, min(stride, 2) if transposed else stride, padding, dilation, transposed, groups=groups
            )
            results += [y] if escapes == 0 else []
            y = opdock.batch_norm(y, mean, variance, *norm) if norm else y
            y = y if per_channel is None else per_channel - y
            results += [y] if escapes == 1 else []
            return activate(add(y, x) if y.shape == x.shape else y)

        return layer

    def __call__(self, x):
        results = []
        for layer in self.layers:
            x = layer(x, results)
        return [*results, x]


@pytest.mark.parametrize("seed", range(150))
def test_random_networks_replay_as_they_run(seed):
    network = Network(seed)
    constants = [each for each in network.weights if seed % 3 == 0 or (seed % 3 == 1 and network.rng.random() < 0.5)]
    plan = BesideLarge(network, network.input(0), constants)
    for x in map(network.input, (1, 2)):
        assert_close(plan(x), network(x))
        for weight in network.weights:
            if not any(weight is each for each in constants):
                weight.mul_(1.25)


class Block:
    """A stem that oneDNN claims, a pool, and a residual block that the cpu plugin claims."""

    def __init__(self, channels=64):
        rng = np.random.default_rng(0)
        self.filters = [normal(rng, channels, each, 3, 3, scale=0.1) for each in (3, channels, channels)]
        self.norm = [
            normal(rng, channels),
            normal(rng, channels).abs() + 1,
            normal(rng, channels),
            normal(rng, channels),
        ]
        self.input = normal(rng, 2, 3, 30, 26)

    def convolve(self, x, layer):
        return opdock.batch_norm(opdock.conv2d(x, self.filters[layer], padding=1), *self.norm)

    def __call__(self, x):
        x = opdock.max_pool2d(self.convolve(x, 0).relu_(), 3, 2, 1)
        return [self.convolve(self.convolve(x, 1).relu_(), 2).add_(x).relu_()]

    def capture(self, constant):
        return opdock.capture(self, self.input, constants=self.filters + self.norm if constant else [])


@pytest.fixture(params=[True, False], ids=["constants", "closed_over"])
def constant(request):
    return request.param


def test_each_layer_is_one_step(constant):
    block = Block()
    plan = block.capture(constant)
    assert claims_of(plan) == [
        ("convolution + batch_norm + relu", "onednn"),
        ("convolution + batch_norm + relu", "cpu"),
        ("convolution + batch_norm + add + relu", "cpu"),
    ]
    assert plan.info.steps == 4
    assert_close(plan(block.input), block(block.input))


@pytest.mark.parametrize(
    ("shape", "weight", "options"),
    [
        ((1, 32, 9, 9), (32, 1, 3, 3), {"groups": 32, "padding": 1}),
        ((2, 32, 9, 9), (64, 8, 3, 3), {"groups": 4, "stride": 2}),
        ((1, 24, 9, 9), (48, 24, 1, 1), {}),
        ((1, 512, 4, 4), (96, 512, 3, 3), {"padding": 1}),
        ((3, 16, 50), (16, 16, 5), {"dilation": 3}),
        ((1, 8, 5, 6, 7), (16, 8, 3, 3, 3), {"padding": 1}),
        ((1, 16, 6, 6), (16, 32, 4, 4), {"transposed": True, "stride": 2, "padding": 1}),
    ],
    ids=["depthwise", "grouped", "pointwise", "deep", "1d", "3d", "transposed"],
)
def test_every_kind_of_convolution_is_claimed(shape, weight, options):
    rng = np.random.default_rng(0)
    x, filters = normal(rng, *shape), normal(rng, *weight)

    def layer(x):
        return [opdock.silu(opdock.convolution(x, filters, **options))]

    plan = BesideLarge(layer, x, [filters])
    assert [label for label, _ in plan.claims] == ["convolution + silu"]
    assert_close(plan(x), layer(x))


@pytest.mark.parametrize("batch", [16, 17, 37])
def test_a_batch_is_convolved_in_parts(batch):
    rng = np.random.default_rng(0)
    x, filters, other = normal(rng, batch, 4, 32, 32), normal(rng, 16, 4, 1, 1), normal(rng, batch, 16, 32, 32)

    def layer(x):
        return [opdock.relu(opdock.conv2d(x, filters) + other)]

    for each in (x, channels_last(x)):
        assert_close(BesideLarge(layer, each)(each), layer(each))


def test_large_weights_for_few_windows_are_claimed_only_as_constants(constant):
    x, filters = opdock.ones(1, 128, 7, 7), opdock.ones(128, 128, 3, 3)
    plan = BesideLarge(lambda x: opdock.conv2d(opdock.relu(x), filters), x, [filters] * constant)
    assert len(plan.claims) == constant


def test_a_plan_of_small_convolutions_keeps_their_kernels(constant):
    x, filters = opdock.ones(1, 8, 8, 8), opdock.ones(8, 8, 3, 3)
    plan = opdock.capture(lambda x: opdock.conv2d(x, filters).relu(), x, constants=[filters] * constant)
    assert claims_of(plan) == []


def test_a_plan_outlives_onednn():
    run_alone("""
        import opdock

        x, filters = opdock.ones(1, 3, 64, 64), opdock.ones(16, 3, 3, 3)
        plan = opdock.capture(lambda x: opdock.conv2d(x, filters).relu_(), x, constants=[filters])
        assert "of the plugin 'onednn'" in str(plan)
        opdock.unload_plugin("onednn")
        opdock.set_num_threads(3)
        assert (plan(x).numpy() == 27).all()
    """)


def test_constants_are_snapshots():
    block = Block()
    plan, expected = block.capture(constant=True), block(block.input)
    for each in block.filters + block.norm:
        each.mul_(2)
    assert_close(plan(block.input), expected)


@pytest.mark.parametrize("value", [np.nan, np.inf, -np.inf])
def test_an_input_that_is_not_finite_spreads_as_it_does_eagerly(constant, value):
    block = Block()
    plan = block.capture(constant)
    block.input[1, 2, 0, 5] = value
    (expected,) = block(block.input)
    assert 0 < np.isnan(expected.numpy()).mean() < 0.5
    assert_close(plan(block.input), [expected])


@pytest.mark.parametrize("channels", [8, 64])
@pytest.mark.parametrize("value", [np.nan, np.inf])
def test_a_weight_that_is_not_finite_meets_zeros_and_padding(constant, channels, value):
    rng = np.random.default_rng(0)
    x, filters = normal(rng, 1, channels, 6, 6), normal(rng, 64, channels, 3, 3)

    def layer(x):
        return [opdock.conv2d(opdock.relu(x), filters, padding=1)]

    plan = BesideLarge(layer, x)
    filters[5, 1, 0, 0] = value
    plan = BesideLarge(layer, x, [filters]) if constant else plan
    assert np.isnan(plan(x)[0].numpy()[0, 5, 0]).all()
    assert_close(plan(x), layer(x))


@pytest.mark.parametrize("channels", [8, 64])
@pytest.mark.parametrize(
    ("inputs", "weights", "scale"), [(1e-41, 1e30, 1e30), (1e30, 1e-30, 1e-30), (1e-20, 1e-20, 1e30)]
)
def test_extreme_scales_neither_overflow_nor_vanish(channels, inputs, weights, scale):
    """Folding the norm's scale into the weights, or flushing subnormals, would give NaN or zeros."""
    rng = np.random.default_rng(0)
    x, filters = normal(rng, 1, channels, 6, 6, scale=inputs), normal(rng, 64, channels, 3, 3, scale=weights)
    norm = [opdock.zeros(64), opdock.ones(64), opdock.full([64], scale)]

    def layer(x):
        return [opdock.batch_norm(opdock.conv2d(opdock.relu(x), filters, padding=1), *norm).relu_()]

    plan = BesideLarge(layer, x, [filters, *norm])
    expected = layer(x)[0].numpy()
    assert len(plan.claims) == 1
    assert 0 < expected.max() < np.inf
    np.testing.assert_allclose(plan(x)[0].numpy(), expected, rtol=0, atol=1e-4 * expected.max())


@pytest.mark.parametrize("kind", ["equal", "spikes", "half_zeros"])
def test_long_sums_keep_the_error_bound(kind):
    rng = np.random.default_rng(0)
    x, filters = rng.standard_normal((1, 1024, 6, 6)), rng.standard_normal((128, 1024, 3, 3))
    if kind == "equal":
        x, filters = np.full_like(x, 0.1), np.full_like(filters, 0.7)
    elif kind == "spikes":
        x, filters = x * (rng.random(x.shape) < 1e-3), filters * 10.0 ** rng.integers(-8, 8, filters.shape)
    x, filters = (opdock.tensor(each.astype(np.float32)) for each in (np.maximum(x, 0), filters))
    plan = opdock.capture(lambda x: opdock.conv2d(x, filters, padding=1), x, constants=[filters])
    x64, filters64 = x.to(opdock.float64), filters.to(opdock.float64)
    exact, terms = (opdock.conv2d(x64, each, padding=1).numpy() for each in (filters64, filters64.abs()))
    assert len(claims_of(plan)) == 1
    assert (np.abs(plan(x).numpy() - exact) <= 32 * EPS * terms).all()


def test_a_picture_has_the_same_bits_among_dense_and_sparse_ones():
    rng = np.random.default_rng(0)
    x, filters = normal(rng, 6, 64, 4, 4), normal(rng, 128, 64, 3, 3)
    plan = opdock.capture(lambda x: opdock.conv2d(opdock.relu(x), filters, padding=1), x, constants=[filters])
    results = []
    for others in (0.0, 1.0):
        x[1:] = others
        results.append(plan(x)[0])
    assert_same(*results)


def test_the_thread_count_may_change(constant):
    block, before = Block(), opdock.get_num_threads()
    expected = block(block.input)
    try:
        for captured, replayed in ((1, 5), (4, 1), (2, 3)):
            opdock.set_num_threads(captured)
            plan = block.capture(constant)
            opdock.set_num_threads(replayed)
            assert_close(plan(block.input), expected)
    finally:
        opdock.set_num_threads(before)


def test_threads_replay_one_plan_at_once(constant):
    block = Block()
    plan = block.capture(constant)
    inputs = [block.input * scale for scale in range(1, 13)]
    expected = [plan(x) for x in inputs]
    with ThreadPoolExecutor(4) as pool:
        assert_same(list(pool.map(plan, inputs)), expected)

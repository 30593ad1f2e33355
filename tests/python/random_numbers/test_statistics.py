"""Each op's values follow its distribution. The seeds are fixed, so a test that passes always does."""

import itertools
import math
from collections import Counter

import numpy as np
import pytest
import torch
from scipy import stats

import opdock

COUNT = 100_000
FLOATING = ["float16", "bfloat16", "float32", "float64"]
UNLIKELY = 1e-4


@pytest.fixture(autouse=True)
def _seeded():
    opdock.manual_seed(1)


def values(tensor):
    return tensor.to("float64").numpy().ravel()


def assert_follows(sample, distribution):
    assert stats.kstest(sample, distribution.cdf).pvalue > UNLIKELY


def assert_shares(counts, shares):
    assert stats.chisquare(counts, np.array(shares) / np.sum(shares) * np.sum(counts)).pvalue > UNLIKELY


@pytest.mark.parametrize("dtype", ["float32", "float64"])
def test_uniform_and_normal(dtype):
    assert_follows(values(opdock.rand(COUNT, dtype=dtype)), stats.uniform())
    assert_follows(values(opdock.empty(COUNT, dtype=dtype).uniform_(-3, 5)), stats.uniform(-3, 8))
    assert_follows(values(opdock.normal(2, 3, [COUNT], dtype=dtype)), stats.norm(2, 3))
    tails = np.histogram(values(opdock.randn(20 * COUNT, dtype=dtype)), edges := [-math.inf, -4, -3, 3, 4, math.inf])
    assert_shares(tails[0], np.diff(stats.norm.cdf(edges)))


def test_neighbours_steps_and_seeds_are_independent():
    series = [opdock.randn(COUNT + 1, generator=state).numpy() for state in ((0, 0), (0, 1), (1, 0), (0, 2**32))]
    series = [each[1:] for each in series] + [series[0][:-1], series[0][1:] ** 2, series[0][:-1] ** 2]
    assert np.abs(np.corrcoef(series) - np.eye(len(series))).max() < 6 / math.sqrt(COUNT)


def test_normal_with_tensors():
    means, deviations = opdock.linspace(-9, 9, 100).unsqueeze(1), opdock.linspace(0.1, 5, 1000)
    assert_follows(values((opdock.normal(means, deviations) - means) / deviations), stats.norm())
    assert_follows(values((opdock.normal(deviations, 2) - deviations) / 2), stats.norm())
    assert_follows(values((opdock.normal(2, deviations) - 2) / deviations), stats.norm())


def test_the_parts_of_a_complex_number_share_its_variance():
    drawn = opdock.randn(COUNT, dtype="complex64").numpy()
    assert_follows(np.abs(drawn) ** 2, stats.expon())
    assert_follows(opdock.rand(COUNT, dtype="complex128").numpy().imag, stats.uniform())


@pytest.mark.parametrize("dtype", FLOATING)
@pytest.mark.parametrize(("a", "b"), [(0, 1), (0.1, 0.11), (-0.3, -0.29), (-1e-7, 1e-7), (1, 1 + 2**-23)])
def test_bounds_hold_after_rounding(dtype, a, b):
    drawn = values(opdock.empty(COUNT, dtype=dtype).uniform_(a, b))
    assert a <= drawn.min() <= drawn.max() < b
    drawn = values(opdock.empty(COUNT, dtype=dtype).trunc_normal_(0, 1, a, b))
    assert a <= drawn.min() <= drawn.max() <= b


def test_an_interval_that_holds_no_number_is_refused():
    for fill in (opdock.uniform_, opdock.trunc_normal_):
        with pytest.raises(ValueError, match="bfloat16 lies from 'a'"):
            fill(opdock.empty(3, dtype="bfloat16"), a=1.001, b=1.002)


@pytest.mark.parametrize(("dtype", "tolerance"), [("float32", 2e-5), ("float64", 1e-10)])
@pytest.mark.parametrize(
    ("a", "b"), [(-2, 2), (-math.inf, 0.5), (1.9, 9), (2, math.inf), (3.9, 4.1), (4, 6), (-13, -12), (40, math.inf)]
)
def test_trunc_normal_inverts_the_distribution(dtype, tolerance, a, b):
    drawn = values(opdock.empty(3000, dtype=dtype).trunc_normal_(0, 1, a, b, generator=(2, 0)))
    shares = values(opdock.rand(3000, dtype=dtype, generator=(2, 0)))
    reached = stats.truncnorm(a, b).sf(drawn) if b < 0 else stats.truncnorm(a, b).cdf(drawn)
    assert np.abs(reached - shares).max() < tolerance * (10 if a == 40 else 1)


@pytest.mark.parametrize(("dtype", "widest"), [("float32", 2**-4), ("float64", 2**-9)])
@pytest.mark.parametrize("start", [-1.9, 0, 1.5, 3, 30])
@pytest.mark.parametrize("narrowing", [1, 1e-3, 1e-20])
def test_a_narrow_interval_keeps_every_digit(dtype, widest, start, narrowing):
    width = narrowing * widest / max(start, 2 if dtype == "float32" else 4)
    drawn = values(opdock.empty(3000, dtype=dtype).trunc_normal_(-start, 1, 0, width, generator=(2, 0)))
    shares = values(opdock.rand(3000, dtype=dtype, generator=(2, 0)))
    nodes, weights = np.polynomial.legendre.leggauss(8)

    def mass_below(ends):
        points = np.multiply.outer(ends, nodes + 1) / 2
        return ends * (np.exp(-points * (start + points / 2)) @ weights)

    assert np.abs(mass_below(drawn) / mass_below(width) - shares).max() < 4 * np.finfo(dtype).eps


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("distance", [1e3, 1e8, 1e25])
def test_far_out_in_a_tail_it_is_exponential(dtype, distance):
    drawn = opdock.empty(COUNT, dtype=dtype).trunc_normal_(-distance, 1, 0, math.inf)
    assert_follows(values(drawn) * distance, stats.expon())


def test_trunc_normal_cuts_at_two_deviations_by_default():
    assert_follows(values(opdock.empty(COUNT).trunc_normal_(5, 0.5)), stats.truncnorm(-2, 2, 5, 0.5))


@pytest.mark.parametrize("count", [3, 3 << 30, 3 << 32, 3 << 62])
def test_no_integer_is_favoured(count):
    """A remainder would favour the first third, and a short product one remainder by 3."""
    low = -count // 2
    drawn = (opdock.randint(low, low + count, [COUNT]).numpy() - low).view(np.uint64)
    assert_shares(np.bincount((drawn // (count // 3)).astype(int)), [1] * 3)
    assert_shares(np.bincount((drawn % 3).astype(int)), [1] * 3)


def test_every_permutation_is_as_likely():
    counts = Counter(tuple(opdock.randperm(4).tolist()) for _ in range(12_000))
    assert_shares([counts[order] for order in itertools.permutations(range(4))], [1] * 24)


@pytest.mark.parametrize("dtype", ["int32", "int64", "float32"])
def test_a_long_permutation(dtype):
    order = values(opdock.randperm(COUNT, dtype=dtype))
    assert (np.sort(order) == np.arange(COUNT)).all()
    assert abs(np.corrcoef(order, np.arange(COUNT))[0, 1]) < 5 / math.sqrt(COUNT)


@pytest.mark.parametrize("dtype", FLOATING)
def test_masks(dtype):
    for p in (2**-7, 0.25):
        assert_shares(np.bincount(values(opdock.full([COUNT], p, dtype=dtype).bernoulli()).astype(int)), [1 - p, p])
    assert_shares(np.bincount(values(opdock.ones(COUNT, dtype=dtype).dropout(0.75)).astype(int))[[0, 4]], [3, 1])
    channels = opdock.ones(100, 200, 3, dtype=dtype).dropout1d(0.75).sum(2)
    assert_shares(np.bincount(values(channels).astype(int))[[0, 12]], [3, 1])
    assert set(values(channels)) == {0, 12}


@pytest.mark.parametrize("scale", [1, 5e-324, 2.0**1020])
def test_multinomial(scale):
    weights = np.array([0, 1, 0, 2, 5, 0])
    rows = np.tile(weights * float(scale), (COUNT // 5, 1))
    for drawn in (opdock.multinomial(rows[0], COUNT, True), opdock.multinomial(rows, 1)):
        counts = np.bincount(drawn.numpy().ravel(), minlength=6)
        assert not counts[weights == 0].any()
        assert_shares(counts[weights > 0], weights[weights > 0])
    counts = Counter(map(tuple, opdock.multinomial(rows, 3).tolist()))
    orders = list(itertools.permutations([1, 3, 4]))
    assert set(counts) == set(orders)
    shares = [weights[first] * weights[second] / (8 - weights[first]) for first, second, _ in orders]
    assert_shares([counts[order] for order in orders], shares)


def test_the_least_weight_still_comes_before_zero():
    assert opdock.multinomial(np.array([0, 5e-324, 1.7e308, 0]), 2).tolist() == [2, 1]


@pytest.mark.parametrize(
    ("name", "options"),
    [
        ("kaiming", {}),
        ("kaiming", {"a": math.sqrt(5)}),
        *(("kaiming", {"mode": "fan_out", "nonlinearity": each}) for each in ("relu", "tanh", "selu", "conv2d")),
        ("xavier", {}),
        ("xavier", {"gain": 3.0}),
    ],
)
@pytest.mark.parametrize("kind", ["uniform", "normal"])
def test_initializers_scale_as_pytorchs(name, options, kind):
    torch.manual_seed(0)
    theirs = getattr(torch.nn.init, f"{name}_{kind}_")(torch.empty(150, 60, 3, 2), **options)
    ours = getattr(opdock, f"{name}_{kind}_")(opdock.empty(150, 60, 3, 2), **options)
    assert stats.ks_2samp(values(ours), theirs.ravel()).pvalue > UNLIKELY
    assert values(ours).std() == pytest.approx(theirs.std().item(), rel=0.015)


def test_a_fan_may_be_given():
    assert_follows(values(opdock.empty(COUNT).kaiming_normal_(fan=8)), stats.norm(0, 0.5))


def test_the_diagonal_is_at_flat_positions_in_any_layout():
    for target in (np.empty((4, 5), np.float32), np.empty((5, 4), np.float32).T):
        opdock.uniform_(target, diag_num=3, diag_step=5, diag_val=7, generator=(0, 0))
        expected = opdock.rand(20, generator=(0, 0)).numpy()
        expected[[0, 6, 12]] = 7
        assert target.ravel().tolist() == expected.tolist()

"""The functions that device code has of its own, over their whole domains."""

import itertools
import math

import numpy as np
import pytest

import opdock

ANGULAR = ["sin", "cos", "tan", "asin", "acos", "atan"]
COMPLEX = ["sqrt", "exp", "log", "log10", *ANGULAR, *(name + "h" for name in ANGULAR)]
COUNT = 40_000


def on_simulator(name, values, **options):
    return getattr(opdock, name)(opdock.from_dlpack(values).to("sim"), **options).to("cpu").numpy()


def parts(random):
    """Ordinary numbers, those near 1 and near the overflow of exp, and those of any size."""
    kinds = [
        random.uniform(0, 4, COUNT),
        10 ** random.uniform(-3, 3, COUNT),
        1 + random.normal(size=COUNT) * 10 ** random.uniform(-17, 0, COUNT),
        random.uniform(700, 712, COUNT),
        2 ** random.uniform(-1074, 1023.99, COUNT),
    ]
    return random.permutation(np.concatenate(kinds)) * random.choice([-1, 1], 5 * COUNT)


@pytest.mark.parametrize("name", COMPLEX)
@np.errstate(all="ignore")
def test_complex_functions_keep_the_bound(simulator, name):
    random = np.random.default_rng(0)
    values = parts(random) + 1j * parts(random)
    exact = getattr(np, name)(values.astype(np.clongdouble))
    finite = np.isfinite(exact.astype(complex))
    error = (on_simulator(name, values) - exact)[finite]
    ulp = np.spacing(np.minimum(abs(exact[finite]), 1e308).astype(float))
    assert (np.maximum(abs(error.real), abs(error.imag)) / ulp).max() <= 4


@pytest.mark.parametrize("name", COMPLEX)
@np.errstate(all="ignore")
def test_complex_functions_have_the_special_values_of_c(simulator, name):
    special = [0.0, -0.0, 0.5, 1.0, -1.0, 2.0, -2.0, np.inf, -np.inf, np.nan]
    values = np.array([complex(*pair) for pair in itertools.product(special, special)])
    actual, expected = on_simulator(name, values).view(float), getattr(np, name)(values).view(float)
    # C leaves some signs open where a part is infinite or NaN.
    np.testing.assert_allclose(abs(actual), abs(expected), rtol=1e-14)
    signed = np.repeat(np.isfinite(values), 2)
    np.testing.assert_array_equal(np.signbit(actual[signed]), np.signbit(expected[signed]))


def ulps_from_the_cpu(name, values):
    expected = getattr(opdock, name)(opdock.from_dlpack(values.astype(float))).numpy()
    return (abs(on_simulator(name, values) - expected) / np.spacing(abs(expected).astype(values.dtype))).max()


def test_error_functions(simulator):
    random = np.random.default_rng(0)
    near_ends = np.concatenate([random.uniform(-1, 1, COUNT), 1 - 2 ** random.uniform(-53, 0, COUNT)])
    assert ulps_from_the_cpu("erfinv", near_ends) <= 4
    assert ulps_from_the_cpu("erfinv", near_ends[abs(near_ends) < 1 - 2**-24].astype("float32")) <= 4
    values = random.uniform(-6, 28, COUNT)
    exact = np.array([math.erfc(value) for value in values])
    assert (abs(on_simulator("erfc", values) - exact) / np.spacing(exact)).max() <= 4


def test_rounding_to_any_decimal_place(simulator):
    for decimals in range(-310, 311):
        values = np.array([1.23456789, -987.654321]) * 10.0 ** np.clip(-decimals, -300, 300)
        expected = opdock.round(opdock.from_dlpack(values), decimals=decimals).numpy()
        tolerance = 0 if abs(decimals) <= 22 else 4e-16  # Beyond that, a power of ten is itself rounded.
        np.testing.assert_allclose(on_simulator("round", values, decimals=decimals), expected, rtol=tolerance)

"""The functions that device code has of its own, over their whole domains."""

import math

import complex_math
import numpy as np
import pytest

import opdock

COUNT = 40_000


def on_simulator(name, values, **options):
    return getattr(opdock, name)(opdock.from_dlpack(values).to("sim"), **options).to("cpu").numpy()


@pytest.mark.parametrize("name", complex_math.FUNCTIONS)
def test_complex_functions_keep_the_bound(simulator, name):
    assert complex_math.worst_ulps(name, on_simulator, np.complex128) <= 4


@pytest.mark.parametrize("name", complex_math.FUNCTIONS)
def test_complex_functions_have_the_special_values_of_c(simulator, name):
    complex_math.assert_special_values(name, on_simulator, np.complex128)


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

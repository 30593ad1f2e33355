"""Holds `compute(name, values)`, a complex function of a NumPy array, to NumPy's in extended precision."""

import itertools

import numpy as np

ANGULAR = ["sin", "cos", "tan", "asin", "acos", "atan"]
FUNCTIONS = ["sqrt", "exp", "log", "log10", *ANGULAR, *(name + "h" for name in ANGULAR)]


def parts(random, dtype, count):
    """Ordinary numbers, those near 1 and near the overflow of exp, and those of any size."""
    limits = np.finfo(dtype)
    kinds = [
        random.uniform(0, 4, count),
        10 ** random.uniform(-3, 3, count),
        1 + random.normal(size=count) * 10 ** random.uniform(-17, 0, count),
        np.log(float(limits.max)) + random.uniform(-10, 2, count),
        2 ** random.uniform(limits.minexp - limits.nmant, limits.maxexp - 0.01, count),
    ]
    return random.permutation(np.concatenate(kinds)) * random.choice([-1, 1], 5 * count)


@np.errstate(all="ignore")
def worst_ulps(name, compute, dtype, count=40_000):
    random = np.random.default_rng(0)
    values = (parts(random, dtype, count) + 1j * parts(random, dtype, count)).astype(dtype)
    exact = getattr(np, name)(values.astype(np.clongdouble))
    finite = np.isfinite(exact.astype(dtype))
    error = (compute(name, values) - exact)[finite]
    limits = np.finfo(dtype)
    ulp = np.spacing(np.minimum(abs(exact[finite]), limits.max * 0.6).astype(limits.dtype))
    return (np.maximum(abs(error.real), abs(error.imag)) / ulp).max()


@np.errstate(all="ignore")
def assert_special_values(name, compute, dtype):
    special = [0.0, -0.0, 0.5, 1.0, -1.0, 2.0, -2.0, np.inf, -np.inf, np.nan]
    values = np.array([complex(*pair) for pair in itertools.product(special, special)], dtype)
    if name == "acosh":  # Editions of C differ on whether this has the angle pi / 2.
        values = values[~((values.real == 0) & np.isnan(values.imag))]
    limits = np.finfo(dtype)
    actual, expected = compute(name, values).view(limits.dtype), getattr(np, name)(values).view(limits.dtype)
    # C leaves some signs open where a part is infinite or NaN.
    np.testing.assert_allclose(abs(actual), abs(expected), rtol=45 * limits.eps)
    signed = np.repeat(np.isfinite(values), 2)
    np.testing.assert_array_equal(np.signbit(actual[signed]), np.signbit(expected[signed]))

"""The CPU's complex functions, over their whole domains."""

import complex_math
import numpy as np
import pytest

import opdock

pytestmark = pytest.mark.parametrize("dtype", [np.complex64, np.complex128])


def on_cpu(name, values):
    return getattr(opdock, name)(values).numpy()


@pytest.mark.parametrize("name", [*complex_math.FUNCTIONS, "log2"])
def test_the_bound_is_kept(name, dtype):
    assert complex_math.worst_ulps(name, on_cpu, dtype) <= 4


@pytest.mark.parametrize("name", complex_math.FUNCTIONS)
def test_special_values_are_those_of_c(name, dtype):
    complex_math.assert_special_values(name, on_cpu, dtype)


@pytest.mark.parametrize("name", [*complex_math.FUNCTIONS, "log1p", "expm1", "exp2", "sinc"])
def test_an_element_does_not_depend_on_its_neighbours(name, dtype):
    random = np.random.default_rng(1)
    values = (complex_math.parts(random, dtype, 50) + 1j * complex_math.parts(random, dtype, 50)).astype(dtype)
    singly = np.concatenate([on_cpu(name, values[at : at + 1]) for at in range(len(values))])
    np.testing.assert_array_equal(on_cpu(name, values), singly)

"""Ops on more than 2^31 elements, of one byte each. The module needs 4.5 GB."""

import pytest

import opdock

SIZE = 2**31 + 4096
FAR = SIZE - 5


@pytest.fixture(scope="module")
def x():
    tensor = opdock.zeros(SIZE, dtype=opdock.int8)
    tensor[3], tensor[FAR] = 1, 7
    return tensor


CASES = {
    "add": (lambda x: (x + x)[FAR], 14),
    "sum": (lambda x: x.sum(), 8),
    "argmax": (lambda x: x.argmax(), FAR),
    "amax of columns": (lambda x: x.reshape(-1, 4096).amax(0)[-5], 7),
    "cumsum": (lambda x: x.cumsum(0, dtype=opdock.int8)[FAR - 1 : FAR + 1], [1, 8]),
    "index": (lambda x: x[opdock.tensor([FAR, 3, -5])], [7, 1, 7]),
    "strided copy": (lambda x: x[1::2].clone()[FAR // 2], 7),
    "cat": (lambda x: opdock.cat([x[:9], x])[FAR + 9], 7),
    "plan": (lambda x: opdock.capture(lambda a: a * 2 + 1, x)(x)[FAR], 15),
}


@pytest.mark.parametrize("case", CASES)
def test_an_element_past_2_to_the_31_is_reached(x, case):
    compute, expected = CASES[case]
    assert compute(x).tolist() == expected

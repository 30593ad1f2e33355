"""The wording of the tensor ops' errors, and masks over several dimensions."""

import re

import numpy as np
import pytest

import opdock
from opdock import ones, tensor

MASK = np.ones(3, bool)


@pytest.mark.parametrize(
    ("op", "arguments", "error", "words"),
    [
        ("masked_fill", (MASK, 0), ValueError, "in 'mask', the shapes [2, 2] and [3]"),
        ("masked_fill_", (MASK, 0), ValueError, "in 'mask', the shape [3]"),
        ("masked_select", (MASK,), ValueError, "in 'mask', the shapes [2, 2] and [3]"),
        ("index_put_", ([tensor([0])], ones(3)), ValueError, "in 'values', the shape [3]"),
        ("addmm", (ones(3, 1), ones(1, 3)), ValueError, "in 'input', the shape [2, 2]"),
        ("linear", (ones(2, 2), ones(3)), ValueError, "in 'bias', the shape [3]"),
        ("index", ([np.ones((2, 2), bool), tensor([0])],), IndexError, "too many indices for the shape [2, 2]: 3"),
    ],
)
def test_a_misfit_is_named(op, arguments, error, words):
    with pytest.raises(error, match=f"^{op}: .*{re.escape(words)}"):
        getattr(opdock, op)(ones(2, 2), *arguments)


@pytest.mark.parametrize(("op", "rank", "name"), [("dot", 1, "tensor"), ("bmm", 3, "mat2")])
def test_a_product_of_two_dtypes_names_its_own_arguments(op, rank, name):
    with pytest.raises(TypeError, match=f"^{op}: 'input' is float32 and '{name}' is int64"):
        getattr(opdock, op)(ones([2] * rank), ones([2] * rank, dtype="int64"))


@pytest.mark.parametrize("view", [np.s_[:], np.s_[::-1, ::-1, ::-1], np.s_[:, ::2], np.s_[:, 1:2], np.s_[..., ::2]])
@pytest.mark.parametrize(("first", "last"), [(0, 2), (1, 3), (0, 3), (1, 4), (0, 4)])
def test_a_mask_spans_dimensions_whether_or_not_their_strides_merge(view, first, last):
    expected = np.arange(3 * 4 * 5 * 6).reshape(3, 4, 5, 6)
    x = tensor(expected)
    mask = np.random.default_rng(0).random(expected[view].shape[first:last]) < 0.5
    key = (slice(None),) * first + (np.asfortranarray(mask),) + ([-1],) * (last == 2)
    picked = expected[view][key]
    np.testing.assert_array_equal(x[view][key].numpy(), picked, strict=True)
    expected[view][key] = x[view][key] = -picked
    np.testing.assert_array_equal(x.numpy(), expected)

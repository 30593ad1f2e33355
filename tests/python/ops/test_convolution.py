"""What the generated cases of the convolutions do not reach."""

import pytest
import torch
from convolving import LAYERS, assert_within_bound, operands_of, ours

import opdock
from opcases.convolutions import convolve


@pytest.mark.parametrize("dtype", [torch.float32, torch.bfloat16, torch.float64], ids=str)
@pytest.mark.parametrize("layout", ["contiguous", "channels-last", "both-channels-last"])
@pytest.mark.parametrize("name", LAYERS)
def test_a_layer_is_within_the_bound(name, layout, dtype):
    operands, options = operands_of(name, layout, dtype)
    assert_within_bound(ours(operands, options), operands, options)


@pytest.mark.parametrize("name", LAYERS)
def test_the_thread_count_changes_no_bit(name):
    operands, options = operands_of(name, dtype=torch.float64)
    threads = opdock.get_num_threads()
    try:
        results = []
        for count in (1, 3, 5):
            opdock.set_num_threads(count)
            results.append(ours(operands, options))
    finally:
        opdock.set_num_threads(threads)
    assert all(torch.equal(each, results[0]) for each in results)


@pytest.mark.parametrize("layout", ["contiguous", "channels-last"])
@pytest.mark.parametrize("name", ["small-image", "depthwise", "transposed", "transposed-by-taps"])
def test_an_infinite_weight_meets_padding_as_in_pytorch(name, layout):
    operands, options = operands_of(name, layout, torch.float64)
    operands[1][1, 0, 0, 0] = torch.inf
    torch.testing.assert_close(ours(operands, options), convolve(*operands, **options), equal_nan=True)


@pytest.mark.parametrize("tiny", ["input", "weight", "bias"])
def test_bfloat16_subnormals_are_not_taken_for_zero(tiny):
    sizes = {"input": (2.0**-130, 1, 0), "weight": (1, 2.0**-130, 0), "bias": (0, 1, 2.0**-130)}[tiny]
    shapes = [(2, 32, 20, 20), (64, 32, 2, 2), (64,)]
    operands = (opdock.full(shape, size, dtype=opdock.bfloat16) for shape, size in zip(shapes, sizes, strict=True))
    assert set(opdock.conv2d(*operands).flatten().tolist()) == {2.0**-130 * (1 if tiny == "bias" else 128)}


def test_a_million_equal_terms_stay_within_the_bound():
    terms = 1 << 20
    result = opdock.conv1d(opdock.full([1, 1, terms + 8], 0.1), opdock.full([1, 1, terms], 1.0))
    assert result.tolist()[0][0] == pytest.approx([0.1 * terms] * 9, rel=256 * 2**-23)


def test_huge_padding_and_strides_need_no_memory():
    far = 1 << 60
    result = opdock.conv1d(opdock.ones([1, 1, 2]), opdock.ones([1, 1, 2]), stride=far, padding=far)
    assert result.tolist() == [[[0.0, 2.0, 0.0]]]

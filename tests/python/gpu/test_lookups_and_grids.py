"""Bad indices and wild coordinates, on the CPU and on a GPU."""

import math

import pytest

import opdock
from opdock import tensor


@pytest.mark.parametrize("index", [-1, 4, 2**62])
def test_a_bad_index_is_named(device, index):
    indices = tensor([0, index], device=device)
    with pytest.raises(IndexError, match=rf"embedding: 'input' must be in \[0, 3\], got {index}"):
        opdock.embedding(indices, opdock.ones(4, 2, device=device)).tolist()
    with pytest.raises(IndexError, match=rf"one_hot.*: 'input' must be in \[0, 3\], got {index}"):
        opdock.one_hot(indices, 4).tolist()


def test_max_norm_leaves_the_weights_alone(device):
    weight = tensor([[3.0, 4.0]], device=device)
    assert opdock.embedding(tensor(0, device=device), weight, None, 1).tolist() == pytest.approx([0.6, 0.8])
    assert weight.tolist() == [[3, 4]]


@pytest.mark.parametrize("dtype", ["float32", "float64"])
@pytest.mark.parametrize("mode", ["nearest", "bilinear", "bicubic"])
def test_wild_coordinates_have_defined_results(device, dtype, mode):
    picture = tensor([[[[1.0, 2.0, 3.0]]]], dtype=dtype, device=device)
    wild = [math.nan, -math.inf, -3e38, math.inf, 3e38, 2.0**31]
    grid = tensor([[[[x, 0.0] for x in wild]]], dtype=dtype, device=device)
    for padding, expected in {
        "zeros": [1, 0, 0, 0, 0, 0],
        "border": [1, 1, 1, 3, 3, 3],
        "reflection": [1, 2, 2, 2, 2, 2],
    }.items():
        assert opdock.grid_sample(picture, grid, mode, padding, True).flatten().tolist() == expected

"""Padding and resampling at the sizes and in the layouts where the CPU's kernels change their method."""

import itertools

import pytest
import torch
from torch.nn import functional

import opdock


def run(name, *tensors, **options):
    return torch.from_dlpack(getattr(opdock, name)(*map(opdock.from_dlpack, tensors), **options))


def drawn(*shape):
    return torch.rand(shape, generator=torch.Generator().manual_seed(0)) * 2 - 1


def in_every_order(tensor):
    for order in itertools.permutations(range(tensor.ndim)):
        yield tensor.permute(order).contiguous().permute([order.index(dim) for dim in range(tensor.ndim)])


@pytest.mark.parametrize("mode", ["bilinear", "bicubic"])
@pytest.mark.parametrize("antialias", [False, True])
@pytest.mark.parametrize("size", [(23, 301), (400, 37)])
def test_a_uint8_picture_is_exactly_pytorchs_in_any_layout(mode, antialias, size):
    picture = (drawn(2, 3, 170, 190) * 127 + 128).to(torch.uint8)
    expected = functional.interpolate(picture, size, mode=mode, antialias=antialias)
    for arranged in in_every_order(picture):
        assert torch.equal(run("interpolate", arranged, size=size, mode=mode, antialias=antialias), expected)


@pytest.mark.parametrize("mode", ["constant", "reflect", "replicate", "circular"])
@pytest.mark.parametrize("dtype", [torch.uint8, torch.float16, torch.float32, torch.complex128])
def test_padding_of_any_layout_and_of_rows_that_threads_share(mode, dtype):
    for shape, pad in [((2, 3, 9, 11), (9, 2, 1, 8)), ((1, 5, 2, 40_000), (39_000, 17, 0, 1))]:
        tensor = (drawn(*shape) * 99 + 100).to(dtype)
        value = 7 if mode == "constant" else None
        expected = functional.pad(tensor, pad, mode, value)
        for arranged in itertools.islice(in_every_order(tensor), 0, None, 1 if shape[-1] < 100 else 5):
            assert torch.equal(run("pad", arranged, pad=pad, mode=mode, value=value), expected)


@pytest.mark.parametrize("dtype", [torch.uint8, torch.float32, torch.float64])
@pytest.mark.parametrize("step", [0, 1, 2, 3])
def test_rows_with_gaps_are_moved_from_where_they_lie(dtype, step):
    tensor = (drawn(7000) * 99 + 100).to(dtype).as_strided((1, 2, 5, 200), (0, 3300, 650, step))
    for mode in ("constant", "reflect"):
        assert torch.equal(
            run("pad", tensor, pad=(20, -3, 1, 2), mode=mode), functional.pad(tensor, (20, -3, 1, 2), mode)
        )
    for factor in (0.5, 4):
        assert torch.equal(
            run("interpolate", tensor, scale_factor=factor), functional.interpolate(tensor, None, factor)
        )


@pytest.mark.parametrize("channels", [1, 3, 4, 7, 19])
@pytest.mark.parametrize("points", [2, 40], ids=["sparse", "dense"])
def test_grid_sampling_of_any_layout(channels, points):
    pictures, grid = drawn(2, channels, 30, 25), drawn(2, points, points, 2) * 1.2
    expected = functional.grid_sample(pictures.double(), grid.double(), "bicubic", align_corners=False).float()
    for arranged in in_every_order(pictures):
        torch.testing.assert_close(run("grid_sample", arranged, grid, mode="bicubic"), expected, rtol=0, atol=2e-6)


def test_positions_in_a_long_dimension_keep_their_fractions():
    """float32 would leave them four bits there. Between 0 and 1 by turns, a result shows its position's fraction."""
    size, count = 1_000_001, 300_000
    signal = (torch.arange(size) % 2).float()[None, None]
    positions = (torch.arange(count, dtype=torch.float64) + 0.5) * size / count - 0.5
    expected = 1 - (positions % 2 - 1).abs()
    assert (run("interpolate", signal, size=count, mode="linear") - expected).abs().max() < 2e-7


def test_results_have_the_same_bits_at_any_thread_count():
    pictures, grid = drawn(3, 5, 190, 170), drawn(3, 99, 101, 2)

    def results():
        return [
            run("interpolate", pictures, size=(301, 77), mode="bicubic", antialias=True),
            run("interpolate", pictures[None], scale_factor=1.5, mode="trilinear"),
            run("grid_sample", pictures, grid, padding_mode="reflection"),
        ]

    threads = opdock.get_num_threads()
    expected = results()
    try:
        for count in (1, 3, 7):
            opdock.set_num_threads(count)
            assert all(map(torch.equal, results(), expected))
    finally:
        opdock.set_num_threads(threads)


@pytest.mark.parametrize("mode", ["nearest", "nearest-exact"])
@pytest.mark.parametrize("shape", [(2, 3, 19), (1, 2, 19, 200), (1, 2, 19, 15, 18)], ids=str)
def test_the_nearest_modes_follow_a_factor_that_keeps_a_size(mode, shape):
    tensor = drawn(*shape)
    expected = functional.interpolate(tensor, scale_factor=1.05, mode=mode)
    for arranged in in_every_order(tensor):
        assert torch.equal(run("interpolate", arranged, scale_factor=1.05, mode=mode), expected)

"""What the oracle suite's small, evenly sized cases cannot show of the pools on the CPU."""

import math
import random

import pytest
import torch
from torch.nn import functional

import opdock
from opcases import pools

LAYOUTS = {
    "contiguous": lambda tensor: tensor,
    "channels-last": lambda tensor: tensor.movedim(1, -1).contiguous().movedim(-1, 1),
    "transposed": lambda tensor: tensor.mT.contiguous().mT,
    "stepped": lambda tensor: torch.stack([tensor, tensor], -1)[..., 0],
}
# Between them they take each method, and are cut into tiles along each dimension.
SHAPES = [
    (1, 1, 70_001),
    (2, 150, 301),
    (1, 2100, 20),
    (1, 2, 301, 270),
    (1, 45, 61, 67),
    (3, 700, 7, 7),
    (1, 9, 21, 23, 25),
]


def with_ties(shape, dtype, seed):
    """A few values, so that most windows have a tie, among them -inf and the odd NaN."""
    values = torch.tensor([-math.inf] * 30 + [1.0] * 10 + [2.0] * 4 + [math.nan], dtype=dtype)
    return values[torch.randint(len(values), shape, generator=torch.Generator().manual_seed(seed))]


def assert_same(ours, theirs, **tolerance):
    ours, theirs = ([each] if isinstance(theirs, torch.Tensor) else each for each in (ours, theirs))
    for actual, expected in zip(ours, theirs, strict=True):
        actual = torch.from_dlpack(actual)
        torch.testing.assert_close(
            actual, expected.to(actual.dtype), equal_nan=True, **{"rtol": 0, "atol": 0} | tolerance
        )


@pytest.mark.parametrize("layout", LAYOUTS)
@pytest.mark.parametrize("shape", SHAPES, ids=str)
def test_tiled_pools_match_pytorch(shape, layout):
    draw = random.Random(f"{shape} {layout}")
    rank = len(shape) - 2
    for dtype in (torch.float32, torch.bfloat16, torch.float64):
        tied = LAYOUTS[layout](with_ties(shape, dtype, draw.randrange(1000)))
        plain = tied.nan_to_num(0.5, neginf=-3)
        kernel, stride, dilation = ([draw.randint(1, most) for _ in range(rank)] for most in (4, 3, 2))
        padding = [draw.randint(0, size // 2) for size in kernel]
        sizes = [draw.randint(1, size - 4) for size in shape[2:]]
        ceil_mode, counts_padding = draw.random() < 0.5, draw.random() < 0.5
        close = {"rtol": 2**-8 if dtype == torch.bfloat16 else 0, "atol": 1e-5}

        window = (kernel, stride, padding, dilation, ceil_mode)
        expected = pools.max_pool(None, tied, *window, True)
        assert_same(opdock.max_pool_with_indices(tied, *window), expected)
        assert_same(opdock.max_pool(tied, *window), expected[0])
        window = (kernel, stride, padding, ceil_mode, counts_padding, None)
        assert_same(opdock.avg_pool(plain, *window), pools.avg_pool(None, plain.double(), *window), **close)
        assert_same(opdock.adaptive_max_pool_with_indices(tied, sizes), pools.adaptive("max", None, tied, sizes, True))
        assert_same(opdock.adaptive_avg_pool(plain, sizes), pools.adaptive("avg", None, plain.double(), sizes), **close)
        samples = torch.rand(*shape[:2], rank, generator=torch.Generator().manual_seed(0))
        expected = pools.fractional_max_pool(tied, kernel, sizes, samples, True)
        assert_same(opdock.fractional_max_pool_with_indices(tied, kernel, sizes, samples), expected)


@pytest.mark.parametrize("shape", [(1, 1, 60_000), (1, 16, 60_000), (1, 1, 2_000_000), (1, 2, 6000, 10)], ids=str)
def test_the_mean_of_a_long_window_keeps_the_bound_of_a_sum(shape):
    tenths = torch.full(shape, 0.1)
    mean = torch.from_dlpack(opdock.avg_pool(tenths, shape[2:]))
    assert (mean / 0.1 - 1).abs().max() < 256 * torch.finfo(torch.float32).eps


def test_an_average_has_the_same_bits_at_any_thread_count():
    images = torch.randn(2, 40, 90, 90, generator=torch.Generator().manual_seed(0))
    threads = opdock.get_num_threads()
    try:
        results = []
        for count in (1, 3):
            opdock.set_num_threads(count)
            results.append(torch.from_dlpack(opdock.avg_pool2d(images, 5, 2, 2)))
    finally:
        opdock.set_num_threads(threads)
    assert torch.equal(*results)


@pytest.mark.parametrize(("kernel", "stride", "dilation"), [(2, 2, 1), (3, 1, 1), (3, 2, 2), (5, 1, 3), (4, 2, 1)])
@pytest.mark.parametrize("length", [100, 40_003])
def test_close_windows_of_a_signal(length, kernel, stride, dilation):
    tied = with_ties((3, length), torch.float32, length)
    plain = tied.nan_to_num(0.5, neginf=-3)
    for padding in (0, kernel // 2):
        window = (kernel, stride, padding, dilation, True)
        expected = functional.max_pool1d(tied, *window, return_indices=True)
        assert_same(opdock.max_pool1d(tied, *window, True), expected)
        assert_same(opdock.max_pool1d(tied, *window), expected[0])
        window = (kernel, stride, padding, True, False)
        assert_same(opdock.avg_pool1d(plain, *window), functional.avg_pool1d(plain, *window), atol=1e-6)


def test_none_keeps_a_size_of_an_adaptive_pool():
    images = torch.arange(60.0).reshape(1, 2, 5, 6)
    assert_same(opdock.adaptive_avg_pool2d(images, (None, 3)), functional.adaptive_avg_pool2d(images, (None, 3)))
    assert_same(
        opdock.adaptive_max_pool3d(images, output_size=[1, None, None], return_indices=True),
        functional.adaptive_max_pool3d(images, (1, None, None), return_indices=True),
    )
    with pytest.raises(TypeError, match="max_pool2d"):
        opdock.max_pool2d(images, (None, 2))


def test_a_fractional_pool_draws_its_samples_with_one_step():
    images = torch.randn(2, 3, 20, 20, generator=torch.Generator().manual_seed(0))
    generator = opdock.Generator()
    generator.set_state(7, 4)
    drawn = opdock.fractional_max_pool2d(images, 2, output_ratio=0.7, generator=generator)
    assert tuple(generator.get_state()) == (7, 5)
    samples = torch.from_dlpack(opdock.rand([2, 3, 2], generator=[7, 4]))
    assert_same(drawn, functional.fractional_max_pool2d(images, 2, 14, _random_samples=samples))


def test_a_kernel_may_be_far_larger_than_the_input():
    cells = torch.tensor([[1.0, 4.0, 2.0]])
    assert opdock.max_pool1d(cells, 2**40, padding=2**39).tolist() == [[4.0]]
    assert opdock.avg_pool1d(cells, 2**40, padding=2**39, count_include_pad=False).item() == pytest.approx(7 / 3)


@pytest.mark.parametrize("stride", [1, 2, 5])
def test_fold_adds_up_bands_of_a_large_image(stride):
    window = {"kernel_size": (4, 3), "dilation": (2, 1), "padding": (3, 1), "stride": stride}
    images = torch.randint(-9, 9, (1, 2, 150, 131), generator=torch.Generator().manual_seed(0)).float()
    columns = functional.unfold(images, **window)
    assert_same(opdock.unfold(images, **window), columns)
    assert_same(opdock.fold(columns, (150, 131), **window), functional.fold(columns, (150, 131), **window))


@pytest.mark.parametrize(
    "window",  # kernel_size, dilation, padding, stride
    [(3, 2**20, 2**20, 1), (1, 1, 2**30, 2**30), ((3, 2), (20, 7), (1, 140), (1, 3)), (2, 3, (151, 0), 2)],
    ids=str,
)
def test_padding_of_unfold_may_be_far_larger_than_the_image(window):
    images = torch.randn(1, 2, 150, 131, generator=torch.Generator().manual_seed(0))
    assert_same(opdock.unfold(images, *window), functional.unfold(images, *window))

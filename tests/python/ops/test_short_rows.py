"""Many short rows or small planes, which the CPU's kernels move by permutes."""

import itertools

import numpy as np
import pytest
import torch
from torch.nn import functional

import opdock

pytestmark = pytest.mark.parametrize(
    "dtype", [torch.uint8, torch.float16, torch.float32, torch.int64, torch.complex128], ids=str
)


def drawn(dtype, *shape):
    return torch.randint(1, 250, shape, generator=torch.Generator().manual_seed(0)).to(dtype)


def layouts_of(tensor):
    reverse = list(range(tensor.ndim))[::-1]
    yield tensor
    yield torch.stack([tensor, tensor * 0], -1)[..., 0]
    yield tensor.mT.contiguous().mT
    yield tensor.permute(reverse).contiguous().permute(reverse)
    yield tensor.movedim(1, -1).contiguous().movedim(-1, 1)


def assert_equal(ours, theirs):
    assert torch.equal(torch.from_dlpack(ours), theirs)


def test_a_copy_writes_its_narrow_rows_and_nothing_between_them(dtype):
    memory = drawn(dtype, 4000).numpy()

    def view(array, columns, steps):
        return np.lib.stride_tricks.as_strided(array[20:], (150, columns), [step * array.itemsize for step in steps])

    sources = [(0, 0), (0, 1), (1, 0), (1, 1), (3, -1), (4, 1), (9, 2), (20, 3)]
    for columns, source, gap, step in itertools.product((1, 2, 3, 5), sources, (0, 1, 6), (1, 2)):
        target = (columns * step + gap, step)
        ours, theirs = np.zeros_like(memory), np.zeros_like(memory)
        opdock.from_dlpack(view(ours, columns, target)).copy_(opdock.from_dlpack(view(memory, columns, source)))
        view(theirs, columns, target)[...] = view(memory, columns, source)
        np.testing.assert_array_equal(ours, theirs, f"{columns} columns from {source} to {target}")


@pytest.mark.parametrize("shape", [(13, 3, 9, 11), (1, 2, 40, 70), (37, 5, 4, 4)], ids=str)
def test_pad_and_nearest(dtype, shape):
    numbers = torch.arange(np.prod(shape), dtype=torch.float32).reshape(shape)
    for images in layouts_of(drawn(dtype, *shape)):
        for mode, pad in itertools.product(
            ("constant", "reflect", "replicate", "circular"), ((1, 2, 3, 1), (-1, 3, 0, 0))
        ):
            value = 7 if mode == "constant" else None
            assert_equal(opdock.pad(images, pad, mode, value), functional.pad(images, pad, mode, value))
        for factor in (0.6, 2.5):
            sources = functional.interpolate(numbers, None, factor, "nearest-exact").long()
            assert_equal(opdock.interpolate(images, None, factor, "nearest-exact"), images.flatten()[sources])


@pytest.mark.parametrize("width", [1, 3, 17, 70])
def test_rows_that_share_their_indices_or_counts(dtype, width):
    generator = torch.Generator().manual_seed(width)
    index = torch.randint(width, [width + 2], generator=generator)
    counts = torch.randint(4, [width], generator=generator)
    for rows in layouts_of(drawn(dtype, 1101, width)):
        assert_equal(opdock.index_select(rows, 1, index), rows[:, index])
        assert_equal(opdock.index(rows, [index - width], dim=1), rows[:, index])
        assert_equal(opdock.repeat_interleave(rows, counts, 1), rows.repeat_interleave(counts, 1))
        with pytest.raises(IndexError, match=f"got {width}"):
            opdock.index_select(rows, 1, torch.tensor([0, width]))


@pytest.mark.parametrize("window", [(2, 1, 0, 2), (3, 1, 1, 1), ((2, 3), (3, 1), (0, 20), (1, 3))], ids=str)
def test_unfold_of_small_images(dtype, window):
    images = drawn(dtype, 7, 3, 12, 14)
    expected = functional.unfold(images.to(torch.complex128).real, *window).to(dtype)
    for arranged in layouts_of(images):
        assert_equal(opdock.unfold(arranged, *window), expected)


@pytest.mark.parametrize("shape", [(700, 4, 4), (3, 50, 2, 5), (40, 9, 11)], ids=str)
def test_triangles_of_a_strided_batch_in_place(dtype, shape):
    for name, diagonal in itertools.product(("tril_", "triu_"), (-1, 0, 2)):
        expected = getattr(drawn(dtype, *shape), name)(diagonal)
        for matrices in list(layouts_of(drawn(dtype, *shape))):
            assert_equal(getattr(opdock.from_dlpack(matrices), name)(diagonal), expected)


def test_columns_of_any_layout_are_stacked(dtype):
    pieces = list(layouts_of(drawn(dtype, 9, 10, 11)))
    assert_equal(opdock.stack(pieces, -1), torch.stack(pieces, -1))

"""What the oracle suite cannot show of the ops that write through indices."""

import numpy as np
import pytest

import opdock
from opdock import tensor

# The target's shape, `dim` and the number of indices: one for each way in which threads share the work.
SHAPES = [((2_200_000,), 0, 300_000), ((400_000, 3), 0, 200_000), ((300, 100), 0, 3000), ((60, 3000), 0, 200)]
SHAPES += [((3000, 60), 1, 200), ((5000, 300), 0, 40)]


@pytest.fixture
def _keep_threads():
    threads = opdock.get_num_threads()
    yield
    opdock.set_num_threads(threads)


@pytest.mark.usefixtures("_keep_threads")
@pytest.mark.parametrize(("shape", "dim", "count"), SHAPES)
def test_repeated_indices_give_one_result_at_any_thread_count(shape, dim, count):
    rng = np.random.default_rng(0)
    target = rng.standard_normal(shape, dtype=np.float32)
    index = rng.choice(rng.integers(shape[dim], size=count // 3), size=count)
    source = rng.standard_normal((*shape[:dim], count, *shape[dim + 1 :]), dtype=np.float32)
    key = (slice(None),) * dim + (index,)
    copied, added, halves = target.copy(), target.copy(), target.astype(np.float16).astype(np.float32)
    copied[key] = source
    np.add.at(added, key, source)
    np.add.at(halves, key, source.astype(np.float16).astype(np.float32))
    spread = np.broadcast_to(index.reshape(-1, *[1] * (len(shape) - dim - 1)), source.shape).copy()
    for threads in (1, 2, 3):
        opdock.set_num_threads(threads)
        assert np.array_equal(opdock.index_copy(target, dim, index, source), copied)
        assert np.array_equal(tensor(target).scatter_(dim, spread, source), copied)
        assert np.array_equal(tensor(target).index_add_(dim, index, source), added)
        assert np.array_equal(opdock.scatter_add(target, dim, spread, source), added)
        narrow = tensor(target.astype(np.float16)).index_add_(dim, index, source.astype(np.float16))
        assert np.array_equal(narrow, halves.astype(np.float16))


@pytest.mark.parametrize("size", [4, 300_000])
@pytest.mark.parametrize("bad", [-(2**63), 2**63 - 1, 2**32])
def test_a_bad_index_is_named_and_changes_nothing(size, bad):
    x, ones, index = opdock.zeros(size), opdock.ones(size), opdock.arange(size)
    index[-1] = bad
    for name in ("scatter_", "scatter_add_", "index_add_", "index_copy_"):
        with pytest.raises(IndexError, match=rf"^{name}: 'index' must be in \[0, {size - 1}\], got {bad}$"):
            getattr(x, name)(0, index, ones)
    with pytest.raises(IndexError, match=rf"^index_put_: .*'indices' must be in \[-{size}, {size - 1}\], got {bad}$"):
        x.index_put_([index], ones)
    with pytest.raises(IndexError, match=f"^scatter: 'index' .* got {bad}$"):
        opdock.scatter(x, 0, index, ones, out=x)
    assert x.sum().item() == 0


@pytest.mark.parametrize("dtype", ["float32", "bfloat16", "complex64"])
def test_a_total_does_not_stall_where_float32_runs_out_of_digits(dtype):
    total = opdock.full(1, 2**24, dtype=dtype)
    total.index_add_(0, opdock.zeros(2**18, dtype="int32"), opdock.ones(2**18, dtype=dtype))
    assert total.item() == 2**24 + 2**18


@pytest.mark.parametrize("accumulate", [False, True])
@pytest.mark.parametrize(
    ("shape", "dim", "rank"), [((1_200_001,), 0, 1), ((3, 1, 701, 403), 0, 4), ((2, 601, 503, 3), 1, 2)]
)
@pytest.mark.parametrize("order", ["C", "F"])
def test_writes_under_a_large_mask_agree_with_numpy(order, shape, dim, rank, accumulate):
    rng = np.random.default_rng(0)
    target = rng.integers(256, size=shape, dtype=np.uint8)
    mask = rng.random(shape[dim : dim + rank]) < 0.8
    mask[: len(mask) // 2] = False
    key = (slice(None),) * dim + (mask,)
    each = rng.integers(256, size=target[key].shape, dtype=np.uint8)
    for values in (each, each.take([0], dim)):
        ours, expected = target.copy(order), target.copy()
        expected[key] = values + target[key] if accumulate else values
        opdock.index_put_(ours, [mask], values, accumulate, dim=dim)
        assert np.array_equal(ours, expected)


def test_a_large_mask_and_its_values_are_read_before_any_write():
    flags = np.random.default_rng(0).random(600_000) < 0.5
    mask, count = flags[::-1].copy(), flags.sum()
    ours, expected = flags.copy(), flags.copy()
    expected[mask] = flags[:count]
    opdock.index_put_(ours, [mask], ours[:count])
    assert np.array_equal(ours, expected)
    ours = flags.copy()
    opdock.index_put_(ours, [ours[::-1]], flags[:count])
    assert np.array_equal(ours, expected)


@pytest.mark.parametrize("shape", [(599_999, 2), (600_001, 2), (600_000, 3), (3,), (2, 600_000, 2)])
def test_values_that_do_not_fit_a_large_mask_change_nothing(shape):
    x = opdock.zeros(600_000, 2)
    with pytest.raises(ValueError, match=r"'values'.*600000, 2"):
        x[opdock.ones(600_000, dtype="bool")] = opdock.ones(shape)
    assert x.sum().item() == 0


def test_a_broadcast_target_of_a_large_mask_is_refused():
    x, mask = opdock.zeros(300_000).broadcast_to((2, 300_000)), opdock.ones((2, 300_000), dtype="bool")
    with pytest.raises(ValueError, match=r"broadcast view|read-only"):
        x[mask] = opdock.ones(600_000)

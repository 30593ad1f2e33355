"""Data that takes the rarer paths of the ordering kernels, and checks of any device against NumPy."""

import numpy as np

import opdock


def rows_of(length, dtype):
    """One row for each kind of data."""
    random = np.random.default_rng(length)
    uniform = random.uniform(-100, 100, length)

    def with_a_few(*values, base=uniform):
        return np.where(random.random(length) < 0.01, random.choice(values, length), base)

    rows = [uniform, np.sort(uniform), np.sort(uniform)[::-1], np.linspace(6e4, -6e4, length), np.full(length, 3.0)]
    rows += [np.arange(length) % 32, np.maximum(uniform, 0), random.integers(0, 3, length), with_a_few(1, 9, base=5)]
    rows += [random.geometric(0.3, length) * 37, np.where(np.arange(length) % (length // 64 - 1 | 1), uniform, 8)]
    if np.dtype(dtype).kind == "f":
        limits = np.finfo(dtype)
        rows += [with_a_few(np.nan, -np.nan, -0.0, 0.0, np.inf, -np.inf), with_a_few(limits.max, limits.min)]
        rows += [random.choice([0.0, -0.0], length), np.exp(uniform / 10), uniform * limits.smallest_subnormal]
        rows += [with_a_few(-1e4, 2, 1.001, base=1 + random.integers(0, 3000, length) * limits.eps.astype(float))]
        return np.stack([row.astype(dtype) for row in rows])
    limits = np.iinfo(dtype)
    anything = random.integers(limits.min, limits.max, length, endpoint=True)
    rows += [anything, anything >> random.integers(0, 63, length)]
    rows += [with_a_few(limits.min, limits.max, limits.max >> 12, base=uniform.astype(np.int64))]
    return np.stack([row.astype(np.int64).astype(dtype) for row in rows])


def stable_order(rows, descending):
    if not descending:
        return np.argsort(rows, kind="stable")
    return rows.shape[-1] - 1 - np.argsort(rows[..., ::-1], kind="stable")[..., ::-1]


def assert_chosen(result, rows, indices):
    """The values must have the very bits of the elements."""
    np.testing.assert_array_equal(result.indices.to("cpu").numpy(), indices)
    assert result.values.to("cpu").numpy().tobytes() == np.take_along_axis(rows, indices, -1).tobytes()


def check_sorts(rows, device):
    tensor = opdock.from_dlpack(rows).to(device)
    for descending in (False, True):
        assert_chosen(opdock.sort(tensor, descending=descending), rows, stable_order(rows, descending))
    for row, own in zip(rows, tensor.unbind(), strict=True):
        assert opdock.msort(own).to("cpu").numpy().tobytes() == np.sort(row, kind="stable").tobytes()


def check_selections(rows, device):
    tensor = opdock.from_dlpack(rows).to(device)
    length = rows.shape[1]
    for largest in (True, False):
        order = stable_order(rows, largest)
        for k in {1, min(20, length), length // 50 + 1, length // 3}:
            assert_chosen(opdock.topk(tensor, k, largest=largest), rows, order[:, :k])
    middle = np.where(np.isnan(rows).any(1), np.isnan(rows).argmax(1), order[:, (length - 1) // 2])[:, None]
    assert_chosen(opdock.median(tensor, 1, keepdim=True), rows, middle)
    for row, own, position in zip(rows, tensor.unbind(), middle, strict=True):
        assert opdock.median(own).to("cpu").numpy().tobytes() == row[position].tobytes()
